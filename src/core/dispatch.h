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
int kpool_offer(struct kpool_shard *shard, struct kpool_task *task, struct kpool_group *group,
		enum kpool_right right);

/* Applies the admission table. Returns a verdict of rules 2 to 5, or an errno. */
static __always_inline int kpool_judge(struct kpool_shard *shard, struct kpool_task *task,
				       struct kpool_group *group, enum kpool_right right)
{
	u32 claim = READ_ONCE(task->claim);
	struct kpool_request request = {
		.waiting_here = kpool_claim_is_for(claim, shard->id),
		.waiting_elsewhere = claim & __KPOOL_PENDING,
		.shut_down = !kpool_is_open(shard),
		.forced = right == KPOOL_BY_FORCE,
		.behind_waiters = right == KPOOL_NEWCOMER && shard->room.nr_blocked,
	};
	enum kpool_verdict verdict;

	lockdep_assert_held(&shard->lock);
	if (unlikely(claim & KPOOL_CLAIM_BARS || (group && group->cancelled)))
		return -ECANCELED;

	verdict = kpool_admit(&shard->limits, &shard->load, request);
	switch (verdict) {
	case KPOOL_ALREADY_HERE:
		return -EALREADY;
	case KPOOL_IN_OTHER_POOL:
		return -EBUSY;
	case KPOOL_CLOSED:
		return -ESHUTDOWN;
	case KPOOL_FULL:
		return -EAGAIN;
	default:
		return verdict;
	}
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

/*
 * Rules 0 to 5; -EAGAIN means that rule 6 is next. kpool_offer() is this, out
 * of line.
 */
static __always_inline int __kpool_offer(struct kpool_shard *shard, struct kpool_task *task,
					 struct kpool_group *group, enum kpool_right right)
{
	struct kpool_run *run = kpool_find_run(shard, task);
	int verdict, err;

	/* It has a place already. */
	if (unlikely(run) && run->outcome == KPOOL_COMPLETED)
		right = KPOOL_BY_FORCE;
	verdict = kpool_judge(shard, task, group, right);
	if (unlikely(verdict < 0))
		return verdict;
	err = kpool_accept(shard, task, group);
	if (likely(!err))
		kpool_dispatch(shard, task, run, verdict,
			       right == KPOOL_BY_FORCE ? KPOOL_TASK_FORCED : 0);
	return err;
}

#endif /* KPOOL_DISPATCH_H */
