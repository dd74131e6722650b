/* SPDX-License-Identifier: GPL-2.0 */
/* A task's way from acceptance to a promised thread. */
#ifndef KPOOL_DISPATCH_H
#define KPOOL_DISPATCH_H

#include <linux/hash.h>

#include "../lib/claim.h"
#include "bid.h"
#include "health.h"
#include "line.h"
#include "member.h"
#include "run.h"
#include "sample.h"
#include "step.h"

void kpool_wait_behind(struct kpool_shard *shard, struct kpool_task *task, struct kpool_run *run);
void kpool_give_new_thread(struct kpool_shard *shard, struct kpool_task *task);
void kpool_dispatch_any(struct kpool_shard *shard, struct kpool_task *task, struct kpool_run *run,
			enum kpool_verdict verdict, u8 flags) __releases(&task->group->lock);
void kpool_dispatch_forced(struct kpool_shard *shard, struct kpool_task *task, u8 flags);
bool kpool_fill_threads(struct kpool_shard *shard);
void kpool_withdraw(struct kpool_shard *shard, struct kpool_task *task);

/* These give -ESTALE if the bid has to be routed again. */
int kpool_judge(struct kpool_shard *shard, struct kpool_bid *bid, enum kpool_right right);
int kpool_accept(struct kpool_shard *shard, struct kpool_bid *bid);
int kpool_offer(struct kpool_shard *shard, struct kpool_bid *bid);

/* Such a task is tied to this shard. The caller keeps it alive. */
static inline bool kpool_is_running(struct kpool_shard *shard, struct kpool_task *task)
{
	return kpool_find_run(shard, task) || kpool_lingering_stamp(shard, task);
}

static inline u32 *kpool_arrivals(struct kpool *pool, const struct kpool_task *task)
{
	return &pool->board.arrivals[hash_ptr(task, KPOOL_ARRIVAL_BITS)];
}

/* Promises a free thread to the head of the queue, or else takes that head out of the way. */
static __always_inline void kpool_promote(struct kpool_shard *shard)
{
	struct kpool_task *task = kpool_queue_head(&shard->tasks.queue);

	if (likely((task->flags & (KPOOL_TASK_PLACE | KPOOL_TASK_LINED)) == KPOOL_QUEUED))
		kpool_move(shard, task, KPOOL_QUEUED, KPOOL_PROMISED);
	else
		kpool_move_any(shard, task, kpool_place_of(task) == KPOOL_QUEUED ? KPOOL_PROMISED :
										   KPOOL_PARKED);
}

/*
 * Accepts an idle task if its claim is still as @seen, under the group's lock too.
 * From here on the submit is sure of an outcome, and the task has to be put somewhere.
 */
static __always_inline int kpool_accept_idle(struct kpool_shard *shard, struct kpool_task *task,
					     struct kpool_group *group, u32 seen)
{
	int err;

	lockdep_assert_held(&shard->lock);
	if (group)
		err = kpool_group_join(shard, group, task, seen);
	else
		err = kpool_claim(task, seen, shard->id) ? 0 : -ESTALE;
	if (unlikely(err))
		return err;
	if (!task->birth)
		kpool_give_birth(shard, task);
	kpool_count_submit(shard, task);
	return 0;
}

static __always_inline void kpool_make_due(struct kpool_shard *shard, struct kpool_task *task,
					   u8 flags)
{
	if (kpool_sample(shard, &shard->times.accepts)) {
		flags |= KPOOL_TASK_TIMED;
		kpool_skip_birth(shard);
	}
	task->flags = flags;
	kpool_stamp(shard, task);
}

/* Makes an accepted task due that has no line: behind @run if there is one, or as @verdict says. */
static __always_inline void kpool_dispatch(struct kpool_shard *shard, struct kpool_task *task,
					   struct kpool_run *run, enum kpool_verdict verdict,
					   u8 flags)
{
	kpool_make_due(shard, task, flags);
	if (unlikely(run))
		kpool_wait_behind(shard, task, run);
	else if (likely(verdict == KPOOL_ENQUEUE))
		kpool_move(shard, task, KPOOL_NOWHERE, KPOOL_QUEUED);
	else if (verdict == KPOOL_USE_FREE_THREAD)
		kpool_move(shard, task, KPOOL_NOWHERE, KPOOL_PROMISED);
	else
		kpool_give_new_thread(shard, task);

	kpool_note_task(shard);
}

/*
 * kpool_offer() for the usual case: an idle task that is new or was last here, and
 * a calm shard with no policy and a free thread or room in its queue. Nothing comes before rule 2
 * then. Returns false, with nothing changed, in any other case.
 */
static __always_inline bool kpool_offer_usual(struct kpool_shard *shard, struct kpool_task *task,
					      struct kpool_group *group, bool forced)
{
	u32 claim = READ_ONCE(task->claim);
	enum kpool_verdict verdict;
	bool accepted;

	if (unlikely(shard->unusual) ||
	    (claim &&
	     unlikely(claim != kpool_idle_claim(shard->id) || kpool_find_run(shard, task))))
		return false;

	verdict = kpool_find_room(&shard->limits, &shard->load, forced);
	if (unlikely(verdict == KPOOL_FULL || verdict == KPOOL_ADD_THREAD))
		return false;
	kpool_lock_group(group);
	accepted = !(group && group->has_line) && !kpool_accept_idle(shard, task, group, claim);
	kpool_unlock_group(group);
	if (unlikely(!accepted))
		return false;
	kpool_dispatch(shard, task, NULL, verdict, forced ? KPOOL_TASK_FORCED : 0);
	return true;
}

#endif /* KPOOL_DISPATCH_H */
