// SPDX-License-Identifier: GPL-2.0
#include <linux/preempt.h>

#include "caller.h"
#include "commit.h"
#include "outcome.h"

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
static struct rb_node *kpool_caller_from(struct kpool_shard *shard, unsigned long key)
{
	struct rb_node *node = shard->callers.tree.rb_node, *found = NULL;

	while (node) {
		if ((unsigned long)kpool_caller_at(node)->run.thread >= key) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return found;
}

/*
 * Drops the lock for a callback. @caller starts as zeroes, but for the outcome
 * that @task is to have. That, if there is one, is claimed and nowhere.
 */
void kpool_caller_enter(struct kpool_shard *shard, struct kpool_caller *caller,
			struct kpool_task *task)
	__releases(&shard->lock)
{
	lockdep_assert_held(&shard->lock);
	caller->context = kpool_context();
	caller->run.thread = current;
	caller->run.started = jiffies;
	rb_add(&caller->node, &shard->callers.tree, kpool_caller_less);
	WRITE_ONCE(shard->callers.count, shard->callers.count + 1);
	shard->callers.running += caller->run.outcome == KPOOL_CALLER_RAN;
	if (task)
		kpool_begin_now(shard, &caller->run, task);
	kpool_pin(shard);
	kpool_commit(shard);
}

void kpool_caller_leave(struct kpool_shard *shard, struct kpool_caller *caller)
	__acquires(&shard->lock)
{
	kpool_lock(shard);
	kpool_unpin(shard);
	rb_erase(&caller->node, &shard->callers.tree);
	WRITE_ONCE(shard->callers.count, shard->callers.count - 1);
	shard->callers.running -= caller->run.outcome == KPOOL_CALLER_RAN;
	if (caller->run.task)
		kpool_end(shard, &caller->run);
}

static struct kpool_caller *kpool_if_own(struct rb_node *node)
{
	struct kpool_caller *caller = kpool_caller_at(node);

	return caller && caller->run.thread == current && caller->context == kpool_context() ?
	       caller : NULL;
}

struct kpool_caller *kpool_current_caller(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	return kpool_if_own(kpool_caller_from(shard, (unsigned long)current));
}

struct kpool_caller *kpool_outer_caller(struct kpool_caller *caller)
{
	return kpool_if_own(rb_next(&caller->node));
}

/* For a walk that drops the lock. @thread is only a key, and NULL at first. */
struct kpool_caller *kpool_caller_after(struct kpool_shard *shard, const struct task_struct *thread)
{
	lockdep_assert_held(&shard->lock);
	return kpool_caller_at(kpool_caller_from(shard, (unsigned long)thread + 1));
}
