// SPDX-License-Identifier: GPL-2.0
/*
 * One timerqueue and one hrtimer a pool. The hrtimer is started under the lock
 * and never waited for there, so a cancel cannot race an expiry: it finds the
 * task either armed or due.
 */
#include "dispatch.h"
#include "timer.h"
#include "watch.h"

static void kpool_timer_arm(struct kpool_shard *shard, struct kpool_timer *timer, ktime_t expires)
{
	timer->task.flags = KPOOL_TASK_TIMER;
	timer->task.stamp = 0;
	timer->node.expires = expires;
	kpool_move(shard, &timer->task, KPOOL_NOWHERE, KPOOL_ARMED);
}

/* For a timer that is claimed and nowhere. */
void kpool_timer_start(struct kpool_shard *shard, struct kpool_timer *timer, ktime_t delay)
{
	lockdep_assert_held(&shard->lock);
	if (delay > 0) {
		kpool_timer_arm(shard, timer, ktime_add_safe(ktime_get(), delay));
	} else {
		timer->node.expires = ktime_get();
		kpool_dispatch_forced(shard, &timer->task, KPOOL_TASK_TIMER);
	}
}

/* Gives a waiting timer a new deadline. Returns true if that may have made room. */
bool kpool_timer_move(struct kpool_shard *shard, struct kpool_timer *timer, ktime_t delay)
{
	struct kpool_task *task = &timer->task;
	bool was_due = kpool_is_due(task);

	lockdep_assert_held(&shard->lock);

	/* If a plain submit brought it here, the period is from an earlier use. */
	if (!(task->flags & KPOOL_TASK_TIMER))
		timer->period = 0;
	/* Already due: it keeps its turn, and a flush goes on waiting for it. */
	if (delay <= 0 && was_due && !(task->flags & KPOOL_TASK_DOOMED))
		return false;

	kpool_withdraw(shard, task);
	/* A flush must not wait out the new delay. */
	if (was_due)
		kpool_notify_watches(shard, task->stamp);
	kpool_timer_start(shard, timer, delay);
	return was_due;
}

/* Makes an armed timer due. If that is early, a fixed rate goes on from here. */
void kpool_timer_expire(struct kpool_shard *shard, struct kpool_timer *timer)
{
	lockdep_assert_held(&shard->lock);
	kpool_move(shard, &timer->task, KPOOL_ARMED, KPOOL_NOWHERE);
	timer->node.expires = min(timer->node.expires, ktime_get());
	kpool_dispatch_forced(shard, &timer->task, KPOOL_TASK_TIMER);
}

/*
 * After shutdown, sends a timer that is nowhere to a worker for the last time,
 * behind its own run if there is one. With no callback to drop it to, it runs:
 * what it owns would otherwise be lost.
 */
void kpool_timer_abandon(struct kpool_shard *shard, struct kpool_timer *timer)
{
	lockdep_assert_held(&shard->lock);
	kpool_dispatch_forced(shard, &timer->task,
			      shard->pool->config.on_drop ? KPOOL_TASK_DOOMED : 0);
}

/* Returns true if it stopped with more timers due by @now. */
bool kpool_fire_timers(struct kpool_shard *shard, ktime_t now)
{
	unsigned int budget = KPOOL_BATCH;
	struct kpool_timer *timer;

	lockdep_assert_held(&shard->lock);
	while ((timer = kpool_first_timer(shard)) && !ktime_after(timer->node.expires, now)) {
		if (!budget--)
			return true;
		kpool_move(shard, &timer->task, KPOOL_ARMED, KPOOL_NOWHERE);
		kpool_dispatch_forced(shard, &timer->task, KPOOL_TASK_TIMER);
	}
	return false;
}

/* A period begins. The next is accepted now, so that there is something to cancel. */
void kpool_timer_hold(struct kpool_shard *shard, struct kpool_timer *timer, struct kpool_run *run)
{
	lockdep_assert_held(&shard->lock);
	kpool_count_submit(shard, &timer->task);
	timer->task.flags = KPOOL_TASK_TIMER;
	timer->task.stamp = 0;
	kpool_move(shard, &timer->task, KPOOL_NOWHERE, KPOOL_PARKED);
	kpool_follow(shard, run, true);
}

static ktime_t kpool_next_period(struct kpool_shard *shard, struct kpool_timer *timer)
{
	ktime_t now = ktime_get();
	u64 missed;

	if (!timer->fixed_rate)
		return ktime_add(now, timer->period);

	missed = div64_u64(ktime_sub(now, timer->node.expires), timer->period);
	shard->missed_periods += missed;
	WRITE_ONCE(timer->missed, timer->missed + missed);
	return ktime_add_ns(timer->node.expires, (missed + 1) * timer->period);
}

/* The run that held the next period back has ended. */
void kpool_timer_resume(struct kpool_shard *shard, struct kpool_timer *timer)
{
	lockdep_assert_held(&shard->lock);
	kpool_move(shard, &timer->task, KPOOL_PARKED, KPOOL_NOWHERE);
	if (kpool_is_open(shard))
		kpool_timer_arm(shard, timer, kpool_next_period(shard, timer));
	else
		kpool_timer_abandon(shard, timer);
}
