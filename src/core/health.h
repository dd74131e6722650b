/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a pool is full or stuck, and when the monitor has to look at it. */
#ifndef KPOOL_HEALTH_H
#define KPOOL_HEALTH_H

#include "shard.h"

void kpool_note_waiting(struct kpool_shard *shard);
void kpool_note_rejection(struct kpool_shard *shard, bool full);
bool kpool_take_rejection(struct kpool_shard *shard, struct kpool_rejection *rejection);
unsigned long kpool_holdup_by(struct kpool_shard *shard, const struct kpool_run *run);
unsigned int kpool_diagnose(struct kpool_shard *shard, unsigned long holdup, bool was_stalled);

/* One more task has begun to wait. */
static __always_inline void kpool_note_task(struct kpool_shard *shard)
{
	if (unlikely(shard->load.queued >= shard->vitals.level))
		kpool_note_waiting(shard);
}

#endif /* KPOOL_HEALTH_H */
