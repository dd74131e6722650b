// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "commit.h"
#include "health.h"
#include "wait.h"

/*
 * One round of a wait. Returns 0 once the sleeper has been answered and woken,
 * and -EAGAIN if it is to go on. With -ETIMEDOUT or -EINTR it is on its list
 * still, and unanswered: an answer beats a timeout or a signal.
 *
 * With TASK_FREEZABLE, destroy waits for the answer but not for the sleeper, which
 * may be frozen. The caller must hold the pool's memory and no pin, and after an
 * answer may do no more with a terminated shard than lock it and commit.
 */
int kpool_sleep(struct kpool_shard *shard, struct kpool_sleeper *sleeper, unsigned int state,
		long *timeout)
	__must_hold(&shard->lock)
{
	bool pinned = !(state & TASK_FREEZABLE);

	lockdep_assert_held(&shard->lock);
	if (list_empty(&sleeper->node))
		return 0;
	if (*timeout <= 0 || signal_pending_state(state, current)) {
		if (list_empty(&shard->sleepers.answered))
			return *timeout <= 0 ? -ETIMEDOUT : -EINTR;
		/* We may be among them, and cannot tell without a walk. */
		kpool_relax(shard);
		return -EAGAIN;
	}

	kpool_note_waiting(shard);
	if (pinned)
		kpool_pin(shard);
	/* No barrier: the waker takes the lock. The stall report stands in for the hung task's. */
	__set_current_state(state & TASK_UNINTERRUPTIBLE ? state | TASK_NOLOAD : state);
	kpool_commit(shard);
	*timeout = schedule_timeout(*timeout);
	kpool_lock(shard);
	if (pinned)
		kpool_unpin(shard);
	return -EAGAIN;
}

/* Sleeps at the tail of @list until it is answered. Returns 0, -ETIMEDOUT or -EINTR. */
int kpool_wait_state(struct kpool_shard *shard, struct list_head *list, unsigned int state,
		     long *timeout)
	__must_hold(&shard->lock)
{
	struct kpool_sleeper sleeper;
	int err;

	lockdep_assert_held(&shard->lock);
	kpool_add_sleeper(shard, &sleeper, list);
	do {
		err = kpool_sleep(shard, &sleeper, state, timeout);
	} while (err == -EAGAIN);
	if (err)
		kpool_remove_sleeper(shard, &sleeper);
	return err;
}

void kpool_wait(struct kpool_shard *shard, struct list_head *list)
	__must_hold(&shard->lock)
{
	long forever = MAX_SCHEDULE_TIMEOUT;

	kpool_wait_state(shard, list, TASK_UNINTERRUPTIBLE, &forever);
}

/* Waits until what kpool_watch_all() began is over. */
void kpool_wait_for_watch(struct kpool_shard *shard, struct kpool_watch *watch)
	__must_hold(&shard->lock)
{
	lockdep_assert_held(&shard->lock);
	if (!RB_EMPTY_NODE(&watch->node))
		kpool_wait(shard, &watch->sleepers);
}

/* Waits until the submit with this stamp, which is due or in progress, is over. */
void kpool_wait_for_submit(struct kpool_shard *shard, u64 stamp)
	__must_hold(&shard->lock)
{
	struct kpool_watch watch;

	lockdep_assert_held(&shard->lock);
	kpool_wait(shard, kpool_watch_one(shard, &watch, stamp));
}
