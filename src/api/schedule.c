// SPDX-License-Identifier: GPL-2.0
/* The timer calls. Their names are in brackets because kpool.h wraps them in macros. */
#include <linux/export.h>

#include "../core/hold.h"
#include "../core/route.h"
#include "../core/timer.h"
#include "../threads/callback.h"
#include "misuse.h"
#include "submit.h"

/* Returns -ESTALE if the bid has to be routed again. */
static int kpool_timer_offer(struct kpool_shard *shard, struct kpool_bid *bid,
			     const struct kpool_when *when)
	__must_hold(&shard->lock)
{
	struct kpool_timer *timer = to_kpool_timer(bid->task);
	int err = kpool_judge(shard, bid, KPOOL_BY_FORCE);

	if (err == -EALREADY && when->may_move) {
		if (!kpool_is_open(shard))
			return -ESHUTDOWN;
		if (kpool_timer_move(shard, timer, when->delay))
			kpool_offer_room(shard);
		return KPOOL_MOVED;
	}
	err = err < 0 ? err : kpool_accept(shard, bid);
	if (err)
		return err;
	timer->period = when->period;
	timer->fixed_rate = when->fixed_rate;
	kpool_timer_start(shard, timer, when->delay);
	return 0;
}

int kpool_arm(struct kpool_bid *bid, const struct kpool_when *when)
{
	struct kpool_shard *shard = bid->home;
	struct kpool *pool = shard->pool;
	int ret;

	if (!bid->task->fn)
		return kpool_bad_task(pool);
	kpool_lock(shard);
	do {
		bid->origin = 0;
		shard = kpool_route(shard, bid->home, bid);
		ret = kpool_timer_offer(shard, bid, when);
	} while (ret == -ESTALE);
	kpool_commit(shard);
	return kpool_submit_result(pool, ret);
}

static int __kpool_schedule(struct kpool_shard *home, struct kpool_timer *timer,
			    struct kpool_group *group, struct kpool_when when)
{
	struct kpool_bid bid = { .task = &timer->task, .group = group, .home = home };

	if (when.delay > KPOOL_MAX_DELAY)
		return kpool_bad(home->pool, "delay: must be at most 366 days");
	return kpool_arm(&bid, &when);
}

int (kpool_schedule)(struct kpool *pool, struct kpool_timer *timer, ktime_t delay)
{
	return __kpool_schedule(kpool_local_shard(pool), timer, NULL,
				(struct kpool_when){ .delay = delay });
}
EXPORT_SYMBOL_GPL(kpool_schedule);

int (kpool_schedule_on)(int cpu, struct kpool *pool, struct kpool_timer *timer, ktime_t delay)
{
	struct kpool_shard *home = kpool_check_cpu(pool, cpu);

	if (!home)
		return -EINVAL;
	return __kpool_schedule(home, timer, NULL, (struct kpool_when){ .delay = delay });
}
EXPORT_SYMBOL_GPL(kpool_schedule_on);

int (kpool_group_schedule)(struct kpool_group *group, struct kpool_timer *timer, ktime_t delay)
{
	return __kpool_schedule(kpool_local_shard(group->pool), timer, group,
				(struct kpool_when){ .delay = delay });
}
EXPORT_SYMBOL_GPL(kpool_group_schedule);

static int kpool_schedule_periodic(struct kpool *pool, struct kpool_timer *timer, ktime_t delay,
				   ktime_t period, bool fixed_rate)
{
	struct kpool_when when = { .delay = delay, .period = period, .fixed_rate = fixed_rate };

	if (period < KPOOL_MIN_PERIOD || period > KPOOL_MAX_DELAY)
		return kpool_bad(pool, "period: must be 10 microseconds to 366 days");
	return __kpool_schedule(kpool_local_shard(pool), timer, NULL, when);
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
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	return __kpool_schedule(kpool_local_shard(pool), timer, NULL,
				(struct kpool_when){ .delay = delay, .may_move = true });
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
