// SPDX-License-Identifier: GPL-2.0
/*
 * Whoever makes room submits on a sleeper's behalf, under the same lock, so that
 * nothing barges. A cancel finds its sleepers by task or by group.
 */
#include "dispatch.h"
#include "room.h"

static struct kpool_blocked *kpool_blocked_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct kpool_blocked, task_node);
}

static struct kpool_blocked_key kpool_key_of(const struct rb_node *node)
{
	struct kpool_blocked *blocked = kpool_blocked_at(node);

	return (struct kpool_blocked_key){ (unsigned long)blocked->task, (unsigned long)blocked };
}

static bool kpool_key_less(struct kpool_blocked_key a, struct kpool_blocked_key b)
{
	return a.task != b.task ? a.task < b.task : a.blocked < b.blocked;
}

static bool kpool_blocked_less(struct rb_node *a, const struct rb_node *b)
{
	return kpool_key_less(kpool_key_of(a), kpool_key_of(b));
}

static struct kpool_blocked *kpool_blocked_after(struct kpool_shard *shard,
						 struct kpool_blocked_key key)
{
	struct rb_node *node = shard->room.by_task.rb_node, *found = NULL;

	while (node) {
		if (kpool_key_less(key, kpool_key_of(node))) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return kpool_blocked_at(found);
}

void kpool_block(struct kpool_shard *shard, struct kpool_blocked *blocked)
{
	lockdep_assert_held(&shard->lock);
	blocked->result = -EAGAIN;
	kpool_add_sleeper(shard, &blocked->sleeper, &shard->room.blocked);
	rb_add(&blocked->task_node, &shard->room.by_task, kpool_blocked_less);
	if (blocked->group)
		list_add_tail(&blocked->group_node, &blocked->group->blocked);
	shard->room.nr_blocked++;
}

/* Leaves the sleeper itself to the caller. */
void kpool_unblock(struct kpool_shard *shard, struct kpool_blocked *blocked)
{
	lockdep_assert_held(&shard->lock);
	rb_erase(&blocked->task_node, &shard->room.by_task);
	if (blocked->group)
		list_del(&blocked->group_node);
	shard->room.nr_blocked--;
}

static void kpool_answer_blocked(struct kpool_shard *shard, struct kpool_blocked *blocked,
				 int result)
{
	blocked->result = result;
	kpool_unblock(shard, blocked);
	kpool_answer(shard, &blocked->sleeper);
}

/* Answers the oldest until the pool is full. Returns true if it stopped short of that. */
bool kpool_admit_blocked(struct kpool_shard *shard)
{
	unsigned int budget = KPOOL_BATCH;
	struct kpool_blocked *blocked;
	int err;

	lockdep_assert_held(&shard->lock);
	while (shard->room.nr_blocked) {
		if (!budget--)
			return true;
		blocked = list_first_entry(&shard->room.blocked, struct kpool_blocked,
					   sleeper.node);
		err = kpool_offer(shard, blocked->task, blocked->group, KPOOL_FIRST_IN_LINE);
		if (err == -EAGAIN)
			break;
		kpool_answer_blocked(shard, blocked, err);
		shard->room.progress = jiffies;
	}
	return false;
}

/* Tells one submitter of a task that is being cancelled. Returns false if there was none. */
bool kpool_refuse_blocked_task(struct kpool_shard *shard, struct kpool_task *task)
{
	struct kpool_blocked_key key = { .task = (unsigned long)task };
	struct kpool_blocked *blocked = kpool_blocked_after(shard, key);

	lockdep_assert_held(&shard->lock);
	if (!blocked || blocked->task != task)
		return false;
	kpool_answer_blocked(shard, blocked, -ECANCELED);
	return true;
}

/* The same for a group. */
bool kpool_refuse_blocked_member(struct kpool_shard *shard, struct kpool_group *group)
{
	lockdep_assert_held(&shard->lock);
	if (list_empty(&group->blocked))
		return false;
	kpool_answer_blocked(shard, list_first_entry(&group->blocked, struct kpool_blocked,
						     group_node), -ECANCELED);
	return true;
}

/* Wakes one more submitter without an answer. Returns false once all have been woken. */
bool kpool_rouse_blocked(struct kpool_shard *shard, struct kpool_blocked_key *key)
{
	struct kpool_blocked *blocked = kpool_blocked_after(shard, *key);

	lockdep_assert_held(&shard->lock);
	if (!blocked)
		return false;
	*key = kpool_key_of(&blocked->task_node);
	wake_up_process(blocked->sleeper.thread);
	return true;
}
