// SPDX-License-Identifier: GPL-2.0
/* Waiting for a group and cancelling it. */
#include <linux/export.h>

#include "../core/caller.h"
#include "../core/ids.h"
#include "../core/member.h"
#include "../core/wait.h"
#include "../threads/callback.h"
#include "../threads/registry.h"
#include "../threads/worker.h"
#include "misuse.h"

/* Would a wait for the group wait for ourselves? */
static bool kpool_is_member(struct kpool_group *group)
{
	struct kpool_thread *thread = kpool_own_thread(group->pool);

	if (thread && thread->worker.state == KPOOL_WORKER_BUSY &&
	    thread->worker.run.group == group)
		return true;
	kpool_for_each_own_caller(caller, group->pool)
		if (caller->run.group == group)
			return true;
	return false;
}

static void kpool_dep_wait_group(struct kpool_group *group)
{
	if (IS_ENABLED(CONFIG_LOCKDEP) && !kpool_is_member(group))
		kpool_dep_wait(&group->lockdep_map);
}

/* The first member that has not started, and its shard. Under the group's lock. */
static struct kpool_shard *kpool_find_member(struct kpool_group *group, struct kpool_task **task)
{
	*task = kpool_first_member(group);
	return *task ? kpool_shard_with_id(group->pool, kpool_last_id(*task)) : NULL;
}

/* Returns -EAGAIN if we are to sleep, and the last member to leave will then know. */
static int kpool_begin_group_wait(struct kpool_group *group, long timeout)
{
	bool member = kpool_is_member(group);
	struct kpool_shard *shard;
	struct kpool_task *task;
	int err = -EAGAIN;

	raw_spin_lock(&group->lock);
	shard = kpool_find_member(group, &task);
	if (!group->members) {
		err = 0;
	} else if (member || (timeout > 0 && shard && kpool_is_only_worker(shard))) {
		err = -EDEADLK;
	} else if (timeout <= 0) {
		err = -ETIMEDOUT;
	} else if (!group->awaited) {
		group->awaited = true;
		if (!group->nr_held && !group->nr_finished)
			group->progress = jiffies;
	}
	raw_spin_unlock(&group->lock);
	return err;
}

/* Under the first shard's lock. */
static int kpool_group_drain(struct kpool_shard *first, struct kpool_group *group,
			     unsigned int state, long timeout)
	__must_hold(&first->lock)
{
	int err = kpool_begin_group_wait(group, timeout);

	if (err != -EAGAIN)
		return err;
	/* After an answer the group may be gone. */
	err = kpool_wait_state(first, &group->sleepers, state, &timeout);
	if (err && list_empty(&group->sleepers)) {
		raw_spin_lock(&group->lock);
		group->awaited = false;
		raw_spin_unlock(&group->lock);
	}
	return err;
}

int (kpool_group_wait_state)(struct kpool_group *group, long timeout, unsigned int state)
{
	struct kpool *pool = group->pool;
	struct kpool_shard *first = kpool_first_shard(pool);
	int err = kpool_check_state(pool, &state);

	might_sleep();
	if (err)
		return err;
	if (timeout > 0) {
		kpool_check_reclaim(pool);
		kpool_dep_wait_group(group);
	}
	refcount_inc(&pool->refs);
	kpool_note_own_wait(pool, 1);
	kpool_lock(first);
	err = kpool_group_drain(first, group, state, timeout);
	kpool_commit(first);
	kpool_note_own_wait(pool, -1);
	kpool_put_memory(pool);
	return err;
}
EXPORT_SYMBOL_GPL(kpool_group_wait_state);

int kpool_group_error(struct kpool_group *group)
{
	unsigned long flags;
	int error;

	raw_spin_lock_irqsave(&group->lock, flags);
	error = group->error;
	raw_spin_unlock_irqrestore(&group->lock, flags);
	return error;
}
EXPORT_SYMBOL_GPL(kpool_group_error);

/* What a cancel has to see to next: a blocked submitter, or else a member that has not started. */
struct kpool_remnant {
	struct kpool_shard *shard;	/* NULL if there is nothing; its lock keeps it there */
	struct kpool_blocked *blocked;
	struct kpool_task *task;
};

static struct kpool_remnant kpool_next_remnant(struct kpool_group *group)
{
	struct kpool_remnant next = {};

	raw_spin_lock(&group->lock);
	next.blocked = list_first_entry_or_null(&group->blocked, struct kpool_blocked, group_node);
	next.shard = next.blocked ? next.blocked->shard : kpool_find_member(group, &next.task);
	raw_spin_unlock(&group->lock);
	return next;
}

/* Entered and left with the first shard locked, it goes wherever the members are. */
static unsigned long kpool_empty_group(struct kpool_shard *first, struct kpool_group *group,
				       kpool_give_back_t give_back, void *arg)
	__must_hold(&first->lock)
{
	struct kpool_shard *shard = first;
	struct kpool_remnant next;
	unsigned long removed = 0;

	for (;;) {
		next = kpool_next_remnant(group);
		if (next.shard == shard && next.blocked) {
			kpool_refuse_blocked(shard, next.blocked);
			kpool_relax(shard);
		} else if (next.shard == shard) {
			kpool_give_back(shard, next.task, KPOOL_CANCELLED, give_back, arg);
			removed++;
		} else {
			kpool_offer_room(shard);
			if (!next.shard && shard == first)
				return removed;
			kpool_commit(shard);
			cond_resched();
			shard = next.shard ?: first;
			kpool_lock(shard);
		}
	}
}

static unsigned long __kpool_group_cancel(struct kpool_group *group, kpool_give_back_t give_back,
					  void *arg, bool sync)
{
	struct kpool_shard *first = kpool_first_shard(group->pool);
	unsigned long removed;

	might_sleep();
	kpool_dep_may_call(group->pool, KPOOL_CALLBACK_ROOM);
	if (sync)
		kpool_dep_wait_group(group);
	kpool_lock(first);
	kpool_pin(first);
	raw_spin_lock(&group->lock);
	WRITE_ONCE(group->cancelled, true);
	/* As a member, so that no waiter frees the group while the locks are dropped. */
	group->members++;
	raw_spin_unlock(&group->lock);

	removed = kpool_empty_group(first, group, give_back, arg);
	kpool_group_leave(first, group);
	if (sync)
		kpool_group_drain(first, group, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	kpool_unpin(first);
	kpool_commit(first);
	return removed;
}

unsigned long kpool_group_cancel(struct kpool_group *group, kpool_give_back_t give_back, void *arg)
{
	return __kpool_group_cancel(group, give_back, arg, false);
}
EXPORT_SYMBOL_GPL(kpool_group_cancel);

unsigned long kpool_group_cancel_sync(struct kpool_group *group, kpool_give_back_t give_back,
				      void *arg)
{
	return __kpool_group_cancel(group, give_back, arg, true);
}
EXPORT_SYMBOL_GPL(kpool_group_cancel_sync);
