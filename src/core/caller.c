// SPDX-License-Identifier: GPL-2.0
#include <linux/preempt.h>

#include "caller.h"
#include "commit.h"
#include "outcome.h"
#include "signs.h"

static unsigned int kpool_context(void)
{
	return in_hardirq() ? 2 : !!in_serving_softirq();
}

static struct kpool_caller *kpool_caller_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct kpool_caller, node);
}

/* A thread's new record goes before its others. */
static bool kpool_caller_less(struct rb_node *a, const struct rb_node *b)
{
	return kpool_caller_at(a)->run.thread <= kpool_caller_at(b)->run.thread;
}

/* The innermost record of the first thread whose address is @key or higher. */
static struct kpool_caller *kpool_caller_from(struct kpool *pool, unsigned long key)
{
	struct rb_node *node = pool->callers.tree.rb_node, *found = NULL;

	lockdep_assert_held(&pool->lock);
	while (node) {
		if ((unsigned long)kpool_caller_at(node)->run.thread >= key) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return kpool_caller_at(found);
}

/* Any context, with or without a shard's lock. The record is our own, so it stays. */
struct kpool_caller *kpool_current_caller(struct kpool *pool)
{
	struct kpool_caller *caller;
	unsigned long flags;

	/* If we are a caller, we see our own increment. */
	if (!READ_ONCE(pool->callers.count))
		return NULL;
	raw_spin_lock_irqsave(&pool->lock, flags);
	caller = kpool_caller_from(pool, (unsigned long)current);
	if (caller && (caller->run.thread != current || caller->context != kpool_context()))
		caller = NULL;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return caller;
}

/* For a walk that drops the pool's lock. @thread is only a key, and NULL at first. */
struct kpool_caller *kpool_caller_after(struct kpool *pool, const struct task_struct *thread)
{
	return kpool_caller_from(pool, (unsigned long)thread + 1);
}

/* A process has been frozen by the time the pools close, so they must not wait for it. */
static bool kpool_is_kthread_run(const struct kpool_caller *caller)
{
	return caller->run.outcome == KPOOL_CALLER_RAN && (current->flags & PF_KTHREAD);
}

/*
 * Drops the lock for a callback. @caller starts as zeroes, but for the outcome
 * that @task is to have. That, if there is one, is claimed and nowhere.
 */
void kpool_caller_enter(struct kpool_shard *shard, struct kpool_caller *caller,
			struct kpool_task *task)
	__releases(&shard->lock)
{
	struct kpool *pool = shard->pool;

	lockdep_assert_held(&shard->lock);
	caller->outer = kpool_current_caller(pool);
	caller->shard = shard;
	caller->context = kpool_context();
	caller->run.thread = current;
	caller->run.started = jiffies;
	if (task)
		kpool_begin_now(shard, &caller->run, task);

	raw_spin_lock(&pool->lock);
	rb_add(&caller->node, &pool->callers.tree, kpool_caller_less);
	WRITE_ONCE(pool->callers.count, pool->callers.count + 1);
	raw_spin_unlock(&pool->lock);
	shard->calls.count++;
	shard->calls.running += kpool_is_kthread_run(caller);
	kpool_pin(shard);
	kpool_commit(shard);
}

void kpool_caller_leave(struct kpool_shard *shard, struct kpool_caller *caller)
	__acquires(&shard->lock)
{
	struct kpool *pool = shard->pool;

	kpool_lock(shard);
	kpool_unpin(shard);
	shard->calls.count--;
	shard->calls.running -= kpool_is_kthread_run(caller);
	raw_spin_lock(&pool->lock);
	rb_erase(&caller->node, &pool->callers.tree);
	WRITE_ONCE(pool->callers.count, pool->callers.count - 1);
	raw_spin_unlock(&pool->lock);
	if (!caller->run.task)
		return;
	kpool_end(shard, &caller->run);
	/* One who waits to submit this task again may now use any shard's room. */
	if (pool->shared && shard->room.nr_blocked)
		kpool_call_courier(pool);
}
