// SPDX-License-Identifier: GPL-2.0
/* The moves of a waiting task that a submit does not make inline. */
#include "crew.h"
#include "dispatch.h"

/* It takes its turn in the queue now, but neither room there nor a thread. */
void kpool_wait_behind(struct kpool *pool, struct kpool_task *task, struct kpool_run *run)
{
	lockdep_assert_held(&pool->lock);
	kpool_move(pool, task, KPOOL_NOWHERE, KPOOL_BEHIND);
	kpool_follow(pool, run, true);
}

/* Gives queued tasks the free threads, and those that the limits allow. True if there are more. */
bool kpool_fill_threads(struct kpool *pool)
{
	unsigned int budget = KPOOL_BATCH;
	struct kpool_task *task;

	lockdep_assert_held(&pool->lock);
	while (pool->load.queued && likely(!pool->load.paused)) {
		if (!kpool_has_free_thread(&pool->limits, &pool->load)) {
			if (likely(!kpool_should_grow(&pool->limits, &pool->load)))
				break;
			kpool_add_slots(pool, 1);
		}
		if (unlikely(!budget--))
			return true;
		task = kpool_queue_head(&pool->tasks.queue);
		if (likely(kpool_place_of(task) == KPOOL_QUEUED))
			kpool_move(pool, task, KPOOL_QUEUED, KPOOL_PROMISED);
		else
			kpool_move(pool, task, KPOOL_BEHIND, KPOOL_PARKED);
	}
	return false;
}

void kpool_give_new_thread(struct kpool *pool, struct kpool_task *task)
{
	lockdep_assert_held(&pool->lock);
	kpool_add_slots(pool, 1);
	if (pool->config.priority_queue) {
		/* The most urgent task gets the thread. */
		kpool_move(pool, task, KPOOL_NOWHERE, KPOOL_QUEUED);
		kpool_fill_threads(pool);
	} else {
		kpool_move(pool, task, KPOOL_NOWHERE, KPOOL_PROMISED);
	}
}

/* For a task that was accepted earlier and is due now, even after shutdown. */
void kpool_dispatch_forced(struct kpool *pool, struct kpool_task *task, u8 flags)
{
	lockdep_assert_held(&pool->lock);
	kpool_dispatch(pool, task, kpool_find_run(pool, task),
		       kpool_find_thread(&pool->limits, &pool->load), flags | KPOOL_TASK_FORCED);
}

int kpool_offer(struct kpool *pool, struct kpool_task *task, struct kpool_group *group,
		enum kpool_right right)
{
	lockdep_assert_held(&pool->lock);
	return __kpool_offer(pool, task, group, right);
}

/* Takes a task from wherever it waits, and leaves it claimed. */
void kpool_withdraw(struct kpool *pool, struct kpool_task *task)
{
	struct kpool_run *run = kpool_find_run(pool, task);

	lockdep_assert_held(&pool->lock);
	if (run && run->followed)
		kpool_follow(pool, run, false);
	kpool_move(pool, task, kpool_place_of(task), KPOOL_NOWHERE);
}
