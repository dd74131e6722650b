// SPDX-License-Identifier: GPL-2.0
/* Changing a group's limits. */
#include <linux/export.h>

#include "../core/ids.h"
#include "../core/line.h"
#include "../threads/callback.h"
#include "misuse.h"

/* Goes on in another shard, or in the same after a break. Both locks are held before and after. */
static struct kpool_shard *kpool_go_to(struct kpool_shard *shard, struct kpool_shard *next,
				       struct kpool_group *group)
	__must_hold(&shard->lock) __must_hold(&group->lock)
{
	raw_spin_unlock(&group->lock);
	kpool_offer_room(shard);
	kpool_commit(shard);
	cond_resched();
	kpool_lock(next);
	raw_spin_lock(&group->lock);
	return next;
}

/* Puts every member that has not started back in the line, so that the new limits judge it. */
static struct kpool_shard *kpool_recall_members(struct kpool_shard *shard,
						struct kpool_group *group)
	__must_hold(&shard->lock) __must_hold(&group->lock)
{
	unsigned long left = group->nr_pending;
	struct kpool_shard *next;
	struct kpool_task *task;

	while (left && (task = kpool_next_to_recall(group))) {
		if (!kpool_waits_in(task, shard->id)) {
			next = kpool_shard_with_id(group->pool, kpool_last_id(task));
			shard = kpool_go_to(shard, next, group);
			continue;
		}
		kpool_recall_member(shard, task);
		if (--left % KPOOL_BATCH == 0)
			shard = kpool_go_to(shard, shard, group);
	}
	return shard;
}

static const char *kpool_group_limits_fault(const struct kpool *pool, unsigned int max_running,
					    unsigned int max_waiting)
{
	if (max_running > KPOOL_MAX_THREADS)
		return "max_running: must be at most " __stringify(KPOOL_MAX_THREADS);
	if (max_waiting > KPOOL_MAX_CAPACITY)
		return "max_waiting: must be at most 10^9";
	if (max_running == 1 && pool->config.reject == KPOOL_REJECT_CALLER_RUNS &&
	    !pool->config.on_reject)
		return "max_running: caller-runs would break the order of a group with 1";
	return NULL;
}

int kpool_group_set_limits(struct kpool_group *group, unsigned int max_running,
			   unsigned int max_waiting)
{
	struct kpool *pool = group->pool;
	const char *fault = kpool_group_limits_fault(pool, max_running, max_waiting);
	struct kpool_shard *first = kpool_first_shard(pool), *shard = first, *next;
	unsigned long left;
	bool recall;

	might_sleep();
	if (fault)
		return kpool_bad(pool, fault);
	/* Such a pool runs one at a time anyway, and no task may be passed there. */
	if (pool->config.ordered)
		max_running = 0;

	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(shard);
	kpool_pin(first);
	raw_spin_lock(&group->lock);
	/* As a member, so that no waiter frees the group while the locks are dropped. */
	group->members++;
	while (group->tuning) {
		raw_spin_unlock(&group->lock);
		kpool_commit(shard);
		schedule_timeout_idle(1);
		kpool_lock(shard);
		raw_spin_lock(&group->lock);
	}

	recall = !pool->config.ordered &&
		 (!group->has_line || (max_running && max_running - 1 < group->max_running - 1));
	group->tuning = true;
	group->has_line = true;
	group->max_running = max_running;
	group->max_waiting = max_waiting;
	if (recall)
		shard = kpool_recall_members(shard, group);
	/* Submits can keep the line from ever running empty, so serve only those that are here. */
	for (left = group->nr_pending; left && (next = kpool_serve_line(shard, group)); left--)
		shard = kpool_go_to(shard, next, group);
	group->tuning = false;
	kpool_advance_line(shard, group);

	kpool_go_to(shard, first, group);
	__kpool_group_leave(first, group);
	raw_spin_unlock(&group->lock);
	kpool_unpin(first);
	kpool_commit(first);
	return 0;
}
EXPORT_SYMBOL_GPL(kpool_group_set_limits);
