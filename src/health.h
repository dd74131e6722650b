/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a pool is full or stuck, and when the monitor has to look at it. */
#ifndef KPOOL_HEALTH_H
#define KPOOL_HEALTH_H

#include "pool.h"

void kpool_start_ticking(struct kpool *pool);
void kpool_note_full(struct kpool *pool);
void kpool_note_rejection(struct kpool *pool);
bool kpool_take_rejection(struct kpool *pool, struct kpool_rejection *rejection);
unsigned long kpool_holdup_by(struct kpool *pool, const struct kpool_run *run);
unsigned int kpool_diagnose(struct kpool *pool, unsigned long holdup);

static inline bool kpool_is_saturated(const struct kpool *pool)
{
	return kpool_is_open(pool) && kpool_is_full(&pool->limits, &pool->load);
}

/* One more task or caller has begun to wait, or the limits have changed. */
static __always_inline void kpool_note_waiting(struct kpool *pool)
{
	if (unlikely(!pool->vitals.watching))
		kpool_start_ticking(pool);
	if (unlikely(pool->load.queued >= pool->limits.queue_capacity) && kpool_is_saturated(pool))
		kpool_note_full(pool);
}

#endif /* KPOOL_HEALTH_H */
