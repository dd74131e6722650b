/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the lock, and the one way to drop it. */
#ifndef KPOOL_COMMIT_H
#define KPOOL_COMMIT_H

#include <linux/delay.h>

#include "invariants.h"

/* Between two batches, so that interrupts get back on. */
#define KPOOL_BATCH_PAUSE_NS	(20 * NSEC_PER_USEC)

void __kpool_settle(struct kpool_shard *shard);
void kpool_unlock_and_wake(struct kpool_shard *shard) __releases(&shard->lock);
void kpool_break(struct kpool_shard *shard) __must_hold(&shard->lock);
void kpool_relax(struct kpool_shard *shard) __must_hold(&shard->lock);
void kpool_settle_fully(struct kpool_shard *shard) __must_hold(&shard->lock);
bool kpool_call_courier_later(struct kpool_shard *shard);
void kpool_later_init(struct kpool_shard *shard);
void kpool_later_stop(struct kpool_shard *shard);

/* The flags live in the pool, so that any callee can drop and retake the lock. */
static __always_inline void kpool_lock(struct kpool_shard *shard)
	__acquires(&shard->lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&shard->lock, flags);
	shard->irq_flags = flags;
}

/*
 * Before the two acquisitions that every task makes. In a burst, submitters and
 * workers would otherwise take turns, and the shard's cache lines would cross
 * between CPUs for each task. This lets the holder get through a few first.
 */
static __always_inline void kpool_give_way(struct kpool_shard *shard)
{
	if (unlikely(raw_spin_is_locked(&shard->lock)))
		udelay(1);
}

/* kpool_lock(), a little cheaper, for a caller whose interrupts are on and has saved its @flags. */
static __always_inline void kpool_lock_irq(struct kpool_shard *shard, unsigned long flags)
	__acquires(&shard->lock)
{
	raw_spin_lock_irq(&shard->lock);
	shard->irq_flags = flags;
}

/* Does what follows from a change, or a batch of it. It never drops the lock. */
static __always_inline void kpool_settle(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (unlikely(shard->chores))
		__kpool_settle(shard);
}

/* For kpool_commit() alone. */
static __always_inline void __kpool_unlock(struct kpool_shard *shard)
	__releases(&shard->lock)
{
	kpool_check_invariants(shard);
	raw_spin_unlock_irqrestore(&shard->lock, shard->irq_flags);
}

/* Ends every hold of the lock: settles, unlocks, and sends a worker to a promised task. */
static __always_inline void kpool_commit(struct kpool_shard *shard)
	__releases(&shard->lock)
{
	kpool_settle(shard);
	if (shard->idle.count && !(shard->idle.waking && shard->later.nudge_at) &&
	    shard->load.promised)
		kpool_unlock_and_wake(shard);
	else
		__kpool_unlock(shard);
}

/* Keeps kpool_destroy() waiting while a call goes on without the lock. */
static inline void kpool_pin(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	shard->pins++;
}

static inline void kpool_unpin(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	shard->pins--;
}

/* The same pair for a caller without the lock. */
static inline void kpool_hold(struct kpool_shard *shard)
{
	kpool_lock(shard);
	kpool_pin(shard);
	kpool_commit(shard);
}

static inline void kpool_let_go(struct kpool_shard *shard)
{
	kpool_lock(shard);
	kpool_unpin(shard);
	kpool_commit(shard);
}

#endif /* KPOOL_COMMIT_H */
