/* SPDX-License-Identifier: GPL-2.0 */
/* A task's way from acceptance to a promised thread. */
#ifndef KPOOL_DISPATCH_H
#define KPOOL_DISPATCH_H

#include "../lib/claim.h"
#include "health.h"
#include "member.h"
#include "run.h"
#include "sample.h"

/* What a submit may pass. */
enum kpool_right {
	KPOOL_NEWCOMER,
	KPOOL_FIRST_IN_LINE,	/* the others who wait for room */
	KPOOL_BY_FORCE,		/* the bound */
};

void kpool_wait_behind(struct kpool_shard *shard, struct kpool_task *task, struct kpool_run *run);
void kpool_give_new_thread(struct kpool_shard *shard, struct kpool_task *task);
void kpool_dispatch_forced(struct kpool_shard *shard, struct kpool_task *task, u8 flags);
bool kpool_fill_threads(struct kpool_shard *shard);
void kpool_withdraw(struct kpool_shard *shard, struct kpool_task *task);
int kpool_judge(struct kpool_shard *shard, struct kpool_task *task, struct kpool_group *group,
		enum kpool_right right);
int kpool_offer(struct kpool_shard *shard, struct kpool_task *task, struct kpool_group *group,
		enum kpool_right right);

/* Promises a free thread to the head of the queue, or else takes that head out of the way. */
static __always_inline void kpool_promote(struct kpool_shard *shard)
{
	struct kpool_task *task = kpool_queue_head(&shard->tasks.queue);

	if (likely(kpool_place_of(task) == KPOOL_QUEUED))
		kpool_move(shard, task, KPOOL_QUEUED, KPOOL_PROMISED);
	else
		kpool_move(shard, task, KPOOL_BEHIND, KPOOL_PARKED);
}

/* From here on the submit is sure of an outcome. The caller has to put the task somewhere. */
static __always_inline int kpool_accept(struct kpool_shard *shard, struct kpool_task *task,
					struct kpool_group *group)
{
	int err = kpool_claim(task, shard->id);

	lockdep_assert_held(&shard->lock);
	if (unlikely(err))
		return err;
	if (!task->birth)
		kpool_give_birth(shard, task);
	if (group)
		kpool_group_join(group, task);
	kpool_count_submit(shard, task);
	return 0;
}

/* Makes an accepted task due: behind @run if there is one, or as @verdict says. */
static __always_inline void kpool_dispatch(struct kpool_shard *shard, struct kpool_task *task,
					   struct kpool_run *run, enum kpool_verdict verdict,
					   u8 flags)
{
	task->flags = kpool_sample(shard, &shard->times.accepts) ? flags | KPOOL_TASK_TIMED : flags;
	kpool_stamp(shard, task);

	if (unlikely(run))
		kpool_wait_behind(shard, task, run);
	else if (likely(verdict == KPOOL_ENQUEUE))
		kpool_move(shard, task, KPOOL_NOWHERE, KPOOL_QUEUED);
	else if (verdict == KPOOL_USE_FREE_THREAD)
		kpool_move(shard, task, KPOOL_NOWHERE, KPOOL_PROMISED);
	else
		kpool_give_new_thread(shard, task);

	kpool_note_waiting(shard);
}

/* Carries out a verdict of rules 2 to 5. */
static __always_inline int kpool_take(struct kpool_shard *shard, struct kpool_task *task,
				      struct kpool_group *group, struct kpool_run *run,
				      enum kpool_verdict verdict, bool forced)
{
	int err = kpool_accept(shard, task, group);

	if (likely(!err))
		kpool_dispatch(shard, task, run, verdict, forced ? KPOOL_TASK_FORCED : 0);
	return err;
}

/* kpool_offer(), less the call. Nothing comes before rule 2 for an idle task in a calm shard. */
static __always_inline int kpool_offer_inline(struct kpool_shard *shard, struct kpool_task *task,
					      struct kpool_group *group, enum kpool_right right)
{
	enum kpool_verdict verdict;

	if (unlikely(shard->chores || !kpool_is_unclaimed(task) || kpool_find_run(shard, task) ||
		     (group && group->cancelled)))
		return kpool_offer(shard, task, group, right);

	verdict = kpool_find_room(&shard->limits, &shard->load, right == KPOOL_BY_FORCE);
	if (unlikely(verdict == KPOOL_FULL))
		return -EAGAIN;
	return kpool_take(shard, task, group, NULL, verdict, right == KPOOL_BY_FORCE);
}

#endif /* KPOOL_DISPATCH_H */
