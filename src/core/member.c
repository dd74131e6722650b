// SPDX-License-Identifier: GPL-2.0
#include <linux/export.h>

#include "../lib/claim.h"
#include "bid.h"
#include "member.h"
#include "move.h"
#include "signs.h"
#include "sleeper.h"
#include "step.h"

void __kpool_group_init(struct kpool_group *group, struct kpool *pool, const char *name,
			struct lock_class_key *key)
{
	*group = (struct kpool_group){ .pool = pool, .has_line = pool && pool->config.fair };
	raw_spin_lock_init(&group->lock);
	INIT_LIST_HEAD(&group->waiting);
	INIT_LIST_HEAD(&group->queued);
	INIT_LIST_HEAD(&group->line);
	INIT_LIST_HEAD(&group->blocked);
	INIT_LIST_HEAD(&group->sleepers);
	lockdep_init_map(&group->lockdep_map, name, key, 0);
}
EXPORT_SYMBOL_GPL(__kpool_group_init);

/* For debugfs. A group with one task at a time never takes the pool's lock for it. */
static void kpool_list_group(struct kpool_group *group, bool listed)
{
	struct kpool *pool = group->pool;

	group->is_listed = listed;
	raw_spin_lock(&pool->lock);
	if (listed)
		list_add(&group->listed, &pool->groups);
	else
		list_del(&group->listed);
	raw_spin_unlock(&pool->lock);
}

void kpool_add_member(struct kpool_group *group, struct kpool_task *task)
{
	lockdep_assert_held(&group->lock);
	task->group = group;
	/* With a line, the tail is for those who have left that; see kpool_recall_member(). */
	if (group->has_line)
		list_add(&task->group_node, &group->waiting);
	else
		list_add_tail(&task->group_node, &group->waiting);
	group->members++;
	if (++group->nr_pending == 2 && !group->is_listed)
		kpool_list_group(group, true);
}

/* Claims the task under the group's lock, so that a canceller misses no member. */
int kpool_group_join(struct kpool_shard *shard, struct kpool_group *group, struct kpool_task *task,
		     u32 claim)
{
	bool is_step = task->fn == group->step_fn;

	lockdep_assert_held(&shard->lock);
	if (group->cancelled)
		return -ECANCELED;
	/* Acquire: pairs with kpool_call_done(). */
	if (is_step && smp_load_acquire(&to_kpool_step(task)->sequence))
		return -EBUSY;
	if (!kpool_claim(task, claim, shard->id))
		return -ESTALE;
	kpool_add_member(group, task);
	if (is_step)
		kpool_add_step(group, to_kpool_step(task));
	return 0;
}

/* The member that is nearest its start, of those that have not begun. */
struct kpool_task *kpool_first_member(struct kpool_group *group)
{
	lockdep_assert_held(&group->lock);
	return list_first_entry_or_null(&group->waiting, struct kpool_task, group_node) ?:
	       list_first_entry_or_null(&group->queued, struct kpool_task, group_node) ?:
	       list_first_entry_or_null(&group->line, struct kpool_task, group_node);
}

/* Any context. */
void kpool_group_fail(struct kpool_group *group, int error)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&group->lock, flags);
	if (!group->error)
		group->error = error;
	raw_spin_unlock_irqrestore(&group->lock, flags);
}

/* A member's outcome begins, and the task is released. */
void kpool_group_begin(struct kpool_shard *shard, struct kpool_task *task,
		       enum kpool_outcome outcome)
{
	struct kpool_group *group = task->group;

	raw_spin_lock(&group->lock);
	if (outcome >= KPOOL_DROPPED) {
		group->error = group->error ?: -ECANCELED;
		if (task->fn == group->step_fn)
			kpool_skip_step(shard, to_kpool_step(task));
	}
	/* One that came through the line has been active since it left that. */
	group->active += outcome == KPOOL_COMPLETED && !(task->flags & KPOOL_TASK_LINED);
	list_del(&task->group_node);
	if (!--group->nr_pending && group->is_listed)
		kpool_list_group(group, false);
	task->group = NULL;
	/* In this hold, so that no member is pending once a cancel has found none waiting. */
	kpool_release(task);
	raw_spin_unlock(&group->lock);
}

/* The courier joins the group, does what needs another shard's lock, and leaves in the first. */
void kpool_post_errand(struct kpool_group *group)
{
	struct kpool *pool = group->pool;

	lockdep_assert_held(&group->lock);
	if (group->posted)
		return;
	group->posted = true;
	group->members++;
	WRITE_ONCE(pool->board.had_errand, true);
	llist_add(&group->errand, &pool->board.errands);
	kpool_call_courier(pool);
}

/* The group can be freed as soon as its lock is dropped. */
void __kpool_group_leave(struct kpool_shard *shard, struct kpool_group *group)
{
	lockdep_assert_held(&shard->lock);
	lockdep_assert_held(&group->lock);

	/* The sleepers are in the first shard. */
	if (group->members == 1 && group->awaited && shard->index)
		kpool_post_errand(group);
	if (--group->members || !group->awaited)
		return;
	group->awaited = false;
	kpool_answer_all(shard, &group->sleepers);
}

/* For a call that has counted itself as a member, to keep the group from being freed. */
void kpool_group_leave(struct kpool_shard *shard, struct kpool_group *group)
{
	raw_spin_lock(&group->lock);
	__kpool_group_leave(shard, group);
	raw_spin_unlock(&group->lock);
}

/* Jiffies for which a waiter, or a submitter or member held back, has seen no member end. */
unsigned long kpool_group_kept_waiting(struct kpool_group *group)
{
	struct kpool_blocked *first;
	unsigned long waited = 0;

	raw_spin_lock(&group->lock);
	first = list_first_entry_or_null(&group->blocked, struct kpool_blocked, group_node);
	if (group->awaited || group->nr_finished || (group->nr_held && !group->nr_queued))
		waited = jiffies - group->progress;
	else if (first && first->aside)
		waited = min(jiffies - group->progress, jiffies - first->sleeper.since);
	raw_spin_unlock(&group->lock);
	return waited;
}
