/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Group membership, which lasts from acceptance to the end of the outcome. The
 * members may be in any shards, so a group has a lock, which nests inside theirs.
 */
#ifndef KPOOL_MEMBER_H
#define KPOOL_MEMBER_H

#include "shard.h"

/* Under the group's lock. */
void kpool_add_member(struct kpool_group *group, struct kpool_task *task);
int kpool_group_join(struct kpool_shard *shard, struct kpool_group *group, struct kpool_task *task,
		     u32 claim);
void kpool_post_errand(struct kpool_group *group);
void __kpool_group_leave(struct kpool_shard *shard, struct kpool_group *group);
struct kpool_task *kpool_first_member(struct kpool_group *group);

/* Without it. */
void kpool_group_begin(struct kpool_shard *shard, struct kpool_task *task,
		       enum kpool_outcome outcome);
void kpool_group_leave(struct kpool_shard *shard, struct kpool_group *group);
void kpool_group_fail(struct kpool_group *group, int error);
unsigned long kpool_group_kept_waiting(struct kpool_group *group);

/* These two take NULL too, as most tasks have no group. */
static __always_inline void kpool_lock_group(struct kpool_group *group)
	__acquires(&group->lock)
{
	if (group)
		raw_spin_lock(&group->lock);
	else
		__acquire(&group->lock);
}

static __always_inline void kpool_unlock_group(struct kpool_group *group)
	__releases(&group->lock)
{
	if (group)
		raw_spin_unlock(&group->lock);
	else
		__release(&group->lock);
}

#endif /* KPOOL_MEMBER_H */
