/* SPDX-License-Identifier: GPL-2.0 */
/* A submit that has no answer yet. */
#ifndef KPOOL_BID_H
#define KPOOL_BID_H

#include "sleeper.h"

/* What a submit may pass. */
enum kpool_right {
	KPOOL_NEWCOMER,
	KPOOL_FIRST_IN_LINE,	/* the others who wait for room */
	KPOOL_BY_FORCE,		/* the bound */
};

/* What stands behind an -EAGAIN. */
enum kpool_refusal {
	KPOOL_POOL_FULL,
	KPOOL_GROUP_FULL,
	KPOOL_QUEUE_FULL,	/* some shard has a thread, but its group may have no more */
};

/*
 * A submit on its way. In a pool with several shards, a task is running in at
 * most one, and only that one may accept it. If the task's claim names a shard of
 * the pool, it is that one. Otherwise kpool_route() has searched them all.
 */
struct kpool_bid {
	struct kpool_task *task;
	struct kpool_group *group;
	enum kpool_right right;
	enum kpool_refusal refusal;	/* of the last offer */
	bool toured;			/* it has left every shard cramped, after such a refusal */
	u32 easings;			/* the board's count before that */
	struct kpool_shard *home;	/* that of the CPU which it was made on or for */
	u32 mark;			/* KPOOL_CLAIM_MOVING if that is our own doing */
	u32 origin;			/* the claim's id before the search; 0 if there was none */
	u32 arrivals;			/* the count for the task's address before the search */
	struct kpool_shard *found;	/* where it found the task running */
};

/* After a refusal. Until then other shards may have room in their queues, and would not tell. */
static inline bool kpool_must_tour(const struct kpool *pool, const struct kpool_bid *bid)
{
	return pool->shared && bid->refusal == KPOOL_QUEUE_FULL && !bid->toured;
}

struct kpool_blocked {
	struct kpool_sleeper sleeper;	/* on one of the room's lists until it is answered */
	struct rb_node task_node;	/* L: in room.by_task */
	struct list_head group_node;	/* under its group's lock */
	enum kpool_refusal aside;	/* L and its group's lock: why it is, or 0 */
	struct kpool_shard *shard;	/* I */
	unsigned int state;		/* I: that it sleeps in */
	struct kpool_bid bid;		/* L, or the courier's while it is lent */
	int result;			/* L: -EAGAIN until it is answered */
};

#endif /* KPOOL_BID_H */
