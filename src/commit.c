// SPDX-License-Identifier: GPL-2.0
/*
 * What follows from a change. Each step does at most a batch of its work, so
 * interrupts are never off for long, and the nudge comes back for the rest.
 */
#include "commit.h"
#include "compat.h"
#include "crew.h"
#include "dispatch.h"
#include "idle.h"
#include "life.h"
#include "renewal.h"
#include "room.h"
#include "watch.h"

/* A woken worker that has not come by then is taken to be starved. */
#define KPOOL_WAKEUP_PATIENCE_NS	(2 * TICK_NSEC)

/* A hard timer, because a real-time hog can starve the softirq of a jiffy timer too. */
static void kpool_nudge_in(struct kpool *pool, u64 ns)
{
	struct kpool_later *later = &pool->later;
	u64 when = ktime_get_mono_fast_ns() + ns;

	if (later->nudge_at && later->nudge_at <= when)
		return;
	later->nudge_at = when;
	later->nudge_is_watch = ns == KPOOL_WAKEUP_PATIENCE_NS;
	later->wakeups = pool->idle.wakeups;
	hrtimer_start(&later->nudge, when, HRTIMER_MODE_ABS_HARD);
}

/* Each of these can end by a change that does not unsettle the pool. */
static bool kpool_has_standing_chores(const struct kpool *pool)
{
	return pool->room.nr_blocked || pool->room.armed || pool->crew.unspawned ||
	       pool->renewal.nr_stale || pool->life.creating || pool->life.frozen ||
	       !kpool_is_open(pool);
}

/* In this order, each step can only make work for later ones. */
static noinline void kpool_do_chores(struct kpool *pool, bool behind)
{
	/* Room counts only once the queue has had the free threads. */
	behind = behind || kpool_admit_blocked(pool);
	behind |= kpool_trim(pool);
	kpool_settle_slots(pool);
	kpool_settle_renewal(pool);
	behind |= kpool_end_flushes(pool);
	kpool_settle_life(pool);
	behind |= kpool_wake_answered(pool);

	pool->later.behind = behind;
	pool->chores = behind || kpool_has_standing_chores(pool);
	if (behind)
		kpool_nudge_in(pool, KPOOL_BATCH_PAUSE_NS);
}

void __kpool_settle(struct kpool *pool)
{
	bool behind = kpool_fill_threads(pool);

	lockdep_assert_held(&pool->lock);
	if (unlikely(behind || pool->chores))
		kpool_do_chores(pool, behind);
}

/*
 * One wake-up is in flight at a time, and the worker passes it on at its own
 * commit. That keeps a task from waiting behind a blocked one.
 */
void kpool_unlock_and_wake(struct kpool *pool)
	__releases(&pool->lock)
{
	struct task_struct *thread = NULL;

	lockdep_assert_held(&pool->lock);
	if (kpool_can_start(pool)) {
		if (!pool->idle.waking)
			thread = kpool_send_wakeup(pool);
		if (pool->idle.count && !pool->later.nudge_at)
			kpool_nudge_in(pool, KPOOL_WAKEUP_PATIENCE_NS);
	}

	/*
	 * After the unlock the worker can run and exit, and the pool can be freed.
	 * Its task_struct lasts for an RCU grace period, which this holds off.
	 * It also keeps us from being preempted with the only wake-up in hand.
	 */
	preempt_disable();
	__kpool_unlock(pool);
	if (thread)
		wake_up_process(thread);
	preempt_enable();
}

/* Lets interrupts and other lockers in, in the middle of a long job. */
void kpool_break(struct kpool *pool)
	__must_hold(&pool->lock)
{
	lockdep_assert_held(&pool->lock);
	kpool_pin(pool);
	kpool_commit(pool);
	kpool_lock(pool);
	kpool_unpin(pool);
}

/* The same for a caller that may sleep. */
void kpool_relax(struct kpool *pool)
	__must_hold(&pool->lock)
{
	lockdep_assert_held(&pool->lock);
	kpool_pin(pool);
	kpool_commit(pool);
	cond_resched();
	kpool_lock(pool);
	kpool_unpin(pool);
}

/* For a caller that may sleep, and whose change is to have taken effect when it returns. */
void kpool_settle_fully(struct kpool *pool)
	__must_hold(&pool->lock)
{
	lockdep_assert_held(&pool->lock);
	kpool_settle(pool);
	while (pool->later.behind)
		kpool_relax(pool);
}

static enum hrtimer_restart kpool_nudge_fn(struct hrtimer *hrtimer)
{
	struct kpool *pool = container_of(hrtimer, struct kpool, later.nudge);
	struct kpool_later *later = &pool->later;

	kpool_lock(pool);
	later->nudge_at = 0;
	if (later->nudge_is_watch && later->wakeups == pool->idle.wakeups)
		kpool_forget_wakeup(pool);
	kpool_commit(pool);

	/* Restarting by return value would race with a start on another CPU. */
	return HRTIMER_NORESTART;
}

static void kpool_settle_timer_fn(struct timer_list *timer)
{
	struct kpool *pool = container_of(timer, struct kpool, later.timer);

	kpool_lock(pool);
	kpool_unsettle(pool);
	kpool_commit(pool);
}

void kpool_later_init(struct kpool *pool)
{
	kpool_hrtimer_setup(&pool->later.nudge, kpool_nudge_fn, CLOCK_MONOTONIC,
			    HRTIMER_MODE_ABS_HARD);
	timer_setup(&pool->later.timer, kpool_settle_timer_fn, 0);
}

/* Without the lock. A deserted pool sets neither timer again. */
void kpool_later_stop(struct kpool *pool)
{
	hrtimer_cancel(&pool->later.nudge);
	timer_delete_sync(&pool->later.timer);
}
