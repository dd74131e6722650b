/* SPDX-License-Identifier: GPL-2.0 */
/* A shard's figures in their public form, in a time that does not grow with it. */
#ifndef KPOOL_STATS_H
#define KPOOL_STATS_H

#include "shard.h"

u64 kpool_oldest_wait(struct kpool_shard *shard);
void kpool_load_stats(struct kpool_shard *shard, struct kpool_stats *stats);

#endif /* KPOOL_STATS_H */
