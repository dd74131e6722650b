/* SPDX-License-Identifier: GPL-2.0 */
/* The one way out for a submit, whether it runs, is dropped, is cancelled or is handed back. */
#ifndef KPOOL_OUTCOME_H
#define KPOOL_OUTCOME_H

#include "crew.h"
#include "dispatch.h"
#include "timer.h"
#include "watch.h"

void kpool_resume_follower(struct kpool_shard *shard, struct kpool_run *run);
unsigned int kpool_remove(struct kpool_shard *shard, struct kpool_task *task);

/* Most tasks need nothing of a worker but the call. */
static inline bool kpool_is_plain(const struct kpool_task *task)
{
	return !(task->flags & (KPOOL_TASK_DOOMED | KPOOL_TASK_TIMER | KPOOL_TASK_TIMED)) &&
	       !task->group;
}

/*
 * For a task that is claimed, due and nowhere. @run has its thread and its outcome.
 * @plain is a constant, and true only if the caller has seen that the task is.
 */
static __always_inline void kpool_begin(struct kpool_shard *shard, struct kpool_run *run,
					struct kpool_task *task, bool plain)
{
	lockdep_assert_held(&shard->lock);

	run->task = task;
	run->fn = task->fn;
	run->group = plain ? NULL : task->group;
	run->stamp = task->stamp;
	run->started = jiffies;
	run->error = 0;
	run->birth = task->birth;
	WRITE_ONCE(run->stop, false);
#ifdef CONFIG_LOCKDEP
	lockdep_copy_map(&run->task_map, &task->lockdep_map);
#endif
	kpool_add_run(shard, run);

	/* No member is periodic. */
	if (!plain && run->group)
		kpool_group_begin(shard, task, run->outcome);
	else if (!plain && task->flags & KPOOL_TASK_TIMER && to_kpool_timer(task)->period &&
		 run->outcome == KPOOL_COMPLETED)
		kpool_timer_hold(shard, to_kpool_timer(task), run);
	else
		kpool_release(task);
}

/* The same for a task that may be a timer that is not due. No flush so far has counted that. */
static inline void kpool_begin_now(struct kpool_shard *shard, struct kpool_run *run,
				   struct kpool_task *task)
{
	if (!kpool_is_due(task))
		kpool_stamp(shard, task);
	kpool_begin(shard, run, task, false);
}

/* The task may be gone by now. */
static __always_inline void kpool_end(struct kpool_shard *shard, struct kpool_run *run)
{
	lockdep_assert_held(&shard->lock);
	kpool_count_outcome(shard, run);
	if (unlikely(run->group))
		kpool_end_member(shard, run->group, run->outcome == KPOOL_COMPLETED);
	kpool_notify_watches(shard, run->stamp);
	if (unlikely(run->followed))
		kpool_resume_follower(shard, run);
}

/* A worker takes a promised task. */
static __always_inline void kpool_start(struct kpool_shard *shard, struct kpool_worker *worker,
					struct kpool_task *task, bool guest, bool plain)
{
	kpool_move(shard, task, KPOOL_PROMISED, KPOOL_NOWHERE);
	kpool_set_worker_state(worker, KPOOL_WORKER_BUSY);
	kpool_count_active(shard, guest, 1);
	kpool_begin(shard, &worker->run, task, plain);
}

static __always_inline void kpool_finish(struct kpool_shard *shard, struct kpool_worker *worker,
					 bool guest)
{
	kpool_set_worker_state(worker, KPOOL_WORKER_AWAKE);
	kpool_count_active(shard, guest, -1);
	kpool_end(shard, &worker->run);
	/* With chores, the thread may not be free after all, and settling will tell. */
	if (shard->load.queued && likely(!shard->chores))
		kpool_promote(shard);
}

#endif /* KPOOL_OUTCOME_H */
