/* SPDX-License-Identifier: GPL-2.0 */
/* Every shard, by the id that its tasks remember. */
#ifndef KPOOL_IDS_H
#define KPOOL_IDS_H

#include "shard.h"

int kpool_publish_shards(struct kpool *pool);
void kpool_withdraw_shards(struct kpool *pool);
struct kpool_shard *kpool_shard_with_id(const struct kpool *pool, u32 id);
struct kpool_shard *kpool_hold_last(const struct kpool_task *task);
struct kpool_shard *kpool_hold_next(struct kpool_shard *previous);

/* Holds each shard of every pool in turn, unless it has terminated. It must not be left early. */
#define kpool_for_every_shard(shard) \
	for (struct kpool_shard *shard = kpool_hold_next(NULL); shard; \
	     shard = kpool_hold_next(shard))

#endif /* KPOOL_IDS_H */
