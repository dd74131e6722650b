// SPDX-License-Identifier: GPL-2.0
#include "callback.h"
#include "caller.h"
#include "dispatch.h"

/* For a task that is claimed and nowhere. */
void kpool_drop(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		bool may_sleep)
	__must_hold(&pool->lock)
{
	struct kpool_caller caller = { .run.outcome = KPOOL_DROPPED };

	lockdep_assert_held(&pool->lock);
	kpool_caller_enter(pool, &caller, task);
	kpool_dep_callback_begin(pool, kpool_callback_kind(may_sleep));
	pool->config.on_drop(pool, task, reason, may_sleep);
	kpool_dep_callback_end(pool, kpool_callback_kind(may_sleep));
	kpool_caller_leave(pool, &caller);
}

/*
 * For PREEMPT_RT, where the callback could not free the task in a hard interrupt
 * or under a raw lock. There an irq_work runs in a thread, and needs no worker.
 */
void kpool_drop_later(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason)
{
	lockdep_assert_held(&pool->lock);
	task->flags = KPOOL_FATE(reason);
	kpool_move(pool, task, KPOOL_NOWHERE, KPOOL_DROPPING);
	irq_work_queue(&pool->drop_work);
}

static void kpool_drop_work_fn(struct irq_work *work)
{
	struct kpool *pool = container_of(work, struct kpool, drop_work);
	struct kpool_task *task;

	kpool_lock(pool);
	while ((task = list_first_entry_or_null(&pool->tasks.dropping, struct kpool_task, node))) {
		kpool_withdraw(pool, task);
		kpool_drop(pool, task, kpool_fate_of(task), false);
	}
	kpool_commit(pool);
}

void kpool_drop_work_init(struct kpool *pool)
{
	init_irq_work(&pool->drop_work, kpool_drop_work_fn);
}

/* One step of a loop that empties a pool or a group, with a break for the lock. */
void kpool_give_back(struct kpool *pool, struct kpool_task *task, enum kpool_outcome outcome,
		     kpool_give_back_t give_back, void *arg)
	__must_hold(&pool->lock)
{
	struct kpool_caller caller = { .run.outcome = outcome };

	lockdep_assert_held(&pool->lock);
	kpool_withdraw(pool, task);
	kpool_caller_enter(pool, &caller, task);
	if (give_back)
		give_back(task, arg);
	cond_resched();
	kpool_caller_leave(pool, &caller);
}

void kpool_call_room(struct kpool *pool)
	__must_hold(&pool->lock)
{
	struct kpool_caller *outer = kpool_current_caller(pool);

	lockdep_assert_held(&pool->lock);

	/* Room that the callback itself makes is for the loop below, not for recursion. */
	if (outer && outer->tells_of_room)
		return;
	do {
		struct kpool_caller caller = { .tells_of_room = true };

		kpool_arm_room(pool, false);
		kpool_caller_enter(pool, &caller, NULL);
		kpool_dep_callback_begin(pool, KPOOL_CALLBACK_ROOM);
		pool->config.on_room(pool);
		kpool_dep_callback_end(pool, KPOOL_CALLBACK_ROOM);
		kpool_caller_leave(pool, &caller);
	} while (kpool_room_is_due(pool));
}
