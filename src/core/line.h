/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A group's line, which stands before the shards' queues. A task leaves it while
 * fewer than max_running are active, and in a fair pool only while none of the
 * group's is queued. The queue's own order then makes the groups take turns.
 */
#ifndef KPOOL_LINE_H
#define KPOOL_LINE_H

#include "move.h"

/* Under the group's lock. */
void kpool_enter_line(struct kpool_shard *shard, struct kpool_task *task, struct kpool_run *run);
void kpool_advance_line(struct kpool_shard *shard, struct kpool_group *group);
struct kpool_shard *kpool_serve_line(struct kpool_shard *shard, struct kpool_group *group);
struct kpool_task *kpool_next_to_recall(struct kpool_group *group);
void kpool_recall_member(struct kpool_shard *shard, struct kpool_task *task);

/* Without it. */
void kpool_move_any(struct kpool_shard *shard, struct kpool_task *task, enum kpool_place to);
void kpool_expire_lined(struct kpool_shard *shard, struct kpool_task *task);
void kpool_pass_line(struct kpool_shard *shard);
void kpool_end_member(struct kpool_shard *shard, struct kpool_group *group, bool was_active);
struct kpool_task *kpool_victim_in(struct kpool_shard *shard, struct kpool_group *group);

/* Is there a task for kpool_pass_line()? */
static inline bool kpool_may_pass_line(const struct kpool_shard *shard)
{
	return shard->ungrouped && shard->pool->nr_shards > 1 &&
	       !list_is_last(shard->tasks.looked_at, &shard->tasks.held);
}

#endif /* KPOOL_LINE_H */
