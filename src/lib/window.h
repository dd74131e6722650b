/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recent part of a histogram: what it has gained in the present period and
 * the one before. A window only remembers the counts at the start of those two,
 * so adding to the histogram does not touch it, and it needs no timer. Whoever
 * adds or reads must first turn a window whose period is over.
 */
#ifndef KPOOL_WINDOW_H
#define KPOOL_WINDOW_H

#include <linux/time64.h>

#include "histogram.h"

/* So a time is recent for 40 to 80 seconds. */
#define KPOOL_PERIOD_NS		(40ULL * NSEC_PER_SEC)

/* All zeros is a window on an empty histogram. */
struct kpool_window {
	u64 period_end;
	/* The low halves will do: no shard gets through 2^32 tasks in two periods. */
	u32 at_previous[KPOOL_BUCKETS];
	u32 at_present[KPOOL_BUCKETS];
};

static inline bool kpool_period_is_over(const struct kpool_window *window, u64 now)
{
	return now >= window->period_end;
}

/* Moves on to the period of @now. All that @histogram has is from before the old one's end. */
static inline void kpool_window_turn(struct kpool_window *window,
				     const struct kpool_histogram *histogram, u64 now)
{
	bool adjacent = now - window->period_end < KPOOL_PERIOD_NS;
	unsigned int bucket;

	for (bucket = 0; bucket < KPOOL_BUCKETS; bucket++) {
		u32 count = histogram->counts[bucket];

		window->at_previous[bucket] = adjacent ? window->at_present[bucket] : count;
		window->at_present[bucket] = count;
	}
	/* All windows have the same periods, so that a pool's shards weigh alike. */
	window->period_end = (div64_u64(now, KPOOL_PERIOD_NS) + 1) * KPOOL_PERIOD_NS;
}

/* Adds the recent counts of @histogram to those of @sum. */
static inline void kpool_window_merge(struct kpool_histogram *sum,
				      const struct kpool_window *window,
				      const struct kpool_histogram *histogram)
{
	unsigned int bucket;

	for (bucket = 0; bucket < KPOOL_BUCKETS; bucket++)
		sum->counts[bucket] += (u32)histogram->counts[bucket] - window->at_previous[bucket];
}

#endif /* KPOOL_WINDOW_H */
