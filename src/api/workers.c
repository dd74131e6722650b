// SPDX-License-Identifier: GPL-2.0
/* The owner's calls on a pool's workers. */
#include <linux/export.h>

#include "../core/commit.h"
#include "../core/crew.h"
#include "../core/renewal.h"
#include "../threads/placement.h"
#include "misuse.h"
#include "workers.h"

unsigned int kpool_prestart(struct kpool *pool)
{
	unsigned int added = 0;

	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		added += kpool_add_core(shard, shard->limits.core_threads);
		kpool_commit(shard);
	}
	return added;
}
EXPORT_SYMBOL_GPL(kpool_prestart);

int kpool_tune_nice(struct kpool *pool, int nice)
{
	might_sleep();
	if (nice < MIN_NICE || nice > MAX_NICE)
		return kpool_bad(pool, "nice: must be -20 to 19");
	if (pool->config.sched_fifo)
		return kpool_bad(pool, "nice: has no effect with sched_fifo");
	kpool_change_nice(pool, nice);
	return 0;
}

int kpool_set_nice(struct kpool *pool, int nice)
{
	return kpool_check_owned(pool) ?: kpool_tune_nice(pool, nice);
}
EXPORT_SYMBOL_GPL(kpool_set_nice);

int kpool_tune_cpus(struct kpool *pool, const struct cpumask *mask)
{
	might_sleep();
	if (kpool_is_pinned(pool))
		return kpool_bad(pool, "cpumask: is fixed in a pinned pool");
	/* The answer can be stale at once, which the workers survive. */
	if (!mask || !data_race(cpumask_intersects(mask, cpu_online_mask)))
		return kpool_bad(pool, "cpumask: has no online CPU");
	kpool_change_cpus(pool, mask);
	return 0;
}

int kpool_set_cpumask(struct kpool *pool, const struct cpumask *mask)
{
	return kpool_check_owned(pool) ?: kpool_tune_cpus(pool, mask);
}
EXPORT_SYMBOL_GPL(kpool_set_cpumask);

int kpool_renew_workers(struct kpool *pool)
{
	int err = 0;

	if (!pool->config.worker_setup)
		return kpool_bad(pool, "worker_setup: a renewal needs it");
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		if (kpool_is_open(shard))
			kpool_start_renewal(shard);
		else
			err = -ESHUTDOWN;
		kpool_commit(shard);
	}
	return err;
}
EXPORT_SYMBOL_GPL(kpool_renew_workers);
