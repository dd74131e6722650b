/* SPDX-License-Identifier: GPL-2.0 */
/* Building a shard, and stopping what can still enter it. Both may sleep. */
#ifndef KPOOL_BUILD_H
#define KPOOL_BUILD_H

#include "shard.h"

struct kpool_shard *kpool_shard_alloc(struct kpool *pool, const struct kpool_limits *limits);
void kpool_shard_stop(struct kpool_shard *shard);

#endif /* KPOOL_BUILD_H */
