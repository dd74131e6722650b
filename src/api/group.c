// SPDX-License-Identifier: GPL-2.0
/* Waiting for a group and cancelling it. */
#include <linux/export.h>

#include "../core/caller.h"
#include "../core/member.h"
#include "../core/wait.h"
#include "../threads/callback.h"
#include "../threads/worker.h"
#include "misuse.h"

void __kpool_group_init(struct kpool_group *group, struct kpool *pool, const char *name,
			struct lock_class_key *key)
{
	*group = (struct kpool_group){ .pool = pool, .progress = jiffies };
	INIT_LIST_HEAD(&group->waiting);
	INIT_LIST_HEAD(&group->blocked);
	INIT_LIST_HEAD(&group->sleepers);
	lockdep_init_map(&group->lockdep_map, name, key, 0);
}
EXPORT_SYMBOL_GPL(__kpool_group_init);

/* Would a wait for the group wait for ourselves? */
static bool kpool_is_member(struct kpool_shard *shard, struct kpool_group *group)
{
	struct kpool_thread *thread = kpool_own_thread(shard->pool);

	if (thread && thread->worker.state == KPOOL_WORKER_BUSY &&
	    thread->worker.run.group == group)
		return true;
	kpool_for_each_own_caller(caller, shard)
		if (caller->run.group == group)
			return true;
	return false;
}

static void kpool_dep_wait_group(struct kpool_shard *shard, struct kpool_group *group)
{
	bool for_self;

	if (!IS_ENABLED(CONFIG_LOCKDEP))
		return;
	kpool_lock(shard);
	for_self = kpool_is_member(shard, group);
	kpool_commit(shard);
	if (!for_self)
		kpool_dep_wait(&group->lockdep_map);
}

static int kpool_group_drain(struct kpool_shard *shard, struct kpool_group *group,
			     unsigned int state, long timeout)
	__must_hold(&shard->lock)
{
	if (!group->members)
		return 0;
	if (kpool_is_member(shard, group) ||
	    (timeout > 0 && !list_empty(&group->waiting) && kpool_is_only_worker(shard)))
		return -EDEADLK;
	return kpool_wait_state(shard, &group->sleepers, state, timeout);
}

int (kpool_group_wait_state)(struct kpool_group *group, long timeout, unsigned int state)
{
	struct kpool *pool = group->pool;
	struct kpool_shard *shard = pool->shard;
	int err = kpool_check_state(pool, &state);

	might_sleep();
	if (err)
		return err;
	if (timeout > 0) {
		kpool_check_reclaim(pool);
		kpool_dep_wait_group(shard, group);
	}
	kpool_lock(shard);
	err = kpool_group_drain(shard, group, state, timeout);
	kpool_commit(shard);
	return err;
}
EXPORT_SYMBOL_GPL(kpool_group_wait_state);

int kpool_group_error(struct kpool_group *group)
{
	struct kpool *pool = group->pool;
	int error;

	kpool_lock(pool->shard);
	error = group->error;
	kpool_commit(pool->shard);
	return error;
}
EXPORT_SYMBOL_GPL(kpool_group_error);

static unsigned long __kpool_group_cancel(struct kpool_group *group, kpool_give_back_t give_back,
					  void *arg, bool sync)
{
	struct kpool *pool = group->pool;
	struct kpool_shard *shard = pool->shard;
	unsigned long removed = 0;
	struct kpool_task *task;

	might_sleep();
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	if (sync)
		kpool_dep_wait_group(shard, group);
	kpool_lock(shard);
	WRITE_ONCE(group->cancelled, true);

	/* As a member, so that no waiter frees the group while the lock is dropped. */
	group->members++;
	while (kpool_refuse_blocked_member(shard, group))
		kpool_relax(shard);
	while (!list_empty(&group->waiting)) {
		task = list_first_entry(&group->waiting, struct kpool_task, group_node);
		kpool_give_back(shard, task, KPOOL_CANCELLED, give_back, arg);
		removed++;
	}
	kpool_offer_room(shard);
	kpool_group_leave(shard, group);

	if (sync)
		kpool_group_drain(shard, group, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	kpool_commit(shard);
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
