// SPDX-License-Identifier: GPL-2.0
#include "../lib/claim.h"
#include "commit.h"
#include "hold.h"
#include "ids.h"

/* Under RCU. A terminated shard has no task or thread, and its destroy may be past waiting. */
static bool kpool_try_hold(struct kpool_shard *shard)
{
	bool alive;

	kpool_lock(shard);
	alive = shard->life.state != KPOOL_STATE_TERMINATED;
	if (alive)
		kpool_pin(shard);
	kpool_commit(shard);
	return alive;
}

/*
 * The shard that last accepted @task, or NULL if that is gone. It may be a later
 * one with the same id, which will simply not know the task. Any context.
 */
struct kpool_shard *kpool_hold_last(const struct kpool_task *task)
{
	struct kpool_shard *shard;
	u32 id;

	rcu_read_lock();
	do {
		id = kpool_last_id(task);
		shard = xa_load(&kpool_ids, id);
		if (shard && !kpool_try_hold(shard))
			shard = NULL;
		/* The task may have gone on to another pool as that one ended, or be on its way. */
	} while (!shard && !kpool_stands_in(task, id));
	rcu_read_unlock();
	if (!shard)
		smp_rmb(); /* pairs with the id's withdrawal: its runs are seen whole */
	return shard;
}

/* Lets @previous go, and holds the shard after it, or the first. It may sleep. */
struct kpool_shard *kpool_hold_next(struct kpool_shard *previous)
{
	unsigned long id = previous ? previous->id : 0;
	struct kpool_shard *shard;

	if (previous)
		kpool_let_go(previous);
	cond_resched();

	rcu_read_lock();
	do {
		shard = xa_find_after(&kpool_ids, &id, KPOOL_MAX_ID, XA_PRESENT);
	} while (shard && !kpool_try_hold(shard));
	rcu_read_unlock();
	return shard;
}
