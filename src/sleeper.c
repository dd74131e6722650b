// SPDX-License-Identifier: GPL-2.0
#include "sleeper.h"

/* Puts the current thread at the tail of @list. */
void kpool_add_sleeper(struct kpool *pool, struct kpool_sleeper *sleeper, struct list_head *list)
{
	lockdep_assert_held(&pool->lock);
	sleeper->thread = current;
	sleeper->since = jiffies;
	list_add_tail(&sleeper->node, list);
	pool->sleepers.count++;
	kpool_unsettle(pool);
}

void kpool_remove_sleeper(struct kpool *pool, struct kpool_sleeper *sleeper)
{
	lockdep_assert_held(&pool->lock);
	list_del_init(&sleeper->node);
	pool->sleepers.count--;
}

void kpool_answer(struct kpool *pool, struct kpool_sleeper *sleeper)
{
	lockdep_assert_held(&pool->lock);
	list_move_tail(&sleeper->node, &pool->sleepers.answered);
	kpool_unsettle(pool);
}

/* The head of @list may be freed as soon as the lock is dropped. */
void kpool_answer_all(struct kpool *pool, struct list_head *list)
{
	lockdep_assert_held(&pool->lock);
	if (list_empty(list))
		return;
	list_splice_tail_init(list, &pool->sleepers.answered);
	kpool_unsettle(pool);
}

/* The lock keeps a sleeper from leaving meanwhile. Returns true if there are more. */
bool kpool_wake_answered(struct kpool *pool)
{
	unsigned int budget = KPOOL_BATCH;
	struct kpool_sleeper *sleeper;

	lockdep_assert_held(&pool->lock);
	while ((sleeper = kpool_first_sleeper(&pool->sleepers.answered))) {
		if (!budget--)
			return true;
		kpool_remove_sleeper(pool, sleeper);
		wake_up_process(sleeper->thread);
	}
	return false;
}
