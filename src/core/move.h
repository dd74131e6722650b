/* SPDX-License-Identifier: GPL-2.0 */
/* The places in which a task can wait, and the one function that moves it. */
#ifndef KPOOL_MOVE_H
#define KPOOL_MOVE_H

#include "shard.h"

/* The low bits of task->flags. */
enum kpool_place {
	KPOOL_NOWHERE,	/* idle, or on its way from one place to another */
	KPOOL_ARMED,	/* a timer that is not due */
	KPOOL_BEHIND,	/* has a turn in the queue or a line, but its own run has yet to end */
	KPOOL_PARKED,	/* set aside until its own run ends or its group's cancel arrives */
	KPOOL_HELD,	/* waits in its group's line for the group's turn or limit */
	KPOOL_QUEUED,	/* waits for a thread */
	KPOOL_PROMISED,	/* a thread is free or coming for it */
	KPOOL_DROPPING,	/* waits for a context in which it can be dropped */
};

/* Where a task can go from each place. A cancel takes it from any. */
static const u8 __maybe_unused kpool_moves[] = {
	[KPOOL_NOWHERE]  = BIT(KPOOL_ARMED) | BIT(KPOOL_BEHIND) | BIT(KPOOL_PARKED) |
			   BIT(KPOOL_HELD) | BIT(KPOOL_QUEUED) | BIT(KPOOL_PROMISED) |
			   BIT(KPOOL_DROPPING),
	[KPOOL_ARMED]	 = BIT(KPOOL_NOWHERE),
	[KPOOL_BEHIND]	 = BIT(KPOOL_NOWHERE) | BIT(KPOOL_HELD) | BIT(KPOOL_QUEUED) |
			   BIT(KPOOL_PARKED),
	[KPOOL_PARKED]	 = BIT(KPOOL_NOWHERE) | BIT(KPOOL_HELD) | BIT(KPOOL_QUEUED),
	[KPOOL_HELD]	 = BIT(KPOOL_NOWHERE) | BIT(KPOOL_QUEUED),
	[KPOOL_QUEUED]	 = BIT(KPOOL_NOWHERE) | BIT(KPOOL_PROMISED),
	[KPOOL_PROMISED] = BIT(KPOOL_NOWHERE) | BIT(KPOOL_PARKED) | BIT(KPOOL_QUEUED),
	[KPOOL_DROPPING] = BIT(KPOOL_NOWHERE),
};

#define KPOOL_TASK_PLACE	0x07
#define KPOOL_TASK_FORCED	0x08	/* never evicted or expired */
#define KPOOL_TASK_TIMED	0x10	/* its stamp is exact */
#define KPOOL_TASK_TIMER	0x20	/* came through the timer calls */
#define KPOOL_TASK_DOOMED	0x40	/* is to be dropped */
#define KPOOL_TASK_LINED	0x80	/* came through its group's line, which counts its moves */

/* Flags for KPOOL_DROPPING, where those for forced and timed are free to hold the reason. */
#define KPOOL_FATE(reason)	(KPOOL_TASK_DOOMED | (reason) << 3)

static inline enum kpool_drop_reason kpool_fate_of(const struct kpool_task *task)
{
	return task->flags >> 3 & 3;
}

/* Of a dropping task. A slow drop callback would otherwise let expired ones pile up. */
static inline bool kpool_keeps_its_place(const struct kpool_task *task)
{
	return kpool_fate_of(task) == KPOOL_DROP_EXPIRED;
}

static inline enum kpool_place kpool_place_of(const struct kpool_task *task)
{
	return task->flags & KPOOL_TASK_PLACE;
}

/* A waiting task has no stamp while it is armed, or is the next period of a running timer. */
static inline bool kpool_is_due(const struct kpool_task *task)
{
	return task->stamp;
}

static inline struct kpool_timer *kpool_timer_at(struct timerqueue_node *node)
{
	return node ? container_of(node, struct kpool_timer, node) : NULL;
}

static inline struct kpool_timer *kpool_first_timer(struct kpool_shard *shard)
{
	return kpool_timer_at(timerqueue_getnext(&shard->tasks.timers));
}

static inline void kpool_set_hrtimer(struct kpool_shard *shard, ktime_t expires)
{
	hrtimer_start(&shard->tasks.hrtimer, expires, HRTIMER_MODE_ABS_HARD);
}

/* In an ordered pool nothing may pass a task whose turn has come. A stopped pool starts nothing. */
static inline void kpool_update_paused(struct kpool_shard *shard)
{
	struct kpool_task *head = kpool_queue_head(&shard->tasks.queue);

	shard->load.paused = shard->life.state >= KPOOL_STATE_STOP ||
			     (shard->pool->config.ordered && head &&
			      kpool_place_of(head) == KPOOL_BEHIND);
	kpool_unsettle(shard);
}

static inline void kpool_count_held(struct kpool_shard *shard, int change)
{
	shard->load.held += change;
	/* A shorter queue fills the shard now. */
	shard->vitals.level -= change > 0 && shard->vitals.level;
	if (kpool_is_overheld(shard))
		kpool_unsettle(shard);
}

static __always_inline void kpool_count(struct kpool_shard *shard, const struct kpool_task *task,
					enum kpool_place place, int change)
{
	if (place == KPOOL_QUEUED) {
		shard->load.queued += change;
	} else if (place == KPOOL_PROMISED) {
		shard->load.promised += change;
	} else if (place == KPOOL_HELD) {
		kpool_count_held(shard, change);
	} else if (place == KPOOL_DROPPING && kpool_keeps_its_place(task)) {
		shard->load.reserved += change;
		kpool_unsettle(shard);
	} else if (place == KPOOL_NOWHERE || place == KPOOL_DROPPING) {
		return;
	} else if (kpool_is_due(task)) {
		shard->tasks.nr_parked += change;
		kpool_update_paused(shard);
	} else {
		shard->tasks.nr_timers += change;
	}
}

static __always_inline struct list_head *kpool_list_for(struct kpool_shard *shard,
							const struct kpool_task *task,
							enum kpool_place place)
{
	if (place == KPOOL_PROMISED)
		return &shard->tasks.promised;
	if (place == KPOOL_HELD || (place == KPOOL_BEHIND && task->flags & KPOOL_TASK_LINED))
		return &shard->tasks.held;
	if (place == KPOOL_PARKED)
		return &shard->tasks.parked;
	if (place == KPOOL_DROPPING)
		return &shard->tasks.dropping;
	return kpool_queue_level(&shard->tasks.queue, task);
}

static inline void kpool_check_move(const struct kpool_task *task, enum kpool_place from,
				    enum kpool_place to)
{
#ifdef KPOOL_TEST_HOOKS
	WARN_ON_ONCE(kpool_place_of(task) != from || !(kpool_moves[from] & BIT(to)));
#endif
}

/*
 * Callers say where the task is, so that the compiler keeps only that case. A task
 * that may have come through a line is moved with kpool_move_any().
 */
static __always_inline void kpool_move(struct kpool_shard *shard, struct kpool_task *task,
				       enum kpool_place from, enum kpool_place to)
{
	struct list_head *node = &task->node;

	lockdep_assert_held(&shard->lock);
	kpool_check_move(task, from, to);

	if (to == KPOOL_ARMED) {
		timerqueue_init(&to_kpool_timer(task)->node);
		if (timerqueue_add(&shard->tasks.timers, &to_kpool_timer(task)->node))
			kpool_set_hrtimer(shard, to_kpool_timer(task)->node.expires);
	} else if (from == KPOOL_ARMED) {
		/* If there are others, the hrtimer may now be early, which is harmless. */
		if (!timerqueue_del(&shard->tasks.timers, &to_kpool_timer(task)->node))
			hrtimer_try_to_cancel(&shard->tasks.hrtimer);
	} else if (from == KPOOL_NOWHERE) {
		kpool_link(node, kpool_list_for(shard, task, to));
	} else if (to == KPOOL_NOWHERE) {
		kpool_unlink(node);
	} else if (from == KPOOL_HELD || (to != KPOOL_QUEUED && to != KPOOL_HELD)) {
		list_bulk_move_tail(kpool_list_for(shard, task, to), node, node);
	} else if (from != KPOOL_BEHIND) {
		/* It has had its turn once. One that was only behind has never lost it. */
		list_move(node, kpool_list_for(shard, task, to));
	}

	task->flags += to - from;
	kpool_count(shard, task, from, -1);
	kpool_count(shard, task, to, 1);
}

#endif /* KPOOL_MOVE_H */
