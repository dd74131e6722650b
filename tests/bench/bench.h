/* SPDX-License-Identifier: GPL-2.0 */
/* One interface over kpool and its peers, and the works that are run on it. */
#ifndef KPOOL_BENCH_H
#define KPOOL_BENCH_H

#include <linux/kpool.h>
#include <linux/kthread.h>
#include <linux/workqueue.h>

#define BENCH_MAX_ITEMS	1000000

enum bench_kind {
	BENCH_KPOOL,
	BENCH_KPOOL_BATCH,
	BENCH_KPOOL_POLL,
	BENCH_KPOOL_QUEUE_FIRST,
	BENCH_KPOOL_FIFO,
	BENCH_KPOOL_CPU,
	BENCH_KPOOL_PINNED,
	BENCH_WQ_UNBOUND,
	BENCH_WQ_UNBOUND_HIGHPRI,
	BENCH_WQ_PERCPU,
	BENCH_WQ_PERCPU_HIGHPRI,
	BENCH_KTHREAD_WORKER,
	BENCH_KINDS,
};

/* Exactly one of the pointers is set. */
struct bench_executor {
	enum bench_kind kind;
	struct kpool *pool;
	struct workqueue_struct *wq;
	struct kthread_worker *worker;
};

struct bench_item;
struct bench_producer;
typedef void (*bench_body_t)(struct bench_item *item);

/* It belongs to the producer until it is submitted, and again after a flush. */
struct bench_item {
	union {
		struct kpool_task task;
		struct work_struct work;
		struct kthread_work kwork;
	};
	bench_body_t body;
	union {
		u64 ns;
		struct bench_producer *producer;
	};
};

/* What one round of one executor measured. */
struct bench_sample {
	u64 value;
	u64 ns, cpu_ns, switches;
	unsigned int tasks;
	int new_threads;
};

struct bench_work {
	const char *name;
	const char *unit;
	int (*run)(struct bench_executor *executor, const struct bench_work *work,
		   struct bench_sample *sample);
	unsigned long kinds;	/* a bit for each executor to compare */
	bool counted;		/* for the instruction mode */
	bool timed;		/* for the wall-time mode */
	bool slow;		/* takes fewer rounds */
	bool cold;		/* start with no threads to spare */
	bool backlog;		/* report the backlog, not the wait */
	bool with_init;		/* initialising the tasks is measured too */
	bool reused;		/* the tasks have run before; all others are fresh */
	bool fair;
	unsigned int groups, max_running, max_wait_ms;
	unsigned int core, threads, capacity, tasks, producers;
	unsigned int threads_per_cpu;	/* instead of @threads */
	unsigned int window, spin_us;
	unsigned int hogs;	/* on each CPU */
};

extern struct bench_item *bench_items;
extern const char *const bench_kind_names[BENCH_KINDS];

/* executor.c */
int bench_create(struct bench_executor *executor, enum bench_kind kind,
		 const struct bench_work *work);
void bench_destroy(struct bench_executor *executor);
void bench_prepare(struct bench_executor *executor, struct bench_item *items, unsigned int count,
		   bench_body_t body);
int bench_submit_all(struct bench_executor *executor, struct bench_item *items, unsigned int count);
int bench_init_and_submit_all(struct bench_executor *executor, struct bench_item *items,
			      unsigned int count);
int bench_flush(struct bench_executor *executor);
int bench_flush_item(struct bench_executor *executor, struct bench_item *item);

static __always_inline bool bench_submit(struct bench_executor *executor, struct bench_item *item)
{
	if (executor->pool)
		return !kpool_submit(executor->pool, &item->task);
	if (executor->wq)
		return queue_work(executor->wq, &item->work);
	return kthread_queue_work(executor->worker, &item->kwork);
}

/* main.c */
void bench_start(struct bench_sample *sample);
void bench_stop(struct bench_sample *sample, unsigned int tasks);
u64 bench_quantile(u64 *values, unsigned int count, unsigned int percent);

typedef int bench_run_t(struct bench_executor *executor, const struct bench_work *work,
			struct bench_sample *sample);

/* throughput.c */
void bench_calibrate(void);
void bench_spin(unsigned int us);
int bench_block_workers(struct bench_executor *executor, struct bench_item *items,
			unsigned int count);
void bench_release_workers(void);
bench_run_t bench_burst, bench_cpu_bound, bench_from_irq, bench_blocking, bench_deep_queue,
	    bench_busy_threads;

/* groups.c */
bench_run_t bench_groups, bench_sequence;

/* window.c */
bench_run_t bench_windows;

/* latency.c */
bench_run_t bench_round_trip, bench_overload, bench_hogged;

/* memory.c */
bench_run_t bench_task_size, bench_pool_size, bench_pool_with_files;

/* scaling.c */
int bench_scaling(unsigned int rounds);

/* Acquisitions of kpool's locks. */
struct bench_locks {
	u64 all;
	u64 most;	/* of any one lock */
	u64 remote;	/* by a CPU other than the one that takes the lock most */
};

/* locks.c */
int bench_locks_init(void);
void bench_locks_exit(void);
void bench_locks_start(struct kpool *pool);
int bench_locks_stop(struct bench_locks *result);

#endif /* KPOOL_BENCH_H */
