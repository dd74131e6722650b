// SPDX-License-Identifier: GPL-2.0
#include "health.h"
#include "life.h"
#include "move.h"
#include "sleeper.h"

void kpool_set_creating(struct kpool *pool, bool creating)
{
	lockdep_assert_held(&pool->lock);
	pool->life.creating = creating;
	kpool_unsettle(pool);
}

void kpool_set_frozen(struct kpool *pool, bool frozen)
{
	lockdep_assert_held(&pool->lock);
	pool->life.frozen = frozen;
	kpool_unsettle(pool);
}

void kpool_store_limits(struct kpool *pool, const struct kpool_limits *limits)
{
	pool->limits = *limits;
	if (limits->queue_capacity == KPOOL_HANDOFF)
		pool->limits.queue_capacity = 0;
	kpool_unsettle(pool);
}

void kpool_advance(struct kpool *pool, enum kpool_state state)
{
	lockdep_assert_held(&pool->lock);
	if (pool->life.state >= state)
		return;
	WRITE_ONCE(pool->life.state, state);
	kpool_update_paused(pool);
	/* Whoever already awaits the end is kept waiting from here on. */
	if (state != KPOOL_STATE_TERMINATED && pool->sleepers.count)
		kpool_note_waiting(pool);
}

static bool kpool_owner_may_go(const struct kpool *pool)
{
	if (pool->life.creating)
		return pool->crew.workers == pool->load.threads || pool->crew.error;
	/* The one pin is the owner's own. */
	return pool->life.state == KPOOL_STATE_TERMINATED && pool->pins == 1;
}

/* Here, and not where each count changes, so that no change can miss the wake-up. */
void kpool_settle_life(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);
	if (!kpool_is_open(pool) && !pool->load.threads && !pool->crew.alive &&
	    !kpool_in_flight(pool)) {
		kpool_advance(pool, KPOOL_STATE_TERMINATED);
		kpool_answer_all(pool, &pool->life.awaiting);
	}
	if (!list_empty(&pool->life.owner) && kpool_owner_may_go(pool))
		kpool_answer_all(pool, &pool->life.owner);
}
