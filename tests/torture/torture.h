/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The torture test; docs/torture.md has the method.
 *
 * A rig is one random pool from creation to destruction, the actors that call
 * it, and the ledger of its tasks. The ledger must not order what kpool ought
 * to order, so it has no lock, and no barrier or atomic operation lies between
 * a submitter's writes and its call, or between a task's start and its reads.
 * Only the census locks, and its tasks carry no data.
 *
 * What protects each field:
 *
 *  I: constant while the actors run
 *  A: the owning actor's; the rig's thread uses it while the actors are stopped
 *  K: plain data that only kpool's guarantees order, so KCSAN checks them
 *  C: the census's lock
 *  O: one writer at a time, with WRITE_ONCE(), and read with READ_ONCE()
 */
#ifndef TORTURE_H
#define TORTURE_H

#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/iopoll.h>
#include <linux/kpool.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/prandom.h>
#include <linux/workqueue.h>

#include "report.h"

/* No pool is ever given more; torture.sh keeps to these too. */
#define MOST_THREADS	8
#define MOST_CAPACITY	32

#define NR_THREAD_ACTORS 2
#define NR_ACTORS	(NR_THREAD_ACTORS + 2)
#define NR_TICKETS	256
#define NR_STEADY	2
#define NR_CHURNED	6
#define NR_QUEUED	2
#define NR_ROAMERS	4
#define NR_LINKS	2
#define NR_TENANTS	64U	/* more than any one limit allows, and a bit of a u64 each */

/* In place of a state: the call that takes none. */
#define PLAIN_WAIT	0

enum job_kind {
	JOB_TICKET,	/* submitted once, by one actor */
	JOB_STEADY,	/* shared by the actors, and never cancelled or dropped */
	JOB_CHURNED,	/* shared by the actors, which do anything to it */
	JOB_QUEUED,	/* shared by the actors, through the calls that give no errno */
	JOB_CLOCK,	/* periodic, and controlled by one actor */
	JOB_ROAMER,	/* shared by all pools */
	JOB_TENANT,	/* shared by the actors, and counted by the census */
	JOB_LINK,	/* of one actor's chain */
	JOB_PROBE,	/* submitted to a quiet pool */
};

/* What the pool gets. */
struct job {
	struct kpool_timer timer;
	enum job_kind kind;		/* I */
	struct ticket *ticket;		/* K */
	u32 payload;			/* K */
};

enum ticket_state {
	TICKET_FREE,
	TICKET_OPEN,	/* it awaits its outcome */
	TICKET_RETIRED,	/* handed back, perhaps while running, so never used again */
};

enum ticket_style {
	TICKET_KEPT,		/* stays valid, so that its actor can cancel it */
	TICKET_SCRIBBLED,	/* overwrites itself, and its address is soon reused */
	TICKET_HEAP,		/* frees itself */
	TICKET_LINGERING,	/* stays valid, and runs until it is told to stop, or for a while */
};

/* The ledger's entry for one submit. It outlives the job. */
struct ticket {
	atomic_t state;
	struct actor *actor;		/* I */
	struct job *job;		/* K: @body or on the heap; NULL once freed */
	enum ticket_style style;	/* K */
	enum torture_path outcome;		/* K */
	u32 serial;			/* K */
	unsigned int laps;		/* K: runs to go, if it is periodic */
	int error;			/* K: what its run reports */
	bool timed;			/* K */
	bool periodic;			/* K */
	bool limited;			/* K: it is in its actor's group, which has a max_running */
	bool patient;			/* K: its submit waits for room without limit */
	bool started;			/* O */
	ktime_t not_before;		/* O */
	struct job body;
};

/* A task that is submitted again and again, and its entry in the ledger. */
struct slot {
	struct job job;
	struct rig *rig;		/* I: NULL for a roamer */
	atomic_t balance;		/* accepted submits less outcomes */
	struct task_struct *runner;	/* O: who is in its run or its drop */
	unsigned long runs;		/* K */
	u32 posted[NR_ACTORS];		/* O: written before a submit */
	u32 seen[NR_ACTORS];		/* O: what the latest run read there */
	u32 owed[NR_ACTORS];		/* A: what a run has been promised to read */
	bool ticking;			/* A: a clock has been started */
	bool forbidden;			/* O: a cancel said that it is idle */
};

struct tenant {
	struct slot slot;
	int waiting;			/* C: accepted submits less outcomes that have begun */
	unsigned int cancellers;	/* C */
};

enum tenant_event {
	TENANT_ACCEPTED,
	TENANT_ON_WORKER,
	TENANT_OFF_WORKER,
	TENANT_OTHER_OUTCOME,
	TENANT_CANCEL_BEGINS,
	TENANT_CANCEL_ENDS,
};

/* Each mask has a bit for each tenant. */
struct census {
	raw_spinlock_t lock;
	u64 on_workers;			/* C: now */
	bool open;			/* C */
	u64 counted;			/* C: had a place when the census began */
	u64 undecided;			/* C: was waiting then, and still is */
};

struct chain {
	atomic_t to_go;
	struct link {
		struct slot slot;
		struct chain *chain;	/* I */
	} links[NR_LINKS];
};

/* Belongs to the thread that is to get the signal. */
struct signaller {
	struct hrtimer hrtimer;
	struct task_struct *thread;
	int signal;
};

/* What was set last. A quiet pool's tasks read it without the mutexes. */
struct settings {
	struct mutex nice_mutex;	/* held across a change of @nice */
	int nice;
	struct mutex cpus_mutex;	/* held across a change of @cpus, and guards @wanted */
	struct cpumask cpus, wanted;

	/* The race with kpool_create() */
	struct work_struct racer;
	struct rnd_state dice;		/* the racer's */
	struct completion racing;
	struct kpool *newborn;		/* O */
	bool creating;			/* O: until the racer has stopped */
	bool created;			/* O: it is to stop */
	bool unbounded;			/* O: the owner has at some time made this pool so */
};

struct actor {
	struct rig *rig;		/* I */
	unsigned int id;		/* I */
	enum torture_path context;		/* I: PATH_THREAD, PATH_SOFTIRQ or PATH_HARDIRQ */
	struct rnd_state dice;		/* A */
	u32 serial;			/* A: of its latest ticket */
	unsigned int cursor;		/* A: where to look for a free ticket */
	u32 last_run;			/* K: the serial that an ordered pool ran last */
	unsigned int max_running;	/* K: of its own group, or 0 */
	atomic_t in_group;		/* members of that which workers are running */
	int rooms_owed;			/* A: what rig->rooms has to reach */
	enum kpool_state state;		/* A: the latest that it saw */
	struct work_struct work;
	struct hrtimer hrtimer;
	struct signaller signaller;	/* A */
	struct chain chain;
	struct slot clock;
	struct ticket tickets[NR_TICKETS];
};

struct rig {
	struct kpool *pool;		/* I */
	struct kpool_config config;	/* I */
	char name[40];			/* I */
	bool strict;			/* I: no forced submit and no change of limits */
	bool flood;			/* I: strict, unbounded, and mostly batches */
	bool packed;			/* I: strict, bounded, and mostly tenants */
	bool brief;			/* I: it gets no task; setters race its creation */
	bool alone;			/* I: torture.sh keeps away */
	bool flaky;			/* I: workers fail to start */
	unsigned int copies;		/* I: of its limits; a pinned pool has one for each CPU */
	unsigned int thread_bound;	/* I */
	struct rnd_state dice;		/* the rig's thread's */
	struct signaller signaller;	/* the rig's thread's */
	atomic_t *pulse;		/* I: tells the watchdog that the rig moves */
	struct tally __percpu *tally;	/* I */

	bool busy;			/* O: the actors are to go on */
	bool closing;			/* O: shutdown may have begun */
	bool closed;			/* O: it has */
	atomic64_t quiet_at;		/* when it was last known to be empty */
	atomic_t rooms;			/* room callbacks */
	atomic_t on_workers;		/* tasks that workers are running */
	atomic_t nested;		/* callbacks that may be about to submit */

	struct settings settings;
	struct census census;
	struct kpool_group group;
	struct tenant tenants[NR_TENANTS];
	struct slot steady[NR_STEADY];
	struct slot churned[NR_CHURNED];
	struct slot queued[NR_QUEUED];
	struct actor actors[NR_ACTORS];
};

enum way {
	WAY_PLAIN,
	WAY_WAIT,
	WAY_FORCE,	/* this and the rest are never refused for lack of room */
	WAY_SCHEDULE,	/* this and the rest are timers */
	WAY_RESCHEDULE,
	WAY_FIXED_RATE,
	WAY_FIXED_DELAY,
};

/* One submit, in any of its forms. */
struct call {
	enum way way;
	struct kpool_group *group;
	long timeout;
	unsigned int state;	/* of the wait */
	bool inside;		/* from a task or a callback, which never waits */
	bool names_cpu;		/* ignored by the forms that take none */
	int cpu;
	ktime_t delay;
	ktime_t period;
};

/* What was true before a call, to judge its result by. */
struct before {
	bool closed;
	int rooms;
};

static inline struct job *job_of(struct kpool_task *task)
{
	return container_of(task, struct job, timer.task);
}

static inline struct slot *slot_of(struct kpool_task *task)
{
	return container_of(task, struct slot, job.timer.task);
}

static inline bool actor_may_sleep(const struct actor *actor)
{
	return actor->context == PATH_THREAD;
}

static inline bool rig_is_pinned(const struct rig *rig)
{
	return rig->config.sharding == KPOOL_SHARD_PINNED;
}

/* Actors are a workqueue's threads, and no other caller lets a task run in it. */
static inline bool on_worker(void)
{
	return !(current->flags & PF_WQ_WORKER);
}

/* 0 to @sides - 1. */
static inline u32 roll(struct rnd_state *dice, u32 sides)
{
	return reciprocal_scale(prandom_u32_state(dice), sides);
}

static inline void hit(struct rig *rig, enum torture_path path)
{
	this_cpu_inc(rig->tally->hits[path]);
}

/* Polls, without a call into the pool that could make up for a lost wake-up. */
#define eventually(condition) ({						\
	bool __met;								\
										\
	!read_poll_timeout((bool), __met, __met, 500, patience_us(), false, condition);	\
})

/* main.c */
extern struct workqueue_struct *actor_queue;
extern struct kpool *bystander;		/* never gets a task */
u64 patience_us(void);
u32 roll_anywhere(u32 sides);

/* rig.c */
bool rig_run(unsigned int lane, u64 seed, atomic_t *pulse);
void rig_random_limits(struct rig *rig, struct rnd_state *dice, struct kpool_limits *limits);

/* actors.c */
void actors_init(struct rig *rig);
void actors_start(struct rig *rig);
void actors_stop(struct rig *rig);

/* calls.c */
int random_cpu(struct rnd_state *dice);
struct call call_random(struct actor *actor);
struct before call_begin(struct rig *rig);
void call_judge(struct rig *rig, struct actor *actor, enum job_kind kind, const struct call *call,
		struct before before, int result);
int call_submit(struct rig *rig, struct actor *actor, struct job *job, const struct call *call);
struct kpool *call_name_pool(struct rig *rig);
unsigned int call_cancel(struct rig *rig, struct job *job, bool sync);
void call_flush_task(struct rig *rig, struct job *job);

/* hooks.c */
void hooks_choose(struct rig *rig);
void hooks_install(void);
void hooks_remove(void);
void fail_nth_allocation(unsigned int nth);
void dawdle(bool may_sleep);
void task_enter(struct rig *rig);
void task_leave(struct rig *rig);
void give_back_returned(struct kpool_task *task, void *rig);
void give_back_cancelled(struct kpool_task *task, void *rig);

/* ledger.c */
void ledger_accept(struct job *job);
void ledger_outcome(struct rig *rig, struct job *job, enum torture_path outcome);
void ledger_check_stats(struct rig *rig, struct kpool_stats *stats);
void ledger_check_counters(struct rig *rig);
bool ledger_settle(struct rig *rig);
void ledger_close(struct rig *rig);

/* tickets.c */
void ticket_close(struct ticket *ticket, enum torture_path outcome, bool may_free);
void ticket_release(struct ticket *ticket);
bool ticket_is_open(struct ticket *ticket);
bool tickets_are_due(struct actor *actor);
void act_ticket(struct actor *actor);
void act_periodic_ticket(struct actor *actor);
void act_batch(struct actor *actor);
void act_recall(struct actor *actor);
void act_flush(struct actor *actor);
void act_group(struct actor *actor);

/* slots.c */
void slots_init(struct rig *rig);
void roamers_init(void);
void roamers_check(void);
void roamer_note_start(struct rig *rig, struct kpool_task *task);
void slot_enter(struct slot *slot);
void slot_leave(struct slot *slot);
void slot_dropped(struct slot *slot, bool may_sleep);
void slot_submit_nested(struct rig *rig);
void slot_check_seen(struct slot *slot, struct actor *actor);
void clock_stop(struct actor *actor, bool sync);
void act_steady(struct actor *actor);
void act_churn(struct actor *actor);
void act_clock(struct actor *actor);
void act_roam(struct actor *actor);

/* queued.c */
void queued_run(struct kpool_task *task);
void act_queue(struct actor *actor);

/* freezer.c */
void freezer_watch_init(void);
void freezer_watch_exit(void);
bool may_hold_forced_waiter(struct rig *rig);

/* tenants.c */
void tenants_init(struct rig *rig);
unsigned int rig_places(const struct rig *rig);
void tenant_note(struct job *job, enum tenant_event event);
void tenant_dropped(struct slot *slot, bool may_sleep);
void act_tenant(struct actor *actor);

/* chains.c */
void chain_init(struct actor *actor);
void act_drain(struct actor *actor);

/* signals.c */
void signal_begin(struct signaller *signaller, struct rnd_state *dice);
void signal_end(struct rig *rig, struct signaller *signaller);
bool signal_ends(const struct signaller *signaller, unsigned int state);
unsigned int wait_random_state(struct rnd_state *dice);
void wait_judge_interrupted(struct rig *rig, unsigned int state);
int wait_for_group(struct rig *rig, struct kpool_group *group, long timeout, unsigned int state);
int wait_for_termination(struct rig *rig, long timeout, unsigned int state);

/* setters.c */
int setters_init(void);
void setters_exit(void);
unsigned int hotplug_epoch(void);
void setters_before_create(struct rig *rig);
void setters_in_set_up(struct rig *rig, struct kpool *pool);
void setters_after_create(struct rig *rig);
void setters_renew(struct rig *rig, struct kpool *pool);
void setters_race_hotplug(struct actor *actor);
void setters_from_task(struct rig *rig);
void setters_check(struct rig *rig, unsigned int epoch);
void setters_check_pinned(struct rig *rig, unsigned int epoch, int cpu);
void act_set(struct actor *actor);

/* probes.c */
void probe_lone_tasks(struct rig *rig);
void probe_full_pool(struct rig *rig, bool destroy);

/* broken.c: the calls that a broken variant changes. */
struct variant {
	const char *name;
	enum check caught_by;
	bool hangs;
};

extern const struct variant variants[];
extern const unsigned int nr_variants;
void variant_select(const struct variant *variant);
enum kpool_sharding variant_sharding(enum kpool_sharding sharding);
struct kpool *variant_create(struct rig *rig);
int variant_submit(struct rig *rig, struct job *job, const struct call *call);
int variant_schedule(struct rig *rig, struct job *job, const struct call *call);
int variant_submit_wait(struct rig *rig, struct job *job, const struct call *call);
unsigned int variant_wait_state(unsigned int state);
void variant_after_wait(void);
unsigned int variant_cancel(struct rig *rig, struct kpool *named, struct job *job, bool sync);
int variant_flush_task(struct rig *rig, struct kpool *named, struct job *job);
int variant_flush(struct rig *rig);
int variant_drain(struct rig *rig);
bool variant_pending(struct job *job);
int variant_set_nice(struct kpool *pool, int nice);
int variant_set_cpumask(struct kpool *pool, const struct cpumask *mask);

#endif /* TORTURE_H */
