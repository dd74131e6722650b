// SPDX-License-Identifier: GPL-2.0
/*
 * The TCP sample with its requests on an unbound workqueue. All else is the
 * sample's own code, so the two differ only in what runs the requests.
 */
#include <linux/kpool.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#define CLOSED	ULONG_MAX	/* as a group's label */

static unsigned int max_wait_ms;
module_param(max_wait_ms, uint, 0444);
MODULE_PARM_DESC(max_wait_ms, "Have the handler shed a request that has waited longer");

struct job {
	struct work_struct work;
	struct kpool_group *group;
	struct kpool_task *task;
	ktime_t queued_at;
};

static struct workqueue_struct *wq;

static void echo_shed(struct kpool *unused, struct kpool_task *task,
		      enum kpool_drop_reason reason, bool may_sleep);

static void run_job(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);
	s64 waited_us = ktime_us_delta(ktime_get(), job->queued_at);

	if (READ_ONCE(job->group->label) == CLOSED ||
	    (max_wait_ms && waited_us > max_wait_ms * USEC_PER_MSEC))
		echo_shed(NULL, job->task, KPOOL_DROP_EXPIRED, true);
	else
		job->task->fn(job->task);
	kfree(job);
}

static int queue_job(struct kpool_group *group, struct kpool_task *task)
{
	struct job *job = kmalloc(sizeof(*job), GFP_KERNEL);

	if (!job)
		return -ENOMEM;
	*job = (struct job){ .group = group, .task = task, .queued_at = ktime_get() };
	INIT_WORK(&job->work, run_job);
	queue_work(wq, &job->work);
	return 0;
}

static void end_jobs(struct kpool_group *group, kpool_give_back_t give_back, void *arg)
{
	WRITE_ONCE(group->label, CLOSED);
	flush_workqueue(wq);
}

#define kpool_group_submit	queue_job
#define kpool_group_cancel_sync	end_jobs

#include "wq_sample.h"
#include "../../samples/tcp/kpool_tcp.c"

static int __init wq_init(void)
{
	int err;

	wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, WORKERS);
	if (!wq)
		return -ENOMEM;
	err = echo_init();
	if (err)
		destroy_workqueue(wq);
	return err;
}

static void __exit wq_exit(void)
{
	echo_exit();
	destroy_workqueue(wq);
}
