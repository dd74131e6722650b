// SPDX-License-Identifier: GPL-2.0
/* Flushing one task, in the pool that is named and in the one that last accepted it. */
#include <linux/export.h>

#include "../core/commit.h"
#include "../core/hold.h"
#include "../core/outcome.h"
#include "../core/wait.h"
#include "../threads/deadlock.h"
#include "../threads/worker.h"
#include "misuse.h"
#include "task.h"

/* The only worker never waits for another task there, and in an ordered pool all wait in line. */
static void kpool_check_flush_task(struct kpool_shard *shard, struct kpool_task *task, bool hasten)
{
	/* If the stamp is stale, the task was due a moment ago or will be in one. */
	if (shard && kpool_task_pending(task) && (hasten || data_race(kpool_is_due(task))))
		kpool_check_reclaim(shard->pool);
	if (!IS_ENABLED(CONFIG_LOCKDEP))
		return;
	if (!shard || !kpool_is_only_worker(shard))
		kpool_dep_wait(&task->lockdep_map);
	if (shard && shard->pool->config.ordered)
		kpool_check_wait(shard->pool);
}

/* Are we the one task that the group of a waiting task may run? */
static bool kpool_is_only_runner(struct kpool_task *task)
{
	struct kpool_thread *thread = kpool_current_thread();
	struct kpool_group *group = task->group;

	return thread && group && thread->worker.state == KPOOL_WORKER_BUSY &&
	       /* Whoever is changing the limit has not promised the new one yet. */
	       thread->worker.run.group == group && data_race(group->max_running) == 1;
}

/* In the task's last pool. */
static int kpool_flush_in(struct kpool_shard *shard, struct kpool_task *task, bool hasten)
	__must_hold(&shard->lock)
{
	struct kpool_awaited awaited = { .task = task, .birth = READ_ONCE(task->birth) };
	bool waiting = kpool_waits_in(task, shard->id) && (hasten || kpool_is_due(task));

	if (waiting && (kpool_is_only_worker(shard) || kpool_is_only_runner(task)))
		return -EDEADLK;
	if (waiting && kpool_place_of(task) == KPOOL_ARMED)
		kpool_timer_expire(shard, to_kpool_timer(task));

	/* The next period of a running timer is not due, and the present one is a run. */
	awaited.until = shard->times.clock;
	waiting = waiting && kpool_is_due(task);
	if (waiting)
		kpool_wait_for_submit(shard, task->stamp);
	else
		waiting = kpool_wait_for_step(shard, task);
	return kpool_wait_for_runs(shard, &awaited) || waiting;
}

/* Returns 1 if there was something to wait for in the last pool, 0, or -EDEADLK. */
static int __kpool_flush_task(struct kpool *pool, struct kpool_task *task, bool hasten)
{
	struct kpool_shard *named = kpool_shard_to_ask(pool, task), *last;
	struct kpool_awaited earlier = { .task = task };
	bool moved;
	int ret = 0;

	might_sleep();
	if (kpool_role(pool, task) != KPOOL_OUTSIDER)
		return -EDEADLK;

	if (named) {
		kpool_lock(named);
		kpool_pin(named);
		earlier.birth = READ_ONCE(task->birth);
		earlier.until = named->times.clock;
		kpool_commit(named);
	}
	do {
		last = kpool_hold_last(task);
		kpool_check_flush_task(last ?: named, task, hasten);
		if (!last)
			break;
		kpool_note_own_wait(last->pool, 1);
		kpool_lock(last);
		moved = !kpool_stands_in(task, last->id);
		if (!moved)
			ret = kpool_flush_in(last, task, hasten);
		kpool_commit(last);
		kpool_note_own_wait(last->pool, -1);
		kpool_let_go(last);
	} while (moved);
	kpool_wait_and_let_go(named, &earlier);
	return ret;
}

int kpool_flush_task(struct kpool *pool, struct kpool_task *task)
{
	int ret = __kpool_flush_task(pool, task, true);

	return min(ret, 0);
}
EXPORT_SYMBOL_GPL(kpool_flush_task);

static bool kpool_has_waited(int ret)
{
	WARN_ONCE(ret < 0, "kpool: a task is flushed by the thread that it needs\n");
	return ret > 0;
}

bool kpool_task_flush(struct kpool_task *task)
{
	return kpool_has_waited(__kpool_flush_task(NULL, task, false));
}
EXPORT_SYMBOL_GPL(kpool_task_flush);

bool kpool_timer_flush(struct kpool_timer *timer)
{
	return kpool_has_waited(__kpool_flush_task(NULL, &timer->task, true));
}
EXPORT_SYMBOL_GPL(kpool_timer_flush);
