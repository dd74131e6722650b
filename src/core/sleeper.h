/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waking those who sleep in a pool. Wakers hold the raw lock, perhaps in a hard
 * interrupt, where a wait queue cannot be used on PREEMPT_RT. There can be any
 * number of sleepers, so they are answered at once and woken in batches.
 */
#ifndef KPOOL_SLEEPER_H
#define KPOOL_SLEEPER_H

#include "shard.h"

struct kpool_sleeper {
	struct list_head node;		/* L: empty once woken */
	struct task_struct *thread;	/* I */
	unsigned long since;		/* I: jiffies */
};

void kpool_add_sleeper(struct kpool_shard *shard, struct kpool_sleeper *sleeper,
		       struct list_head *list);
void kpool_remove_sleeper(struct kpool_shard *shard, struct kpool_sleeper *sleeper);
void kpool_answer(struct kpool_shard *shard, struct kpool_sleeper *sleeper);
void kpool_answer_all(struct kpool_shard *shard, struct list_head *list);
bool kpool_wake_answered(struct kpool_shard *shard);

static inline struct kpool_sleeper *kpool_first_sleeper(struct list_head *list)
{
	return list_first_entry_or_null(list, struct kpool_sleeper, node);
}

/* Jiffies for which somebody on @list has been asleep since the last @progress. */
static inline unsigned long kpool_kept_waiting(struct list_head *list, unsigned long progress)
{
	unsigned long now = jiffies;

	return list_empty(list) ? 0 : min(now - kpool_first_sleeper(list)->since, now - progress);
}

#endif /* KPOOL_SLEEPER_H */
