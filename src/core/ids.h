/* SPDX-License-Identifier: GPL-2.0 */
/* Every shard, by the id that its tasks remember. */
#ifndef KPOOL_IDS_H
#define KPOOL_IDS_H

#include "shard.h"

extern struct xarray kpool_ids;

int kpool_publish_shards(struct kpool *pool);
void kpool_withdraw_shards(struct kpool *pool);
struct kpool_shard *kpool_shard_with_id(const struct kpool *pool, u32 id);

#endif /* KPOOL_IDS_H */
