// SPDX-License-Identifier: GPL-2.0
#include "../core/aside.h"
#include "../core/caller.h"
#include "../core/dispatch.h"
#include "../core/shed.h"
#include "../lib/names.h"
#include "../threads/callback.h"
#include "../threads/worker.h"
#include "reject.h"

static enum kpool_reject kpool_ask_owner(struct kpool_shard *shard, struct kpool_task *task,
					 bool may_sleep)
	__must_hold(&shard->lock)
{
	struct kpool_caller caller = {};
	enum kpool_reject policy;

	kpool_caller_enter(shard, &caller, NULL);
	kpool_dep_callback_begin(shard->pool, kpool_callback_kind(may_sleep));
	policy = shard->pool->config.on_reject(shard->pool, task, may_sleep);
	kpool_dep_callback_end(shard->pool, kpool_callback_kind(may_sleep));
	kpool_caller_leave(shard, &caller);
	return policy;
}

/* A frozen pool starts nothing, unless as part of a task that the freezer is waiting for. */
static bool kpool_may_run_in_caller(struct kpool_shard *shard, const struct kpool_bid *bid)
{
	struct kpool_thread *thread = kpool_current_thread();
	struct kpool_group *group = bid->group;

	/* A step would stay until its turn, in a pool that has no place for it. */
	if (group && bid->task->fn == group->step_fn)
		return false;
	/* If the limit is changing, the submit came before or after, as it finds. */
	return !shard->pool->config.ordered && !(group && data_race(group->max_running) == 1) &&
	       (!shard->life.frozen || (thread && thread->pool->config.freezable));
}

static bool kpool_can_apply(struct kpool_shard *shard, const struct kpool_bid *bid,
			    enum kpool_reject policy, bool may_sleep)
{
	switch (policy) {
	case KPOOL_REJECT_CALLER_RUNS:
		return may_sleep && kpool_may_run_in_caller(shard, bid);
	case KPOOL_REJECT_DISCARD:
	case KPOOL_REJECT_DISCARD_OLDEST:
		return shard->pool->config.on_drop;
	default:
		return false;
	}
}

/* Without the lock. The task gets the pool's flags, and no data of a worker that we may be. */
static void kpool_call_in_scope(struct kpool_shard *shard, struct kpool_run *run)
{
	unsigned int added = kpool_task_flags(shard->pool) & ~current->flags;
	struct kpool_thread *thread = kpool_current_thread();
	void *data = NULL;

	if (thread)
		swap(data, thread->data);
	current->flags |= added;
	kpool_dep_callback_begin(shard->pool, KPOOL_CALLBACK_SLEEPING);
	kpool_call_task(shard, run);
	kpool_dep_callback_end(shard->pool, KPOOL_CALLBACK_SLEEPING);
	current->flags &= ~added;
	if (thread)
		thread->data = data;
}

static void kpool_run_in_caller(struct kpool_shard *shard, struct kpool_task *task)
	__must_hold(&shard->lock)
{
	struct kpool_caller caller = { .run.outcome = KPOOL_CALLER_RAN };

	kpool_caller_enter(shard, &caller, task);
	kpool_call_in_scope(shard, &caller.run);
	kpool_caller_leave(shard, &caller);
}

/* Is a @held task a better victim than the queue's, which is NULL if it has none? */
static bool kpool_goes_first(struct kpool_queue *queue, struct kpool_task *held,
			     struct kpool_task *victim, struct kpool_task *newcomer)
{
	struct list_head *level = kpool_queue_level(queue, victim ?: newcomer);

	if (kpool_queue_level(queue, held) != level)
		return kpool_queue_level(queue, held) < level;
	return !victim || held->stamp < victim->stamp;
}

/* The oldest of the full group's tasks, or else of the least urgent. NULL if that must stay. */
static struct kpool_task *kpool_find_victim(struct kpool_shard *shard, const struct kpool_bid *bid)
{
	struct kpool_task *held = list_first_entry_or_null(&shard->tasks.held, struct kpool_task,
							   node);
	struct kpool_task *victim;

	if (bid->refusal == KPOOL_GROUP_FULL) {
		victim = kpool_victim_in(shard, bid->group);
	} else {
		victim = kpool_queue_victim(&shard->tasks.queue, bid->task);
		if (held && kpool_goes_first(&shard->tasks.queue, held, victim, bid->task))
			victim = held;
	}
	if (!victim || victim->flags & KPOOL_TASK_FORCED || kpool_place_of(victim) == KPOOL_BEHIND)
		return NULL;
	return victim;
}

/* The bid's task has just been accepted. */
static void kpool_apply(struct kpool_shard *shard, const struct kpool_bid *bid,
			enum kpool_reject policy, enum kpool_leeway leeway)
	__must_hold(&shard->lock)
{
	enum kpool_drop_reason reason = KPOOL_DROP_DISCARDED;
	struct kpool_task *task = bid->task, *victim = NULL;

	if (policy == KPOOL_REJECT_DISCARD_OLDEST)
		victim = kpool_find_victim(shard, bid);

	if (victim) {
		/* In this order, so that its group has no room for a moment. */
		kpool_lock_group(task->group);
		kpool_dispatch_any(shard, task, NULL, KPOOL_ENQUEUE, 0);
		kpool_withdraw(shard, victim);
		task = victim;
		reason = KPOOL_DROP_EVICTED;
	} else {
		task->flags = 0;
		kpool_stamp(shard, task);
	}

	if (policy == KPOOL_REJECT_CALLER_RUNS)
		kpool_run_in_caller(shard, task);
	else if (leeway == KPOOL_CANNOT_FREE)
		kpool_drop_later(shard, task, reason);
	else
		kpool_drop(shard, task, reason, leeway == KPOOL_CAN_SLEEP);
}

/* Returns -EAGAIN, or -ESTALE if another shard has got room meanwhile, of which none would tell. */
static int kpool_abort(struct kpool_shard *shard, const struct kpool_bid *bid)
{
	struct kpool *pool = shard->pool;

	if (!pool->config.on_room)
		return -EAGAIN;
	if (bid->refusal != KPOOL_POOL_FULL)
		return kpool_arm_group_room(shard, bid) ? -EAGAIN : -ESTALE;
	kpool_arm_room(shard, true);
	if (!pool->shared)
		return -EAGAIN;
	kpool_show_full(shard);
	return kpool_show_refusal(shard, !kpool_is_running(shard, bid->task)) ? -EAGAIN : -ESTALE;
}

/* Follows an offer that gave -EAGAIN, in the same hold. With -ESTALE the submit starts again. */
int kpool_reject(struct kpool_shard *shard, struct kpool_bid *bid, enum kpool_leeway leeway)
	__must_hold(&shard->lock)
{
	enum kpool_reject policy = shard->pool->config.reject;
	bool may_sleep = leeway == KPOOL_CAN_SLEEP;
	struct kpool_task *task = bid->task;
	kpool_fn_t fn = task->fn;
	int err = -EAGAIN;

	lockdep_assert_held(&shard->lock);
	kpool_note_rejection(shard, bid->refusal != KPOOL_GROUP_FULL);

	if (kpool_current_caller(shard->pool)) {
		/* From inside a callback, so that nothing recurses. */
		policy = KPOOL_REJECT_ABORT;
	} else if (shard->pool->config.on_reject) {
		policy = kpool_ask_owner(shard, task, may_sleep);
		/* Anything may have changed while the lock was dropped. */
		err = kpool_offer(shard, bid);
	}
	/* A task that is in a caller-run or a drop must not get another beside it. */
	if (!kpool_can_apply(shard, bid, policy, may_sleep) ||
	    (err == -EAGAIN && kpool_find_run(shard, task)))
		policy = KPOOL_REJECT_ABORT;
	trace_kpool_reject(shard->pool->name, task, fn, kpool_reject_names[policy]);
	if (err != -EAGAIN)
		return err;

	if (policy == KPOOL_REJECT_ABORT)
		return kpool_abort(shard, bid);
	err = kpool_accept(shard, bid);
	if (!err)
		kpool_apply(shard, bid, policy, leeway);
	return err;
}
