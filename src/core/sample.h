/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pool's clock, and which tasks are timed. Reading the clock costs as much
 * as the rest of a submit, so only the first few tasks of each tick are all
 * timed, and later ones at random gaps. The clock is thus never a tick behind,
 * which is enough to catch every run that is longer than that. Each of the
 * others counts as one more of the last short sample. Waits come long in rows, so
 * there the last sample stands for each that is within a tick of it.
 */
#ifndef KPOOL_SAMPLE_H
#define KPOOL_SAMPLE_H

#include <linux/jiffies.h>
#include <linux/ktime.h>

#include "move.h"

#define KPOOL_TIMED_PER_TICK	16
#define KPOOL_MEAN_GAP		64

int kpool_windows_init(struct kpool_shard *shard);
void kpool_windows_exit(struct kpool_shard *shard);
u64 kpool_read_clock(struct kpool_shard *shard);
void kpool_pick(struct kpool_shard *shard, struct kpool_sampler *sampler);
bool kpool_record_run(struct kpool_shard *shard, u64 ns, bool sample);
void kpool_record_wait(struct kpool_shard *shard, struct kpool_task *task);
const struct kpool_histogram *kpool_histogram_of(struct kpool_shard *shard,
						 enum kpool_interval interval);
void kpool_merge_recent(struct kpool_histogram *sum, struct kpool_shard *shard,
			enum kpool_interval interval);

/* If this task is to be timed, reads the clock and returns true. */
static __always_inline bool kpool_sample(struct kpool_shard *shard, struct kpool_sampler *sampler)
{
	if (likely(--sampler->gap && !(jiffies - sampler->tick)))
		return false;
	kpool_pick(shard, sampler);
	return true;
}

/* Makes a task due. No two stamps are equal, so flushes can go by them. */
static inline void kpool_stamp(struct kpool_shard *shard, struct kpool_task *task)
{
	task->stamp = ++shard->times.clock;
}

/* When a due task began to wait. */
static inline u64 kpool_due_since(struct kpool_task *task)
{
	return task->flags & KPOOL_TASK_TIMER ? to_kpool_timer(task)->node.expires : task->stamp;
}

static inline bool kpool_is_typical_wait(struct kpool_shard *shard, u64 ns)
{
	return ns - shard->times.wait_from < 2 * TICK_NSEC;
}

/* For a task that a worker is about to start. Returns true if its run is to be timed. */
static __always_inline bool kpool_time_start(struct kpool_shard *shard, struct kpool_task *task,
					     bool plain)
{
	bool timed = kpool_sample(shard, &shard->times.starts);
	u64 wait = shard->times.clock - task->stamp;

	if (unlikely((!plain && task->flags & (KPOOL_TASK_TIMED | KPOOL_TASK_TIMER)) ||
		     !kpool_is_typical_wait(shard, wait)))
		kpool_record_wait(shard, task);
	return timed;
}

#endif /* KPOOL_SAMPLE_H */
