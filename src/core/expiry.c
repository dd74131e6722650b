// SPDX-License-Identifier: GPL-2.0
#include "../lib/compat.h"
#include "commit.h"
#include "expiry.h"
#include "move.h"
#include "timer.h"

static enum hrtimer_restart kpool_expiry_fn(struct hrtimer *hrtimer)
{
	struct kpool_shard *shard = container_of(hrtimer, struct kpool_shard, tasks.hrtimer);

	kpool_lock(shard);
	if (kpool_fire_timers(shard, ktime_get()))
		kpool_set_hrtimer(shard, ktime_add_ns(ktime_get(), KPOOL_BATCH_PAUSE_NS));
	else if (kpool_first_timer(shard))
		kpool_set_hrtimer(shard, kpool_first_timer(shard)->node.expires);
	kpool_commit(shard);

	/* Restarting by return value would race with a start on another CPU. */
	return HRTIMER_NORESTART;
}

void kpool_expiry_init(struct kpool_shard *shard)
{
	timerqueue_init_head(&shard->tasks.timers);
	kpool_hrtimer_setup(&shard->tasks.hrtimer, kpool_expiry_fn, CLOCK_MONOTONIC,
			    HRTIMER_MODE_ABS_HARD);
}

/* Fires what is due and the hrtimer has not reached yet. It can drop the lock and sleep. */
void kpool_catch_up(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	ktime_t now;

	lockdep_assert_held(&shard->lock);
	if (!kpool_first_timer(shard))
		return;
	now = ktime_get();
	while (kpool_fire_timers(shard, now))
		kpool_relax(shard);
}
