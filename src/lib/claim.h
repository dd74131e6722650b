/* SPDX-License-Identifier: GPL-2.0 */
/*
 * task->claim, the one field that shards share. It has the id of the shard that
 * last accepted the task (a pointer would outlive its pool), whether the task
 * still waits there, and how many kpool_cancel_sync() calls bar its submits.
 *
 * While the task waits, only that shard's lock holder writes the claim. Otherwise
 * anyone may, with cmpxchg.
 */
#ifndef KPOOL_CLAIM_H
#define KPOOL_CLAIM_H

#include <linux/atomic.h>
#include <linux/errno.h>
#include <linux/kpool.h>

#include "debugobj.h"

#define KPOOL_CLAIM_BAR		0x002U
#define KPOOL_CLAIM_BARS	0xffeU
#define KPOOL_CLAIM_ID_SHIFT	12
#define KPOOL_MAX_ID		(U32_MAX >> KPOOL_CLAIM_ID_SHIFT)

/* 0 if no pool has accepted the task. */
static inline u32 kpool_last_id(const struct kpool_task *task)
{
	/* Acquire: pairs with kpool_release(), for a caller that finds the pool gone. */
	return smp_load_acquire(&task->claim) >> KPOOL_CLAIM_ID_SHIFT;
}

static inline bool kpool_claim_is_for(u32 claim, u32 id)
{
	return (claim & __KPOOL_PENDING) && claim >> KPOOL_CLAIM_ID_SHIFT == id;
}

/* Only the lock holder of the shard with this @id can change a true answer. */
static inline bool kpool_waits_in(const struct kpool_task *task, u32 id)
{
	return kpool_claim_is_for(READ_ONCE(task->claim), id);
}

/* The claim of a task that the shard with this id accepted last, and that waits nowhere. */
static inline u32 kpool_idle_claim(u32 id)
{
	return id << KPOOL_CLAIM_ID_SHIFT;
}

/* Takes an idle task for a shard, if its claim is still as @seen. */
static __always_inline bool kpool_claim(struct kpool_task *task, u32 seen, u32 id)
{
	/* Acquire: pairs with kpool_release(), perhaps under another shard's lock. */
	if (unlikely(!try_cmpxchg_acquire(&task->claim, &seen,
					  kpool_idle_claim(id) | __KPOOL_PENDING)))
		return false;
	kpool_debug_claim(task);
	return true;
}

/* Has an idle task remember another shard of its pool. Under the lock of the one it leaves. */
static inline bool kpool_rehome(struct kpool_task *task, u32 from, u32 to)
{
	u32 claim = kpool_idle_claim(from);

	return try_cmpxchg(&task->claim, &claim, kpool_idle_claim(to));
}

static inline void kpool_release(struct kpool_task *task)
{
	kpool_debug_release(task);
	/* Our last access to the task comes before the next claim's first. */
	smp_store_release(&task->claim, READ_ONCE(task->claim) & ~__KPOOL_PENDING);
}

/*
 * Bars submits of a task that is idle, or waits in the locked shard with this
 * @id. Fails if it is anywhere else, or the bars are all in use.
 */
static inline bool kpool_try_bar(struct kpool_task *task, u32 id)
{
	u32 claim = READ_ONCE(task->claim);

	do {
		if ((claim & KPOOL_CLAIM_BARS) == KPOOL_CLAIM_BARS ||
		    ((claim & __KPOOL_PENDING) && !kpool_claim_is_for(claim, id)))
			return false;
	} while (!try_cmpxchg(&task->claim, &claim, claim + KPOOL_CLAIM_BAR));
	return true;
}

static inline bool kpool_bars_are_taken(const struct kpool_task *task)
{
	return (READ_ONCE(task->claim) & KPOOL_CLAIM_BARS) == KPOOL_CLAIM_BARS;
}

static inline void kpool_unbar(struct kpool_task *task)
{
	u32 claim = READ_ONCE(task->claim);

	/* The awaited run may have made a new task of it, which has no bar. */
	while ((claim & KPOOL_CLAIM_BARS) &&
	       !try_cmpxchg(&task->claim, &claim, claim - KPOOL_CLAIM_BAR))
		;
}

#endif /* KPOOL_CLAIM_H */
