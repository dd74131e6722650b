// SPDX-License-Identifier: GPL-2.0
/*
 * Whoever makes room submits on a sleeper's behalf, under the same lock, so that
 * nothing barges. A cancel finds its sleepers by task or by group.
 */
#include "aside.h"
#include "member.h"
#include "room.h"

static struct kpool_blocked *kpool_blocked_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct kpool_blocked, task_node);
}

static struct kpool_blocked_key kpool_key_of(const struct rb_node *node)
{
	struct kpool_blocked *blocked = kpool_blocked_at(node);
	struct kpool_task *task = blocked->bid.task;

	return (struct kpool_blocked_key){ (unsigned long)task, (unsigned long)blocked };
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

/* Returns 0, or -ECANCELED if the group's cancel has just begun and would miss us. */
int kpool_block(struct kpool_shard *shard, struct kpool_blocked *blocked)
{
	struct kpool_group *group = blocked->bid.group;
	bool cancelled = false;

	lockdep_assert_held(&shard->lock);
	blocked->shard = shard;
	blocked->result = -EAGAIN;
	blocked->bid.right = KPOOL_FIRST_IN_LINE;
	if (group) {
		raw_spin_lock(&group->lock);
		cancelled = group->cancelled;
		if (!cancelled)
			list_add_tail(&blocked->group_node, &group->blocked);
		raw_spin_unlock(&group->lock);
	}
	if (cancelled)
		return -ECANCELED;

	kpool_add_sleeper(shard, &blocked->sleeper, &shard->room.blocked);
	rb_add(&blocked->task_node, &shard->room.by_task, kpool_blocked_less);
	shard->room.nr_blocked++;
	return 0;
}

static struct kpool_blocked *kpool_oldest_blocked(struct kpool_shard *shard)
{
	return list_first_entry(&shard->room.blocked, struct kpool_blocked, sleeper.node);
}

/* Such a one cannot be unblocked. The courier is in an interrupt, so that is over soon. */
bool kpool_is_lent(struct kpool_shard *shard, const struct kpool_blocked *blocked)
{
	lockdep_assert_held(&shard->lock);
	return shard->room.lent && blocked == kpool_oldest_blocked(shard);
}

/* Leaves the sleeper itself to the caller. */
void kpool_unblock(struct kpool_shard *shard, struct kpool_blocked *blocked)
{
	struct kpool_group *group = blocked->bid.group;

	lockdep_assert_held(&shard->lock);
	if (blocked == kpool_oldest_blocked(shard) && shard->room.stale) {
		/* The next may have room elsewhere that nobody has tried for it. */
		shard->room.stale = false;
		kpool_call_courier(shard->pool);
	}
	rb_erase(&blocked->task_node, &shard->room.by_task);
	if (group) {
		raw_spin_lock(&group->lock);
		list_del(&blocked->group_node);
		kpool_advance_line(shard, group);
		raw_spin_unlock(&group->lock);
	}
	if (blocked->aside)
		shard->room.nr_aside--;
	else
		shard->room.nr_blocked--;
}

static void kpool_answer_blocked(struct kpool_shard *shard, struct kpool_blocked *blocked,
				 int result)
{
	if (blocked == kpool_oldest_blocked(shard))
		shard->room.progress = jiffies;
	blocked->result = result;
	kpool_unblock(shard, blocked);
	kpool_answer(shard, &blocked->sleeper);
}

/* The oldest has been refused for its group's sake, which must not hold the others up. */
static void kpool_pass_over(struct kpool_shard *shard)
{
	if (kpool_set_aside(shard, kpool_oldest_blocked(shard))) {
		shard->room.stale = false;
		shard->room.progress = jiffies;
	}
	/* Whoever is the oldest now may have room elsewhere that nobody has tried for it. */
	if (shard->pool->shared && shard->room.nr_blocked)
		kpool_call_courier(shard->pool);
}

/* Answers the oldest until the shard is full. Returns true if it stopped short of that. */
bool kpool_admit_blocked(struct kpool_shard *shard)
{
	struct kpool_room *room = &shard->room;
	unsigned int budget = KPOOL_BATCH;
	struct kpool_blocked *blocked;
	int err;

	lockdep_assert_held(&shard->lock);
	for (;;) {
		if (room->nr_aside || room->cramped)
			kpool_recall_aside(shard);
		if (!room->nr_blocked || room->lent)
			return false;
		if (!budget--)
			return true;
		blocked = kpool_oldest_blocked(shard);
		err = kpool_offer(shard, &blocked->bid);
		if (err == -EAGAIN && kpool_must_tour(shard->pool, &blocked->bid))
			err = -ESTALE;
		if (err == -EAGAIN && blocked->bid.refusal != KPOOL_POOL_FULL) {
			kpool_pass_over(shard);
			continue;
		}
		if (err == -ESTALE && !room->stale) {
			room->stale = true;
			kpool_call_courier(shard->pool);
		}
		if (err == -EAGAIN || err == -ESTALE)
			return false;
		kpool_answer_blocked(shard, blocked, err);
		/* That task may have gone through a line, or taken the queue past its bound. */
		if (kpool_fill_threads(shard))
			return true;
	}
}

/* Gives the courier the oldest waiter to try elsewhere. NULL if there is none to give. */
struct kpool_blocked *kpool_lend_blocked(struct kpool_shard *shard)
{
	struct kpool_room *room = &shard->room;
	struct kpool_group *group;

	lockdep_assert_held(&shard->lock);
	room->bounced = room->lent;
	if (!room->nr_blocked || room->lent)
		return NULL;
	room->lent = true;

	/* The task may be over before its waiter is back, and the group must not end with it. */
	group = kpool_oldest_blocked(shard)->bid.group;
	if (group) {
		raw_spin_lock(&group->lock);
		group->members++;
		raw_spin_unlock(&group->lock);
	}
	return kpool_oldest_blocked(shard);
}

/* With the last word on its bid, which this shard had if it was @routed_here. */
void kpool_return_blocked(struct kpool_shard *shard, int result, bool routed_here)
{
	struct kpool_group *group = kpool_oldest_blocked(shard)->bid.group;
	struct kpool_room *room = &shard->room;

	lockdep_assert_held(&shard->lock);
	room->lent = false;
	room->stale = false;
	/* It goes to wait where it was refused, or it would hold up those behind it here. */
	if (result == -EAGAIN && !routed_here)
		result = -ESTALE;
	if (result != -EAGAIN)
		kpool_answer_blocked(shard, kpool_oldest_blocked(shard), result);
	else if (kpool_oldest_blocked(shard)->bid.refusal != KPOOL_POOL_FULL)
		kpool_pass_over(shard);
	if (result == -ESTALE || (result == -EAGAIN && room->bounced))
		kpool_call_courier(shard->pool);
	if (group)
		kpool_group_leave(shard, group);
	kpool_unsettle(shard);
}

/* Tells a submitter of a cancel, unless it is lent, in which case the caller tries again. */
void kpool_refuse_blocked(struct kpool_shard *shard, struct kpool_blocked *blocked)
{
	if (!kpool_is_lent(shard, blocked))
		kpool_answer_blocked(shard, blocked, -ECANCELED);
}

/* Tells one submitter of a task that is being cancelled. Returns false if there was none. */
bool kpool_refuse_blocked_task(struct kpool_shard *shard, struct kpool_task *task)
{
	struct kpool_blocked_key key = { .task = (unsigned long)task };
	struct kpool_blocked *blocked = kpool_blocked_after(shard, key);

	lockdep_assert_held(&shard->lock);
	if (!blocked || blocked->bid.task != task)
		return false;
	kpool_refuse_blocked(shard, blocked);
	return true;
}

/* Wakes one more submitter unanswered, unless its state is @spared. False if none is left. */
bool kpool_rouse_blocked(struct kpool_shard *shard, struct kpool_blocked_key *key,
			 unsigned int spared)
{
	struct kpool_blocked *blocked = kpool_blocked_after(shard, *key);

	lockdep_assert_held(&shard->lock);
	if (!blocked)
		return false;
	*key = kpool_key_of(&blocked->task_node);
	if (!(blocked->state & spared))
		wake_up_process(blocked->sleeper.thread);
	return true;
}
