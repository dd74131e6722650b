// SPDX-License-Identifier: GPL-2.0
/*
 * Readers take no lock but the shard's own, and no writer sleeps with the
 * registry's, so a thread that one pool starves cannot hold the others up.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "../core/ids.h"
#include "registry.h"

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

static bool kpool_take_name(struct kpool *pool)
{
	bool taken;

	spin_lock(&kpool_names_lock);
	taken = kpool_lookup(pool->name);
	if (!taken)
		hash_add_rcu(kpool_names, &pool->name_node, kpool_name_hash(pool->name));
	spin_unlock(&kpool_names_lock);
	return !taken;
}

/* The pool must be whole. */
int kpool_register(struct kpool *pool, bool may_rename)
{
	size_t length = strlen(pool->name), kept;
	unsigned int number;
	int err;

	for (number = 2; !kpool_take_name(pool); number++) {
		if (!may_rename)
			return -EEXIST;
		kept = min_t(size_t, length, KPOOL_MAX_NAME - snprintf(NULL, 0, "#%u", number));
		snprintf(pool->name + kept, sizeof(pool->name) - kept, "#%u", number);
		cond_resched();
	}

	err = kpool_publish_shards(pool);
	if (err)
		kpool_free_name(pool);
	return err;
}

void kpool_unregister(struct kpool *pool)
{
	kpool_withdraw_shards(pool);
	kpool_free_name(pool);
}

/* A destroyed pool keeps its shards' locks, for those who found one a moment before. */
void kpool_put_memory(struct kpool *pool)
{
	if (!refcount_dec_and_test(&pool->refs))
		return;
	xa_destroy(&pool->threads);
	kpool_for_each_shard(shard, pool)
		kfree_rcu(shard, rcu);
	kfree_rcu(pool, rcu);
}
