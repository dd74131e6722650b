// SPDX-License-Identifier: GPL-2.0
#include "crew.h"
#include "idle.h"
#include "renewal.h"

void kpool_start_renewal(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	shard->renewal.generation++;
	shard->renewal.nr_stale = shard->crew.workers;
	kpool_idle_turn_stale(shard);
	kpool_unsettle(shard);
}

/* The delay counts from the end of a turn, so that a slow hook leaves time for tasks too. */
static bool kpool_claim_turn(struct kpool_shard *shard)
{
	unsigned long delay = msecs_to_jiffies(shard->pool->config.renewal_delay_ms), from;
	struct kpool_turn *turn = &shard->pool->turn;
	bool claimed;

	if (shard->renewal.turn || shard->life.frozen)
		return false;
	raw_spin_lock(&shard->pool->lock);
	/* Another shard does not say when its turn ends, but no delay can end before this one. */
	from = turn->taken ? jiffies : turn->ended_at;
	claimed = !turn->taken && (!turn->had_one || jiffies - from > delay);
	turn->taken |= claimed;
	raw_spin_unlock(&shard->pool->lock);
	if (!claimed)
		kpool_settle_at(shard, from + delay + 1);
	return claimed;
}

/* Busy workers look for themselves after each task. */
void kpool_settle_renewal(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (!list_empty(&shard->idle.stale) && kpool_claim_turn(shard))
		shard->renewal.turn = kpool_wake_stale(shard);
}

/* Returns true if the worker is to run the set-up hook again now. */
bool kpool_take_renewal_turn(struct kpool_shard *shard, struct kpool_worker *worker)
{
	lockdep_assert_held(&shard->lock);
	if (shard->renewal.turn != worker &&
	    (!kpool_is_stale(shard, worker) || !kpool_claim_turn(shard)))
		return false;
	shard->renewal.turn = worker;
	kpool_set_worker_state(worker, KPOOL_WORKER_PREPARING);
	worker->since = jiffies;
	return true;
}

/* @generation is the one that the turn began in. */
void kpool_end_renewal_turn(struct kpool_shard *shard, struct kpool_worker *worker,
			    unsigned int generation, int err)
{
	struct kpool_renewal *renewal = &shard->renewal;

	lockdep_assert_held(&shard->lock);
	kpool_set_worker_state(worker, KPOOL_WORKER_AWAKE);
	renewal->turn = NULL;
	raw_spin_lock(&shard->pool->lock);
	shard->pool->turn = (struct kpool_turn){ .had_one = true, .ended_at = jiffies };
	raw_spin_unlock(&shard->pool->lock);
	if (err) {
		renewal->failed++;
		return;
	}
	renewal->done++;
	worker->generation = generation;
	renewal->nr_stale -= generation == renewal->generation;
}
