/* SPDX-License-Identifier: GPL-2.0 */
/*
 * task->claim, the one field that shards share. It has the id of the shard that
 * last accepted the task (a pointer would outlive its pool), whether the task
 * still waits there, whether kpool_mod_timer() is moving it from there, and how
 * many disables and kpool_cancel_sync() calls bar its submits.
 *
 * While the task waits, only that shard's lock holder writes the claim, and while
 * it is moving only the mover. Otherwise anyone may, with cmpxchg.
 */
#ifndef KPOOL_CLAIM_H
#define KPOOL_CLAIM_H

#include <linux/atomic.h>
#include <linux/errno.h>
#include <linux/kpool.h>

#include "debugobj.h"

#define KPOOL_CLAIM_MOVING	__KPOOL_MOVING
#define KPOOL_CLAIM_BAR		0x004U
#define KPOOL_CLAIM_BARS	0xffcU
#define KPOOL_MAX_BARS		(KPOOL_CLAIM_BARS / KPOOL_CLAIM_BAR)
#define KPOOL_CLAIM_ID_SHIFT	12
#define KPOOL_MAX_ID		(U32_MAX >> KPOOL_CLAIM_ID_SHIFT)

/* However often a task is disabled, kpool_cancel_sync() gets its turn. */
static_assert(KPOOL_MAX_DISABLES < KPOOL_MAX_BARS);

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

/* Is the shard with this @id the task's last, with the task not on its way to another? */
static inline bool kpool_stands_in(const struct kpool_task *task, u32 id)
{
	/* Acquire: as in kpool_last_id(). */
	return (smp_load_acquire(&task->claim) & ~(__KPOOL_PENDING | KPOOL_CLAIM_BARS)) ==
	       kpool_idle_claim(id);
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
static inline bool kpool_rehome(struct kpool_task *task, u32 from, u32 to, u32 mark)
{
	u32 claim = kpool_idle_claim(from) | mark;

	return try_cmpxchg(&task->claim, &claim, kpool_idle_claim(to) | mark);
}

/* For a waiting task. The mark outlasts the release, and ends with the next claim. */
static inline void kpool_mark_moving(struct kpool_task *task)
{
	WRITE_ONCE(task->claim, READ_ONCE(task->claim) | KPOOL_CLAIM_MOVING);
}

static inline void kpool_unmark_moving(struct kpool_task *task)
{
	/* Release: as in kpool_release(). */
	smp_store_release(&task->claim, READ_ONCE(task->claim) & ~KPOOL_CLAIM_MOVING);
}

static inline void kpool_release(struct kpool_task *task)
{
	kpool_debug_release(task);
	/* Our last access to the task comes before the next claim's first. */
	smp_store_release(&task->claim, READ_ONCE(task->claim) & ~__KPOOL_PENDING);
}

static inline unsigned int kpool_nr_bars(u32 claim)
{
	return (claim & KPOOL_CLAIM_BARS) / KPOOL_CLAIM_BAR;
}

/*
 * Bars submits of a task whose last shard is the locked one with this @id, or with
 * 0 of one that is idle. Returns 0, -ESTALE if it is not, or -EOVERFLOW at @limit.
 */
static inline int kpool_try_bar(struct kpool_task *task, u32 id, unsigned int limit)
{
	u32 claim = READ_ONCE(task->claim);

	do {
		if (claim & KPOOL_CLAIM_MOVING ||
		    (id ? claim >> KPOOL_CLAIM_ID_SHIFT != id : claim & __KPOOL_PENDING))
			return -ESTALE;
		if (kpool_nr_bars(claim) >= limit)
			return -EOVERFLOW;
	} while (!try_cmpxchg(&task->claim, &claim, claim + KPOOL_CLAIM_BAR));
	return 0;
}

/* Returns how many bars there were. */
static inline unsigned int kpool_unbar(struct kpool_task *task)
{
	u32 claim = READ_ONCE(task->claim);

	/* The run that a cancel awaited may have made a new task of it, which has no bar. */
	while (kpool_nr_bars(claim) && !try_cmpxchg(&task->claim, &claim, claim - KPOOL_CLAIM_BAR))
		;
	return kpool_nr_bars(claim);
}

#endif /* KPOOL_CLAIM_H */
