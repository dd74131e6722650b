// SPDX-License-Identifier: GPL-2.0
/*
 * No worker is freezable, so no task is frozen in the middle, and pools can be
 * created and destroyed during resume. One freezable thread stands in for them
 * all: it closes the freezable pools, and freezes once their tasks have ended.
 */
#include <linux/freezer.h>

#include "caller.h"
#include "commit.h"
#include "freezer.h"
#include "life.h"
#include "registry.h"
#include "room.h"
#include "worker.h"

static bool kpool_freezing;	/* written by the freezer's thread alone */

/* For each pool once kpool_freezing has changed, and for a pool that was just registered. */
void kpool_follow_freezer(struct kpool *pool)
{
	/* Pairs with kpool_set_freezing(): it sees the new pool, or we see its store. */
	smp_mb();
	kpool_lock(pool);
	kpool_set_frozen(pool, pool->config.freezable && READ_ONCE(kpool_freezing));
	kpool_commit(pool);
}

static void kpool_set_freezing(bool freezing)
{
	WRITE_ONCE(kpool_freezing, freezing);
	/* Pairs with kpool_follow_freezer(). */
	smp_mb();
	kpool_for_each_pool(pool)
		kpool_follow_freezer(pool);
}

static bool kpool_in_caller_run(struct kpool *pool)
{
	bool inside = false;

	kpool_lock(pool);
	kpool_for_each_own_caller(caller, pool)
		inside |= caller->run.outcome == KPOOL_CALLER_RAN;
	kpool_commit(pool);
	return inside;
}

static bool kpool_in_freezable_task(void)
{
	struct kpool_thread *thread = kpool_current_thread();
	bool inside = thread && thread->pool->config.freezable;

	kpool_for_each_pool(pool)
		inside |= pool->config.freezable && kpool_in_caller_run(pool);
	return inside;
}

/*
 * Would system sleep fail if we went on waiting for room in @state? The room may
 * depend on a frozen pool, even if @pool is not one. It can drop the lock.
 */
bool kpool_holds_up_freezer(struct kpool *pool, unsigned int state)
	__must_hold(&pool->lock)
{
	bool inside;

	lockdep_assert_held(&pool->lock);
	if (!READ_ONCE(kpool_freezing))
		return false;
	if (freezing(current))
		return !(state & TASK_FREEZABLE);

	kpool_pin(pool);
	kpool_commit(pool);
	inside = kpool_in_freezable_task();
	kpool_lock(pool);
	kpool_unpin(pool);
	return inside;
}

/* Has those who were already waiting for room ask kpool_holds_up_freezer(). */
static void kpool_rouse_waiters(void)
{
	kpool_for_each_pool(pool) {
		struct kpool_blocked_key key = {};

		kpool_lock(pool);
		while (kpool_rouse_blocked(pool, &key))
			kpool_relax(pool);
		kpool_commit(pool);
	}
}

/* Is a task or a worker hook of a frozen pool still running? */
static bool kpool_any_busy(void)
{
	bool busy = false;

	kpool_for_each_pool(pool) {
		kpool_lock(pool);
		busy |= pool->life.frozen &&
			(pool->load.busy || pool->callers.running || pool->renewal.turn ||
			 pool->crew.alive != pool->crew.workers);
		kpool_commit(pool);
	}
	return busy;
}

static void kpool_freeze(void)
{
	bool waited = false;

	kpool_set_freezing(true);
	kpool_rouse_waiters();
	/* The freezer polls too, and tells nobody when it gives up. */
	while (freezing(current) && kpool_any_busy()) {
		schedule_timeout_idle(1);
		waited = true;
	}
	/*
	 * The freezer passes over a process in a caller-run. Let a pass that may have
	 * done so end, so that the one which finds us frozen has seen that process.
	 */
	if (waited)
		synchronize_rcu();
	try_to_freeze();
	kpool_set_freezing(false);
}

int kpool_freezer_main(void *unused)
{
	/* Not set_freezable(), which would freeze us with the pools open. */
	current->flags &= ~PF_NOFREEZE;

	for (;;) {
		/* The barrier pairs with the wake-ups of the freezer and kthread_stop(). */
		set_current_state(TASK_IDLE);
		if (!kthread_should_stop() && !freezing(current))
			schedule();
		__set_current_state(TASK_RUNNING);

		if (kthread_should_stop())
			return 0;
		if (freezing(current))
			kpool_freeze();
	}
}
