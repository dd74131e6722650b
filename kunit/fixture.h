/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every case starts from: a pool, numbered jobs to submit to it, and
 * threads for the calls that sleep. After each case the fixture lets every job
 * go, checks the pool's counters against its own, and destroys the pool.
 *
 * Only the case's own thread asserts or waits, and every wait has a time limit,
 * so that a broken pool fails a case rather than hanging it.
 */
#ifndef KPOOL_FIXTURE_H
#define KPOOL_FIXTURE_H

#include <kunit/test.h>
#include <linux/completion.h>
#include <linux/kmsg_dump.h>
#include <linux/kpool.h>
#include <linux/module.h>
#include <linux/sched.h>

#include "params.h"

#define NR_JOBS		160
#define NR_RACERS	4
#define ONE_HOUR	(3600 * NSEC_PER_SEC)

struct call;
struct job;

/* Something to do with a job: in a task, on a thread of its own or in an interrupt. */
typedef long (*op_t)(struct job *job);

/*
 * A task that keeps a record of itself. A run waits at the gate if the job is
 * held, and then does the body. Fields marked "once" need READ_ONCE().
 */
struct job {
	struct kpool_timer timer;
	struct fixture *f;
	unsigned int index;
	op_t body;			/* set before the submit */
	struct job *target;		/* what the body is given; the job itself by default */
	bool held;			/* once */
	struct completion gate;

	atomic_t inside, starts, runs, drops, returns;
	struct task_struct *thread;	/* once: of the latest run */
	ktime_t started_at;		/* once */
	unsigned int turn;		/* once: how many starts and hand-backs came before */
	long result;			/* once: of the body */
	enum kpool_drop_reason reason;	/* once: of the latest drop */
	bool may_sleep;			/* once: what that drop was told */
};

/* Fields that are not atomic, "once" or constant belong to the case's thread. */
struct fixture {
	struct kunit *test;
	char name[16];
	struct kpool *pool;
	struct kpool *other;		/* for the cases that need two */
	struct kpool_group groups[2];
	bool destroyed;			/* the case has seen to @pool itself */
	bool unbalanced;
	void (*last_check)(struct fixture *f);	/* once the pools are gone */
	bool closing;			/* once: endless loops must end */
	struct kpool_stats stats;
	struct kmsg_dump_iter log_start;

	struct list_head calls;
	struct call *racers[NR_RACERS];
	struct completion starting_gun;

	atomic_t spawns;		/* attempts to create a worker */
	struct kpool *spawning;		/* once: the pool of the latest */
	bool spawns_held;		/* once: they wait at @spawn_gate */
	bool spawns_fail;		/* once */
	int failing_spawn;		/* once: the number of one attempt that fails */
	int failing_allocation;		/* once: in the next attempt, for fail_nth */
	struct completion spawn_gate;

	atomic_t runs, drops, returns, overlaps, room_calls;
	atomic_t events;		/* for a case's own use */
	atomic_t order_length;
	char order[32];			/* the jobs that started or came back, as digits */
	struct job jobs[NR_JOBS];
};

/* fixture.c */
struct fixture *fixture_new(struct kunit *test);
int fixture_create(struct fixture *f, const struct kpool_config *config);
struct fixture *fixture_start(struct kunit *test, const struct kpool_config *config);
void fixture_start_other(struct fixture *f, const struct kpool_config *config);
void fixture_exit(struct kunit *test);
long fixture_patience(void);
void fixture_keep_waiting(struct fixture *f, unsigned long since, const char *what, int line);
const struct kpool_stats *fixture_stats(struct fixture *f, struct kpool *pool);
int fixture_log_count(struct fixture *f, const char *format, ...) __printf(2, 3);
struct task_struct *fixture_get_thread(const char *format, ...) __printf(1, 2);
unsigned int fixture_count_threads(struct fixture *f);
int fixture_shell(const char *format, ...) __printf(1, 2);

/* job.c */
void job_init(struct fixture *f, unsigned int index);
void job_run(struct kpool_task *task);
void job_dropped(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		 bool may_sleep);
void job_returned(struct kpool_task *task, void *arg);
void job_drop_and_act(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		      bool may_sleep);
void job_return_and_act(struct kpool_task *task, void *arg);

/* call.c */
struct call *call_start(struct fixture *f, op_t op, unsigned int job);
struct call *call_asleep(struct fixture *f, op_t op, unsigned int job);
bool call_is_asleep(struct call *call);
bool call_has_returned(struct call *call);
void call_signal(struct call *call, int signal);
unsigned int call_state(struct call *call);
long call_finish(struct call *call);
long call_in_hardirq(struct fixture *f, op_t op, unsigned int job);
void race_start(struct fixture *f, op_t op);
long race_finish(struct fixture *f);
bool calls_join(struct fixture *f);

/* A thread whose wake-up is on its way to another CPU is not running yet, nor asleep. */
static inline bool is_asleep(const struct task_struct *thread)
{
	unsigned int state = READ_ONCE(thread->__state);

	return state != TASK_RUNNING && state != TASK_WAKING;
}

/* Makes a fixture with a pool of this configuration, in place of any earlier one. */
#define START(test, ...) fixture_start(test, &(struct kpool_config){ __VA_ARGS__ })
#define START_OTHER(f, ...) fixture_start_other(f, &(struct kpool_config){ __VA_ARGS__ })

/* Polls until the condition holds, and ends the case if it never does. */
#define AWAIT(f, condition)							\
	do {									\
		unsigned long __since = jiffies;				\
										\
		while (!(condition))						\
			fixture_keep_waiting(f, __since, #condition, __LINE__);	\
	} while (0)

/* Ends a test module. */
#define FIXTURE_SUITE(concern)				\
	static struct kunit_suite concern##_suite = {	\
		.name = "kpool_" #concern,		\
		.test_cases = concern##_cases,		\
		.exit = fixture_exit,			\
	};						\
	kunit_test_suite(concern##_suite);		\
	MODULE_DESCRIPTION("kpool tests: " #concern);	\
	MODULE_LICENSE("GPL")

#endif /* KPOOL_FIXTURE_H */
