// SPDX-License-Identifier: GPL-2.0
#include <linux/export.h>

#include "../core/caller.h"
#include "../core/commit.h"
#include "../core/hold.h"
#include "../core/ids.h"
#include "../core/outcome.h"
#include "../core/route.h"
#include "../core/step.h"
#include "../core/wait.h"
#include "../threads/worker.h"
#include "task.h"

static bool kpool_is_run_of(const struct kpool_run *run, const struct kpool_task *task)
{
	return run->task == task && run->birth == READ_ONCE(task->birth);
}

/* Is @run, which is ours, in the sequence of a step that may be waiting for it? */
static bool kpool_is_fellow_step(const struct kpool_run *run, struct kpool_task *task)
{
	struct kpool_sequence *sequence;

	if (task->fn != __kpool_step_run || !run->group || !run->group->step_fn)
		return false;
	sequence = container_of(run->group, struct kpool_sequence, group);
	/* The hand-back of a step that its done function has resubmitted must wait for that. */
	return READ_ONCE(to_kpool_step(task)->sequence) == sequence ||
	       (!kpool_gives_up(run) && READ_ONCE(sequence->doing) == to_kpool_step(task));
}

static enum kpool_role kpool_role_in(struct kpool *pool, struct kpool_task *task)
{
	enum kpool_role role = KPOOL_OUTSIDER;

	kpool_for_each_own_caller(caller, pool)
		if (kpool_is_fellow_step(&caller->run, task))
			role = KPOOL_RUNNER;
		else if (kpool_is_run_of(&caller->run, task) && role != KPOOL_RUNNER)
			role = kpool_gives_up(&caller->run) ? KPOOL_TAKER : KPOOL_RUNNER;
	return role;
}

enum kpool_role kpool_role(struct kpool *named, struct kpool_task *task)
{
	struct kpool_thread *thread = kpool_current_thread();
	enum kpool_role role = named ? kpool_role_in(named, task) : KPOOL_OUTSIDER;
	struct kpool_shard *last;

	if (thread && thread->worker.state == KPOOL_WORKER_BUSY &&
	    (kpool_is_run_of(&thread->worker.run, task) ||
	     kpool_is_fellow_step(&thread->worker.run, task)))
		return KPOOL_RUNNER;

	last = kpool_hold_last(task);
	if (last) {
		role = max(role, kpool_role_in(last->pool, task));
		kpool_let_go(last);
	}
	return role;
}

/* The one shard of a named pool that can know the task. NULL if no pool is named. */
struct kpool_shard *kpool_shard_to_ask(struct kpool *pool, const struct kpool_task *task)
{
	u32 id = kpool_last_id(task);

	if (!pool)
		return NULL;
	if (pool->nr_shards == 1 || !id)
		return kpool_first_shard(pool);
	return kpool_shard_with_id(pool, id) ?: kpool_find_running(pool, task) ?:
	       kpool_first_shard(pool);
}

/* For a step between its two functions, which has no run record. Returns true if it waited. */
bool kpool_wait_for_step(struct kpool_shard *shard, struct kpool_task *task)
	__must_hold(&shard->lock)
{
	u64 stamp = kpool_lingering_stamp(shard, task);

	if (stamp)
		kpool_wait_for_submit(shard, stamp);
	return stamp;
}

/* Returns true if there was one. */
bool kpool_wait_for_runs(struct kpool_shard *shard, const struct kpool_awaited *awaited)
	__must_hold(&shard->lock)
{
	struct kpool_run *run;
	bool waited = false;

	while ((run = kpool_match_run(shard, awaited->task, awaited->birth)) &&
	       run->stamp <= awaited->until && !(awaited->runs_only && kpool_gives_up(run))) {
		kpool_wait_for_submit(shard, run->stamp);
		waited = true;
	}
	return waited;
}

void kpool_wait_and_let_go(struct kpool_shard *shard, const struct kpool_awaited *awaited)
{
	if (!shard)
		return;
	kpool_lock(shard);
	kpool_wait_for_runs(shard, awaited);
	kpool_unpin(shard);
	kpool_commit(shard);
}

unsigned int kpool_task_busy(struct kpool_task *task)
{
	struct kpool_shard *last;
	unsigned int busy;
	bool there;

	while ((last = kpool_hold_last(task))) {
		kpool_lock(last);
		there = kpool_stands_in(task, last->id);
		busy = (kpool_waits_in(task, last->id) ? KPOOL_PENDING : 0) |
		       (kpool_is_running(last, task) ? KPOOL_RUNNING : 0);
		kpool_unpin(last);
		kpool_commit(last);
		if (there)
			return busy;
	}
	return 0;
}
EXPORT_SYMBOL_GPL(kpool_task_busy);
