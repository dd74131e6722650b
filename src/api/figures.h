/* SPDX-License-Identifier: GPL-2.0 */
/* The figures of all shards together. */
#ifndef KPOOL_FIGURES_H
#define KPOOL_FIGURES_H

#include "../core/shard.h"

void kpool_sum_histograms(struct kpool *pool, enum kpool_interval interval,
			  struct kpool_histogram *sum);

#endif /* KPOOL_FIGURES_H */
