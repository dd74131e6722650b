// SPDX-License-Identifier: GPL-2.0
/* The calls that a running task makes. */
#include <linux/export.h>

#include "../core/caller.h"
#include "../core/member.h"
#include "../threads/steps.h"
#include "../threads/worker.h"

/* The outcome of this pool's that the caller is in, or NULL. */
static struct kpool_run *kpool_current_run(struct kpool *pool)
{
	struct kpool_caller *caller = kpool_current_caller(pool);
	struct kpool_thread *thread = kpool_own_thread(pool);

	/* One with a group and no task is making a sequence's done calls. */
	if (caller)
		return caller->run.task || caller->run.group ? &caller->run : NULL;
	return thread && thread->worker.state == KPOOL_WORKER_BUSY ? &thread->worker.run : NULL;
}

struct kpool_task *kpool_current_task(void)
{
	struct kpool_thread *thread = kpool_current_thread();

	return thread && thread->worker.state == KPOOL_WORKER_BUSY ? thread->worker.run.task : NULL;
}
EXPORT_SYMBOL_GPL(kpool_current_task);

bool kpool_should_stop(struct kpool *pool)
{
	struct kpool_run *run;

	/* The first shard is the first to be stopped. */
	if (READ_ONCE(kpool_first_shard(pool)->life.closed_as) == KPOOL_STATE_STOP)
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
	if (run->group)
		kpool_group_fail(run->group, error);
}
EXPORT_SYMBOL_GPL(kpool_report_error);

/* Every step's task has this function. */
void __kpool_step_run(struct kpool_task *task)
{
	struct kpool_step *step = to_kpool_step(task);
	struct kpool_sequence *sequence = READ_ONCE(step->sequence);
	struct kpool_thread *thread = kpool_current_thread();

	step->fn(step);
	/* A submit of the step by itself has no turn to wait for, whatever else it is in. */
	if (sequence && kpool_current_task() == task &&
	    thread->worker.run.group == &sequence->group)
		kpool_finish_step(thread->worker.at, &thread->worker.run, step);
	else
		step->done(step);
}
EXPORT_SYMBOL_GPL(__kpool_step_run);

void *kpool_worker_data(struct kpool *pool)
{
	struct kpool_thread *thread = kpool_own_thread(pool);

	return thread ? thread->data : NULL;
}
EXPORT_SYMBOL_GPL(kpool_worker_data);
