// SPDX-License-Identifier: GPL-2.0
/* The executors, each with the settings that match a work's concurrency. */
#include <linux/fs.h>
#include <linux/slab.h>

#include "bench.h"

#define BENCH_BATCH	64
#define BENCH_POLL_US	100

const char *const bench_kind_names[] = {
	[BENCH_KPOOL]			= "kpool",
	[BENCH_KPOOL_BATCH]		= "kpool-batch",
	[BENCH_KPOOL_POLL]		= "kpool-poll",
	[BENCH_KPOOL_QUEUE_FIRST]	= "kpool-queue-first",
	[BENCH_KPOOL_FIFO]		= "kpool-fifo",
	[BENCH_KPOOL_CPU]		= "kpool-shard-cpu",
	[BENCH_KPOOL_PINNED]		= "kpool-pinned",
	[BENCH_WQ_UNBOUND]		= "unbound-wq",
	[BENCH_WQ_UNBOUND_HIGHPRI]	= "unbound-highpri-wq",
	[BENCH_WQ_PERCPU]		= "percpu-wq",
	[BENCH_WQ_PERCPU_HIGHPRI]	= "percpu-highpri-wq",
	[BENCH_KTHREAD_WORKER]		= "kthread_worker",
};

/* A pinned pool and a per-CPU workqueue take their limit for each CPU. */
static unsigned int thread_limit(enum bench_kind kind, const struct bench_work *work)
{
	if (!work->threads_per_cpu)
		return work->threads;
	if (kind == BENCH_KPOOL_PINNED || kind == BENCH_WQ_PERCPU ||
	    kind == BENCH_WQ_PERCPU_HIGHPRI)
		return work->threads_per_cpu;
	return work->threads_per_cpu * num_online_cpus();
}

static void unexpected_drop(struct kpool *pool, struct kpool_task *task,
			    enum kpool_drop_reason reason, bool may_sleep)
{
	WARN_ONCE(1, "a task was dropped, so the figure is too low\n");
}

static int create_pool(struct bench_executor *executor, const struct bench_work *work)
{
	enum bench_kind kind = executor->kind;
	struct kpool_config config = {
		.core_threads	= work->core ?: thread_limit(kind, work),
		.max_threads	= thread_limit(kind, work),
		.queue_capacity	= work->capacity ?: BENCH_MAX_ITEMS + 1,
		.growth		= kind == BENCH_KPOOL_QUEUE_FIRST ? KPOOL_GROW_QUEUE_FIRST :
								    KPOOL_GROW_EAGER,
		.idle_poll_us	= kind == BENCH_KPOOL_POLL ? BENCH_POLL_US : 0,
		.sched_fifo	= kind == BENCH_KPOOL_FIFO,
		.fair		= work->fair,
		.max_wait_ms	= work->max_wait_ms,
		.on_drop	= work->max_wait_ms ? unexpected_drop : NULL,
	};

	if (kind == BENCH_KPOOL_CPU)
		config.sharding = KPOOL_SHARD_CPU;
	else if (kind == BENCH_KPOOL_PINNED)
		config.sharding = KPOOL_SHARD_PINNED;
	executor->pool = kpool_create("bench", &config);
	return PTR_ERR_OR_ZERO(executor->pool);
}

/*
 * Unbound workqueues share their threads with all others of equal attributes,
 * so only one that differs starts cold. A module can ask for that only in sysfs.
 */
static int give_own_threads(void)
{
	struct file *file = filp_open("/sys/bus/workqueue/devices/kpool_bench/affinity_strict",
				      O_WRONLY, 0);
	ssize_t written;
	loff_t pos = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	written = kernel_write(file, "1", 1, &pos);
	filp_close(file, NULL);
	return min_t(ssize_t, written, 0);
}

static int create_wq(struct bench_executor *executor, const struct bench_work *work,
		     unsigned int flags)
{
	int err;

	executor->wq = alloc_workqueue("kpool_bench", flags | (work->cold ? WQ_SYSFS : 0),
				       thread_limit(executor->kind, work));
	if (!executor->wq)
		return -ENOMEM;
	err = work->cold ? give_own_threads() : 0;
	if (err)
		destroy_workqueue(executor->wq);
	return err;
}

int bench_create(struct bench_executor *executor, enum bench_kind kind,
		 const struct bench_work *work)
{
	*executor = (struct bench_executor){ .kind = kind };

	switch (kind) {
	case BENCH_WQ_UNBOUND:
		return create_wq(executor, work, WQ_UNBOUND);
	case BENCH_WQ_UNBOUND_HIGHPRI:
		return create_wq(executor, work, WQ_UNBOUND | WQ_HIGHPRI);
	case BENCH_WQ_PERCPU:
		return create_wq(executor, work, 0);
	case BENCH_WQ_PERCPU_HIGHPRI:
		return create_wq(executor, work, WQ_HIGHPRI);
	case BENCH_KTHREAD_WORKER:
		executor->worker = kthread_create_worker(0, "kpool_bench");
		if (IS_ERR(executor->worker))
			return PTR_ERR(executor->worker);
		/* Newer kernels leave it asleep. */
		wake_up_process(executor->worker->task);
		return 0;
	default:
		return create_pool(executor, work);
	}
}

void bench_destroy(struct bench_executor *executor)
{
	if (executor->pool)
		kpool_destroy(executor->pool);
	else if (executor->wq)
		destroy_workqueue(executor->wq);
	else
		kthread_destroy_worker(executor->worker);
}

static void run_body(struct bench_item *item)
{
	if (item->body)
		item->body(item);
}

static void run_task(struct kpool_task *task)
{
	run_body(container_of(task, struct bench_item, task));
}

static void run_work(struct work_struct *work)
{
	run_body(container_of(work, struct bench_item, work));
}

static void run_kwork(struct kthread_work *kwork)
{
	run_body(container_of(kwork, struct bench_item, kwork));
}

static __always_inline void init_item(struct bench_executor *executor, struct bench_item *item)
{
	if (executor->pool)
		kpool_task_init(&item->task, run_task);
	else if (executor->wq)
		INIT_WORK(&item->work, run_work);
	else
		kthread_init_work(&item->kwork, run_kwork);
}

/* An item with no @body is an empty task. */
void bench_prepare(struct bench_executor *executor, struct bench_item *items, unsigned int count,
		   bench_body_t body)
{
	struct bench_item *item;

	for (item = items; item < items + count; item++) {
		item->body = body;
		item->ns = 0;
		init_item(executor, item);
	}
}

static int submit_batches(struct kpool *pool, struct bench_item *items, unsigned int count)
{
	struct kpool_task *tasks[BENCH_BATCH];
	int results[BENCH_BATCH];
	unsigned int size, i;

	for (; count; count -= size, items += size) {
		size = min_t(unsigned int, count, BENCH_BATCH);
		for (i = 0; i < size; i++)
			tasks[i] = &items[i].task;
		if (kpool_submit_batch(pool, tasks, size, results) != size)
			return -EAGAIN;
	}
	return 0;
}

int bench_submit_all(struct bench_executor *executor, struct bench_item *items, unsigned int count)
{
	unsigned int i;

	if (executor->kind == BENCH_KPOOL_BATCH)
		return submit_batches(executor->pool, items, count);
	for (i = 0; i < count; i++)
		if (!bench_submit(executor, &items[i]))
			return -EAGAIN;
	return 0;
}

/* As a driver does with each request. The items keep the bodies that they were prepared with. */
int bench_init_and_submit_all(struct bench_executor *executor, struct bench_item *items,
			      unsigned int count)
{
	struct bench_item *item;

	for (item = items; item < items + count; item++) {
		init_item(executor, item);
		if (!bench_submit(executor, item))
			return -EAGAIN;
	}
	return 0;
}

int bench_flush(struct bench_executor *executor)
{
	if (executor->pool)
		return kpool_flush(executor->pool);
	if (executor->wq)
		flush_workqueue(executor->wq);
	else
		kthread_flush_worker(executor->worker);
	return 0;
}

int bench_flush_item(struct bench_executor *executor, struct bench_item *item)
{
	if (executor->pool)
		return kpool_flush_task(executor->pool, &item->task);
	if (executor->wq)
		flush_work(&item->work);
	else
		kthread_flush_work(&item->kwork);
	return 0;
}
