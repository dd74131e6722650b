// SPDX-License-Identifier: GPL-2.0
#include "aside.h"
#include "helpers.h"
#include "signs.h"

/* Would one more task have to wait for the group's own? */
bool kpool_is_capped(const struct kpool_group *group)
{
	return group->max_running && group->active + group->nr_held >= group->max_running;
}

static bool kpool_group_is_full(const struct kpool_group *group)
{
	unsigned long waiting = group->nr_queued + group->nr_held + group->nr_finished +
				group->nr_expired;

	return group->max_waiting && waiting >= group->max_waiting;
}

static struct kpool_blocked *kpool_first_blocked(struct kpool_group *group)
{
	return list_first_entry_or_null(&group->blocked, struct kpool_blocked, group_node);
}

/* Nobody passes a submitter who waits for the same limits. */
bool kpool_group_refuses(struct kpool_group *group, const struct kpool_bid *bid)
{
	struct kpool_blocked *first = kpool_first_blocked(group);

	lockdep_assert_held(&group->lock);
	return kpool_group_is_full(group) ||
	       ((group->max_running || group->max_waiting) && first && &first->bid != bid);
}

/* Has the group's part in this refusal of @bid, which is NULL for a newcomer's, come to an end? */
static bool kpool_has_relented(struct kpool_group *group, const struct kpool_bid *bid,
			       enum kpool_refusal refusal)
{
	return !kpool_group_refuses(group, bid) &&
	       (refusal == KPOOL_GROUP_FULL || !kpool_is_capped(group));
}

/* For the oldest blocked submitter. Returns false if it should rather try again. */
bool kpool_set_aside(struct kpool_shard *shard, struct kpool_blocked *blocked)
{
	enum kpool_refusal refusal = blocked->bid.refusal;
	struct kpool_group *group = blocked->bid.group;
	struct kpool_room *room = &shard->room;
	bool stands;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&group->lock);
	/* Another shard may have made room since. */
	stands = !kpool_has_relented(group, &blocked->bid, refusal);
	if (stands) {
		blocked->aside = refusal;
		list_move_tail(&blocked->sleeper.node,
			       refusal == KPOOL_GROUP_FULL ? &room->aside : &room->capped);
		room->nr_blocked--;
		room->nr_aside++;
		if (refusal == KPOOL_QUEUE_FULL)
			room->easings = blocked->bid.easings;
	}
	raw_spin_unlock(&group->lock);
	return stands;
}

static void kpool_call_back(struct kpool_shard *shard, struct kpool_blocked *blocked)
{
	lockdep_assert_held(&blocked->bid.group->lock);
	blocked->aside = KPOOL_POOL_FULL;
	blocked->bid.toured = false;
	list_move_tail(&blocked->sleeper.node, &shard->room.blocked);
	shard->room.nr_aside--;
	shard->room.nr_blocked++;
	kpool_unsettle(shard);
}

/* Has the room callback made as soon as the pool has room too. */
static void kpool_arm_for_group(struct kpool_shard *shard)
{
	struct kpool *pool = shard->pool;

	kpool_arm_room(shard, true);
	if (pool->shared)
		kpool_show_refusal(shard, false);
	shard->room.elsewhere = pool->nr_shards > 1 &&
				/* If this is stale, the callback is early or another shard's. */
				!data_race(bitmap_full(pool->board.full, pool->nr_shards));
	/* A group also gets room as a task starts, and no worker may come by before that ends. */
	kpool_defer(shard);
}

/* The shard has room in its queue that none of its own waiters wants, or is closed. */
static void kpool_ease(struct kpool_shard *shard)
{
	struct kpool *pool = shard->pool;

	kpool_set_cramped(shard, false);
	if (kpool_take_cramp(pool, pool->shared))
		kpool_arm_for_group(shard);
	if (pool->shared && kpool_is_open(shard))
		kpool_call_courier(pool);
}

/* Calls back one submitter, or arms the callback, if a queue has room or the pool is closed. */
void kpool_recall_aside(struct kpool_shard *shard)
{
	struct kpool_room *room = &shard->room;
	struct kpool_sleeper *sleeper = kpool_first_sleeper(&room->capped);
	struct kpool_blocked *blocked;

	lockdep_assert_held(&shard->lock);
	if (!kpool_is_open(shard)) {
		sleeper = sleeper ?: kpool_first_sleeper(&room->aside);
	} else if (!kpool_can_hold(&shard->limits, &shard->load)) {
		/* Others' room is for one at a time, until one has found none. */
		if (!sleeper || room->nr_blocked || room->easings == kpool_easings(shard->pool))
			return;
		kpool_call_courier(shard->pool);
	}

	if (sleeper) {
		blocked = container_of(sleeper, struct kpool_blocked, sleeper);
		raw_spin_lock(&blocked->bid.group->lock);
		kpool_call_back(shard, blocked);
		raw_spin_unlock(&blocked->bid.group->lock);
	} else if (room->cramped && !room->nr_blocked) {
		kpool_ease(shard);
	}
}

/* The group's refusal has ended. Returns false if its callback has been made for another reason. */
static bool kpool_take_group_refusal(struct kpool_group *group)
{
	enum kpool_refusal refusal = group->refused;

	group->refused = KPOOL_POOL_FULL;
	if (refusal == KPOOL_QUEUE_FULL)
		return kpool_take_cramp(group->pool, false);
	atomic_dec(&group->pool->board.refused_groups);
	return true;
}

/* After a change to the group. Returns the shard in which there is more to do, or NULL. */
struct kpool_shard *kpool_offer_group_room(struct kpool_shard *shard, struct kpool_group *group)
{
	struct kpool_blocked *first = kpool_first_blocked(group);

	lockdep_assert_held(&group->lock);
	if (first && first->aside && kpool_has_relented(group, &first->bid, first->aside)) {
		if (first->shard != shard)
			return first->shard;
		kpool_call_back(shard, first);
	}

	if (group->refused && kpool_has_relented(group, NULL, group->refused) &&
	    kpool_is_open(shard) && kpool_take_group_refusal(group))
		kpool_arm_for_group(shard);
	return NULL;
}

/* For a submit that its group has had refused. Returns false if it should rather try again. */
bool kpool_arm_group_room(struct kpool_shard *shard, const struct kpool_bid *bid)
{
	struct kpool_group *group = bid->group;
	struct kpool *pool = shard->pool;
	bool stands;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&group->lock);
	stands = !kpool_has_relented(group, NULL, bid->refusal) && !kpool_must_tour(pool, bid);
	if (stands && bid->refusal == KPOOL_QUEUE_FULL) {
		kpool_set_cramped(shard, true);
		stands = kpool_show_cramp(pool, bid->easings);
	}
	if (stands && group->refused != KPOOL_GROUP_FULL) {
		group->refused = bid->refusal;
		if (bid->refusal == KPOOL_GROUP_FULL)
			atomic_inc(&pool->board.refused_groups);
	}
	raw_spin_unlock(&group->lock);
	return stands;
}

/* Once every shard is closed: a refusal gets its callback then, however full its group stays. */
void kpool_arm_for_groups(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (atomic_xchg(&shard->pool->board.refused_groups, 0) > 0)
		kpool_arm_for_group(shard);
}
