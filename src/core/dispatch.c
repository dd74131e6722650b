// SPDX-License-Identifier: GPL-2.0
/* The moves of a waiting task that a submit does not make inline. */
#include "crew.h"
#include "dispatch.h"

/* It takes its turn in the queue now, but neither room there nor a thread. */
void kpool_wait_behind(struct kpool_shard *shard, struct kpool_task *task, struct kpool_run *run)
{
	lockdep_assert_held(&shard->lock);
	kpool_move(shard, task, KPOOL_NOWHERE, KPOOL_BEHIND);
	kpool_follow(shard, run, true);
}

/* Gives queued tasks the free threads, and those that the limits allow. True if there are more. */
bool kpool_fill_threads(struct kpool_shard *shard)
{
	unsigned int budget = KPOOL_BATCH;
	struct kpool_task *task;

	lockdep_assert_held(&shard->lock);
	while (shard->load.queued && likely(!shard->load.paused)) {
		if (!kpool_has_free_thread(&shard->limits, &shard->load)) {
			if (likely(!kpool_should_grow(&shard->limits, &shard->load)))
				break;
			kpool_add_slots(shard, 1);
		}
		if (unlikely(!budget--))
			return true;
		task = kpool_queue_head(&shard->tasks.queue);
		if (likely(kpool_place_of(task) == KPOOL_QUEUED))
			kpool_move(shard, task, KPOOL_QUEUED, KPOOL_PROMISED);
		else
			kpool_move(shard, task, KPOOL_BEHIND, KPOOL_PARKED);
	}
	return false;
}

void kpool_give_new_thread(struct kpool_shard *shard, struct kpool_task *task)
{
	lockdep_assert_held(&shard->lock);
	kpool_add_slots(shard, 1);
	if (shard->pool->config.priority_queue) {
		/* The most urgent task gets the thread. */
		kpool_move(shard, task, KPOOL_NOWHERE, KPOOL_QUEUED);
		kpool_fill_threads(shard);
	} else {
		kpool_move(shard, task, KPOOL_NOWHERE, KPOOL_PROMISED);
	}
}

/* For a task that was accepted earlier and is due now, even after shutdown. */
void kpool_dispatch_forced(struct kpool_shard *shard, struct kpool_task *task, u8 flags)
{
	enum kpool_verdict verdict = kpool_find_thread(&shard->limits, &shard->load);

	lockdep_assert_held(&shard->lock);

	/* At the end of a run, the thread that has just become free is the queue's. */
	if (verdict == KPOOL_USE_FREE_THREAD && shard->load.queued)
		verdict = KPOOL_ENQUEUE;
	kpool_dispatch(shard, task, kpool_find_run(shard, task), verdict, flags | KPOOL_TASK_FORCED);
}

int kpool_offer(struct kpool_shard *shard, struct kpool_task *task, struct kpool_group *group,
		enum kpool_right right)
{
	lockdep_assert_held(&shard->lock);
	return __kpool_offer(shard, task, group, right);
}

/* Takes a task from wherever it waits, and leaves it claimed. */
void kpool_withdraw(struct kpool_shard *shard, struct kpool_task *task)
{
	struct kpool_run *run = kpool_find_run(shard, task);

	lockdep_assert_held(&shard->lock);
	if (run && run->followed)
		kpool_follow(shard, run, false);
	kpool_move(shard, task, kpool_place_of(task), KPOOL_NOWHERE);
}
