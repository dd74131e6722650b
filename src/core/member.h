/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Group membership, which lasts from acceptance to the end of the outcome. The
 * members may be in any shards, so a group has a lock, which nests inside theirs.
 */
#ifndef KPOOL_MEMBER_H
#define KPOOL_MEMBER_H

#include "shard.h"

int kpool_group_join(struct kpool_shard *shard, struct kpool_group *group, struct kpool_task *task,
		     u32 claim);
void kpool_group_begin(struct kpool_group *group, struct kpool_task *task, bool gives_up);
void kpool_group_leave(struct kpool_shard *shard, struct kpool_group *group);
void kpool_group_fail(struct kpool_group *group, int error);
unsigned long kpool_group_kept_waiting(struct kpool_group *group);

#endif /* KPOOL_MEMBER_H */
