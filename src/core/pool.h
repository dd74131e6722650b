/* SPDX-License-Identifier: GPL-2.0 */
/* What a pool has once. docs/internals.md is the map. */
#ifndef KPOOL_POOL_H
#define KPOOL_POOL_H

#include <linux/cpumask.h>
#include <linux/kpool.h>
#include <linux/kthread.h>
#include <linux/ratelimit.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/xarray.h>

#include "../lib/config.h"

/*
 * What protects each field:
 *
 *  I: set while the object is built, and constant afterwards
 *  L: shard->lock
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
	cpumask_var_t cpus;		/* P */
	unsigned int nice_version;	/* P */
	unsigned int cpus_version;	/* P */
	struct kthread_work work;	/* S */
};

/* What an operator's writes to the limits must respect; limits.c. All L. */
struct kpool_tuning {
	u32 version;			/* counts those writes */
	u32 written_at[KPOOL_NR_LIMITS];	/* the version of each field's last */
	bool unbounded;			/* L+: the owner has made the queue so */
};

/* The callbacks that a call can make, each of which lockdep knows as a lock. */
enum kpool_callback_kind {
	KPOOL_CALLBACK_ATOMIC,		/* rejection and drop */
	KPOOL_CALLBACK_SLEEPING,	/* the same and caller-runs, where they may sleep */
	KPOOL_CALLBACK_ROOM,
	KPOOL_CALLBACK_KINDS,
};

struct kpool {
	struct kpool_shard *shard;	/* I */
	struct kpool_config config;	/* I */
	char name[KPOOL_MAX_NAME + 1];	/* I */

	refcount_t refs;		/* S: the owner's and the spawner's, on the memory alone */
	struct rcu_head rcu;		/* S */
	struct hlist_node name_node;	/* the registry's lock */
	struct xarray threads;		/* S: struct kpool_thread by id */
	struct kpool_placement placement;
	struct kpool_tuning tuning;
	struct ratelimit_state complaints;	/* S */
	unsigned long warned;		/* S: bits, for what is logged once */

	struct kobject *kobj;		/* I */
	struct dentry *debugfs;		/* I */
	enum kpool_health announced;	/* M: the last health that woke poll() */
	struct kpool_report __rcu *report;	/* M, and RCU for readers */

#ifdef CONFIG_LOCKDEP
	struct lock_class_key keys[KPOOL_CALLBACK_KINDS + 1];	/* S */
	struct lockdep_map callback_maps[KPOOL_CALLBACK_KINDS];	/* S */
	struct lockdep_map run_map;	/* S */
#endif
};

/* Such a pool cannot count on being able to start a worker later. */
static inline bool kpool_keeps_a_worker(const struct kpool *pool)
{
	return pool->config.reclaim_safe || pool->config.worker_setup;
}

#endif /* KPOOL_POOL_H */
