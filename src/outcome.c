// SPDX-License-Identifier: GPL-2.0
#include "outcome.h"

/* @run has ended with its task waiting behind it. */
void kpool_resume_follower(struct kpool *pool, struct kpool_run *run)
{
	struct kpool_task *task = run->task;
	struct kpool_run *other = kpool_find_run(pool, task);

	lockdep_assert_held(&pool->lock);
	kpool_follow(pool, run, false);
	if (!kpool_is_due(task))
		kpool_timer_resume(pool, kpool_timer_of(task));
	else if (other)
		kpool_follow(pool, other, true);
	else
		kpool_move(pool, task, kpool_place_of(task), KPOOL_QUEUED);
}

/* Cancels the task if it waits here. Returns what kpool_cancel() does. */
unsigned int kpool_remove(struct kpool *pool, struct kpool_task *task)
{
	unsigned int found = kpool_find_run(pool, task) ? KPOOL_RUNNING : 0;
	struct kpool_run run = { .outcome = KPOOL_CANCELLED };

	lockdep_assert_held(&pool->lock);
	if (!kpool_waits_in(task, pool->id))
		return found;
	kpool_withdraw(pool, task);
	kpool_begin(pool, &run, task);
	kpool_end(pool, &run);
	return found | KPOOL_REMOVED;
}
