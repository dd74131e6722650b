// SPDX-License-Identifier: GPL-2.0
/*
 * A worker checks each task that it is about to start. The fronts of the lists are
 * also swept as their time comes, so that a pool whose threads are all stuck still
 * answers stale work, and has room for fresh.
 */
#include "dispatch.h"
#include "helpers.h"
#include "shed.h"

/* How many forced tasks a sweep looks past. */
#define KPOOL_SHED_SCAN		256

/* For a task that is claimed and nowhere. Not an irq_work, which an offline CPU would strand. */
void kpool_drop_later(struct kpool_shard *shard, struct kpool_task *task,
		      enum kpool_drop_reason reason)
{
	lockdep_assert_held(&shard->lock);
	task->flags = KPOOL_FATE(reason);
	kpool_move(shard, task, KPOOL_NOWHERE, KPOOL_DROPPING);
	kpool_defer(shard);
}

static bool kpool_can_expire(const struct kpool_task *task)
{
	return !(task->flags & KPOOL_TASK_FORCED) && kpool_place_of(task) != KPOOL_BEHIND;
}

/* Negative once it has expired, by the shard's clock as it was last read. */
static s64 kpool_time_left(struct kpool_shard *shard, const struct kpool_task *task)
{
	return task->stamp + ms_to_ktime(shard->limits.max_wait_ms) - shard->times.clock;
}

bool kpool_has_expired(struct kpool_shard *shard, const struct kpool_task *task)
{
	lockdep_assert_held(&shard->lock);
	if (!shard->limits.max_wait_ms || !kpool_can_expire(task))
		return false;
	kpool_read_clock(shard);
	return kpool_time_left(shard, task) < 0;
}

static void kpool_expire(struct kpool_shard *shard, struct kpool_task *task)
{
	if (task->flags & KPOOL_TASK_LINED) {
		kpool_expire_lined(shard, task);
		kpool_defer(shard);
	} else {
		kpool_withdraw(shard, task);
		kpool_drop_later(shard, task, KPOOL_DROP_EXPIRED);
	}
}

struct kpool_sweep {
	unsigned int budget, skips;
	s64 least_left;		/* 0 if it has to go on at once */
};

static struct kpool_task *kpool_first_to_expire(struct list_head *list, struct kpool_sweep *sweep)
{
	struct kpool_task *task;

	list_for_each_entry(task, list, node) {
		if (kpool_can_expire(task))
			return task;
		if (!sweep->skips) {
			if (sweep->budget < KPOOL_BATCH)
				sweep->least_left = 0;
			break;
		}
		sweep->skips--;
	}
	return NULL;
}

static void kpool_sweep(struct kpool_shard *shard, struct list_head *list,
			struct kpool_sweep *sweep)
{
	struct kpool_task *task;
	s64 left;

	while ((task = kpool_first_to_expire(list, sweep))) {
		left = kpool_time_left(shard, task);
		if (left >= 0 || !sweep->budget) {
			sweep->least_left = clamp(left + 1, 0LL, sweep->least_left);
			return;
		}
		sweep->budget--;
		kpool_expire(shard, task);
	}
}

static bool kpool_may_shed(const struct kpool_shard *shard)
{
	return shard->limits.max_wait_ms && kpool_nr_waiting(shard) && !kpool_is_halted(shard);
}

/* Returns true if it stopped with more to drop. */
bool kpool_shed(struct kpool_shard *shard)
{
	struct kpool_sweep sweep = {
		KPOOL_BATCH, KPOOL_SHED_SCAN, ms_to_ktime(shard->limits.max_wait_ms),
	};
	struct kpool_shedding *shedding = &shard->shedding;
	struct kpool_tasks *tasks = &shard->tasks;
	struct list_head *level;

	lockdep_assert_held(&shard->lock);
	shedding->watching = kpool_may_shed(shard);
	if (!shedding->watching)
		return false;
	if (jiffies - shedding->looked_at >= shedding->pause) {
		kpool_read_clock(shard);
		/* Held ones first, or the others' drops would let them into the queue. */
		kpool_sweep(shard, &tasks->held, &sweep);
		kpool_sweep(shard, &tasks->promised, &sweep);
		for (level = tasks->queue.levels; level <= tasks->queue.top; level++)
			kpool_sweep(shard, level, &sweep);
		shedding->looked_at = jiffies;
		shedding->pause = DIV_ROUND_UP_ULL(sweep.least_left, TICK_NSEC);
	}
	kpool_settle_at(shard, shedding->looked_at + shedding->pause);
	return !shedding->pause;
}

/* For the first tasks to wait, if they were admitted after kpool_shed() in the same settling. */
void kpool_watch_expiry(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (!shard->shedding.watching && kpool_may_shed(shard))
		kpool_settle_at(shard, jiffies + 1);
}
