/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a pool is full or stuck, and when the monitor has to look at it. */
#ifndef KPOOL_HEALTH_H
#define KPOOL_HEALTH_H

#include "shard.h"

void kpool_start_ticking(struct kpool_shard *shard);
void kpool_note_full(struct kpool_shard *shard);
void kpool_note_rejection(struct kpool_shard *shard);
bool kpool_take_rejection(struct kpool_shard *shard, struct kpool_rejection *rejection);
unsigned long kpool_holdup_by(struct kpool_shard *shard, const struct kpool_run *run);
unsigned int kpool_diagnose(struct kpool_shard *shard, unsigned long holdup);

static inline bool kpool_is_saturated(const struct kpool_shard *shard)
{
	return kpool_is_open(shard) && kpool_is_full(&shard->limits, &shard->load);
}

/* One more task or caller has begun to wait, or the limits have changed. */
static __always_inline void kpool_note_waiting(struct kpool_shard *shard)
{
	if (unlikely(!shard->vitals.watching))
		kpool_start_ticking(shard);
	if (unlikely(shard->load.queued >= shard->limits.queue_capacity) &&
	    kpool_is_saturated(shard))
		kpool_note_full(shard);
}

#endif /* KPOOL_HEALTH_H */
