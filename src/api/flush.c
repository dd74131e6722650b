// SPDX-License-Identifier: GPL-2.0
/* Waiting for all of a pool's tasks. */
#include <linux/export.h>

#include "../core/commit.h"
#include "../core/expiry.h"
#include "../core/wait.h"
#include "flush.h"
#include "misuse.h"

/* Marks every shard before it waits for any, so that no later submit is awaited. */
static void kpool_flush_shards(struct kpool *pool, struct kpool_watch *watches)
{
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_catch_up(shard);
		kpool_watch_all(shard, &watches[shard->index]);
		kpool_commit(shard);
	}
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_wait_for_watch(shard, &watches[shard->index]);
		kpool_commit(shard);
	}
}

/* The submits that have ever been due. */
static u64 kpool_count_due(struct kpool *pool, bool *idle)
{
	u64 count = 0;

	*idle = true;
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		*idle &= !kpool_nr_due(shard);
		count += shard->runs.submitted - shard->tasks.nr_timers;
		kpool_commit(shard);
	}
	return count;
}

/* A chain can hop from a shard that has not been looked at to one that has, so look twice. */
static bool kpool_is_idle(struct kpool *pool)
{
	bool was_idle, idle;
	u64 count = kpool_count_due(pool, &was_idle);

	if (!was_idle || pool->nr_shards == 1)
		return was_idle;
	return kpool_count_due(pool, &idle) == count && idle;
}

void kpool_wait_for_all(struct kpool *pool, bool until_idle)
{
	struct kpool_watch one, *watches = &one;

	kpool_hold(kpool_first_shard(pool));
	do {
		/* With no memory at all, flushes take turns with the reserve. */
		if (pool->flushes)
			watches = mempool_alloc(pool->flushes, GFP_NOIO);
		kpool_flush_shards(pool, watches);
		if (pool->flushes)
			mempool_free(watches, pool->flushes);
	} while (until_idle && !kpool_is_idle(pool));
	kpool_let_go(kpool_first_shard(pool));
}

static int __kpool_flush(struct kpool *pool, bool until_idle)
{
	if (kpool_check_wait(pool)) {
		kpool_bad(pool, "flush: the pool's own task or callback would wait for itself");
		return -EDEADLK;
	}
	kpool_check_reclaim(pool);
	kpool_wait_for_all(pool, until_idle);
	return 0;
}

int kpool_flush(struct kpool *pool)
{
	return __kpool_flush(pool, false);
}
EXPORT_SYMBOL_GPL(kpool_flush);

int kpool_drain(struct kpool *pool)
{
	return __kpool_flush(pool, true);
}
EXPORT_SYMBOL_GPL(kpool_drain);
