// SPDX-License-Identifier: GPL-2.0
#include "commit.h"
#include "compat.h"
#include "expiry.h"
#include "move.h"
#include "timer.h"

static enum hrtimer_restart kpool_expiry_fn(struct hrtimer *hrtimer)
{
	struct kpool *pool = container_of(hrtimer, struct kpool, tasks.hrtimer);

	kpool_lock(pool);
	if (kpool_fire_timers(pool, ktime_get()))
		kpool_set_hrtimer(pool, ktime_add_ns(ktime_get(), KPOOL_BATCH_PAUSE_NS));
	else if (kpool_first_timer(pool))
		kpool_set_hrtimer(pool, kpool_first_timer(pool)->node.expires);
	kpool_commit(pool);

	/* Restarting by return value would race with a start on another CPU. */
	return HRTIMER_NORESTART;
}

void kpool_expiry_init(struct kpool *pool)
{
	timerqueue_init_head(&pool->tasks.timers);
	kpool_hrtimer_setup(&pool->tasks.hrtimer, kpool_expiry_fn, CLOCK_MONOTONIC,
			    HRTIMER_MODE_ABS_HARD);
}

/* Fires what is due and the hrtimer has not reached yet. It can drop the lock and sleep. */
void kpool_catch_up(struct kpool *pool)
	__must_hold(&pool->lock)
{
	ktime_t now;

	lockdep_assert_held(&pool->lock);
	if (!kpool_first_timer(pool))
		return;
	now = ktime_get();
	while (kpool_fire_timers(pool, now))
		kpool_relax(pool);
}
