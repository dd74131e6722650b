// SPDX-License-Identifier: GPL-2.0
/* Shutting a pool down, and waiting for its end. */
#include <linux/export.h>

#include "../core/aside.h"
#include "../core/dispatch.h"
#include "../core/expiry.h"
#include "../core/life.h"
#include "../core/timer.h"
#include "../core/wait.h"
#include "../threads/callback.h"
#include "../threads/registry.h"
#include "misuse.h"

/* The first shard stays held, for the calls into the others. */
static void kpool_close(struct kpool *pool, enum kpool_state state)
{
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	kpool_hold(kpool_first_shard(pool));
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		if (state == KPOOL_STATE_SHUTDOWN)
			kpool_catch_up(shard);
		kpool_advance(shard, state);
		kpool_commit(shard);
	}
	/* Only now, or the room callback could submit to a shard that is still open. */
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_arm_for_groups(shard);
		kpool_settle_fully(shard);
		kpool_offer_room(shard);
		kpool_commit(shard);
	}
}

static void kpool_drop_timers(struct kpool_shard *shard)
{
	struct kpool_timer *timer;

	kpool_lock(shard);
	while (shard->life.state == KPOOL_STATE_SHUTDOWN && (timer = kpool_first_timer(shard))) {
		kpool_withdraw(shard, &timer->task);
		/* The drop callback may free the task, so it must not come beside a run. */
		if (shard->pool->config.on_drop && !kpool_find_run(shard, &timer->task))
			kpool_drop(shard, &timer->task, KPOOL_DROP_SHUTDOWN, true);
		else
			kpool_timer_abandon(shard, timer);
		kpool_relax(shard);
	}
	kpool_commit(shard);
}

void kpool_shutdown(struct kpool *pool)
{
	might_sleep();
	if (kpool_check_owned(pool))
		return;
	kpool_close(pool, KPOOL_STATE_SHUTDOWN);
	kpool_for_each_shard(shard, pool)
		kpool_drop_timers(shard);
	kpool_let_go(kpool_first_shard(pool));
}
EXPORT_SYMBOL_GPL(kpool_shutdown);

/* Tasks that are still running come @late, since their hand-back may wait for that run. */
static struct kpool_task *kpool_next_in_line(struct kpool_shard *shard, bool late)
	__must_hold(&shard->lock)
{
	struct kpool_tasks *tasks = &shard->tasks;
	struct kpool_task *task;

	if (shard->load.promised)
		return list_first_entry(&tasks->promised, struct kpool_task, node);
	while ((task = kpool_queue_head(&tasks->queue) ?:
		       list_first_entry_or_null(&tasks->held, struct kpool_task, node)) &&
	       kpool_place_of(task) == KPOOL_BEHIND) {
		kpool_move_any(shard, task, KPOOL_PARKED);
		kpool_relax(shard);
	}
	if (!task && late)
		task = list_first_entry_or_null(&tasks->parked, struct kpool_task, node);
	if (!task && late && kpool_first_timer(shard))
		task = &kpool_first_timer(shard)->task;
	return task;
}

static long kpool_hand_back(struct kpool *pool, kpool_give_back_t give_back, void *arg, bool late)
{
	struct kpool_task *task;
	long count = 0;

	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		for (; (task = kpool_next_in_line(shard, late)); count++)
			kpool_give_back(shard, task, KPOOL_RETURNED, give_back, arg);
		kpool_commit(shard);
	}
	return count;
}

long kpool_shutdown_now(struct kpool *pool, kpool_give_back_t give_back, void *arg)
{
	long count;

	might_sleep();
	if (!give_back)
		return kpool_bad(pool, "give_back: is NULL");
	if (kpool_check_owned(pool))
		return -EINVAL;
	kpool_close(pool, KPOOL_STATE_STOP);
	count = kpool_hand_back(pool, give_back, arg, false);
	count += kpool_hand_back(pool, give_back, arg, true);
	kpool_let_go(kpool_first_shard(pool));
	return count;
}
EXPORT_SYMBOL_GPL(kpool_shutdown_now);

int (kpool_await_termination_state)(struct kpool *pool, long timeout, unsigned int state)
{
	int err = kpool_check_state(pool, &state);

	might_sleep();
	if (err)
		return err;
	if (timeout > 0 ? kpool_check_wait(pool) : kpool_is_inside(pool))
		return -EDEADLK;
	if (timeout > 0)
		kpool_check_reclaim_if_busy(pool);

	refcount_inc(&pool->refs);
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		if (!err && shard->life.state != KPOOL_STATE_TERMINATED)
			err = kpool_wait_state(shard, &shard->life.awaiting, state, &timeout);
		kpool_commit(shard);
	}
	kpool_put_memory(pool);
	return err;
}
EXPORT_SYMBOL_GPL(kpool_await_termination_state);
