// SPDX-License-Identifier: GPL-2.0
/* Shutting a pool down, and waiting for its end. */
#include <linux/export.h>

#include "callback.h"
#include "dispatch.h"
#include "expiry.h"
#include "life.h"
#include "misuse.h"
#include "timer.h"
#include "wait.h"

static void kpool_close(struct kpool *pool, enum kpool_state state)
	__must_hold(&pool->lock)
{
	kpool_advance(pool, state);
	kpool_settle_fully(pool);
	kpool_offer_room(pool);
}

void kpool_shutdown(struct kpool *pool)
{
	struct kpool_timer *timer;

	might_sleep();
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(pool);
	kpool_catch_up(pool);
	kpool_close(pool, KPOOL_STATE_SHUTDOWN);

	while (pool->life.state == KPOOL_STATE_SHUTDOWN && (timer = kpool_first_timer(pool))) {
		kpool_withdraw(pool, &timer->task);
		/* The drop callback may free the task, so it must not come beside a run. */
		if (pool->config.on_drop && !kpool_find_run(pool, &timer->task))
			kpool_drop(pool, &timer->task, KPOOL_DROP_SHUTDOWN, true);
		else
			kpool_timer_abandon(pool, timer);
		kpool_relax(pool);
	}
	kpool_commit(pool);
}
EXPORT_SYMBOL_GPL(kpool_shutdown);

/* Tasks that are still running come late, since their hand-back may wait for that run. */
static struct kpool_task *kpool_next_in_line(struct kpool *pool)
	__must_hold(&pool->lock)
{
	struct kpool_tasks *tasks = &pool->tasks;
	struct kpool_task *task;

	if (pool->load.promised)
		return list_first_entry(&tasks->promised, struct kpool_task, node);
	while ((task = kpool_queue_head(&tasks->queue)) && kpool_place_of(task) == KPOOL_BEHIND) {
		kpool_move(pool, task, KPOOL_BEHIND, KPOOL_PARKED);
		kpool_relax(pool);
	}
	if (!task)
		task = list_first_entry_or_null(&tasks->parked, struct kpool_task, node);
	if (!task && kpool_first_timer(pool))
		task = &kpool_first_timer(pool)->task;
	return task;
}

long kpool_shutdown_now(struct kpool *pool, kpool_give_back_t give_back, void *arg)
{
	struct kpool_task *task;
	long count = 0;

	might_sleep();
	if (!give_back)
		return kpool_bad(pool, "give_back: is NULL");
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(pool);
	kpool_close(pool, KPOOL_STATE_STOP);
	while ((task = kpool_next_in_line(pool))) {
		kpool_give_back(pool, task, KPOOL_RETURNED, give_back, arg);
		count++;
	}
	kpool_commit(pool);
	return count;
}
EXPORT_SYMBOL_GPL(kpool_shutdown_now);

int (kpool_await_termination_state)(struct kpool *pool, long timeout, unsigned int state)
{
	int err = kpool_check_state(pool, &state);

	might_sleep();
	if (!err && timeout > 0)
		err = kpool_check_wait(pool);
	if (err)
		return err;
	if (timeout > 0)
		kpool_check_reclaim_if_busy(pool);

	kpool_lock(pool);
	if (kpool_is_inside(pool))
		err = -EDEADLK;
	else if (pool->life.state != KPOOL_STATE_TERMINATED)
		err = kpool_wait_state(pool, &pool->life.awaiting, state, timeout);
	kpool_commit(pool);
	return err;
}
EXPORT_SYMBOL_GPL(kpool_await_termination_state);
