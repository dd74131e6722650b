// SPDX-License-Identifier: GPL-2.0
#include "helpers.h"
#include "signs.h"

/* Shorter tasks cost about as much to run on another CPU as they would save. */
#define KPOOL_SLOW_TASK_NS	(4 * NSEC_PER_USEC)
/* The work in a queue that repays waking another CPU. */
#define KPOOL_WORTH_HELP_NS	(100 * NSEC_PER_USEC)

/* A submit has found the shard full. The mark lasts until it has room. */
void kpool_show_full(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (!shard->signs.full)
		set_bit(shard->index, shard->pool->board.full);
	shard->signs.full = true;
	kpool_unsettle(shard);
}

/*
 * Notes a refusal, for whichever shard next has room. Returns false if it was to
 * be @by_all and one has room already, since that one would never tell.
 */
bool kpool_show_refusal(struct kpool_shard *shard, bool by_all)
{
	struct kpool *pool = shard->pool;
	bool stands;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&pool->lock);
	/* Bits are set without this lock, but that can only make the answer a needless no. */
	stands = !by_all || data_race(bitmap_full(pool->board.full, pool->nr_shards));
	pool->board.refused |= stands;
	raw_spin_unlock(&pool->lock);
	return stands;
}

/* Returns true to the one shard that is to make the room callback. */
bool kpool_take_refusal(struct kpool_shard *shard)
{
	struct kpool *pool = shard->pool;
	bool refused;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&pool->lock);
	refused = pool->board.refused;
	pool->board.refused = false;
	raw_spin_unlock(&pool->lock);
	return refused;
}

/* Notes a refusal that needs room in a queue. Returns false if there has been some since. */
bool kpool_show_cramp(struct kpool *pool, u32 easings)
{
	bool stands;

	raw_spin_lock(&pool->lock);
	stands = pool->board.easings == easings;
	pool->board.cramped |= stands;
	raw_spin_unlock(&pool->lock);
	return stands;
}

/* Returns true to the one who is to answer all such refusals, @eased or not. */
bool kpool_take_cramp(struct kpool *pool, bool eased)
{
	bool cramped;

	raw_spin_lock(&pool->lock);
	cramped = pool->board.cramped;
	pool->board.cramped = false;
	if (eased)
		WRITE_ONCE(pool->board.easings, pool->board.easings + 1);
	raw_spin_unlock(&pool->lock);
	return cramped;
}

/* With the lock, so that the courier of a later one sees who waits in the caller's shard. */
u32 kpool_easings(struct kpool *pool)
{
	u32 easings;

	raw_spin_lock(&pool->lock);
	easings = pool->board.easings;
	raw_spin_unlock(&pool->lock);
	return easings;
}

bool kpool_may_need_help(const struct kpool_shard *shard)
{
	const struct kpool *pool = shard->pool;

	return pool->shared ||
	       (pool->nr_shards > 1 && pool->config.reclaim_safe && kpool_is_stranded(shard));
}

/* Is there a task that a guest could start? */
bool kpool_has_backlog(const struct kpool_shard *shard)
{
	return (shard->load.promised || shard->load.queued) && kpool_may_need_help(shard) &&
	       kpool_is_running_tasks(shard);
}

/* Workers with nothing to do come by themselves from now on, and the courier sends one more. */
void kpool_ask_for_help(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (!shard->signs.backlogged)
		set_bit(shard->index, shard->pool->board.backlogged);
	shard->signs.backlogged = true;
	WRITE_ONCE(shard->signs.asking, true);
	kpool_unsettle(shard);
	kpool_call_courier(shard->pool);
}

/* Without the lock. */
bool kpool_take_ask(struct kpool_shard *shard)
{
	return READ_ONCE(shard->signs.asking) && xchg(&shard->signs.asking, false);
}

/* A run has been timed. */
void kpool_weigh_run(struct kpool_shard *shard, u64 run_ns)
{
	/* One slow run may only have met an interrupt. */
	u64 ns = min(run_ns, shard->signs.last_run_ns);
	unsigned long ask_at = ULONG_MAX;

	lockdep_assert_held(&shard->lock);
	shard->signs.last_run_ns = run_ns;
	if (shard->pool->shared && ns >= KPOOL_SLOW_TASK_NS)
		ask_at = ns >= KPOOL_WORTH_HELP_NS ? 1 : KPOOL_WORTH_HELP_NS / (u32)ns;
	if (ask_at < shard->signs.ask_at)
		kpool_unsettle(shard);
	shard->signs.ask_at = ask_at;
}

/* No shard ends before all are drained, since another may still need its threads. */
void kpool_settle_drained(struct kpool_shard *shard)
{
	struct kpool *pool = shard->pool;

	lockdep_assert_held(&shard->lock);
	if (kpool_is_open(shard) || shard->signs.drained || kpool_in_flight(shard))
		return;
	shard->signs.drained = true;
	if (atomic_dec_and_test(&pool->board.undrained) && pool->nr_shards > 1)
		kpool_call_courier(pool);
}

static void kpool_settle_room_signs(struct kpool_shard *shard)
{
	struct kpool_signs *signs = &shard->signs;
	struct kpool *pool = shard->pool;

	if (signs->needy != !!shard->room.nr_blocked) {
		signs->needy = !signs->needy;
		assign_bit(shard->index, pool->board.needy, signs->needy);
		/* Queueing it is a full barrier, which pairs with the one below. */
		if (signs->needy && pool->shared)
			kpool_call_courier(pool);
		/* The last waiter has gone, and no task may end here to tell of the room. */
		if (shard->room.armed && !kpool_refuses_newcomers(shard))
			kpool_defer(shard);
	}
	if (!signs->full || kpool_refuses_newcomers(shard))
		return;

	signs->full = false;
	raw_spin_lock(&pool->lock);
	clear_bit(shard->index, pool->board.full);
	raw_spin_unlock(&pool->lock);
	/* Either we see a new waiter, or its courier sees our room. */
	smp_mb();
	/* The bits change under other shards' locks. */
	if (!data_race(bitmap_empty(pool->board.needy, pool->nr_shards)))
		kpool_call_courier(pool);
}

/* For a pool with several shards. */
void kpool_settle_signs(struct kpool_shard *shard)
{
	struct kpool_signs *signs = &shard->signs;

	lockdep_assert_held(&shard->lock);
	kpool_settle_room_signs(shard);
	kpool_reset_level(shard);

	if (!kpool_has_backlog(shard)) {
		if (signs->backlogged)
			clear_bit(shard->index, shard->pool->board.backlogged);
		signs->backlogged = false;
	} else if (!signs->backlogged &&
		   (shard->load.queued >= signs->ask_at || !shard->limits.max_threads)) {
		kpool_ask_for_help(shard);
	}
}
