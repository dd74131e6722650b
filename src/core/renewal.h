/* SPDX-License-Identifier: GPL-2.0 */
/* Whose turn it is to rebuild their private data: one worker in each delay. */
#ifndef KPOOL_RENEWAL_H
#define KPOOL_RENEWAL_H

#include "shard.h"

void kpool_start_renewal(struct kpool_shard *shard);
void kpool_settle_renewal(struct kpool_shard *shard);
bool kpool_take_renewal_turn(struct kpool_shard *shard, struct kpool_worker *worker);
void kpool_end_renewal_turn(struct kpool_shard *shard, struct kpool_worker *worker,
			    unsigned int generation, int err);

static inline bool kpool_is_stale(const struct kpool_shard *shard,
				  const struct kpool_worker *worker)
{
	return worker->generation != shard->renewal.generation;
}

/* The worker has become ready, or has been dismissed. */
static inline void kpool_count_stale(struct kpool_shard *shard, const struct kpool_worker *worker,
				     int change)
{
	if (kpool_is_stale(shard, worker))
		shard->renewal.nr_stale += change;
}

#endif /* KPOOL_RENEWAL_H */
