/* SPDX-License-Identifier: GPL-2.0 */
/* Building a shard, and stopping what can still enter it. These may sleep. */
#ifndef KPOOL_BUILD_H
#define KPOOL_BUILD_H

#include "shard.h"

struct kpool_shard *kpool_shard_alloc(struct kpool *pool, unsigned int index, int node);
void kpool_shard_stop(struct kpool_shard *shard);
void kpool_shard_strip(struct kpool_shard *shard);

#endif /* KPOOL_BUILD_H */
