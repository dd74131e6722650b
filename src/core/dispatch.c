// SPDX-License-Identifier: GPL-2.0
/* The moves of a waiting task that a submit does not make inline. */
#include "aside.h"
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
		if (shard->load.paused)
			break;
		if (!shard->load.queued) {
			if (!kpool_may_pass_line(shard))
				break;
			if (!budget--)
				return true;
			kpool_pass_line(shard);
			continue;
		}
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

/* A periodic timer could never leave the group. */
static struct kpool_group *kpool_group_for_turns(struct kpool_shard *shard, struct kpool_task *task,
						 u8 flags)
{
	return flags & KPOOL_TASK_TIMER && to_kpool_timer(task)->period ? NULL : shard->ungrouped;
}

/* kpool_dispatch() for any task. Its group's lock is held, so that @verdict is still true. */
void kpool_dispatch_any(struct kpool_shard *shard, struct kpool_task *task, struct kpool_run *run,
			enum kpool_verdict verdict, u8 flags)
	__releases(&task->group->lock)
{
	struct kpool_group *group = task->group;
	bool lined;

	lockdep_assert_held(&shard->lock);
	if (shard->limits.max_wait_ms) {
		kpool_read_clock(shard);
		flags |= KPOOL_TASK_TIMED;
		if (!shard->shedding.watching)
			kpool_unsettle(shard);
	}
	if (!group && shard->ungrouped) {
		kpool_unlock_group(group);
		group = kpool_group_for_turns(shard, task, flags);
		kpool_lock_group(group);
		if (group)
			kpool_add_member(group, task);
	}

	/* In an ordered pool, a task that is still running keeps its turn among all. */
	lined = group && group->has_line && !(run && shard->pool->config.ordered);
	if (lined) {
		kpool_make_due(shard, task, flags);
		kpool_enter_line(shard, task, run);
		kpool_advance_line(shard, group);
	}
	kpool_unlock_group(group);
	if (!lined)
		kpool_dispatch(shard, task, run, verdict, flags);
}

/* For a task that was accepted earlier and is due now, even after shutdown. */
void kpool_dispatch_forced(struct kpool_shard *shard, struct kpool_task *task, u8 flags)
{
	enum kpool_verdict verdict = kpool_find_thread(&shard->limits, &shard->load);

	lockdep_assert_held(&shard->lock);

	/* At the end of a run, the thread that has just become free is the queue's. */
	if ((verdict == KPOOL_USE_FREE_THREAD && shard->load.queued) || shard->load.paused)
		verdict = KPOOL_ENQUEUE;
	kpool_lock_group(task->group);
	kpool_dispatch_any(shard, task, kpool_find_run(shard, task), verdict,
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
	       !kpool_is_running(shard, bid->task);
}

/* Does the task wait in some shard, or is another call moving it to one? */
static bool kpool_is_taken(const struct kpool_bid *bid, u32 claim)
{
	return claim & (__KPOOL_PENDING | KPOOL_CLAIM_MOVING) & ~bid->mark;
}

/* Says why in the bid. The verdict was made with @request, unless the group has spoken. */
static int kpool_refuse(struct kpool_shard *shard, struct kpool_bid *bid,
			struct kpool_request request, bool by_group)
{
	bool has_toured = request.capped && bid->toured;

	request.capped = false;
	if (by_group)
		bid->refusal = KPOOL_GROUP_FULL;
	else if (has_toured || kpool_admit(&shard->limits, &shard->load, request) != KPOOL_FULL)
		bid->refusal = KPOOL_QUEUE_FULL;
	else
		bid->refusal = KPOOL_POOL_FULL;
	return -EAGAIN;
}

/*
 * Applies the admission table. Returns a verdict of rules 2 to 5, or an errno.
 * Unless the submit is forced, its group's lock is held.
 */
int kpool_judge(struct kpool_shard *shard, struct kpool_bid *bid, enum kpool_right right)
{
	struct kpool_group *limited = right == KPOOL_BY_FORCE ? NULL : bid->group;
	u32 claim = READ_ONCE(bid->task->claim);
	struct kpool_request request = {
		.waiting_here = kpool_claim_is_for(claim, shard->id),
		.waiting_elsewhere = kpool_is_taken(bid, claim),
		.shut_down = !kpool_is_open(shard),
		.forced = right == KPOOL_BY_FORCE,
		.behind_waiters = right == KPOOL_NEWCOMER && shard->room.nr_blocked,
		.capped = limited && kpool_is_capped(limited),
	};
	enum kpool_verdict verdict;
	bool by_group;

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
		by_group = limited && kpool_group_refuses(limited, bid);
		if (by_group || verdict == KPOOL_FULL)
			return kpool_refuse(shard, bid, request, by_group);
		return verdict;
	}
}

static int __kpool_accept(struct kpool_shard *shard, struct kpool_bid *bid)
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

/* After kpool_judge(). Another pool or a cancel may yet be quicker. */
int kpool_accept(struct kpool_shard *shard, struct kpool_bid *bid)
{
	int err;

	kpool_lock_group(bid->group);
	err = __kpool_accept(shard, bid);
	kpool_unlock_group(bid->group);
	return err;
}

/* Rules 0 to 5. -EAGAIN means that the shard or the group is full. */
int kpool_offer(struct kpool_shard *shard, struct kpool_bid *bid)
{
	struct kpool_run *run = kpool_find_run(shard, bid->task);
	/* A task on a worker has a place already. */
	bool placed = run && run->outcome == KPOOL_COMPLETED;
	enum kpool_right right = placed ? KPOOL_BY_FORCE : bid->right;
	int verdict, err;

	/* In one hold, so that submits to several shards keep the group's limits. */
	kpool_lock_group(bid->group);
	verdict = kpool_judge(shard, bid, right);
	err = verdict < 0 ? verdict : __kpool_accept(shard, bid);
	if (err)
		kpool_unlock_group(bid->group);
	else
		kpool_dispatch_any(shard, bid->task, run, verdict,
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
	kpool_move_any(shard, task, KPOOL_NOWHERE);
}
