// SPDX-License-Identifier: GPL-2.0
/*
 * Makes every workqueue call and logs what comes of it. The log must be the same after kpool-port
 * has converted this file. Nothing here depends on speed: order is forced with completions.
 */
#define pr_fmt(fmt) "seen: " fmt

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/devm-helpers.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

/* The number tells the places apart, since their text and lines change. */
#define SEE(what) pr_info("%s: %d is %ld\n", __func__, __COUNTER__ - FIRST, (long)(what))
#define NEVER (3600 * HZ)
#define SOON_MS 30
#define CROWD 20

enum { FIRST = __COUNTER__ };

struct job {
	struct delayed_work dwork;
	struct workqueue_struct *queue;
	struct completion started, go;
	bool held;
	int runs, links, cpu, nice;
	bool is_current;
	ktime_t at;
};

struct item {
	struct work_struct work;
	struct completion started, go;
	bool held;
	int runs, cpu, turn;
};

static struct workqueue_struct *ordered, *per_cpu, *unbound, *tunable;
static atomic_t turns;

static void item_fn(struct work_struct *work)
{
	struct item *item = from_work(item, work, work);

	item->cpu = raw_smp_processor_id();
	item->turn = atomic_inc_return(&turns);
	complete(&item->started);
	if (item->held)
		wait_for_completion(&item->go);
	item->runs++;
}

static void item_init(struct item *item, bool held)
{
	memset(item, 0, sizeof(*item));
	item->held = held;
	init_completion(&item->started);
	init_completion(&item->go);
	INIT_WORK(&item->work, item_fn);
}

static void job_fn(struct work_struct *work)
{
	struct job *job = container_of(to_delayed_work(work), struct job, dwork);

	job->at = ktime_get();
	job->cpu = raw_smp_processor_id();
	job->nice = task_nice(current);
	job->is_current = current_work() == &job->dwork.work;
	job->runs++;
	if (job->runs < job->links) {
		usleep_range(1000, 2000);
		queue_delayed_work(job->queue, &job->dwork, 0);
	}
	complete(&job->started);
}

static void job_init(struct job *job)
{
	memset(job, 0, sizeof(*job));
	init_completion(&job->started);
	INIT_DELAYED_WORK(&job->dwork, job_fn);
}

static struct item gate, item, crowd[CROWD];
static struct job job;

static void hold(struct workqueue_struct *queue)
{
	item_init(&gate, true);
	queue_work(queue, &gate.work);
	wait_for_completion(&gate.started);
}

static void release(void)
{
	complete(&gate.go);
	flush_work(&gate.work);
}

static void await_job(void)
{
	wait_for_completion(&job.started);
	flush_work(&job.dwork.work);
}

static int last_cpu(void)
{
	return cpumask_last(cpu_online_mask);
}

static void results(void)
{
	item_init(&item, false);
	SEE(flush_work(&item.work));
	SEE(cancel_work_sync(&item.work));
	SEE(work_busy(&item.work));
	hold(ordered);
	SEE(work_busy(&gate.work) == WORK_BUSY_RUNNING);
	SEE(queue_work(ordered, &item.work));
	SEE(queue_work(ordered, &item.work));
	SEE(queue_work(unbound, &item.work));
	SEE(work_pending(&item.work));
	SEE(work_busy(&item.work) == WORK_BUSY_PENDING);
	SEE(cancel_work(&item.work));
	SEE(cancel_work(&item.work));
	SEE(queue_work(ordered, &item.work));
	SEE(cancel_work_sync(&item.work));
	SEE(queue_work(ordered, &gate.work));
	SEE(work_busy(&gate.work));
	SEE(cancel_work(&gate.work));
	release();
	SEE(item.runs);
	SEE(gate.runs);
}

static void disabling(void)
{
	item_init(&item, false);
	hold(ordered);
	queue_work(ordered, &item.work);
	SEE(disable_work(&item.work));
	SEE(disable_work_sync(&item.work));
	release();
	SEE(queue_work(ordered, &item.work));
	SEE(enable_work(&item.work));
	SEE(queue_work(ordered, &item.work));
	enable_and_queue_work(ordered, &item.work);
	flush_workqueue(ordered);
	SEE(item.runs);

	job_init(&job);
	queue_delayed_work(unbound, &job.dwork, NEVER);
	SEE(disable_delayed_work(&job.dwork));
	SEE(disable_delayed_work_sync(&job.dwork));
	SEE(queue_delayed_work(unbound, &job.dwork, 0));
	mod_delayed_work(unbound, &job.dwork, 0);
	SEE(delayed_work_pending(&job.dwork));
	SEE(enable_delayed_work(&job.dwork));
	SEE(enable_delayed_work(&job.dwork));
	__flush_workqueue(unbound);
	SEE(job.runs);
}

static void stays_pending(unsigned long delay)
{
	job_init(&job);
	SEE(queue_delayed_work(unbound, &job.dwork, delay));
	msleep(SOON_MS);
	SEE(cancel_delayed_work_sync(&job.dwork));
	SEE(job.runs);
}

static void delays(void)
{
	int negative = -1;
	ktime_t start;

	stays_pending(NEVER);
	stays_pending(400UL * 24 * 3600 * HZ);
	stays_pending(MAX_JIFFY_OFFSET);

	job_init(&job);
	schedule_delayed_work(&job.dwork, msecs_to_jiffies(negative));
	msleep(SOON_MS);
	SEE(cancel_delayed_work(&job.dwork));

	/* A deadline that has passed. */
	queue_delayed_work(unbound, &job.dwork, negative * 5);
	await_job();

	/* A delay in jiffies may begin late in a tick. */
	start = ktime_sub_ns(ktime_get(), 2 * TICK_NSEC);
	queue_delayed_work(unbound, &job.dwork, msecs_to_jiffies(SOON_MS));
	await_job();
	SEE(ktime_ms_delta(job.at, start) >= SOON_MS);
	start = ktime_sub_ns(ktime_get(), 2 * TICK_NSEC);
	queue_delayed_work(unbound, &job.dwork, HZ / 10);
	await_job();
	SEE(ktime_ms_delta(job.at, start) >= MSEC_PER_SEC / 10);
	SEE(job.runs);
	SEE(job.is_current);
}

static void flush_leaves_the_timer(void)
{
	job_init(&job);
	queue_delayed_work(unbound, &job.dwork, NEVER);
	SEE(queue_delayed_work(unbound, &job.dwork, 0));
	SEE(flush_work(&job.dwork.work));
	flush_workqueue(unbound);
	drain_workqueue(unbound);
	SEE(delayed_work_pending(&job.dwork));
	SEE(job.runs);
	flush_delayed_work(&job.dwork);
	SEE(job.runs);
	SEE(flush_delayed_work(&job.dwork));
}

static void mod_moves_to_another_queue(void)
{
	job_init(&job);
	hold(ordered);
	SEE(mod_delayed_work(ordered, &job.dwork, NEVER));
	SEE(mod_delayed_work(ordered, &job.dwork, 0));
	SEE(mod_delayed_work(system_highpri_wq, &job.dwork, 0));
	await_job();
	SEE(job.nice);
	release();
	flush_workqueue(ordered);
	SEE(job.runs);
}

static void chains_finish(void)
{
	job_init(&job);
	job.queue = alloc_workqueue("port_chain", 0, 0);
	if (!job.queue)
		return;
	job.links = 10;
	queue_delayed_work(job.queue, &job.dwork, 0);
	drain_workqueue(job.queue);
	SEE(job.runs);
	job.links = 20;
	SEE(queue_delayed_work(job.queue, &job.dwork, 0));
	destroy_workqueue(job.queue);
	SEE(job.runs);
}

static void cpus(void)
{
	int any = WORK_CPU_UNBOUND, here;

	item_init(&item, false);
	job_init(&job);
	queue_work_on(last_cpu(), per_cpu, &item.work);
	flush_work(&item.work);
	SEE(item.cpu == last_cpu());
	schedule_work_on(0, &item.work);
	flush_work(&item.work);
	SEE(item.cpu);

	here = get_cpu();
	queue_work_on(any, per_cpu, &item.work);
	put_cpu();
	flush_work(&item.work);
	SEE(item.cpu == here);
	here = get_cpu();
	schedule_work(&item.work);
	put_cpu();
	flush_work(&item.work);
	SEE(item.cpu == here);

	queue_work_node(first_online_node, unbound, &item.work);
	flush_work(&item.work);
	SEE(item.runs);

	queue_delayed_work_on(last_cpu(), per_cpu, &job.dwork, 1);
	await_job();
	SEE(job.cpu == last_cpu());
	schedule_delayed_work_on(last_cpu(), &job.dwork, NEVER);
	SEE(mod_delayed_work_on(0, per_cpu, &job.dwork, 1));
	await_job();
	SEE(job.cpu);
	queue_delayed_work_on(WORK_CPU_UNBOUND, per_cpu, &job.dwork, 1);
	await_job();
	SEE(job.runs);
}

static int nice_on(struct workqueue_struct *queue)
{
	job_init(&job);
	queue_delayed_work(queue, &job.dwork, 0);
	await_job();
	return job.nice;
}

static void system_queues(void)
{
	struct workqueue_struct *queues[] = {
		system_wq, system_percpu_wq, system_long_wq, system_highpri_wq, system_unbound_wq,
		system_dfl_wq, system_freezable_wq, system_power_efficient_wq,
		system_freezable_power_efficient_wq,
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(queues); i++)
		SEE(nice_on(queues[i]));
}

static void start_crowd(struct workqueue_struct *queue)
{
	int i;

	for (i = 0; i < CROWD; i++) {
		item_init(&crowd[i], true);
		queue_work_on(0, queue, &crowd[i].work);
	}
}

/* How many have started, once as many as are expected have. */
static int started(int expected)
{
	int i, count = 0;

	for (i = 0; i < expected; i++) {
		wait_for_completion(&crowd[i].started);
		complete(&crowd[i].started);
	}
	msleep(SOON_MS);
	for (i = 0; i < CROWD; i++)
		count += completion_done(&crowd[i].started);
	return count;
}

static bool ends_in_order(struct workqueue_struct *queue)
{
	bool in_order = true;
	int i;

	for (i = 0; i < CROWD; i++)
		complete(&crowd[i].go);
	destroy_workqueue(queue);
	for (i = 1; i < CROWD; i++)
		in_order &= crowd[i].runs == 1 && crowd[i].turn > crowd[i - 1].turn;
	return in_order;
}

static void limits(void)
{
	struct workqueue_struct *queues[] = {
		alloc_ordered_workqueue("port_%s", WQ_FREEZABLE, "same"),
		create_singlethread_workqueue("port_same"),
		create_freezable_workqueue("100% of port/soc@0:codec"),
		create_workqueue(KBUILD_MODNAME),
	};
	struct workqueue_struct *queue;
	int i;

	for (i = 0; i < ARRAY_SIZE(queues) && queues[i]; i++) {
		start_crowd(queues[i]);
		SEE(started(1));
		SEE(ends_in_order(queues[i]));
	}

	queue = alloc_workqueue("port_wide", 0, 0);
	if (!queue)
		return;
	start_crowd(queue);
	SEE(started(CROWD));
	ends_in_order(queue);

	queue = alloc_workqueue("port_narrow", WQ_CPU_INTENSIVE, 3);
	if (!queue)
		return;
	start_crowd(queue);
	SEE(started(3));
	workqueue_set_max_active(queue, 5);
	SEE(started(5));
	ends_in_order(queue);

	queue = alloc_workqueue("port_single", WQ_UNBOUND, 1);
	if (!queue)
		return;
	start_crowd(queue);
	SEE(started(1));
	workqueue_set_max_active(queue, 2);
	SEE(started(2));
	ends_in_order(queue);
}

static void flush_fn(struct work_struct *work)
{
	flush_workqueue(per_cpu);
}

/* Another queue with a rescuer would warn of this flush. */
static void legacy_queues_flush_quietly(void)
{
	struct workqueue_struct *queue = create_singlethread_workqueue("port_legacy");
	static DECLARE_WORK(work, flush_fn);

	if (!queue)
		return;
	SEE(queue_work(queue, &work));
	destroy_workqueue(queue);
}

/* The calm queue has no rescuer, which would run the item at nice -20 if a worker were slow. */
static void with_flags(bool urgent)
{
	unsigned int flags = WQ_FREEZABLE;
	struct workqueue_struct *queue;

	if (urgent)
		flags |= WQ_HIGHPRI | WQ_MEM_RECLAIM;
	else
		flags |= WQ_UNBOUND;
	queue = alloc_workqueue("port_flags", flags, 0);
	if (!queue)
		return;
	SEE(nice_on(queue));
	queue_delayed_work_on(last_cpu(), queue, &job.dwork, 0);
	await_job();
	SEE(!urgent || job.cpu == last_cpu());
	destroy_workqueue(queue);
}

static atomic_t counted;

static void count_fn(struct work_struct *work)
{
	atomic_inc(&counted);
}

static DECLARE_WORK(static_work, count_fn);
static DECLARE_DELAYED_WORK(static_dwork, count_fn);

static struct {
	struct work_struct work;
	struct delayed_work dwork;
} statics = {
	.work = __WORK_INITIALIZER(statics.work, count_fn),
	.dwork = __DELAYED_WORK_INITIALIZER(statics.dwork, count_fn, 0),
};

static void initialisers(void)
{
	struct delayed_work dwork;
	struct work_struct work;

	INIT_WORK_ONSTACK(&work, count_fn);
	INIT_DELAYED_WORK_ONSTACK(&dwork, count_fn);
	SEE(schedule_work(&work));
	SEE(schedule_work(&static_work));
	SEE(schedule_work(&statics.work));
	SEE(schedule_delayed_work(&dwork, NEVER));
	SEE(schedule_delayed_work(&static_dwork, NEVER));
	SEE(schedule_delayed_work(&statics.dwork, NEVER));
	flush_work(&work);
	flush_work(&static_work);
	flush_work(&statics.work);
	flush_delayed_work(&dwork);
	flush_delayed_work(&static_dwork);
	flush_delayed_work(&statics.dwork);
	SEE(atomic_xchg(&counted, 0));
	SEE(statics.work.func == count_fn);
	destroy_work_on_stack(&work);
	destroy_delayed_work_on_stack(&dwork);
}

static void destroy_action(void *queue)
{
	destroy_workqueue(queue);
}

static void unbinding(void)
{
	struct device *dev = root_device_register(KBUILD_MODNAME);
	static struct delayed_work dwork;
	struct workqueue_struct *queue;
	static struct work_struct work;

	if (IS_ERR(dev))
		return;
	queue = alloc_ordered_workqueue("port_managed", 0);
	SEE(queue && !devm_add_action_or_reset(dev, destroy_action, queue));
	SEE(devm_work_autocancel(dev, &work, count_fn));
	SEE(devm_delayed_work_autocancel(dev, &dwork, count_fn));
	hold(ordered);
	queue_work(ordered, &work);
	schedule_delayed_work(&dwork, NEVER);
	root_device_unregister(dev);
	SEE(work_pending(&work));
	SEE(delayed_work_pending(&dwork));
	release();
	SEE(atomic_xchg(&counted, 0));
}

struct request {
	struct completion done;
	struct work_struct work;
	bool in_softirq;
};

static void request_fn(struct work_struct *work)
{
	struct request *request = container_of(work, struct request, work);

	request->in_softirq = in_serving_softirq();
	complete(&request->done);
}

static void both_bh_and_thread(void)
{
	static struct request request;

	init_completion(&request.done);
	INIT_WORK(&request.work, request_fn);
	queue_work(system_bh_wq, &request.work);
	wait_for_completion(&request.done);
	SEE(request.in_softirq);
	INIT_WORK(&request.work, request_fn);
	queue_work(unbound, &request.work);
	wait_for_completion(&request.done);
	SEE(request.in_softirq);
}

/* Only the Kbuild says what kernels_helper() is, so it is a function from outside the folder. */
static void both_outside_and_own_queue(void)
{
	static struct request request;

	init_completion(&request.done);
	INIT_WORK(&request.work, request_fn);
	kernels_helper(&request.work);
	wait_for_completion(&request.done);
	SEE(request.in_softirq);
	INIT_WORK(&request.work, request_fn);
	queue_work(ordered, &request.work);
	flush_workqueue(ordered);
	SEE(completion_done(&request.done));
}

static DECLARE_COMPLETION(stayed);

static void staying_fn(struct work_struct *work)
{
	complete(&stayed);
}

static DECLARE_DEFERRABLE_WORK(static_deferrable, staying_fn);

static void no_counterpart(void)
{
	struct workqueue_struct *queue = alloc_workqueue("port_stays", 0, 0);
	static struct delayed_work deferrable;
	static struct execute_work foreign;
	static struct rcu_work rcu;

	if (!queue)
		return;
	INIT_RCU_WORK(&rcu, staying_fn);
	SEE(queue_rcu_work(queue, &rcu));
	flush_rcu_work(&rcu);
	INIT_DEFERRABLE_WORK(&deferrable, staying_fn);
	SEE(queue_delayed_work(queue, &deferrable, 0));
	SEE(queue_delayed_work(queue, &static_deferrable, 0));
	INIT_WORK(&foreign.work, staying_fn);
	SEE(queue_work(queue, &foreign.work));
	flush_workqueue(queue);
	SEE(workqueue_congested(WORK_CPU_UNBOUND, queue));
	destroy_workqueue(queue);
	SEE(stayed.done);
}

static void calls_exit(void)
{
	if (ordered)
		destroy_workqueue(ordered);
	if (per_cpu)
		destroy_workqueue(per_cpu);
	if (unbound)
		destroy_workqueue(unbound);
	if (tunable)
		destroy_workqueue(tunable);
}

static int __init calls_init(void)
{
	ordered = alloc_ordered_workqueue("port_ordered", 0);
	per_cpu = alloc_workqueue("port_per_cpu", 0, 0);
	unbound = alloc_workqueue("port_fixed", WQ_UNBOUND, WQ_UNBOUND_MAX_ACTIVE);
	tunable = alloc_workqueue("port_tunable", WQ_UNBOUND | WQ_SYSFS, 4);
	if (!ordered || !per_cpu || !unbound || !tunable) {
		calls_exit();
		return -ENOMEM;
	}

	results();
	disabling();
	delays();
	flush_leaves_the_timer();
	mod_moves_to_another_queue();
	chains_finish();
	cpus();
	system_queues();
	limits();
	legacy_queues_flush_quietly();
	with_flags(false);
	with_flags(true);
	initialisers();
	unbinding();
	both_bh_and_thread();
	both_outside_and_own_queue();
	no_counterpart();
	return 0;
}

module_init(calls_init);
module_exit(calls_exit);
MODULE_DESCRIPTION("Makes every workqueue call, before and after conversion");
MODULE_LICENSE("GPL");
