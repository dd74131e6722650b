/* SPDX-License-Identifier: GPL-2.0 */
/* A pool's figures in their public form, in a time that does not grow with it. */
#ifndef KPOOL_STATS_H
#define KPOOL_STATS_H

#include "shard.h"

void kpool_load_limits(const struct kpool_shard *shard, struct kpool_limits *limits);
void kpool_load_stats(struct kpool_shard *shard, struct kpool_stats *stats);

#endif /* KPOOL_STATS_H */
