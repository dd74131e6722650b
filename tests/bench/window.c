// SPDX-License-Identifier: GPL-2.0
/*
 * A driver's load: a producer that is bound to a CPU initialises and submits a
 * window of requests, sleeps until the last has run, and starts again.
 */
#include <linux/completion.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "bench.h"

/* The warm-up is this many times shorter than the measured part. */
#define BENCH_WARM_UP_DIVISOR	8

struct bench_producer {
	struct bench_executor *executor;
	struct bench_item *items;
	struct task_struct *thread;
	unsigned int window, spin_us;
	unsigned int windows;	/* to submit after @go; 0 ends the thread */
	int err;		/* the thread's from @go until @done */
	struct completion go, done;

	/* What the tasks write. */
	atomic_t left ____cacheline_aligned;
	struct completion emptied;
};

static void serve(struct bench_item *item)
{
	struct bench_producer *producer = item->producer;

	if (producer->spin_us)
		bench_spin(producer->spin_us);
	if (atomic_dec_and_test(&producer->left))
		complete(&producer->emptied);
}

static int run_window(struct bench_producer *producer)
{
	int err;

	atomic_set(&producer->left, producer->window);
	err = bench_init_and_submit_all(producer->executor, producer->items, producer->window);
	if (!err)
		wait_for_completion(&producer->emptied);
	return err;
}

static int produce(void *arg)
{
	struct bench_producer *producer = arg;
	unsigned int i;

	for (;;) {
		wait_for_completion(&producer->go);
		if (!producer->windows)
			return 0;
		for (i = 0; i < producer->windows && !producer->err; i++)
			producer->err = run_window(producer);
		complete(&producer->done);
	}
}

static int start_producer(struct bench_producer *producer, struct bench_executor *executor,
			  const struct bench_work *work, struct bench_item *items, unsigned int cpu)
{
	unsigned int i;

	producer->executor = executor;
	producer->items = items;
	producer->window = work->window;
	producer->spin_us = work->spin_us;
	init_completion(&producer->go);
	init_completion(&producer->done);
	init_completion(&producer->emptied);
	bench_prepare(executor, items, work->window, serve);
	for (i = 0; i < work->window; i++)
		items[i].producer = producer;

	producer->thread = kthread_run_on_cpu(produce, producer, cpu, "bench_window/%u");
	if (IS_ERR(producer->thread))
		return PTR_ERR(producer->thread);
	get_task_struct(producer->thread);
	return 0;
}

static void stop_producer(struct bench_producer *producer)
{
	producer->windows = 0;
	complete(&producer->go);
	kthread_stop(producer->thread);
	put_task_struct(producer->thread);
}

static int run_producers(struct bench_producer *producers, unsigned int count, unsigned int windows)
{
	unsigned int i;
	int err = 0;

	/* Or the producer of this CPU could run before the others have been woken. */
	preempt_disable();
	for (i = 0; i < count; i++) {
		producers[i].windows = windows;
		complete(&producers[i].go);
	}
	preempt_enable();

	for (i = 0; i < count; i++) {
		wait_for_completion(&producers[i].done);
		err = err ?: producers[i].err;
	}
	return err;
}

/* The work's tasks are for each producer. The value is the time over the tasks of all. */
int bench_windows(struct bench_executor *executor, const struct bench_work *work,
		  struct bench_sample *sample)
{
	unsigned int wanted = work->producers ?: num_online_cpus();
	unsigned int windows = work->tasks / work->window;
	/* With a gap, so that no two producers' items share a cache line. */
	unsigned int stride = work->window + DIV_ROUND_UP(SMP_CACHE_BYTES, sizeof(*bench_items));
	struct bench_producer *producers;
	unsigned int count = 0, cpu;
	int err = 0;

	if (wanted * stride > BENCH_MAX_ITEMS)
		return -E2BIG;
	producers = kcalloc(wanted, sizeof(*producers), GFP_KERNEL);
	if (!producers)
		return -ENOMEM;
	for_each_online_cpu(cpu) {
		err = start_producer(&producers[count], executor, work,
				     bench_items + count * stride, cpu);
		if (err || ++count == wanted)
			break;
	}

	err = err ?: run_producers(producers, count, DIV_ROUND_UP(windows, BENCH_WARM_UP_DIVISOR));
	if (!err) {
		bench_start(sample);
		err = run_producers(producers, count, windows);
		bench_stop(sample, count * windows * work->window);
	}

	/* After a refusal, the rest of that window still points at its producer. */
	err = bench_flush(executor) ?: err;
	while (count--)
		stop_producer(&producers[count]);
	kfree(producers);
	return err;
}
