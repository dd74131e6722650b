// SPDX-License-Identifier: GPL-2.0
#include "../lib/claim.h"
#include "member.h"
#include "signs.h"
#include "sleeper.h"

/* Claims the task under the group's lock, so that a canceller misses no member. */
int kpool_group_join(struct kpool_shard *shard, struct kpool_group *group, struct kpool_task *task,
		     u32 claim)
{
	int err = 0;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&group->lock);
	if (group->cancelled) {
		err = -ECANCELED;
	} else if (!kpool_claim(task, claim, shard->id)) {
		err = -ESTALE;
	} else {
		task->group = group;
		list_add_tail(&task->group_node, &group->waiting);
		group->members++;
	}
	raw_spin_unlock(&group->lock);
	return err;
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
void kpool_group_begin(struct kpool_group *group, struct kpool_task *task, bool gives_up)
{
	if (gives_up)
		kpool_group_fail(group, -ECANCELED);
	raw_spin_lock(&group->lock);
	list_del(&task->group_node);
	task->group = NULL;
	/* In this hold, so that no member is pending once a cancel has found none waiting. */
	kpool_release(task);
	raw_spin_unlock(&group->lock);
}

/* The group can be freed as soon as its lock is dropped. */
void kpool_group_leave(struct kpool_shard *shard, struct kpool_group *group)
{
	struct kpool *pool = shard->pool;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&group->lock);
	group->progress = jiffies;
	if (group->members > 1 || !group->awaited) {
		group->members--;
	} else if (shard == kpool_first_shard(pool)) {
		group->members = 0;
		group->awaited = false;
		kpool_answer_all(shard, &group->sleepers);
	} else {
		/* The courier leaves in our place, where the sleepers are. */
		llist_add(&group->errand, &pool->board.emptied);
		kpool_call_courier(pool);
	}
	raw_spin_unlock(&group->lock);
}

/* Jiffies for which somebody has waited for the group with no member leaving. */
unsigned long kpool_group_kept_waiting(struct kpool_group *group)
{
	unsigned long waited;

	raw_spin_lock(&group->lock);
	waited = group->awaited ? jiffies - group->progress : 0;
	raw_spin_unlock(&group->lock);
	return waited;
}
