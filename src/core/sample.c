// SPDX-License-Identifier: GPL-2.0
/* The rarer steps of timing; sample.h has the method. */
#include <linux/slab.h>

#include "sample.h"

int kpool_windows_init(struct kpool_shard *shard)
{
	shard->times.windows = kcalloc_node(ARRAY_SIZE(shard->times.timings),
					    sizeof(*shard->times.windows), GFP_KERNEL, shard->node);
	return shard->times.windows ? 0 : -ENOMEM;
}

void kpool_windows_exit(struct kpool_shard *shard)
{
	kfree(shard->times.windows);
}

/* The fast clock also works while timekeeping is suspended, but can step back. */
u64 kpool_read_clock(struct kpool_shard *shard)
{
	u64 now = ktime_get_mono_fast_ns();

	lockdep_assert_held(&shard->lock);
	shard->times.clock = max(shard->times.clock, now);
	return shard->times.clock;
}

/* Brings a histogram up to date with the tasks that were skipped, so that its total is exact. */
const struct kpool_histogram *kpool_histogram_of(struct kpool_shard *shard,
						 enum kpool_interval interval)
{
	struct kpool_timing *timing = &shard->times.timings[interval];
	u64 total = shard->runs.outcomes[KPOOL_COMPLETED];

	lockdep_assert_held(&shard->lock);
	if (interval == KPOOL_WAIT_TIME)
		total += kpool_nr_active(shard) - shard->runs.droppers;
	if (total > timing->recorded) {
		kpool_histogram_add(&timing->histogram, timing->typical_ns,
				    total - timing->recorded);
		timing->recorded = total;
	}
	return &timing->histogram;
}

/*
 * Reads the clock, so that what is recorded next goes to the right period. The first
 * start in each tick comes here, so the tasks that were skipped belong to the old one.
 */
static void kpool_turn_windows(struct kpool_shard *shard)
{
	struct kpool_window *windows = shard->times.windows;
	u64 now = kpool_read_clock(shard);
	enum kpool_interval interval;

	/* They turn together. */
	if (likely(!kpool_period_is_over(windows, now)))
		return;
	for (interval = KPOOL_WAIT_TIME; interval <= KPOOL_RUN_TIME; interval++)
		kpool_window_turn(&windows[interval], kpool_histogram_of(shard, interval), now);
}

/* Adds the counts of about the last minute to @sum. */
void kpool_merge_recent(struct kpool_histogram *sum, struct kpool_shard *shard,
			enum kpool_interval interval)
{
	kpool_turn_windows(shard);
	kpool_window_merge(sum, &shard->times.windows[interval],
			   kpool_histogram_of(shard, interval));
}

void kpool_pick(struct kpool_shard *shard, struct kpool_sampler *sampler)
{
	unsigned long now = jiffies;

	lockdep_assert_held(&shard->lock);
	if (sampler->tick != now) {
		sampler->tick = now;
		sampler->picks = 0;
	}
	sampler->gap = 1;
	if (++sampler->picks >= KPOOL_TIMED_PER_TICK) {
		/* A linear congruential step, whose high bits are good enough. */
		shard->times.random = shard->times.random * 1664525 + 1013904223;
		sampler->gap += reciprocal_scale(shard->times.random, 2 * KPOOL_MEAN_GAP - 1);
	}
	kpool_turn_windows(shard);
}

/* Before the start or end is counted. A @typical time also stands for those skipped next. */
static void kpool_record(struct kpool_shard *shard, enum kpool_interval interval, u64 ns,
			 bool typical)
{
	struct kpool_timing *timing = &shard->times.timings[interval];

	lockdep_assert_held(&shard->lock);
	if (typical) {
		kpool_histogram_of(shard, interval);
		timing->typical_ns = ns;
	}
	kpool_histogram_add(&timing->histogram, ns, 1);
	timing->recorded++;
}

/* Unless it is a @sample, @ns may be up to a tick too long. Returns true if it was of use. */
bool kpool_record_run(struct kpool_shard *shard, u64 ns, bool sample)
{
	if (!sample && ns < TICK_NSEC)
		return false;
	/* A run counts when it ends, which may be long after the last start. */
	if (ns >= TICK_NSEC)
		kpool_turn_windows(shard);
	kpool_record(shard, KPOOL_RUN_TIME, ns, ns < TICK_NSEC);
	return true;
}

void kpool_record_wait(struct kpool_shard *shard, struct kpool_task *task)
{
	bool sample = task->flags & KPOOL_TASK_TIMED;
	u64 now = sample ? kpool_read_clock(shard) : shard->times.clock;
	u64 ns = now - min(now, kpool_due_since(task));

	if (!sample && kpool_is_typical_wait(shard, ns))
		return;
	kpool_record(shard, KPOOL_WAIT_TIME, ns, true);
	shard->times.wait_from = ns - TICK_NSEC;
}
