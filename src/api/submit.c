// SPDX-License-Identifier: GPL-2.0
/* The submit calls. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/export.h>

#include "../core/commit.h"
#include "../core/dispatch.h"
#include "../core/room.h"
#include "../core/wait.h"
#include "../threads/deadlock.h"
#include "../threads/freezer.h"
#include "misuse.h"
#include "reject.h"

/* Bounds the time that a batch keeps interrupts off. */
#define KPOOL_SUBMITS_PER_LOCK	64

int kpool_task_set_priority(struct kpool_task *task, unsigned int priority)
{
	if (priority > KPOOL_MAX_PRIORITY) {
		pr_err_ratelimited("bad priority: must be 0 to %d\n", KPOOL_MAX_PRIORITY);
		return -EINVAL;
	}
	WRITE_ONCE(task->priority, priority);
	return 0;
}
EXPORT_SYMBOL_GPL(kpool_task_set_priority);

static __always_inline int __kpool_submit(struct kpool *pool, struct kpool_task *task,
					  struct kpool_group *group, enum kpool_right right)
{
	struct kpool_shard *shard = pool->shard;
	enum kpool_leeway leeway = kpool_atomic_leeway();
	int err;

	if (unlikely(!task->fn))
		return kpool_bad_task(pool);
	if (right != KPOOL_BY_FORCE)
		kpool_dep_may_call(pool, KPOOL_CALLBACK_ATOMIC);

	kpool_lock(shard);
	err = kpool_offer_inline(shard, task, group, right);
	if (unlikely(err == -EAGAIN))
		err = kpool_reject(shard, task, group, leeway);
	kpool_commit(shard);
	return kpool_submit_result(pool, err);
}

int kpool_submit(struct kpool *pool, struct kpool_task *task)
{
	return __kpool_submit(pool, task, NULL, KPOOL_NEWCOMER);
}
EXPORT_SYMBOL_GPL(kpool_submit);

int kpool_group_submit(struct kpool_group *group, struct kpool_task *task)
{
	return __kpool_submit(group->pool, task, group, KPOOL_NEWCOMER);
}
EXPORT_SYMBOL_GPL(kpool_group_submit);

int kpool_submit_force(struct kpool *pool, struct kpool_task *task)
{
	return __kpool_submit(pool, task, NULL, KPOOL_BY_FORCE);
}
EXPORT_SYMBOL_GPL(kpool_submit_force);

unsigned int kpool_submit_batch(struct kpool *pool, struct kpool_task *const *tasks,
				unsigned int count, int *results)
{
	struct kpool_shard *shard = pool->shard;
	enum kpool_leeway leeway = kpool_atomic_leeway();
	unsigned int i, accepted = 0;
	int err;

	/* Now, since the pool may be gone once the last callback has returned. */
	for (i = 0; i < count; i++)
		results[i] = likely(tasks[i]->fn) ? 0 : kpool_bad_task(pool);

	kpool_dep_may_call(pool, KPOOL_CALLBACK_ATOMIC);
	kpool_lock(shard);
	for (i = 0; i < count; i++) {
		if (i && i % KPOOL_SUBMITS_PER_LOCK == 0)
			kpool_break(shard);
		err = results[i] ?: kpool_offer_inline(shard, tasks[i], NULL, KPOOL_NEWCOMER);
		if (unlikely(err == -EAGAIN)) {
			err = kpool_reject(shard, tasks[i], NULL, leeway);
			/* The end of a drop can put a task back in the queue, ahead of ours. */
			kpool_break(shard);
		}
		results[i] = err;
		accepted += !err;
	}
	kpool_commit(shard);
	return accepted;
}
EXPORT_SYMBOL_GPL(kpool_submit_batch);

/* Returns -EAGAIN if the pool is still full when the time is up. */
static int kpool_wait_for_room(struct kpool_shard *shard, struct kpool_task *task,
			       struct kpool_group *group, long timeout, unsigned int state)
	__must_hold(&shard->lock)
{
	struct kpool_blocked blocked = { .task = task, .group = group };
	enum kpool_right right = KPOOL_NEWCOMER;
	int err;

	kpool_block(shard, &blocked);
	do {
		if (kpool_holds_up_freezer(shard, state)) {
			right = KPOOL_BY_FORCE;
			timeout = 0;
		}
		err = kpool_sleep(shard, &blocked.sleeper, state, &timeout);
	} while (err == -EAGAIN);
	if (!err)
		return blocked.result;

	kpool_unblock(shard, &blocked);
	kpool_remove_sleeper(shard, &blocked.sleeper);
	return err == -EINTR ? err : kpool_offer(shard, task, group, right);
}

static int __kpool_submit_wait(struct kpool *pool, struct kpool_task *task,
			       struct kpool_group *group, long timeout, unsigned int state)
{
	struct kpool_shard *shard = pool->shard;
	bool waited = false;
	int err;

	might_sleep();
	err = task->fn ? kpool_check_state(pool, &state) : kpool_bad_task(pool);
	if (err)
		return err;
	if (timeout > 0 && pool->config.queue_capacity != KPOOL_UNBOUNDED)
		kpool_check_reclaim(pool);
	kpool_dep_may_call(pool, KPOOL_CALLBACK_SLEEPING);

	kpool_lock(shard);
	err = kpool_offer(shard, task, group, KPOOL_NEWCOMER);
	if (err == -EAGAIN && timeout > 0 && !kpool_is_inside(shard)) {
		waited = true;
		err = kpool_wait_for_room(shard, task, group, timeout, state);
	}
	if (err == -EAGAIN)
		err = kpool_reject(shard, task, group, KPOOL_CAN_SLEEP);
	kpool_commit(shard);

	return err == -EAGAIN && waited ? -ETIMEDOUT : kpool_submit_result(pool, err);
}

int (kpool_submit_wait_state)(struct kpool *pool, struct kpool_task *task, long timeout,
			      unsigned int state)
{
	return __kpool_submit_wait(pool, task, NULL, timeout, state);
}
EXPORT_SYMBOL_GPL(kpool_submit_wait_state);

int (kpool_group_submit_wait_state)(struct kpool_group *group, struct kpool_task *task,
				    long timeout, unsigned int state)
{
	return __kpool_submit_wait(group->pool, task, group, timeout, state);
}
EXPORT_SYMBOL_GPL(kpool_group_submit_wait_state);
