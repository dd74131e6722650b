// SPDX-License-Identifier: GPL-2.0
#include "../lib/claim.h"
#include "aside.h"
#include "health.h"
#include "ids.h"
#include "line.h"
#include "member.h"
#include "run.h"

static struct list_head *kpool_members_at(struct kpool_group *group, enum kpool_place place)
{
	if (place == KPOOL_HELD || place == KPOOL_BEHIND)
		return &group->line;
	return place == KPOOL_QUEUED ? &group->queued : &group->waiting;
}

static void kpool_count_member(struct kpool_group *group, enum kpool_place place, int change)
{
	if (place == KPOOL_QUEUED || place == KPOOL_PROMISED)
		group->active += change;
	if (place == KPOOL_QUEUED)
		group->nr_queued += change;
	if (place == KPOOL_HELD)
		group->nr_held += change;
	if (place == KPOOL_DROPPING)
		group->nr_expired += change;
}

static void kpool_move_lined(struct kpool_shard *shard, struct kpool_task *task,
			     enum kpool_place to)
{
	enum kpool_place from = kpool_place_of(task);
	struct kpool_tasks *tasks = &shard->tasks;
	struct kpool_group *group = task->group;

	lockdep_assert_held(&group->lock);
	if (tasks->looked_at == &task->node && to != KPOOL_HELD)
		tasks->looked_at = task->node.prev;
	kpool_move(shard, task, from, to);
	if (from == KPOOL_PARKED && to == KPOOL_HELD)
		list_move(&task->node, tasks->looked_at);
	kpool_count_member(group, from, -1);
	kpool_count_member(group, to, 1);

	/* As in the queue, one that has had its turn goes first, and one that was behind stays. */
	if (from == KPOOL_PARKED || from == KPOOL_PROMISED || to == KPOOL_NOWHERE ||
	    to == KPOOL_DROPPING)
		list_move(&task->group_node, kpool_members_at(group, to));
	else if (from != KPOOL_BEHIND || to != KPOOL_HELD)
		list_move_tail(&task->group_node, kpool_members_at(group, to));
	if (to == KPOOL_NOWHERE)
		task->flags &= ~KPOOL_TASK_LINED;

	shard->chores |= KPOOL_FILL_THREADS;
	if (to != KPOOL_NOWHERE)
		kpool_note_task(shard);
}

/* For a member that is due and nowhere. @run is its own, if it has one. */
void kpool_enter_line(struct kpool_shard *shard, struct kpool_task *task, struct kpool_run *run)
{
	struct kpool_group *group = task->group;

	if (!group->nr_held && !group->nr_queued)
		WRITE_ONCE(group->home, shard);
	if (!group->nr_held && !group->awaited && !group->nr_finished)
		group->progress = jiffies;
	task->flags |= KPOOL_TASK_LINED;
	kpool_move_lined(shard, task, run ? KPOOL_BEHIND : KPOOL_HELD);
	if (run)
		kpool_follow(shard, run, true);
}

static void kpool_leave_line(struct kpool_shard *shard, struct kpool_task *task)
{
	kpool_move_lined(shard, task,
			 kpool_place_of(task) == KPOOL_HELD ? KPOOL_QUEUED : KPOOL_PARKED);
}

static struct kpool_task *kpool_line_head(struct kpool_group *group)
{
	return list_first_entry_or_null(&group->line, struct kpool_task, group_node);
}

static bool kpool_may_run_more(const struct kpool_group *group)
{
	return !group->cancelled && (!group->max_running || group->active < group->max_running);
}

/*
 * Lets a batch of tasks leave the line, and tells those who wait for the group's
 * room. Returns the shard in which there is more to do, or NULL.
 */
struct kpool_shard *kpool_serve_line(struct kpool_shard *shard, struct kpool_group *group)
{
	unsigned int budget = KPOOL_BATCH;
	struct kpool_shard *next = NULL, *other;
	struct kpool_task *task;

	lockdep_assert_held(&shard->lock);
	while ((task = kpool_line_head(group)) && kpool_may_run_more(group) &&
	       !(shard->pool->config.fair && group->nr_queued)) {
		if (!kpool_waits_in(task, shard->id) || !budget--) {
			next = kpool_shard_with_id(shard->pool, kpool_last_id(task));
			break;
		}
		/* With one at a time, nothing may pass a task whose turn has come. */
		if (kpool_place_of(task) == KPOOL_BEHIND && group->max_running == 1)
			break;
		kpool_leave_line(shard, task);
	}
	other = kpool_offer_group_room(shard, group);
	return next ?: other;
}

/* After any change to a group that has a line, unless kpool_group_set_limits() will see to it. */
void kpool_advance_line(struct kpool_shard *shard, struct kpool_group *group)
{
	lockdep_assert_held(&group->lock);
	if (group->has_line && !group->tuning && kpool_serve_line(shard, group))
		kpool_post_errand(group);
}

/* kpool_move() for any waiting task. One that is bound for the queue may go back to its line. */
void kpool_move_any(struct kpool_shard *shard, struct kpool_task *task, enum kpool_place to)
{
	struct kpool_group *group = task->group;

	if (!(task->flags & KPOOL_TASK_LINED)) {
		kpool_move(shard, task, kpool_place_of(task), to);
		return;
	}
	if (to == KPOOL_QUEUED && kpool_place_of(task) != KPOOL_PROMISED)
		to = KPOOL_HELD;
	raw_spin_lock(&group->lock);
	kpool_move_lined(shard, task, to);
	kpool_advance_line(shard, group);
	raw_spin_unlock(&group->lock);
}

/* It keeps its room in the group until its drop begins, or a slow one would let them pile up. */
void kpool_expire_lined(struct kpool_shard *shard, struct kpool_task *task)
{
	struct kpool_group *group = task->group;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&group->lock);
	kpool_move_lined(shard, task, KPOOL_NOWHERE);
	task->flags = KPOOL_FATE(KPOOL_DROP_EXPIRED) | KPOOL_TASK_LINED;
	kpool_move_lined(shard, task, KPOOL_DROPPING);
	kpool_advance_line(shard, group);
	raw_spin_unlock(&group->lock);
}

/*
 * For a fair shard whose queue is empty, in which a task need not wait for its
 * group's turn elsewhere. Each gets one look. Nobody would tell this shard when a
 * group's limit next allows more, so a task that meets that waits for the turn.
 */
void kpool_pass_line(struct kpool_shard *shard)
{
	struct kpool_tasks *tasks = &shard->tasks;
	struct kpool_task *task = list_entry(tasks->looked_at->next, struct kpool_task, node);
	struct kpool_group *group = task->group;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&group->lock);
	if (group->max_running != 1 && !group->tuning && kpool_may_run_more(group)) {
		kpool_leave_line(shard, task);
		kpool_advance_line(shard, group);
	} else {
		tasks->looked_at = &task->node;
	}
	raw_spin_unlock(&group->lock);
}

/* A member's outcome is over. The group can be freed as soon as this returns. */
void kpool_end_member(struct kpool_shard *shard, struct kpool_group *group, bool was_active)
{
	raw_spin_lock(&group->lock);
	group->active -= was_active;
	group->progress = jiffies;
	kpool_advance_line(shard, group);
	__kpool_group_leave(shard, group);
	raw_spin_unlock(&group->lock);
}

static struct kpool_task *kpool_first_in(struct kpool_shard *shard, struct list_head *members)
{
	unsigned int budget = KPOOL_BATCH;
	struct kpool_task *task;

	list_for_each_entry(task, members, group_node) {
		if (kpool_waits_in(task, shard->id))
			return task;
		if (!--budget)
			break;
	}
	return NULL;
}

/* The oldest of the group's tasks in this shard that have no thread, if it is among its oldest. */
struct kpool_task *kpool_victim_in(struct kpool_shard *shard, struct kpool_group *group)
{
	struct kpool_task *task;

	lockdep_assert_held(&shard->lock);
	raw_spin_lock(&group->lock);
	task = kpool_first_in(shard, &group->queued) ?: kpool_first_in(shard, &group->line);
	raw_spin_unlock(&group->lock);
	return task;
}

/* The newest member outside the line. While the group is being tuned, no newer one comes. */
struct kpool_task *kpool_next_to_recall(struct kpool_group *group)
{
	struct list_head *list = list_empty(&group->queued) ? &group->waiting : &group->queued;

	lockdep_assert_held(&group->lock);
	return list_empty(list) ? NULL : list_last_entry(list, struct kpool_task, group_node);
}

/* Puts that one back at the front of the line, or if it is not due, out of the way. */
void kpool_recall_member(struct kpool_shard *shard, struct kpool_task *task)
{
	struct kpool_run *run = kpool_find_run(shard, task);
	enum kpool_place place = kpool_place_of(task);
	struct kpool_group *group = task->group;

	lockdep_assert_held(&shard->lock);
	if (!kpool_is_due(task) || place == KPOOL_DROPPING) {
		list_move(&task->group_node, &group->waiting);
		return;
	}
	if (run && run->followed)
		kpool_follow(shard, run, false);
	if (task->flags & KPOOL_TASK_LINED)
		kpool_move_lined(shard, task, KPOOL_NOWHERE);
	else
		kpool_move(shard, task, place, KPOOL_NOWHERE);
	kpool_enter_line(shard, task, run);
	list_move(&task->group_node, &group->line);
	list_move(&task->node, &shard->tasks.held);
	kpool_unsettle(shard);
}
