// SPDX-License-Identifier: GPL-2.0
/*
 * What follows from a change. Each step does at most a batch of its work, so
 * interrupts are never off for long, and the nudge comes back for the rest.
 */
#include "../lib/compat.h"
#include "commit.h"
#include "crew.h"
#include "demand.h"
#include "dispatch.h"
#include "idle.h"
#include "life.h"
#include "renewal.h"
#include "room.h"
#include "shed.h"
#include "signs.h"
#include "stats.h"
#include "watch.h"

/* A woken worker that has not come by then is taken to be starved. */
#define KPOOL_WAKEUP_PATIENCE_NS	(2 * TICK_NSEC)

/* A hard timer, because a real-time hog can starve the softirq of a jiffy timer too. */
static void kpool_nudge_in(struct kpool_shard *shard, u64 ns)
{
	struct kpool_later *later = &shard->later;
	u64 when = ktime_get_mono_fast_ns() + ns;

	if (later->nudge_at && later->nudge_at <= when)
		return;
	later->nudge_at = when;
	later->nudge_is_watch = ns == KPOOL_WAKEUP_PATIENCE_NS;
	later->wakeups = shard->idle.wakeups;
	hrtimer_start(&later->nudge, when, HRTIMER_MODE_ABS_HARD);
}

/* Each of these holds up the usual steps, or can end with no change that unsettles the shard. */
static bool kpool_has_standing_chores(const struct kpool_shard *shard)
{
	return !kpool_is_calm(shard) || shard->crew.unspawned || shard->life.creating ||
	       shard->signs.full || shard->signs.backlogged ||
	       /* The start of any task may leave it stranded. */
	       (shard->load.away && !shard->pool->shared);
}

/* Whenever its queue runs empty, such a shard lets a task pass its group's turn in another. */
static u8 kpool_light_chores(const struct kpool_shard *shard)
{
	return kpool_may_pass_line(shard) ? KPOOL_FILL_THREADS : 0;
}

/* In this order, each step can only make work for later ones. */
static void kpool_settle_all(struct kpool_shard *shard)
{
	bool behind = kpool_shed(shard);

	/* Room counts only once the queue has had the free threads. */
	behind |= kpool_fill_threads(shard) || kpool_admit_blocked(shard);
	kpool_watch_expiry(shard);
	kpool_settle_drained(shard);
	behind |= kpool_trim(shard);
	kpool_settle_slots(shard);
	kpool_watch_demand(shard);
	kpool_settle_renewal(shard);
	behind |= kpool_end_flushes(shard);
	behind |= kpool_settle_life(shard);

	if (shard->pool->nr_shards > 1) {
		kpool_settle_signs(shard);
		if (!shard->later.nudge_at && kpool_has_backlog(shard))
			kpool_nudge_in(shard, KPOOL_WAKEUP_PATIENCE_NS);
	}

	shard->later.behind = behind;
	shard->chores = behind || kpool_has_standing_chores(shard) ? KPOOL_ALL_CHORES :
			kpool_light_chores(shard);
	if (behind)
		kpool_nudge_in(shard, KPOOL_BATCH_PAUSE_NS);
}

void __kpool_settle(struct kpool_shard *shard)
{
	if (shard->chores == KPOOL_FILL_THREADS && !kpool_fill_threads(shard) &&
	    shard->chores == KPOOL_FILL_THREADS)
		shard->chores = kpool_light_chores(shard);
	else
		kpool_settle_all(shard);
}

/*
 * One wake-up is in flight at a time, and the worker passes it on at its own
 * commit. That keeps a task from waiting behind a blocked one.
 */
void kpool_unlock_and_wake(struct kpool_shard *shard)
	__releases(&shard->lock)
{
	struct task_struct *thread = NULL;

	lockdep_assert_held(&shard->lock);
	if (kpool_can_start(shard)) {
		if (!shard->idle.waking)
			thread = kpool_send_wakeup(shard);
		if (shard->idle.count && !shard->later.nudge_at)
			kpool_nudge_in(shard, KPOOL_WAKEUP_PATIENCE_NS);
	}

	/*
	 * After the unlock the worker can run and exit, and the pool can be freed.
	 * Its task_struct lasts for an RCU grace period, which this holds off.
	 * It also keeps us from being preempted with the only wake-up in hand.
	 */
	preempt_disable();
	__kpool_unlock(shard);
	if (thread)
		wake_up_process(thread);
	preempt_enable();
}

/* Lets interrupts and other lockers in, in the middle of a long job. */
void kpool_break(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	lockdep_assert_held(&shard->lock);
	kpool_pin(shard);
	kpool_commit(shard);
	kpool_lock(shard);
	kpool_unpin(shard);
}

/* The same for a caller that may sleep. */
void kpool_relax(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	lockdep_assert_held(&shard->lock);
	kpool_pin(shard);
	kpool_commit(shard);
	cond_resched();
	kpool_lock(shard);
	kpool_unpin(shard);
}

/* For a caller that may sleep, and whose change is to have taken effect when it returns. */
void kpool_settle_fully(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	lockdep_assert_held(&shard->lock);
	kpool_settle(shard);
	while (shard->later.behind)
		kpool_relax(shard);
}

/*
 * Without the lock. Called at once, the courier would run again before any other interrupt.
 * Returns false if the shard has terminated, since its timers may be stopped.
 */
bool kpool_call_courier_later(struct kpool_shard *shard)
{
	bool alive;

	kpool_lock(shard);
	alive = shard->life.state != KPOOL_STATE_TERMINATED;
	if (alive) {
		shard->later.courier = true;
		kpool_nudge_in(shard, KPOOL_BATCH_PAUSE_NS);
	}
	kpool_commit(shard);
	return alive;
}

static enum hrtimer_restart kpool_nudge_fn(struct hrtimer *hrtimer)
{
	struct kpool_shard *shard = container_of(hrtimer, struct kpool_shard, later.nudge);
	struct kpool_later *later = &shard->later;

	kpool_lock(shard);
	later->nudge_at = 0;
	if (later->nudge_is_watch && later->wakeups == shard->idle.wakeups)
		kpool_forget_wakeup(shard);
	if (shard->pool->nr_shards > 1) {
		/* Again each time, since the last helper may be starved. */
		if (kpool_has_backlog(shard) && kpool_oldest_wait(shard) >= TICK_NSEC)
			kpool_ask_for_help(shard);
		kpool_unsettle(shard);
	}
	if (later->courier)
		kpool_call_courier(shard->pool);
	later->courier = false;
	kpool_commit(shard);

	/* Restarting by return value would race with a start on another CPU. */
	return HRTIMER_NORESTART;
}

static void kpool_settle_timer_fn(struct timer_list *timer)
{
	struct kpool_shard *shard = container_of(timer, struct kpool_shard, later.timer);

	kpool_lock(shard);
	kpool_unsettle(shard);
	kpool_commit(shard);
}

static enum hrtimer_restart kpool_demand_fn(struct hrtimer *hrtimer)
{
	struct kpool_shard *shard = container_of(hrtimer, struct kpool_shard, demand.timer);

	kpool_lock(shard);
	kpool_add_slots(shard, kpool_gauge_demand(shard));
	kpool_commit(shard);

	/* Settling has started it again if need be. */
	return HRTIMER_NORESTART;
}

void kpool_later_init(struct kpool_shard *shard)
{
	kpool_hrtimer_setup(&shard->later.nudge, kpool_nudge_fn, CLOCK_MONOTONIC,
			    HRTIMER_MODE_ABS_HARD);
	kpool_hrtimer_setup(&shard->demand.timer, kpool_demand_fn, CLOCK_MONOTONIC,
			    HRTIMER_MODE_REL_HARD);
	timer_setup(&shard->later.timer, kpool_settle_timer_fn, 0);
}

/* Without the lock. A deserted pool sets none of these again. */
void kpool_later_stop(struct kpool_shard *shard)
{
	hrtimer_cancel(&shard->later.nudge);
	hrtimer_cancel(&shard->demand.timer);
	timer_delete_sync(&shard->later.timer);
}
