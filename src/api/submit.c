// SPDX-License-Identifier: GPL-2.0
/* The submit calls. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/export.h>

#include "../core/commit.h"
#include "../core/dispatch.h"
#include "../core/room.h"
#include "../core/route.h"
#include "../core/wait.h"
#include "../threads/callback.h"
#include "../threads/freezer.h"
#include "../threads/registry.h"
#include "misuse.h"
#include "reject.h"
#include "submit.h"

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

/* How a submit may wait for room. */
struct kpool_patience {
	long timeout;
	unsigned int state;
};

/* Returns -EAGAIN if the shard is still full when the time is up. */
static int kpool_wait_for_room(struct kpool_shard *shard, struct kpool_bid *bid,
			       struct kpool_patience *patience, struct kpool_shard **held)
	__must_hold(&shard->lock)
{
	struct kpool_blocked blocked = { .bid = *bid, .state = patience->state };
	int err = kpool_block(shard, &blocked);

	if (err)
		return err;
	/* Destroy waits for our answer now, and must not wait for a pin that is frozen with us. */
	if (*held) {
		kpool_pin(shard);
		kpool_commit(shard);
		kpool_let_go(*held);
		*held = NULL;
		kpool_lock(shard);
		kpool_unpin(shard);
	}
	do {
		if (kpool_holds_up_freezer(shard, patience->state)) {
			bid->right = KPOOL_BY_FORCE;
			patience->timeout = 0;
		}
		err = kpool_sleep(shard, &blocked.sleeper, patience->state, &patience->timeout);
		if (err && err != -EAGAIN && kpool_is_lent(shard, &blocked)) {
			kpool_break(shard);
			err = -EAGAIN;
		}
	} while (err == -EAGAIN);

	if (!err) {
		err = blocked.result;
	} else {
		kpool_unblock(shard, &blocked);
		kpool_remove_sleeper(shard, &blocked.sleeper);
		/* Tasks may have left the group's line just now, and a free thread is theirs. */
		kpool_settle(shard);
		/* The task may have been anywhere meanwhile, so several shards need a new route. */
		if (err == -ETIMEDOUT)
			err = shard->pool->nr_shards > 1 ? -ESTALE : kpool_offer(shard, bid);
	}
	/* Destroy may have been let go, so there is no starting again. */
	return err == -ESTALE && shard->life.state == KPOOL_STATE_TERMINATED ? -ESHUTDOWN : err;
}

/* Every submit but the usual one. Entered with its home locked, it returns with none. */
static noinline int kpool_submit_unusual(struct kpool_shard *shard, struct kpool_task *task,
					 struct kpool_group *group, enum kpool_right right,
					 enum kpool_leeway leeway, struct kpool_patience *patience)
	__releases(&shard->lock)
{
	struct kpool_bid bid = { .task = task, .group = group, .right = right, .home = shard };
	struct kpool *pool = shard->pool;
	struct kpool_shard *held = NULL;
	bool waited = false;
	int err;

	do {
		shard = kpool_tender(shard, &bid, &err);
		if (err == -EAGAIN && patience && patience->timeout > 0 && !kpool_is_inside(pool)) {
			if (!waited)
				refcount_inc(&pool->refs);
			waited = true;
			err = kpool_wait_for_room(shard, &bid, patience, &held);
		}
		if (err == -EAGAIN)
			err = kpool_reject(shard, &bid, leeway);
		/* Destroy may be waiting for our sleep or callback, and must go on waiting. */
		if (err == -ESTALE && !held) {
			held = shard;
			kpool_pin(held);
		}
	} while (err == -ESTALE);
	kpool_commit(shard);
	if (held)
		kpool_let_go(held);

	err = err == -EAGAIN && waited ? -ETIMEDOUT : kpool_submit_result(pool, err);
	if (waited)
		kpool_put_memory(pool);
	return err;
}

static __always_inline int __kpool_submit(struct kpool_shard *home, struct kpool_task *task,
					  struct kpool_group *group, enum kpool_right right,
					  struct kpool_patience *patience)
{
	enum kpool_leeway leeway = patience ? KPOOL_CAN_SLEEP : kpool_atomic_leeway();

	if (unlikely(!task->fn))
		return kpool_bad_task(home->pool);
	if (right != KPOOL_BY_FORCE)
		kpool_dep_may_call(home->pool, kpool_callback_kind(patience));

	kpool_give_way(home);
	kpool_lock(home);
	if (unlikely(!kpool_offer_usual(home, task, group, right == KPOOL_BY_FORCE)))
		return kpool_submit_unusual(home, task, group, right, leeway, patience);
	kpool_commit(home);
	return 0;
}

int kpool_submit(struct kpool *pool, struct kpool_task *task)
{
	return __kpool_submit(kpool_local_shard(pool), task, NULL, KPOOL_NEWCOMER, NULL);
}
EXPORT_SYMBOL_GPL(kpool_submit);

/* The calls but that one share a copy, at the price of a few instructions. */
static noinline int kpool_submit_to(struct kpool_shard *home, struct kpool_task *task,
				    struct kpool_group *group, enum kpool_right right,
				    struct kpool_patience *patience)
{
	return __kpool_submit(home, task, group, right, patience);
}

int kpool_submit_on(int cpu, struct kpool *pool, struct kpool_task *task)
{
	struct kpool_shard *home = kpool_check_cpu(pool, cpu);

	return home ? kpool_submit_to(home, task, NULL, KPOOL_NEWCOMER, NULL) : -EINVAL;
}
EXPORT_SYMBOL_GPL(kpool_submit_on);

/* A line is cheapest in one shard. In a pinned pool, tasks stay with their CPU all the same. */
static struct kpool_shard *kpool_home_of(struct kpool *pool, struct kpool_group *group)
{
	struct kpool_shard *home = NULL;

	/* A stale answer is a shard of the pool too. */
	if (group && pool->shared && data_race(group->nr_queued + group->nr_held))
		home = READ_ONCE(group->home);
	return home ?: kpool_local_shard(pool);
}

int kpool_group_submit(struct kpool_group *group, struct kpool_task *task)
{
	return kpool_submit_to(kpool_home_of(group->pool, group), task, group, KPOOL_NEWCOMER,
			       NULL);
}
EXPORT_SYMBOL_GPL(kpool_group_submit);

int kpool_force(struct kpool_shard *home, struct kpool_task *task)
{
	return kpool_submit_to(home, task, NULL, KPOOL_BY_FORCE, NULL);
}

int kpool_submit_force(struct kpool *pool, struct kpool_task *task)
{
	return kpool_force(kpool_local_shard(pool), task);
}
EXPORT_SYMBOL_GPL(kpool_submit_force);

unsigned int kpool_submit_batch(struct kpool *pool, struct kpool_task *const *tasks,
				unsigned int count, int *results)
{
	struct kpool_shard *home = kpool_local_shard(pool);
	unsigned int i, accepted = 0;
	int err;

	kpool_dep_may_call(pool, KPOOL_CALLBACK_ATOMIC);
	kpool_lock(home);
	/* Destroy may be waiting for a callback of this batch, and must go on waiting. */
	kpool_pin(home);
	for (i = 0; i < count; i++) {
		if (i && i % KPOOL_SUBMITS_PER_LOCK == 0)
			kpool_break(home);
		err = 0;
		if (unlikely(!tasks[i]->fn || !kpool_offer_usual(home, tasks[i], NULL, false))) {
			kpool_commit(home);
			err = kpool_submit_to(home, tasks[i], NULL, KPOOL_NEWCOMER, NULL);
			kpool_lock(home);
		}
		results[i] = err;
		accepted += !err;
	}
	kpool_unpin(home);
	kpool_commit(home);
	return accepted;
}
EXPORT_SYMBOL_GPL(kpool_submit_batch);

static int __kpool_submit_wait(struct kpool *pool, struct kpool_task *task,
			       struct kpool_group *group, long timeout, unsigned int state)
{
	struct kpool_patience patience = { timeout, state };
	int err = kpool_check_state(pool, &patience.state);

	might_sleep();
	if (err)
		return err;
	if (timeout > 0 && (pool->config.queue_capacity != KPOOL_UNBOUNDED ||
			    /* A limit that is being set is checked by the next call. */
			    (group && data_race(group->max_waiting))))
		kpool_check_reclaim(pool);
	return kpool_submit_to(kpool_home_of(pool, group), task, group, KPOOL_NEWCOMER, &patience);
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
