// SPDX-License-Identifier: GPL-2.0
/* Jobs: tasks that record what became of them. */
#include "steps.h"

static void job_note_order(struct job *job)
{
	struct fixture *f = job->f;
	unsigned int place = atomic_fetch_inc(&f->order_length);

	WRITE_ONCE(job->turn, place);
	if (place < sizeof(f->order) - 1)
		f->order[place] = job->index < 10 ? '0' + job->index : '+';
}

static void job_act(struct job *job)
{
	if (READ_ONCE(job->held))
		wait_for_completion(&job->gate);
	if (job->body)
		WRITE_ONCE(job->result, job->body(job->target));
}

void job_run(struct kpool_task *task)
{
	struct job *job = job_of(task);

	WRITE_ONCE(job->started_at, ktime_get());
	WRITE_ONCE(job->thread, current);
	job_note_order(job);
	count_up(&job->starts);
	if (count_up(&job->inside) > 1)
		count_up(&job->f->overlaps);

	job_act(job);

	atomic_dec(&job->inside);
	count_up(&job->f->runs);
	count_up(&job->runs);
}
EXPORT_SYMBOL_GPL(job_run);

void job_dropped(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		 bool may_sleep)
{
	struct job *job = job_of(task);

	might_sleep_if(may_sleep);
	/* An owner may free a task here, so it must not be running. */
	if (count_of(&job->inside))
		count_up(&job->f->overlaps);
	WRITE_ONCE(job->reason, reason);
	WRITE_ONCE(job->may_sleep, may_sleep);
	count_up(&job->f->drops);
	count_up(&job->drops);
}
EXPORT_SYMBOL_GPL(job_dropped);

void job_returned(struct kpool_task *task, void *arg)
{
	struct job *job = job_of(task);

	might_sleep();
	job_note_order(job);
	count_up(&job->f->returns);
	count_up(&job->returns);
}
EXPORT_SYMBOL_GPL(job_returned);

/* A drop that behaves as a run does: it waits if the job is held, and does its body. */
void job_drop_and_act(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		      bool may_sleep)
{
	job_dropped(pool, task, reason, may_sleep);
	job_act(job_of(task));
}
EXPORT_SYMBOL_GPL(job_drop_and_act);

/* The same for a hand-back. */
void job_return_and_act(struct kpool_task *task, void *arg)
{
	job_returned(task, arg);
	job_act(job_of(task));
}
EXPORT_SYMBOL_GPL(job_return_and_act);

/* All jobs share a lockdep class; one that another job waits for needs its own init. */
void job_init(struct fixture *f, unsigned int index)
{
	struct job *job = &f->jobs[index];

	job->f = f;
	job->index = index;
	job->target = job;
	init_completion(&job->gate);
	kpool_timer_init(&job->timer, job_run);
}
