// SPDX-License-Identifier: GPL-2.0
#include "../core/caller.h"
#include "../core/dispatch.h"
#include "callback.h"

/* For a task that is claimed and nowhere. */
void kpool_drop(struct kpool_shard *shard, struct kpool_task *task, enum kpool_drop_reason reason,
		bool may_sleep)
	__must_hold(&shard->lock)
{
	struct kpool_caller caller = { .run.outcome = KPOOL_DROPPED };

	lockdep_assert_held(&shard->lock);
	if (reason == KPOOL_DROP_EXPIRED)
		trace_kpool_expire(shard->pool->name, task, task->fn);
	kpool_caller_enter(shard, &caller, task);
	kpool_dep_callback_begin(shard->pool, kpool_callback_kind(may_sleep));
	shard->pool->config.on_drop(shard->pool, task, reason, may_sleep);
	kpool_dep_callback_end(shard->pool, kpool_callback_kind(may_sleep));
	kpool_caller_leave(shard, &caller);
	shard->runs.expired += reason == KPOOL_DROP_EXPIRED;
}

/* One step of a loop that empties a pool or a group, with a break for the lock. */
void kpool_give_back(struct kpool_shard *shard, struct kpool_task *task, enum kpool_outcome outcome,
		     kpool_give_back_t give_back, void *arg)
	__must_hold(&shard->lock)
{
	struct kpool_caller caller = { .run.outcome = outcome };

	lockdep_assert_held(&shard->lock);
	kpool_withdraw(shard, task);
	kpool_caller_enter(shard, &caller, task);
	if (give_back)
		give_back(task, arg);
	cond_resched();
	kpool_caller_leave(shard, &caller);
}

void kpool_call_room(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	struct kpool_caller *outer = kpool_current_caller(shard->pool);

	lockdep_assert_held(&shard->lock);

	/* Room that the callback itself makes is for the loop below, not for recursion. */
	if (outer && outer->tells_of_room && outer->shard == shard)
		return;
	do {
		struct kpool_caller caller = { .tells_of_room = true };

		/* A shard that shows itself full stays armed, as submits now pass it by. */
		kpool_arm_room(shard, shard->pool->shared && kpool_refuses_newcomers(shard));
		shard->room.elsewhere = false;
		/* Every full shard is armed, and the first to have room speaks for the pool. */
		if (shard->pool->shared && !kpool_take_refusal(shard))
			return;
		kpool_caller_enter(shard, &caller, NULL);
		kpool_dep_callback_begin(shard->pool, KPOOL_CALLBACK_ROOM);
		shard->pool->config.on_room(shard->pool);
		kpool_dep_callback_end(shard->pool, KPOOL_CALLBACK_ROOM);
		kpool_caller_leave(shard, &caller);
	} while (kpool_room_is_due(shard));
}
