// SPDX-License-Identifier: GPL-2.0
/*
 * Readers take no lock but the shard's own, and no writer sleeps with the
 * registry's, so a thread that one pool starves cannot hold the others up.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "../core/commit.h"
#include "../lib/claim.h"
#include "registry.h"

static DEFINE_XARRAY_ALLOC1(kpool_ids);		/* shards */
static u32 kpool_next_id;			/* under the xarray's lock */
static DEFINE_SPINLOCK(kpool_names_lock);
static DEFINE_HASHTABLE(kpool_names, 8);	/* under that lock, and RCU for readers */

static unsigned int kpool_name_hash(const char *name)
{
	return full_name_hash(NULL, name, strlen(name));
}

/* It holds nothing: the caller must know that the pool stays. */
struct kpool *kpool_lookup(const char *name)
{
	struct kpool *pool;

	rcu_read_lock();
	hash_for_each_possible_rcu(kpool_names, pool, name_node, kpool_name_hash(name))
		if (!strcmp(pool->name, name))
			break;
	rcu_read_unlock();
	return pool;
}

static void kpool_free_name(struct kpool *pool)
{
	spin_lock(&kpool_names_lock);
	hash_del_rcu(&pool->name_node);
	spin_unlock(&kpool_names_lock);
}

/* The pool must be whole: a task that remembers the id from an earlier pool leads here. */
int kpool_register(struct kpool *pool)
{
	bool taken;
	int err;

	spin_lock(&kpool_names_lock);
	taken = kpool_lookup(pool->name);
	if (!taken)
		hash_add_rcu(kpool_names, &pool->name_node, kpool_name_hash(pool->name));
	spin_unlock(&kpool_names_lock);
	if (taken)
		return -EEXIST;

	err = xa_alloc_cyclic(&kpool_ids, &pool->shard->id, pool->shard, XA_LIMIT(1, KPOOL_MAX_ID),
			      &kpool_next_id, GFP_KERNEL);
	if (err >= 0)
		return 0;
	kpool_free_name(pool);
	return -ENOMEM;
}

void kpool_unregister(struct kpool *pool)
{
	xa_erase(&kpool_ids, pool->shard->id);
	kpool_free_name(pool);
}

/* What is left of a destroyed pool is its shard's lock, for those who found it a moment before. */
void kpool_put_memory(struct kpool *pool)
{
	if (!refcount_dec_and_test(&pool->refs))
		return;
	xa_destroy(&pool->threads);
	kfree_rcu(pool->shard, rcu);
	kfree_rcu(pool, rcu);
}

/* Keeps kpool_destroy() waiting until kpool_let_go(). Without the lock. */
void kpool_hold(struct kpool_shard *shard)
{
	kpool_lock(shard);
	kpool_pin(shard);
	kpool_commit(shard);
}

void kpool_let_go(struct kpool_shard *shard)
{
	kpool_lock(shard);
	kpool_unpin(shard);
	kpool_commit(shard);
}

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
		/* The task may have gone on to another pool before that one ended. */
	} while (!shard && id != kpool_last_id(task));
	rcu_read_unlock();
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
