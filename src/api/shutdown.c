// SPDX-License-Identifier: GPL-2.0
/* Shutting a pool down, and waiting for its end. */
#include <linux/export.h>

#include "../core/dispatch.h"
#include "../core/expiry.h"
#include "../core/life.h"
#include "../core/timer.h"
#include "../core/wait.h"
#include "../threads/callback.h"
#include "misuse.h"

static void kpool_close(struct kpool_shard *shard, enum kpool_state state)
	__must_hold(&shard->lock)
{
	kpool_advance(shard, state);
	kpool_settle_fully(shard);
	kpool_offer_room(shard);
}

void kpool_shutdown(struct kpool *pool)
{
	struct kpool_shard *shard = pool->shard;
	struct kpool_timer *timer;

	might_sleep();
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(shard);
	kpool_catch_up(shard);
	kpool_close(shard, KPOOL_STATE_SHUTDOWN);

	while (shard->life.state == KPOOL_STATE_SHUTDOWN && (timer = kpool_first_timer(shard))) {
		kpool_withdraw(shard, &timer->task);
		/* The drop callback may free the task, so it must not come beside a run. */
		if (pool->config.on_drop && !kpool_find_run(shard, &timer->task))
			kpool_drop(shard, &timer->task, KPOOL_DROP_SHUTDOWN, true);
		else
			kpool_timer_abandon(shard, timer);
		kpool_relax(shard);
	}
	kpool_commit(shard);
}
EXPORT_SYMBOL_GPL(kpool_shutdown);

/* Tasks that are still running come late, since their hand-back may wait for that run. */
static struct kpool_task *kpool_next_in_line(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	struct kpool_tasks *tasks = &shard->tasks;
	struct kpool_task *task;

	if (shard->load.promised)
		return list_first_entry(&tasks->promised, struct kpool_task, node);
	while ((task = kpool_queue_head(&tasks->queue)) && kpool_place_of(task) == KPOOL_BEHIND) {
		kpool_move(shard, task, KPOOL_BEHIND, KPOOL_PARKED);
		kpool_relax(shard);
	}
	if (!task)
		task = list_first_entry_or_null(&tasks->parked, struct kpool_task, node);
	if (!task && kpool_first_timer(shard))
		task = &kpool_first_timer(shard)->task;
	return task;
}

long kpool_shutdown_now(struct kpool *pool, kpool_give_back_t give_back, void *arg)
{
	struct kpool_shard *shard = pool->shard;
	struct kpool_task *task;
	long count = 0;

	might_sleep();
	if (!give_back)
		return kpool_bad(pool, "give_back: is NULL");
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(shard);
	kpool_close(shard, KPOOL_STATE_STOP);
	while ((task = kpool_next_in_line(shard))) {
		kpool_give_back(shard, task, KPOOL_RETURNED, give_back, arg);
		count++;
	}
	kpool_commit(shard);
	return count;
}
EXPORT_SYMBOL_GPL(kpool_shutdown_now);

int (kpool_await_termination_state)(struct kpool *pool, long timeout, unsigned int state)
{
	struct kpool_shard *shard = pool->shard;
	int err = kpool_check_state(pool, &state);

	might_sleep();
	if (!err && timeout > 0)
		err = kpool_check_wait(pool);
	if (err)
		return err;
	if (timeout > 0)
		kpool_check_reclaim_if_busy(pool);

	kpool_lock(shard);
	if (kpool_is_inside(shard))
		err = -EDEADLK;
	else if (shard->life.state != KPOOL_STATE_TERMINATED)
		err = kpool_wait_state(shard, &shard->life.awaiting, state, timeout);
	kpool_commit(shard);
	return err;
}
EXPORT_SYMBOL_GPL(kpool_await_termination_state);
