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

	lockdep_assert_held(&shard->lock);
	for (;;) {
		if (shard->tasks.nr_parked)
			kpool_update_paused(shard);
		if (!shard->load.queued || shard->load.paused)
			break;
		if (!kpool_has_free_thread(&shard->limits, &shard->load)) {
			if (likely(!kpool_should_grow(&shard->limits, &shard->load)))
				break;
			kpool_add_slots(shard, 1);
		}
		if (unlikely(!budget--))
			return true;
		kpool_promote(shard);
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
	if ((verdict == KPOOL_USE_FREE_THREAD && shard->load.queued) || shard->load.paused)
		verdict = KPOOL_ENQUEUE;
	kpool_dispatch(shard, task, kpool_find_run(shard, task), verdict,
		       flags | KPOOL_TASK_FORCED);
}

/* Does the claim come from elsewhere, in a pool where the task may be running in another shard? */
static bool kpool_is_stranger(struct kpool_shard *shard, u32 claim)
{
	u32 id = claim >> KPOOL_CLAIM_ID_SHIFT;

	return id && id != shard->id && shard->pool->nr_shards > 1;
}

static bool kpool_was_searched(const struct kpool_bid *bid, u32 claim)
{
	return claim >> KPOOL_CLAIM_ID_SHIFT == bid->origin;
}

/* A pinned task may go to another CPU's shard only while its own outcome is under way there. */
static bool kpool_is_astray(struct kpool_shard *shard, const struct kpool_bid *bid)
{
	return shard != bid->home && kpool_is_pinned(shard->pool) &&
	       !kpool_find_run(shard, bid->task);
}

/* Does the task wait in some shard, or is another call moving it to one? */
static bool kpool_is_taken(const struct kpool_bid *bid, u32 claim)
{
	return claim & (__KPOOL_PENDING | KPOOL_CLAIM_MOVING) & ~bid->mark;
}

/* Applies the admission table. Returns a verdict of rules 2 to 5, or an errno. */
int kpool_judge(struct kpool_shard *shard, const struct kpool_bid *bid, enum kpool_right right)
{
	u32 claim = READ_ONCE(bid->task->claim);
	struct kpool_request request = {
		.waiting_here = kpool_claim_is_for(claim, shard->id),
		.waiting_elsewhere = kpool_is_taken(bid, claim),
		.shut_down = !kpool_is_open(shard),
		.forced = right == KPOOL_BY_FORCE,
		.behind_waiters = right == KPOOL_NEWCOMER && shard->room.nr_blocked,
	};
	enum kpool_verdict verdict;

	lockdep_assert_held(&shard->lock);
	if (claim & KPOOL_CLAIM_BARS || (bid->group && READ_ONCE(bid->group->cancelled)))
		return -ECANCELED;

	verdict = kpool_admit(&shard->limits, &shard->load, request);
	switch (verdict) {
	case KPOOL_ALREADY_HERE:
		return -EALREADY;
	case KPOOL_IN_OTHER_POOL:
		return kpool_is_stranger(shard, claim) && !kpool_was_searched(bid, claim) ?
		       -ESTALE : -EBUSY;
	case KPOOL_CLOSED:
		return -ESHUTDOWN;
	default:
		if (kpool_is_astray(shard, bid))
			return -ESTALE;
		return verdict == KPOOL_FULL ? -EAGAIN : verdict;
	}
}

/* After kpool_judge(). Another pool or a cancel may yet be quicker. */
int kpool_accept(struct kpool_shard *shard, struct kpool_bid *bid)
{
	u32 claim, arrivals = bid->arrivals;
	int err;

	do {
		claim = READ_ONCE(bid->task->claim);
		if (claim & KPOOL_CLAIM_BARS)
			return -ECANCELED;
		/*
		 * Since the search, the task could have come to this pool, begun to run
		 * and gone back, with the same claim. But that would have been an arrival.
		 */
		if (kpool_is_stranger(shard, claim) &&
		    (!kpool_was_searched(bid, claim) ||
		     !try_cmpxchg(kpool_arrivals(shard->pool, bid->task), &arrivals, arrivals + 1)))
			return -ESTALE;
		if (kpool_is_taken(bid, claim))
			return -EBUSY;
		err = kpool_accept_idle(shard, bid->task, bid->group, claim);
	} while (err == -ESTALE);
	return err;
}

/* Rules 0 to 5. -EAGAIN means that the shard is full. */
int kpool_offer(struct kpool_shard *shard, struct kpool_bid *bid)
{
	struct kpool_run *run = kpool_find_run(shard, bid->task);
	/* A task on a worker has a place already. */
	bool placed = run && run->outcome == KPOOL_COMPLETED;
	enum kpool_right right = placed ? KPOOL_BY_FORCE : bid->right;
	int verdict = kpool_judge(shard, bid, right);
	int err = verdict < 0 ? verdict : kpool_accept(shard, bid);

	if (!err)
		kpool_dispatch(shard, bid->task, run, verdict,
			       right == KPOOL_BY_FORCE ? KPOOL_TASK_FORCED : 0);
	return err;
}

/* Takes a task from wherever it waits, and leaves it claimed. */
void kpool_withdraw(struct kpool_shard *shard, struct kpool_task *task)
{
	struct kpool_run *run = kpool_find_run(shard, task);

	lockdep_assert_held(&shard->lock);
	if (run && run->followed)
		kpool_follow(shard, run, false);
	/* The thread that it was promised is free for the queue. */
	if (kpool_place_of(task) == KPOOL_PROMISED)
		kpool_unsettle(shard);
	kpool_move(shard, task, kpool_place_of(task), KPOOL_NOWHERE);
}
