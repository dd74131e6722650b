// SPDX-License-Identifier: GPL-2.0
/* The timer calls. Their names are in brackets because kpool.h wraps them in macros. */
#include <linux/export.h>

#include "../core/dispatch.h"
#include "../core/timer.h"
#include "../threads/callback.h"
#include "../threads/registry.h"
#include "misuse.h"

static int kpool_check_timer(struct kpool *pool, struct kpool_timer *timer, ktime_t delay)
{
	if (!timer->task.fn)
		return kpool_bad_task(pool);
	return delay > KPOOL_MAX_DELAY ? kpool_bad(pool, "delay: must be at most 366 days") : 0;
}

static int kpool_timer_accept(struct kpool_shard *shard, struct kpool_timer *timer,
			      struct kpool_group *group, ktime_t delay, ktime_t period,
			      bool fixed_rate)
{
	int err = kpool_judge(shard, &timer->task, group, KPOOL_BY_FORCE);

	if (err >= 0)
		err = kpool_accept(shard, &timer->task, group);
	if (err)
		return err;
	timer->period = period;
	timer->fixed_rate = fixed_rate;
	kpool_timer_start(shard, timer, delay);
	return 0;
}

static int __kpool_schedule(struct kpool *pool, struct kpool_timer *timer,
			    struct kpool_group *group, ktime_t delay, ktime_t period,
			    bool fixed_rate)
{
	struct kpool_shard *shard = pool->shard;
	int err = kpool_check_timer(pool, timer, delay);

	if (err)
		return err;
	kpool_lock(shard);
	err = kpool_timer_accept(shard, timer, group, delay, period, fixed_rate);
	kpool_commit(shard);
	return kpool_submit_result(pool, err);
}

int (kpool_schedule)(struct kpool *pool, struct kpool_timer *timer, ktime_t delay)
{
	return __kpool_schedule(pool, timer, NULL, delay, 0, false);
}
EXPORT_SYMBOL_GPL(kpool_schedule);

int (kpool_group_schedule)(struct kpool_group *group, struct kpool_timer *timer, ktime_t delay)
{
	return __kpool_schedule(group->pool, timer, group, delay, 0, false);
}
EXPORT_SYMBOL_GPL(kpool_group_schedule);

static int kpool_schedule_periodic(struct kpool *pool, struct kpool_timer *timer, ktime_t delay,
				   ktime_t period, bool fixed_rate)
{
	if (period < KPOOL_MIN_PERIOD || period > KPOOL_MAX_DELAY)
		return kpool_bad(pool, "period: must be 10 microseconds to 366 days");
	return __kpool_schedule(pool, timer, NULL, delay, period, fixed_rate);
}

int (kpool_schedule_at_fixed_rate)(struct kpool *pool, struct kpool_timer *timer, ktime_t delay,
				   ktime_t period)
{
	return kpool_schedule_periodic(pool, timer, delay, period, true);
}
EXPORT_SYMBOL_GPL(kpool_schedule_at_fixed_rate);

int (kpool_schedule_with_fixed_delay)(struct kpool *pool, struct kpool_timer *timer, ktime_t delay,
				      ktime_t pause)
{
	return kpool_schedule_periodic(pool, timer, delay, pause, false);
}
EXPORT_SYMBOL_GPL(kpool_schedule_with_fixed_delay);

int (kpool_reschedule)(struct kpool *pool, struct kpool_timer *timer, ktime_t delay)
{
	struct kpool_shard *shard = pool->shard;
	int ret = kpool_check_timer(pool, timer, delay);

	if (ret)
		return ret;
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(shard);
	ret = kpool_timer_accept(shard, timer, NULL, delay, 0, false);
	if (ret == -EALREADY)
		ret = kpool_is_open(shard) ? KPOOL_MOVED : -ESHUTDOWN;
	if (ret == KPOOL_MOVED && kpool_timer_move(shard, timer, delay))
		kpool_offer_room(shard);
	kpool_commit(shard);
	return kpool_submit_result(pool, ret);
}
EXPORT_SYMBOL_GPL(kpool_reschedule);

ktime_t kpool_timer_remaining(struct kpool *pool, struct kpool_timer *timer)
{
	struct kpool_shard *shard = kpool_hold_last(&timer->task);
	ktime_t remaining = 0;

	if (!shard)
		return 0;
	kpool_lock(shard);
	if (kpool_waits_in(&timer->task, shard->id) && kpool_place_of(&timer->task) == KPOOL_ARMED)
		remaining = ktime_sub(timer->node.expires, ktime_get());
	kpool_unpin(shard);
	kpool_commit(shard);
	return max_t(ktime_t, remaining, 0);
}
EXPORT_SYMBOL_GPL(kpool_timer_remaining);
