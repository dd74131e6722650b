/* SPDX-License-Identifier: GPL-2.0 */
/* Group membership, which lasts from acceptance to the end of the outcome. */
#ifndef KPOOL_MEMBER_H
#define KPOOL_MEMBER_H

#include "sleeper.h"

static inline void kpool_group_join(struct kpool_group *group, struct kpool_task *task)
{
	task->group = group;
	list_add_tail(&task->group_node, &group->waiting);
	group->members++;
}

/* The group can be freed as soon as the lock is dropped. */
static inline void kpool_group_leave(struct kpool_shard *shard, struct kpool_group *group)
{
	lockdep_assert_held(&shard->lock);
	group->progress = jiffies;
	if (!--group->members)
		kpool_answer_all(shard, &group->sleepers);
}

static inline void kpool_group_fail(struct kpool_group *group, int error)
{
	if (!group->error)
		group->error = error;
}

#endif /* KPOOL_MEMBER_H */
