// SPDX-License-Identifier: GPL-2.0
/* The calls that a running task makes. */
#include <linux/export.h>

#include "../core/caller.h"
#include "../core/commit.h"
#include "../core/member.h"
#include "../threads/worker.h"

/* The record is our own, so it outlives the lock. */
static struct kpool_run *kpool_current_run(struct kpool *pool)
{
	struct kpool_shard *shard = pool->shard;
	struct kpool_thread *thread = kpool_own_thread(pool);
	struct kpool_caller *caller = NULL;

	/* If we are a caller, we see our own increment. */
	if (READ_ONCE(shard->callers.count)) {
		kpool_lock(shard);
		caller = kpool_current_caller(shard);
		kpool_commit(shard);
	}
	if (caller)
		return caller->run.task ? &caller->run : NULL;
	return thread && thread->worker.state == KPOOL_WORKER_BUSY ? &thread->worker.run : NULL;
}

bool kpool_should_stop(struct kpool *pool)
{
	struct kpool_run *run;

	if (READ_ONCE(pool->shard->life.state) >= KPOOL_STATE_STOP)
		return true;
	run = kpool_current_run(pool);
	return run && (READ_ONCE(run->stop) || (run->group && READ_ONCE(run->group->cancelled)));
}
EXPORT_SYMBOL_GPL(kpool_should_stop);

void kpool_report_error(struct kpool *pool, int error)
{
	struct kpool_run *run = kpool_current_run(pool);

	if (WARN_ONCE(!run, "kpool: %s: error reported outside a task\n", pool->name))
		return;
	if (run->error || !error)
		return;
	run->error = error;

	/* At once, so that this error comes first if the task cancels the rest. */
	if (run->group) {
		kpool_lock(pool->shard);
		kpool_group_fail(run->group, error);
		kpool_commit(pool->shard);
	}
}
EXPORT_SYMBOL_GPL(kpool_report_error);

void *kpool_worker_data(struct kpool *pool)
{
	struct kpool_thread *thread = kpool_own_thread(pool);

	return thread ? thread->data : NULL;
}
EXPORT_SYMBOL_GPL(kpool_worker_data);
