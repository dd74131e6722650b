// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "commit.h"
#include "health.h"
#include "wait.h"
#include "watch.h"

/*
 * One round of a wait. Returns 0 once the sleeper has been answered and woken,
 * and -EAGAIN if it is to go on. With -ETIMEDOUT or -EINTR it is on its list
 * still, and unanswered: an answer beats a timeout or a signal.
 */
int kpool_sleep(struct kpool *pool, struct kpool_sleeper *sleeper, unsigned int state,
		long *timeout)
	__must_hold(&pool->lock)
{
	lockdep_assert_held(&pool->lock);
	if (list_empty(&sleeper->node))
		return 0;
	if (*timeout <= 0 || signal_pending_state(state, current)) {
		if (list_empty(&pool->sleepers.answered))
			return *timeout <= 0 ? -ETIMEDOUT : -EINTR;
		/* We may be among them, and cannot tell without a walk. */
		kpool_relax(pool);
		return -EAGAIN;
	}

	kpool_note_waiting(pool);
	kpool_pin(pool);
	/* No barrier: the waker takes the lock. The stall report stands in for the hung task's. */
	__set_current_state(state & TASK_UNINTERRUPTIBLE ? state | TASK_NOLOAD : state);
	kpool_commit(pool);
	*timeout = schedule_timeout(*timeout);
	kpool_lock(pool);
	kpool_unpin(pool);
	return -EAGAIN;
}

/* Sleeps at the tail of @list until it is answered. Returns 0, -ETIMEDOUT or -EINTR. */
int kpool_wait_state(struct kpool *pool, struct list_head *list, unsigned int state, long timeout)
	__must_hold(&pool->lock)
{
	struct kpool_sleeper sleeper;
	int err;

	lockdep_assert_held(&pool->lock);
	kpool_add_sleeper(pool, &sleeper, list);
	do {
		err = kpool_sleep(pool, &sleeper, state, &timeout);
	} while (err == -EAGAIN);
	if (err)
		kpool_remove_sleeper(pool, &sleeper);
	return err;
}

void kpool_wait(struct kpool *pool, struct list_head *list)
	__must_hold(&pool->lock)
{
	lockdep_assert_held(&pool->lock);
	kpool_wait_state(pool, list, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
}

/* Waits until every submit that is due now is over. */
void kpool_wait_for_all(struct kpool *pool)
	__must_hold(&pool->lock)
{
	struct kpool_watch watch;

	lockdep_assert_held(&pool->lock);
	if (kpool_nr_due(pool))
		kpool_wait(pool, kpool_watch_all(pool, &watch));
}

/* Waits until the submit with this stamp, which is due or in progress, is over. */
void kpool_wait_for_submit(struct kpool *pool, u64 stamp)
	__must_hold(&pool->lock)
{
	struct kpool_watch watch;

	lockdep_assert_held(&pool->lock);
	kpool_wait(pool, kpool_watch_one(pool, &watch, stamp));
}
