// SPDX-License-Identifier: GPL-2.0
#include "commit.h"
#include "ids.h"
#include "room.h"
#include "route.h"

/* Without a lock. The one shard in which the task waits or has a run record, if there is one. */
struct kpool_shard *kpool_find_running(struct kpool *pool, const struct kpool_task *task)
{
	bool found;

	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		found = kpool_find_run(shard, task) || kpool_waits_in(task, shard->id);
		kpool_commit(shard);
		if (found)
			return shard;
	}
	return NULL;
}

/* For a task that was last in another pool, and may have left a run behind in any shard here. */
static void kpool_search(struct kpool_shard *shard, struct kpool_bid *bid, u32 id)
	__must_hold(&shard->lock)
{
	bid->origin = id;
	/* Acquire: an arrival that we count has taken its shard's lock before we do. */
	bid->arrivals = smp_load_acquire(kpool_arrivals(shard->pool, bid->task));
	kpool_commit(shard);
	bid->found = kpool_find_running(shard->pool, bid->task);
	kpool_lock(shard);
}

/* Where the bid has to go from here: this shard if it has arrived, and NULL to look again. */
static struct kpool_shard *kpool_next_hop(struct kpool_shard *shard, struct kpool_shard *wanted,
					  struct kpool_bid *bid)
	__must_hold(&shard->lock)
{
	struct kpool_task *task = bid->task;
	u32 id = kpool_last_id(task);
	struct kpool_shard *sibling;

	if (!id)
		return wanted;
	if (id == shard->id) {
		if (shard == wanted || kpool_is_running(shard, task) ||
		    READ_ONCE(task->claim) != (kpool_idle_claim(id) | bid->mark))
			return shard;
		return kpool_rehome(task, id, wanted->id, bid->mark) ? wanted : NULL;
	}

	sibling = kpool_shard_with_id(shard->pool, id);
	if (sibling)
		return sibling;
	if (id != bid->origin) {
		kpool_search(shard, bid, id);
		return NULL;
	}
	if (shard == bid->found && !kpool_find_run(shard, task))
		bid->found = NULL;
	return bid->found ?: wanted;
}

/* Goes to the shard in which the task waits or runs, and if there is none to the @wanted one. */
struct kpool_shard *kpool_route(struct kpool_shard *shard, struct kpool_shard *wanted,
				struct kpool_bid *bid)
	__must_hold(&shard->lock)
{
	struct kpool_shard *next;

	lockdep_assert_held(&shard->lock);
	if (shard->pool->nr_shards == 1)
		return shard;

	while ((next = kpool_next_hop(shard, wanted, bid)) != shard) {
		if (!next)
			continue;
		kpool_commit(shard);
		shard = next;
		kpool_lock(shard);
		if (shard != bid->home)
			kpool_count_passed(shard);
	}
	return shard;
}

/* The next after @shard that nobody has found full, or NULL. */
static struct kpool_shard *kpool_shard_with_room(struct kpool_shard *shard)
{
	struct kpool *pool = shard->pool;
	unsigned int index;

	/* A stale bit costs one more try, or a refusal that came a moment too early. */
	index = data_race(find_next_zero_bit(pool->board.full, pool->nr_shards, shard->index + 1));
	if (index >= pool->nr_shards)
		/* Likewise. */
		index = data_race(find_first_zero_bit(pool->board.full, pool->nr_shards));
	return index < pool->nr_shards ? pool->shards[index] : NULL;
}

/* Has a shard that refused the bid tell when it has room. Returns the next to try, or NULL. */
static struct kpool_shard *kpool_pass_on(struct kpool_shard *shard, const struct kpool_bid *bid)
{
	struct kpool *pool = shard->pool;

	/* The board does not show whose queue is full, so that takes a visit to each. */
	if (bid->toured) {
		kpool_set_cramped(shard, true);
		return pool->shards[shard->index + 1] ?: kpool_first_shard(pool);
	}
	kpool_show_full(shard);
	kpool_arm_room(shard, pool->config.on_room);
	return kpool_shard_with_room(shard);
}

/*
 * kpool_offer() to the pool: to the bid's home, and then to any shard with room.
 * With -EAGAIN it ends at home, where the task is in a caller-run or a drop, or
 * wherever it has found its group full.
 */
struct kpool_shard *kpool_tender(struct kpool_shard *shard, struct kpool_bid *bid, int *result)
	__must_hold(&shard->lock)
{
	struct kpool *pool = shard->pool;
	struct kpool_shard *wanted = bid->home;
	unsigned int tries = pool->nr_shards;

	bid->origin = 0;
	bid->toured = false;
	if (bid->group)
		bid->easings = READ_ONCE(pool->board.easings);
	for (;;) {
		shard = kpool_route(shard, wanted, bid);
		*result = kpool_offer(shard, bid);
		if (*result == -ESTALE) {
			bid->origin = 0;
			continue;
		}
		if (*result != -EAGAIN || !pool->shared || bid->refusal == KPOOL_GROUP_FULL)
			return shard;

		if (bid->refusal == KPOOL_QUEUE_FULL && !bid->toured) {
			bid->toured = true;
			tries = pool->nr_shards - 1;
		}
		wanted = kpool_pass_on(shard, bid);
		if (kpool_is_running(shard, bid->task))
			return shard;
		wanted = tries ? wanted : NULL;
		tries = wanted ? tries - 1 : 0;
		if (!wanted && shard == bid->home)
			return shard;
		wanted = wanted ?: bid->home;
	}
}
