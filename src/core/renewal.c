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
static bool kpool_turn_is_free(struct kpool_shard *shard)
{
	struct kpool_renewal *renewal = &shard->renewal;
	unsigned long delay;

	if (!renewal->nr_stale || renewal->turn || shard->life.frozen)
		return false;
	delay = msecs_to_jiffies(shard->pool->config.renewal_delay_ms);
	if (!(renewal->done + renewal->failed) || jiffies - renewal->ended_at > delay)
		return true;
	kpool_settle_at(shard, renewal->ended_at + delay + 1);
	return false;
}

/* Busy workers look for themselves after each task. */
void kpool_settle_renewal(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (kpool_turn_is_free(shard))
		shard->renewal.turn = kpool_wake_stale(shard);
}

/* Returns true if the worker is to run the set-up hook again now. */
bool kpool_take_renewal_turn(struct kpool_shard *shard, struct kpool_worker *worker)
{
	lockdep_assert_held(&shard->lock);
	if (shard->renewal.turn != worker &&
	    (!kpool_is_stale(shard, worker) || !kpool_turn_is_free(shard)))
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
	renewal->ended_at = jiffies;
	if (err) {
		renewal->failed++;
		return;
	}
	renewal->done++;
	worker->generation = generation;
	renewal->nr_stale -= generation == renewal->generation;
}
