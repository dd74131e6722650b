// SPDX-License-Identifier: GPL-2.0
/*
 * Cancelling and disabling one task. A cancel looks in two pools, one after the
 * other: the one that it was given, and the one that last accepted the task.
 */
#include <linux/device.h>
#include <linux/export.h>

#include "../core/hold.h"
#include "../core/outcome.h"
#include "../threads/callback.h"
#include "task.h"

/* Adds to @found. Returns true if this was the task's last shard, so no other need be asked. */
static bool kpool_cancel_in(struct kpool_shard *shard, struct kpool_task *task, unsigned int *found)
{
	bool last;

	kpool_dep_may_call(shard->pool, KPOOL_CALLBACK_ROOM);
	kpool_lock(shard);
	last = kpool_stands_in(task, shard->id);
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

/*
 * Removes the task and bars its submits, which fixes its last pool. Returns what
 * kpool_cancel() does, or -EOVERFLOW if it has @limit bars already. Any context.
 */
static int kpool_bar(struct kpool_task *task, unsigned int limit)
{
	struct kpool_shard *last;
	int ret;

	do {
		last = kpool_hold_last(task);
		if (!last) {
			ret = kpool_try_bar(task, 0, limit);
			continue;
		}
		kpool_dep_may_call(last->pool, KPOOL_CALLBACK_ROOM);
		/* In one hold, or a run that the bar ends could be missed. */
		kpool_lock(last);
		ret = kpool_try_bar(task, last->id, limit) ?: kpool_remove(last, task);
		kpool_offer_room(last);
		kpool_unpin(last);
		kpool_commit(last);
	} while (ret == -ESTALE);
	return ret;
}

bool kpool_task_disable(struct kpool_task *task)
{
	int found = kpool_bar(task, KPOOL_MAX_DISABLES);

	return !WARN_ONCE(found < 0, "kpool: a task is disabled too many times\n") &&
	       found & KPOOL_REMOVED;
}
EXPORT_SYMBOL_GPL(kpool_task_disable);

bool kpool_task_enable(struct kpool_task *task)
{
	unsigned int bars = kpool_unbar(task);

	WARN_ONCE(!bars, "kpool: a task is enabled that was not disabled\n");
	return bars <= 1;
}
EXPORT_SYMBOL_GPL(kpool_task_enable);

static void kpool_refuse_submitters(struct kpool *pool, struct kpool_task *task)
{
	kpool_for_each_shard(shard, pool) {
		/* One who comes to wait just now sees the bar, or is admitted after the cancel. */
		if (!data_race(shard->room.nr_blocked + shard->room.nr_aside))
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

unsigned int kpool_cancel_sync(struct kpool *pool, struct kpool_task *task)
{
	struct kpool_awaited awaited = { .task = task, .until = U64_MAX };
	struct kpool_shard *named, *last;
	enum kpool_role role;
	int found;

	might_sleep();
	role = kpool_role(pool, task);
	if (role == KPOOL_RUNNER)
		return kpool_cancel(pool, task);
	/* A hand-back waits for the run beside it, but not for another hand-back. */
	awaited.runs_only = role == KPOOL_TAKER;
	kpool_dep_wait(&task->lockdep_map);

	while ((found = kpool_bar(task, KPOOL_MAX_BARS)) < 0)
		schedule_timeout_idle(1);
	named = kpool_shard_to_ask(pool, task);
	if (named)
		kpool_hold(named);
	awaited.birth = READ_ONCE(task->birth);
	last = kpool_hold_last(task);

	/* Both runs hear of it before either is awaited. */
	found |= kpool_halt(last, task);
	if (named != last)
		found |= kpool_halt(named, task);
	if (last) {
		kpool_lock(last);
		kpool_wait_for_step(last, task);
		kpool_wait_for_runs(last, &awaited);
		kpool_unpin(last);
		kpool_commit(last);
	}
	kpool_wait_and_let_go(named, &awaited);
	kpool_unbar(task);
	return found;
}
EXPORT_SYMBOL_GPL(kpool_cancel_sync);

static void devm_kpool_cancel(void *task)
{
	kpool_cancel_sync(NULL, task);
}

int __devm_kpool_autocancel(struct device *dev, struct kpool_task *task)
{
	return devm_add_action_or_reset(dev, devm_kpool_cancel, task);
}
EXPORT_SYMBOL_GPL(__devm_kpool_autocancel);
