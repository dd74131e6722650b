// SPDX-License-Identifier: GPL-2.0
/* The rarer steps of timing; sample.h has the method. */
#include "sample.h"

/* The fast clock also works while timekeeping is suspended, but can step back. */
u64 kpool_read_clock(struct kpool *pool)
{
	u64 now = ktime_get_mono_fast_ns();

	lockdep_assert_held(&pool->lock);
	pool->times.clock = max(pool->times.clock, now);
	return pool->times.clock;
}

void kpool_pick(struct kpool *pool, struct kpool_sampler *sampler)
{
	unsigned long now = jiffies;

	lockdep_assert_held(&pool->lock);
	if (sampler->tick != now) {
		sampler->tick = now;
		sampler->picks = 0;
	}
	sampler->gap = 1;
	if (++sampler->picks >= KPOOL_TIMED_PER_TICK) {
		/* A linear congruential step, whose high bits are good enough. */
		pool->times.random = pool->times.random * 1664525 + 1013904223;
		sampler->gap += reciprocal_scale(pool->times.random, 2 * KPOOL_MEAN_GAP - 1);
	}
	kpool_read_clock(pool);
}

/* Brings a histogram up to date with the tasks that were skipped, so that its total is exact. */
const struct kpool_histogram *kpool_histogram_of(struct kpool *pool, enum kpool_interval interval)
{
	struct kpool_timing *timing = &pool->times.timings[interval];
	u64 total = pool->runs.outcomes[KPOOL_COMPLETED];

	lockdep_assert_held(&pool->lock);
	if (interval == KPOOL_WAIT_TIME)
		total += pool->load.busy;
	if (total > timing->recorded) {
		kpool_histogram_add(&timing->histogram, timing->typical_ns,
				    total - timing->recorded);
		timing->recorded = total;
	}
	return &timing->histogram;
}

/* Before the start or end is counted. Unless it is a @sample, @ns may be a tick too long. */
void kpool_record(struct kpool *pool, enum kpool_interval interval, u64 ns, bool sample)
{
	struct kpool_timing *timing = &pool->times.timings[interval];

	lockdep_assert_held(&pool->lock);
	if (ns < TICK_NSEC) {
		if (!sample)
			return;
		kpool_histogram_of(pool, interval);
		timing->typical_ns = ns;
	}
	kpool_histogram_add(&timing->histogram, ns, 1);
	timing->recorded++;
}

void kpool_record_wait(struct kpool *pool, struct kpool_task *task)
{
	bool sample = task->flags & KPOOL_TASK_TIMED;
	u64 now = sample ? kpool_read_clock(pool) : pool->times.clock;

	lockdep_assert_held(&pool->lock);
	kpool_record(pool, KPOOL_WAIT_TIME, now - min(now, kpool_due_since(task)), sample);
}
