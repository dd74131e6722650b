// SPDX-License-Identifier: GPL-2.0
#include "../lib/layout.h"
#include "health.h"
#include "life.h"
#include "move.h"
#include "sleeper.h"

void kpool_set_creating(struct kpool_shard *shard, bool creating)
{
	lockdep_assert_held(&shard->lock);
	shard->life.creating = creating;
	kpool_unsettle(shard);
}

void kpool_set_frozen(struct kpool_shard *shard, bool frozen)
{
	lockdep_assert_held(&shard->lock);
	shard->life.frozen = frozen;
	kpool_unsettle(shard);
}

/* From the pool's present limits, so that of two changes the later one wins in every shard. */
void kpool_take_share(struct kpool_shard *shard)
{
	struct kpool *pool = shard->pool;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&pool->lock);
	shard->limits = kpool_share_of(&pool->tuning.limits, pool->shared ? shard->index : 0,
				       pool->tuning.nr_sharing);
	raw_spin_unlock(&pool->lock);
	shard->has_policy = pool->config.fair || shard->limits.max_wait_ms;
	shard->shedding.pause = 0;
	kpool_reset_level(shard);
	kpool_unsettle(shard);
}

void kpool_advance(struct kpool_shard *shard, enum kpool_state state)
{
	lockdep_assert_held(&shard->lock);
	if (state != KPOOL_STATE_TERMINATED && state > shard->life.closed_as)
		WRITE_ONCE(shard->life.closed_as, state);
	if (shard->life.state >= state)
		return;
	WRITE_ONCE(shard->life.state, state);
	kpool_update_paused(shard);
	/* Whoever already awaits the end is kept waiting from here on. */
	if (state != KPOOL_STATE_TERMINATED && (shard->sleepers.count || shard->crew.alive))
		kpool_note_waiting(shard);
}

static bool kpool_owner_may_go(const struct kpool_shard *shard)
{
	if (shard->life.creating)
		return shard->crew.workers == shard->load.threads || shard->crew.error;
	/* The one pin and the one sleeper are the owner. */
	return shard->life.state == KPOOL_STATE_TERMINATED && shard->pins == 1 &&
	       shard->sleepers.count == 1;
}

/*
 * Here, and not where each count changes, so that no change can miss the wake-up.
 * Wakes a batch of the sleepers that have an answer, and returns true if there are more.
 */
bool kpool_settle_life(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (!kpool_is_open(shard) && !shard->load.threads && !shard->crew.alive &&
	    kpool_is_drained(shard->pool)) {
		kpool_advance(shard, KPOOL_STATE_TERMINATED);
		kpool_answer_all(shard, &shard->life.awaiting);
	}
	/* Before the owner is considered, since a frozen sleeper will not come to settle again. */
	if (kpool_wake_answered(shard))
		return true;
	if (list_empty(&shard->life.owner) || !kpool_owner_may_go(shard))
		return false;
	kpool_answer_all(shard, &shard->life.owner);
	return kpool_wake_answered(shard);
}
