// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>
#include <linux/slab.h>

#include "build.h"
#include "commit.h"
#include "expiry.h"
#include "life.h"
#include "member.h"

static int kpool_add_ungrouped(struct kpool_shard *shard, struct kpool *pool, int node)
{
	static struct lock_class_key key;

	shard->ungrouped = kzalloc_node(sizeof(*shard->ungrouped), GFP_KERNEL, node);
	if (!shard->ungrouped)
		return -ENOMEM;
	__kpool_group_init(shard->ungrouped, pool, "(kpool_ungrouped)", &key);
	return 0;
}

/* The layers above have yet to give its works their functions. */
struct kpool_shard *kpool_shard_alloc(struct kpool *pool, unsigned int index, int node)
{
	struct kpool_shard *shard = kzalloc_node(sizeof(*shard), GFP_KERNEL, node);

	if (!shard)
		return NULL;
	shard->runs.table = kcalloc_node(BIT(KPOOL_RUN_HASH_BITS), sizeof(*shard->runs.table),
					 GFP_KERNEL, node);
	if (!shard->runs.table || !zalloc_cpumask_var_node(&shard->cpus, GFP_KERNEL, node) ||
	    (pool->config.fair && kpool_add_ungrouped(shard, pool, node))) {
		kpool_shard_strip(shard);
		kfree(shard);
		return NULL;
	}

	raw_spin_lock_init(&shard->lock);
	shard->pool = pool;
	shard->index = index;
	shard->node = node;
	shard->signs.ask_at = ULONG_MAX;
	kpool_queue_init(&shard->tasks.queue, pool->config.priority_queue);
	INIT_LIST_HEAD(&shard->tasks.promised);
	INIT_LIST_HEAD(&shard->tasks.held);
	shard->tasks.looked_at = &shard->tasks.held;
	INIT_LIST_HEAD(&shard->tasks.parked);
	INIT_LIST_HEAD(&shard->tasks.dropping);
	INIT_LIST_HEAD(&shard->sleepers.answered);
	INIT_LIST_HEAD(&shard->room.blocked);
	INIT_LIST_HEAD(&shard->room.aside);
	INIT_LIST_HEAD(&shard->room.capped);
	INIT_LIST_HEAD(&shard->orphans);
	INIT_LIST_HEAD(&shard->idle.fresh);
	INIT_LIST_HEAD(&shard->idle.stale);
	INIT_LIST_HEAD(&shard->crew.exited);
	INIT_LIST_HEAD(&shard->demand.roster);
	INIT_LIST_HEAD(&shard->life.awaiting);
	INIT_LIST_HEAD(&shard->life.owner);
	shard->times.wait_from = -(u64)TICK_NSEC;
	shard->times.accepts.gap = 1;
	shard->times.starts.gap = 1;
	shard->times.random = get_random_u32();
	/* So that a birth from another shard is unlikely to match one from this. */
	shard->runs.births = get_random_u32();
	kpool_expiry_init(shard);
	kpool_later_init(shard);

	kpool_lock(shard);
	kpool_take_share(shard);
	kpool_commit(shard);
	return shard;
}

/* A terminated shard starts none of these again, whatever is done to it. */
void kpool_shard_stop(struct kpool_shard *shard)
{
	hrtimer_cancel(&shard->tasks.hrtimer);
	kpool_later_stop(shard);
	cancel_work_sync(&shard->deferred);
}

/* Frees all but the struct itself, which kpool_put_memory() does. */
void kpool_shard_strip(struct kpool_shard *shard)
{
	free_cpumask_var(shard->cpus);
	kfree(shard->runs.table);
	kfree(shard->ungrouped);
}
