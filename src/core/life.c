// SPDX-License-Identifier: GPL-2.0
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

void kpool_store_limits(struct kpool_shard *shard, const struct kpool_limits *limits)
{
	shard->limits = *limits;
	if (limits->queue_capacity == KPOOL_HANDOFF)
		shard->limits.queue_capacity = 0;
	kpool_unsettle(shard);
}

void kpool_advance(struct kpool_shard *shard, enum kpool_state state)
{
	lockdep_assert_held(&shard->lock);
	if (shard->life.state >= state)
		return;
	WRITE_ONCE(shard->life.state, state);
	kpool_update_paused(shard);
	/* Whoever already awaits the end is kept waiting from here on. */
	if (state != KPOOL_STATE_TERMINATED && shard->sleepers.count)
		kpool_note_waiting(shard);
}

static bool kpool_owner_may_go(const struct kpool_shard *shard)
{
	if (shard->life.creating)
		return shard->crew.workers == shard->load.threads || shard->crew.error;
	/* The one pin is the owner's own. */
	return shard->life.state == KPOOL_STATE_TERMINATED && shard->pins == 1;
}

/* Here, and not where each count changes, so that no change can miss the wake-up. */
void kpool_settle_life(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (!kpool_is_open(shard) && !shard->load.threads && !shard->crew.alive &&
	    !kpool_in_flight(shard)) {
		kpool_advance(shard, KPOOL_STATE_TERMINATED);
		kpool_answer_all(shard, &shard->life.awaiting);
	}
	if (!list_empty(&shard->life.owner) && kpool_owner_may_go(shard))
		kpool_answer_all(shard, &shard->life.owner);
}
