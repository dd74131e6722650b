// SPDX-License-Identifier: GPL-2.0
/*
 * Cancelling and flushing one task. Each call looks in two pools, one after the
 * other: the one that it was given, and the one that last accepted the task.
 */
#include <linux/export.h>

#include "../core/caller.h"
#include "../core/ids.h"
#include "../core/outcome.h"
#include "../core/route.h"
#include "../core/wait.h"
#include "../threads/callback.h"
#include "../threads/worker.h"
#include "misuse.h"

/* What the current thread is doing with a task. */
enum kpool_role {
	KPOOL_OUTSIDER,
	KPOOL_TAKER,	/* it is in the task's drop or hand-back */
	KPOOL_RUNNER,
};

static bool kpool_is_run_of(const struct kpool_run *run, const struct kpool_task *task)
{
	return run->task == task && run->birth == READ_ONCE(task->birth);
}

static enum kpool_role kpool_role_in(struct kpool *pool, const struct kpool_task *task)
{
	enum kpool_role role = KPOOL_OUTSIDER;

	kpool_for_each_own_caller(caller, pool)
		if (kpool_is_run_of(&caller->run, task) && role != KPOOL_RUNNER)
			role = kpool_gives_up(&caller->run) ? KPOOL_TAKER : KPOOL_RUNNER;
	return role;
}

static enum kpool_role kpool_role(struct kpool *named, const struct kpool_task *task)
{
	struct kpool_thread *thread = kpool_current_thread();
	enum kpool_role role = named ? kpool_role_in(named, task) : KPOOL_OUTSIDER;
	struct kpool_shard *last;

	if (thread && thread->worker.state == KPOOL_WORKER_BUSY &&
	    kpool_is_run_of(&thread->worker.run, task))
		return KPOOL_RUNNER;

	last = kpool_hold_last(task);
	if (last) {
		role = max(role, kpool_role_in(last->pool, task));
		kpool_let_go(last);
	}
	return role;
}

/* The one shard of a named pool that can know the task. NULL if no pool is named. */
static struct kpool_shard *kpool_shard_to_ask(struct kpool *pool, const struct kpool_task *task)
{
	u32 id = kpool_last_id(task);

	if (!pool)
		return NULL;
	if (pool->nr_shards == 1 || !id)
		return kpool_first_shard(pool);
	return kpool_shard_with_id(pool, id) ?: kpool_find_running(pool, task) ?:
	       kpool_first_shard(pool);
}

/* Adds to @found. Returns true if this was the task's last shard, so no other need be asked. */
static bool kpool_cancel_in(struct kpool_shard *shard, struct kpool_task *task, unsigned int *found)
{
	bool last;

	kpool_dep_may_call(shard->pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(shard);
	last = kpool_last_id(task) == shard->id;
	*found |= kpool_remove(shard, task);
	kpool_offer_room(shard);
	kpool_commit(shard);
	return last;
}

unsigned int kpool_cancel(struct kpool *pool, struct kpool_task *task)
{
	struct kpool_shard *named = kpool_shard_to_ask(pool, task);
	unsigned int found = 0;
	struct kpool_shard *last;
	bool done;

	/* A task that hops between pools is followed until it stands still. */
	done = named && kpool_cancel_in(named, task, &found);
	while (!done && (last = kpool_hold_last(task))) {
		done = kpool_cancel_in(last, task, &found);
		kpool_let_go(last);
	}
	return found;
}
EXPORT_SYMBOL_GPL(kpool_cancel);

/* Removes the task and bars its submits, which fixes its last pool. */
static unsigned int kpool_bar(struct kpool_task *task)
{
	struct kpool_shard *last;
	unsigned int found = 0;
	bool barred;

	do {
		while (kpool_bars_are_taken(task))
			schedule_timeout_idle(1);
		last = kpool_hold_last(task);
		if (!last) {
			barred = kpool_try_bar(task, 0);
			continue;
		}
		/* In one hold, or a run that the bar ends could be missed. */
		kpool_lock(last);
		barred = kpool_last_id(task) == last->id && kpool_try_bar(task, last->id);
		if (barred)
			found = kpool_remove(last, task);
		kpool_unpin(last);
		kpool_commit(last);
	} while (!barred);
	return found;
}

static void kpool_refuse_submitters(struct kpool *pool, struct kpool_task *task)
{
	kpool_for_each_shard(shard, pool) {
		/* One who comes to wait just now sees the bar, or is admitted after the cancel. */
		if (!data_race(shard->room.nr_blocked))
			continue;
		kpool_lock(shard);
		while (kpool_refuse_blocked_task(shard, task))
			kpool_relax(shard);
		kpool_commit(shard);
	}
}

/* Tells the task's run to stop, and those who wait to submit it that they cannot. */
static unsigned int kpool_halt(struct kpool_shard *shard, struct kpool_task *task)
{
	struct kpool_run *run;

	if (!shard)
		return 0;
	kpool_refuse_submitters(shard->pool, task);
	kpool_dep_may_call(shard->pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(shard);
	run = kpool_find_run(shard, task);
	if (run)
		WRITE_ONCE(run->stop, true);
	kpool_offer_room(shard);
	kpool_commit(shard);
	return run ? KPOOL_RUNNING : 0;
}

/* Which of a task's outcomes in progress to wait for. The task itself is only a key. */
struct kpool_awaited {
	const struct kpool_task *task;
	u16 birth;
	u64 until;	/* the last stamp */
	bool runs_only;
};

static void kpool_wait_for_runs(struct kpool_shard *shard, const struct kpool_awaited *awaited)
	__must_hold(&shard->lock)
{
	struct kpool_run *run;

	while ((run = kpool_match_run(shard, awaited->task, awaited->birth)) &&
	       run->stamp <= awaited->until && !(awaited->runs_only && kpool_gives_up(run)))
		kpool_wait_for_submit(shard, run->stamp);
}

static void kpool_wait_and_let_go(struct kpool_shard *shard, const struct kpool_awaited *awaited)
{
	if (!shard)
		return;
	kpool_lock(shard);
	kpool_wait_for_runs(shard, awaited);
	kpool_unpin(shard);
	kpool_commit(shard);
}

unsigned int kpool_cancel_sync(struct kpool *pool, struct kpool_task *task)
{
	struct kpool_awaited awaited = { .task = task, .until = U64_MAX };
	struct kpool_shard *named, *last;
	enum kpool_role role;
	unsigned int found;

	might_sleep();
	role = kpool_role(pool, task);
	if (role == KPOOL_RUNNER)
		return kpool_cancel(pool, task);
	/* A hand-back waits for the run beside it, but not for another hand-back. */
	awaited.runs_only = role == KPOOL_TAKER;
	kpool_dep_wait(&task->lockdep_map);

	found = kpool_bar(task);
	named = kpool_shard_to_ask(pool, task);
	if (named)
		kpool_hold(named);
	awaited.birth = READ_ONCE(task->birth);
	last = kpool_hold_last(task);

	/* Both runs hear of it before either is awaited. */
	found |= kpool_halt(last, task);
	if (named != last)
		found |= kpool_halt(named, task);
	kpool_wait_and_let_go(last, &awaited);
	kpool_wait_and_let_go(named, &awaited);
	kpool_unbar(task);
	return found;
}
EXPORT_SYMBOL_GPL(kpool_cancel_sync);

/* The only worker never waits for another task there, and in an ordered pool all wait in line. */
static void kpool_check_flush_task(struct kpool_shard *shard, struct kpool_task *task)
{
	if (shard && kpool_task_pending(task))
		kpool_check_reclaim(shard->pool);
	if (!IS_ENABLED(CONFIG_LOCKDEP))
		return;
	if (!shard || !kpool_is_only_worker(shard))
		kpool_dep_wait(&task->lockdep_map);
	if (shard && shard->pool->config.ordered)
		kpool_check_wait(shard->pool);
}

/* In the task's last pool. */
static int kpool_flush_in(struct kpool_shard *shard, struct kpool_task *task)
	__must_hold(&shard->lock)
{
	struct kpool_awaited awaited = { .task = task, .birth = READ_ONCE(task->birth) };
	bool waiting = kpool_waits_in(task, shard->id);

	if (waiting && kpool_is_only_worker(shard))
		return -EDEADLK;
	if (waiting && kpool_place_of(task) == KPOOL_ARMED)
		kpool_timer_expire(shard, kpool_timer_of(task));

	/* The next period of a running timer is not due, and the present one is a run. */
	awaited.until = shard->times.clock;
	if (waiting && kpool_is_due(task))
		kpool_wait_for_submit(shard, task->stamp);
	kpool_wait_for_runs(shard, &awaited);
	return 0;
}

int kpool_flush_task(struct kpool *pool, struct kpool_task *task)
{
	struct kpool_shard *named = kpool_shard_to_ask(pool, task);
	struct kpool_awaited earlier = { .task = task };
	struct kpool_shard *last;
	bool moved;
	int err = 0;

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
		kpool_check_flush_task(last ?: named, task);
		if (!last)
			break;
		kpool_lock(last);
		moved = kpool_last_id(task) != last->id;
		if (!moved)
			err = kpool_flush_in(last, task);
		kpool_unpin(last);
		kpool_commit(last);
	} while (moved);
	kpool_wait_and_let_go(named, &earlier);
	return err;
}
EXPORT_SYMBOL_GPL(kpool_flush_task);
