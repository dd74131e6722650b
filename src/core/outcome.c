// SPDX-License-Identifier: GPL-2.0
#include "outcome.h"

/* @run has ended with its task waiting behind it. */
void kpool_resume_follower(struct kpool_shard *shard, struct kpool_run *run)
{
	struct kpool_task *task = run->task;
	struct kpool_run *other = kpool_find_run(shard, task);

	lockdep_assert_held(&shard->lock);
	kpool_follow(shard, run, false);
	if (!kpool_is_due(task))
		kpool_timer_resume(shard, to_kpool_timer(task));
	else if (other)
		kpool_follow(shard, other, true);
	else
		kpool_move_any(shard, task, KPOOL_QUEUED);
}

/* Cancels the task if it waits here. Returns what kpool_cancel() does. */
unsigned int kpool_remove(struct kpool_shard *shard, struct kpool_task *task)
{
	unsigned int found = kpool_is_running(shard, task) ? KPOOL_RUNNING : 0;
	struct kpool_run run = { .outcome = KPOOL_CANCELLED };

	lockdep_assert_held(&shard->lock);
	if (!kpool_waits_in(task, shard->id))
		return found;
	kpool_withdraw(shard, task);
	kpool_begin_now(shard, &run, task);
	kpool_end(shard, &run);
	return found | KPOOL_REMOVED;
}
