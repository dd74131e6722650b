/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms of times, with four buckets to each doubling. */
#ifndef KPOOL_HISTOGRAM_H
#define KPOOL_HISTOGRAM_H

#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#define KPOOL_BUCKET_SHIFT	8	/* the narrowest bucket is 256 ns */
#define KPOOL_BUCKETS		124	/* the last starts at about 16 minutes */

struct kpool_histogram {
	u64 sum_ns;
	u64 counts[KPOOL_BUCKETS];
};

static inline unsigned int kpool_bucket_of(u64 ns)
{
	u64 units = ns >> KPOOL_BUCKET_SHIFT;
	unsigned int doublings;

	if (units < 4)
		return units;
	doublings = fls64(units) - 3;
	return min_t(unsigned int, 4 * doublings + (units >> doublings), KPOOL_BUCKETS - 1);
}

static inline u64 kpool_bucket_start(unsigned int bucket)
{
	if (bucket < 4)
		return bucket << KPOOL_BUCKET_SHIFT;
	return (4ULL + bucket % 4) << (bucket / 4 - 1 + KPOOL_BUCKET_SHIFT);
}

static inline void kpool_histogram_add(struct kpool_histogram *histogram, u64 ns,
				       unsigned int weight)
{
	histogram->counts[kpool_bucket_of(ns)] += weight;
	histogram->sum_ns += ns * weight;
}

static inline void kpool_histogram_merge(struct kpool_histogram *sum,
					 const struct kpool_histogram *part)
{
	unsigned int bucket;

	sum->sum_ns += part->sum_ns;
	for (bucket = 0; bucket < KPOOL_BUCKETS; bucket++)
		sum->counts[bucket] += part->counts[bucket];
}

/* Takes the samples of a bucket to be evenly spread. 0 if there are none. */
static inline u64 kpool_histogram_percentile(const struct kpool_histogram *histogram,
					     unsigned int percent)
{
	u64 total = 0, rank, start, width;
	unsigned int bucket;

	for (bucket = 0; bucket < KPOOL_BUCKETS; bucket++)
		total += histogram->counts[bucket];
	if (!total)
		return 0;

	rank = div_u64(total * percent + 99, 100);
	for (bucket = 0; rank > histogram->counts[bucket]; bucket++)
		rank -= histogram->counts[bucket];

	start = kpool_bucket_start(bucket);
	width = kpool_bucket_start(bucket + 1) - start;
	return start + mul_u64_u64_div_u64(width, 2 * rank - 1, 2 * histogram->counts[bucket]);
}

#endif /* KPOOL_HISTOGRAM_H */
