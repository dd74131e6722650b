// SPDX-License-Identifier: GPL-2.0
#include "sleeper.h"

/* Puts the current thread at the tail of @list. */
void kpool_add_sleeper(struct kpool_shard *shard, struct kpool_sleeper *sleeper,
		       struct list_head *list)
{
	lockdep_assert_held(&shard->lock);
	sleeper->thread = current;
	sleeper->since = jiffies;
	list_add_tail(&sleeper->node, list);
	shard->sleepers.count++;
	kpool_unsettle(shard);
}

void kpool_remove_sleeper(struct kpool_shard *shard, struct kpool_sleeper *sleeper)
{
	lockdep_assert_held(&shard->lock);
	list_del_init(&sleeper->node);
	shard->sleepers.count--;
}

void kpool_answer(struct kpool_shard *shard, struct kpool_sleeper *sleeper)
{
	lockdep_assert_held(&shard->lock);
	list_move_tail(&sleeper->node, &shard->sleepers.answered);
	kpool_unsettle(shard);
}

/* The head of @list may be freed as soon as the lock is dropped. */
void kpool_answer_all(struct kpool_shard *shard, struct list_head *list)
{
	lockdep_assert_held(&shard->lock);
	if (list_empty(list))
		return;
	list_splice_tail_init(list, &shard->sleepers.answered);
	kpool_unsettle(shard);
}

/* The lock keeps a sleeper from leaving meanwhile. Returns true if there are more. */
bool kpool_wake_answered(struct kpool_shard *shard)
{
	unsigned int budget = KPOOL_BATCH;
	struct kpool_sleeper *sleeper;

	lockdep_assert_held(&shard->lock);
	while ((sleeper = kpool_first_sleeper(&shard->sleepers.answered))) {
		if (!budget--)
			return true;
		kpool_remove_sleeper(shard, sleeper);
		wake_up_process(sleeper->thread);
	}
	return false;
}
