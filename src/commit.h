/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the lock, and the one way to drop it. */
#ifndef KPOOL_COMMIT_H
#define KPOOL_COMMIT_H

#include "invariants.h"

/* Between two batches, so that interrupts get back on. */
#define KPOOL_BATCH_PAUSE_NS	(20 * NSEC_PER_USEC)

void __kpool_settle(struct kpool *pool);
void kpool_unlock_and_wake(struct kpool *pool) __releases(&pool->lock);
void kpool_break(struct kpool *pool) __must_hold(&pool->lock);
void kpool_relax(struct kpool *pool) __must_hold(&pool->lock);
void kpool_settle_fully(struct kpool *pool) __must_hold(&pool->lock);
void kpool_later_init(struct kpool *pool);
void kpool_later_stop(struct kpool *pool);

/* The flags live in the pool, so that any callee can drop and retake the lock. */
static __always_inline void kpool_lock(struct kpool *pool)
	__acquires(&pool->lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	pool->irq_flags = flags;
}

/* Does what follows from a change, or a batch of it. It never drops the lock. */
static __always_inline void kpool_settle(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);
	if (unlikely(pool->chores) ||
	    (pool->load.busy + pool->load.promised < pool->load.threads && pool->load.queued))
		__kpool_settle(pool);
}

/* For kpool_commit() alone. */
static __always_inline void __kpool_unlock(struct kpool *pool)
	__releases(&pool->lock)
{
	kpool_check_invariants(pool);
	raw_spin_unlock_irqrestore(&pool->lock, pool->irq_flags);
}

/* Ends every hold of the lock: settles, unlocks, and sends a worker to a promised task. */
static __always_inline void kpool_commit(struct kpool *pool)
	__releases(&pool->lock)
{
	kpool_settle(pool);
	if (pool->idle.count && !(pool->idle.waking && pool->later.nudge_at) && pool->load.promised)
		kpool_unlock_and_wake(pool);
	else
		__kpool_unlock(pool);
}

/* Keeps kpool_destroy() waiting while a call goes on without the lock. */
static inline void kpool_pin(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);
	pool->pins++;
}

static inline void kpool_unpin(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);
	pool->pins--;
}

#endif /* KPOOL_COMMIT_H */
