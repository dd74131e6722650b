// SPDX-License-Identifier: GPL-2.0
/*
 * The hashing sample with its blocks on an unbound or an ordered workqueue. A
 * block's done function follows its run at once, as nothing keeps the order.
 */
#include <crypto/hash.h>
#include <linux/kpool.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static bool ordered;
module_param(ordered, bool, 0444);
MODULE_PARM_DESC(ordered, "Use an ordered workqueue");

struct job {
	struct work_struct work;
	struct kpool_step *step;
};

static struct workqueue_struct *wq;
static struct crypto_shash *shared_tfm;

static void hash_job(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	job->step->fn(job->step);
	job->step->done(job->step);
	kfree(job);
}

static int queue_job(struct kpool_group *group, struct kpool_task *task, long timeout,
		     unsigned int state)
{
	struct job *job = kmalloc(sizeof(*job), GFP_KERNEL);

	if (!job)
		return -ENOMEM;
	job->step = to_kpool_step(task);
	INIT_WORK(&job->work, hash_job);
	queue_work(wq, &job->work);
	return 0;
}

static void end_jobs(struct kpool_group *group, kpool_give_back_t give_back, void *arg)
{
	flush_workqueue(wq);
}

static void *get_tfm(struct kpool *pool)
{
	return shared_tfm;
}

static void warn_of_error(struct kpool *pool, int error)
{
	WARN_ON_ONCE(error);
}

#undef kpool_group_submit_wait_state
#define kpool_group_submit_wait_state	queue_job
#define kpool_group_cancel_sync		end_jobs
#define kpool_worker_data		get_tfm
#define kpool_report_error		warn_of_error

#include "wq_sample.h"
#include "../../samples/hash/kpool_hash.c"

static int __init wq_init(void)
{
	int err;

	shared_tfm = crypto_alloc_shash(algorithm, 0, 0);
	if (IS_ERR(shared_tfm))
		return PTR_ERR(shared_tfm);
	wq = ordered ? alloc_ordered_workqueue(KBUILD_MODNAME, 0) :
		       alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, num_online_cpus());
	err = wq ? hash_init() : -ENOMEM;
	if (err && wq)
		destroy_workqueue(wq);
	if (err)
		crypto_free_shash(shared_tfm);
	return err;
}

static void __exit wq_exit(void)
{
	hash_exit();
	destroy_workqueue(wq);
	crypto_free_shash(shared_tfm);
}
