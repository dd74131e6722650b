/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a shard shows the others of its pool. It writes to the pool's board only
 * when it fills, has waiters or falls behind, and leaves whatever needs another
 * shard's lock to the courier.
 */
#ifndef KPOOL_SIGNS_H
#define KPOOL_SIGNS_H

#include "shard.h"

void kpool_show_full(struct kpool_shard *shard);
bool kpool_show_refusal(struct kpool_shard *shard, bool by_all);
bool kpool_take_refusal(struct kpool_shard *shard);
bool kpool_show_cramp(struct kpool *pool, u32 easings);
bool kpool_take_cramp(struct kpool *pool, bool eased);
u32 kpool_easings(struct kpool *pool);
bool kpool_may_need_help(const struct kpool_shard *shard);
bool kpool_has_backlog(const struct kpool_shard *shard);
void kpool_ask_for_help(struct kpool_shard *shard);
bool kpool_take_ask(struct kpool_shard *shard);
void kpool_weigh_run(struct kpool_shard *shard, u64 run_ns);
void kpool_settle_drained(struct kpool_shard *shard);
void kpool_settle_signs(struct kpool_shard *shard);

static inline bool kpool_is_saturated(const struct kpool_shard *shard)
{
	return kpool_is_open(shard) && kpool_is_full(&shard->limits, &shard->load);
}

/* Room that a waiter is about to get, here or through the courier, is not for a newcomer. */
static inline bool kpool_refuses_newcomers(const struct kpool_shard *shard)
{
	return kpool_is_saturated(shard) || (shard->pool->shared && shard->room.nr_blocked);
}

static inline void kpool_arm_room(struct kpool_shard *shard, bool armed)
{
	lockdep_assert_held(&shard->lock);
	shard->room.armed = armed;
	if (armed)
		kpool_unsettle(shard);
}

static inline void kpool_set_cramped(struct kpool_shard *shard, bool cramped)
{
	lockdep_assert_held(&shard->lock);
	shard->room.cramped = cramped;
	if (cramped)
		kpool_unsettle(shard);
}

static inline void kpool_call_courier(struct kpool *pool)
{
	irq_work_queue(&pool->board.courier);
}

static inline bool kpool_any_backlog(const struct kpool *pool)
{
	return pool->nr_shards > 1 &&
	       /* A stale answer is put right when the shard asks again. */
	       !data_race(bitmap_empty(pool->board.backlogged, pool->nr_shards));
}

static inline void kpool_count_passed(struct kpool_shard *shard)
{
	shard->signs.passed++;
}

#endif /* KPOOL_SIGNS_H */
