/* SPDX-License-Identifier: GPL-2.0 */
/* A worker with its thread. */
#ifndef KPOOL_THREAD_H
#define KPOOL_THREAD_H

#include <uapi/linux/sched/types.h>

#include "../core/shard.h"
#include "leak.h"

/* What one thread should have: the pool's settings, or what the set-up hook chose since. */
struct kpool_seat {
	struct sched_attr attr;		/* T: its class */
	int nr_cpus;			/* T+: in its mask, as it last set that; or 0 */
	unsigned long first_cpus;	/* T: the first word of that mask */
	int prio;			/* P+: its nice value, as static_prio has it */
	bool own;			/* P: set-up chose @own_cpus */
	bool left_alone;		/* P: in set-up or exiting, so only it places itself */
	unsigned int nice_version;	/* P: the pool's, as of @prio */
	unsigned int cpus_version;	/* P: the pool's, as of @own */
	cpumask_var_t own_cpus;		/* P */
	cpumask_var_t cpus;		/* T: what it last wanted */
};

struct kpool_thread {
	struct kpool_worker worker;
	struct kpool *pool;		/* I */
	struct kpool_shard *shard;	/* I */
	u32 id;				/* I */
	unsigned long irq_flags;	/* T: with interrupts on */
	bool hooked;			/* T: the pool has a hook around tasks */
	void *data;			/* T: NULL during a caller-run */
	unsigned long rested_at;	/* T: jiffies when it last let others have the CPU */
	struct kpool_context clean;	/* T */
	struct kpool_seat seat;
	struct rcu_head rcu;		/* S */
};

static inline struct task_struct *kpool_task_struct(const struct kpool_thread *thread)
{
	return thread->worker.run.thread;
}

#endif /* KPOOL_THREAD_H */
