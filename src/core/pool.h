/* SPDX-License-Identifier: GPL-2.0 */
/* What a pool has once. docs/internals.md is the map. */
#ifndef KPOOL_POOL_H
#define KPOOL_POOL_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/kpool.h>
#include <linux/kthread.h>
#include <linux/mempool.h>
#include <linux/ratelimit.h>
#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "../lib/config.h"

/*
 * What protects each field:
 *
 *  I: set while the object is built, and constant afterwards
 *  L: shard->lock
 *  O: pool->lock, which nests inside a shard's
 *  P: pool->placement.lock
 *  T: used only by the thread that the object stands for
 *  M: used only on the monitor's thread
 *  S: has locking of its own
 *
 * "+" marks a field that is also read without its lock, with READ_ONCE().
 */

/* What the workers should have; placement.c. */
struct kpool_placement {
	raw_spinlock_t lock;
	int nice;			/* P */
	bool given;			/* P: @cpus is the owner's choice, not a preference */
	cpumask_var_t cpus;		/* P; I in a pinned pool */
	cpumask_var_t usable;		/* P: the CPUs that the workers have between them */
	unsigned int nice_version;	/* P */
	unsigned int cpus_version;	/* P */
	struct work_struct work;	/* S: applies all this to the workers */
	int applied;			/* P: the changes, as of the start of its last whole pass */
	struct list_head chasers;	/* P: who waits for that */
	struct task_struct *moving;	/* P: the worker that it is changing */
	struct task_struct *mover;	/* P: the thread that is doing so */
	cpumask_var_t target;		/* P: the CPUs for that worker */
};

/* The limits, and what an operator's writes to them must respect; limits.c. All O. */
struct kpool_tuning {
	struct kpool_limits limits;
	unsigned int nr_sharing;	/* the shards that have a share of them */
	u32 version;			/* counts those writes */
	u32 written_at[KPOOL_NR_LIMITS];	/* the version of each field's last */
	bool unbounded;			/* O+: the owner has made the queue so */
};

#define KPOOL_ARRIVAL_BITS	4

/* What the shards show each other; signs.c. The bitmaps have a bit for each, and are atomic. */
struct kpool_board {
	unsigned long *full;		/* a submit has found it so; cleared under O */
	unsigned long *needy;		/* submitters wait for room there */
	unsigned long *backlogged;	/* it wants others' workers */
	bool refused;			/* O: a refusal by all awaits the room callback */
	bool cramped;			/* O: so does one that needs room in a queue */
	u32 easings;			/* O+: times that a cramped shard has got such room */
	atomic_t undrained;		/* shards that are open or have tasks */
	atomic_t refused_groups;	/* those whose own refusal awaits the callback */
	struct llist_head errands;	/* S: groups that need something done in another shard */
	bool had_errand;		/* +: so the courier has run, even if there is one shard */
	struct irq_work courier;	/* S: sees to all of these */
	u32 arrivals[1 << KPOOL_ARRIVAL_BITS];	/* atomic: of tasks from other pools, by address */
};

/* Threads inside the owner's callbacks; caller.c. */
struct kpool_callers {
	struct rb_root tree;		/* O: struct kpool_caller by thread, innermost first */
	unsigned int count;		/* O+ */
};

/* The threads of all shards; crew.c. All O. */
struct kpool_headcount {
	unsigned int threads, largest;
};

/* The one renewal at a time; renewal.c. All O. */
struct kpool_turn {
	bool taken, had_one;
	unsigned long ended_at;		/* jiffies */
};

/* The callbacks that a call can make, each of which lockdep knows as a lock. */
enum kpool_callback_kind {
	KPOOL_CALLBACK_ATOMIC,		/* rejection and drop */
	KPOOL_CALLBACK_SLEEPING,	/* the same and caller-runs, where they may sleep */
	KPOOL_CALLBACK_ROOM,
	KPOOL_CALLBACK_KINDS,
};

struct kpool {
	struct kpool_shard **shards;	/* I: ends with NULL */
	unsigned int nr_shards;		/* I */
	bool shared;			/* I: there are several, and they share the limits */
	bool is_system;			/* I: every module may use it, and none owns it */
	struct kpool_config config;	/* I */
	char name[KPOOL_MAX_NAME + 1];	/* I */

	/* Submits and workers only read what is above, so keep it apart from what changes. */
	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	struct kpool_board board;
	struct kpool_callers callers;
	struct kpool_headcount headcount;
	struct kpool_turn turn;
	struct list_head groups;	/* O: from their second pending task until they have none */
	mempool_t *flushes;		/* S: a watch for each shard, if there are several */
	refcount_t refs;		/* S: of owner, spawner and waiters, on the memory alone */
	struct rcu_head rcu;		/* S */
	struct hlist_node name_node;	/* the registry's lock */
	struct xarray threads;		/* S: struct kpool_thread by id */
	struct kpool_placement placement;
	struct kpool_tuning tuning;
	struct ratelimit_state complaints;	/* S */
	unsigned long warned;		/* S: bits, for what is logged once */

	struct kobject *kobj;		/* I */
	struct kernfs_node *health_file;	/* I */
	struct dentry *debugfs;		/* I */
	enum kpool_health announced;	/* M: the last health that woke poll() */
	u64 reported_at;		/* M: 64-bit jiffies of the last rejection report */
	struct kpool_report __rcu *report;	/* M, and RCU for readers */

#ifdef CONFIG_LOCKDEP
	struct lock_class_key keys[KPOOL_CALLBACK_KINDS + 1];	/* S */
	struct lockdep_map callback_maps[KPOOL_CALLBACK_KINDS];	/* S */
	struct lockdep_map run_map;	/* S */
#endif

	struct kpool_shard *by_cpu[] ____cacheline_aligned_in_smp;	/* O+ */
};

#define kpool_for_each_shard(shard, pool) \
	for (struct kpool_shard *shard, **__at = (pool)->shards; (shard = *__at); __at++)

static inline struct kpool_shard *kpool_shard_for(const struct kpool *pool, unsigned int cpu)
{
	return READ_ONCE(pool->by_cpu[cpu]);
}

/* The caller may move to another CPU at once, which is no worse than a moment later. */
static inline struct kpool_shard *kpool_local_shard(const struct kpool *pool)
{
	return kpool_shard_for(pool, raw_smp_processor_id());
}

/* Where the things live that need a shard, and only one. */
static inline struct kpool_shard *kpool_first_shard(const struct kpool *pool)
{
	return pool->shards[0];
}

static inline bool kpool_is_pinned(const struct kpool *pool)
{
	return pool->config.sharding == KPOOL_SHARD_PINNED;
}

/* Every shard has been shut down, and has no task left. */
static inline bool kpool_is_drained(const struct kpool *pool)
{
	return !atomic_read(&pool->board.undrained);
}

#endif /* KPOOL_POOL_H */
