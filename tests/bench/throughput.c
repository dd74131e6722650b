// SPDX-License-Identifier: GPL-2.0
/* Works that submit many tasks and report the time until the last has ended. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/sched/task.h>

#include "bench.h"

#define BENCH_SPIN_US		10
#define BENCH_BLOCK_US		(20 * USEC_PER_MSEC)
#define BENCH_TASKS_PER_IRQ	8

static unsigned long loops_per_ms;	/* set once, before any work */

static noinline void spin(unsigned long loops)
{
	while (loops--)
		barrier();	/* or the loop is optimised away */
}

/* A fixed amount of work: a loop on the clock would count time off the CPU too. */
void bench_calibrate(void)
{
	const unsigned long loops = 1000000;
	u64 best = U64_MAX, start;
	int i;

	for (i = 0; i < 10; i++) {
		start = ktime_get_ns();
		spin(loops);
		best = min(best, ktime_get_ns() - start);
	}
	loops_per_ms = div64_u64((u64)loops * NSEC_PER_MSEC, best);
}

void bench_spin(unsigned int us)
{
	spin(loops_per_ms * us / USEC_PER_MSEC);
}

static void spin_body(struct bench_item *item)
{
	bench_spin(BENCH_SPIN_US);
}

static void block_body(struct bench_item *item)
{
	usleep_range(BENCH_BLOCK_US, BENCH_BLOCK_US + 1);
}

static int submit_and_flush(struct bench_executor *executor, struct bench_item *items,
			    unsigned int count)
{
	return bench_submit_all(executor, items, count) ?: bench_flush(executor);
}

/* Runs the work's tasks once, and leaves them newly initialised unless it wants them reused. */
static int warm_up(struct bench_executor *executor, const struct bench_work *work,
		   bench_body_t body)
{
	int err;

	bench_prepare(executor, bench_items, work->tasks, body);
	err = submit_and_flush(executor, bench_items, work->tasks);
	if (!err && !work->reused)
		bench_prepare(executor, bench_items, work->tasks, body);
	return err;
}

static int measure(struct bench_executor *executor, struct bench_item *items, unsigned int count,
		   struct bench_sample *sample)
{
	int err;

	bench_start(sample);
	err = submit_and_flush(executor, items, count);
	bench_stop(sample, count);
	return err;
}

static int measure_with_init(struct bench_executor *executor, unsigned int count,
			     struct bench_sample *sample)
{
	int err;

	bench_start(sample);
	err = bench_init_and_submit_all(executor, bench_items, count) ?: bench_flush(executor);
	bench_stop(sample, count);
	return err;
}

struct producer {
	struct bench_executor *executor;
	struct bench_item *items;
	unsigned int count;
	struct completion done;
	int err;	/* the producer's until @done */
};

static int produce(void *arg)
{
	struct producer *producer = arg;

	producer->err = bench_submit_all(producer->executor, producer->items, producer->count);
	complete(&producer->done);
	return 0;
}

/* The caller is one producer, and a thread on another CPU is the second. */
static int measure_two_producers(struct bench_executor *executor, unsigned int count,
				 struct bench_sample *sample)
{
	struct producer other = { executor, bench_items + count / 2, count - count / 2 };
	struct task_struct *thread;
	int err;

	init_completion(&other.done);
	thread = kthread_create(produce, &other, "bench_producer");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	get_task_struct(thread);

	bench_start(sample);
	kthread_bind(thread, cpumask_any_but(cpu_online_mask, raw_smp_processor_id()));
	wake_up_process(thread);
	err = bench_submit_all(executor, bench_items, count / 2);
	wait_for_completion(&other.done);
	err = err ?: other.err ?: bench_flush(executor);
	bench_stop(sample, count);

	kthread_stop(thread);
	put_task_struct(thread);
	return err;
}

int bench_burst(struct bench_executor *executor, const struct bench_work *work,
		struct bench_sample *sample)
{
	int err = warm_up(executor, work, NULL);

	if (err)
		return err;
	if (work->with_init)
		return measure_with_init(executor, work->tasks, sample);
	if (work->producers == 2)
		return measure_two_producers(executor, work->tasks, sample);
	return measure(executor, bench_items, work->tasks, sample);
}

int bench_cpu_bound(struct bench_executor *executor, const struct bench_work *work,
		    struct bench_sample *sample)
{
	return warm_up(executor, work, spin_body) ?:
	       measure(executor, bench_items, work->tasks, sample);
}

int bench_blocking(struct bench_executor *executor, const struct bench_work *work,
		   struct bench_sample *sample)
{
	int err;

	bench_prepare(executor, bench_items, work->tasks, block_body);
	err = work->cold ? 0 : warm_up(executor, work, block_body);
	err = err ?: measure(executor, bench_items, work->tasks, sample);
	sample->value = div_u64(sample->ns, NSEC_PER_USEC);

	/* A cold start that found its threads there already measured something else. */
	if (work->cold && executor->kind != BENCH_KPOOL_QUEUE_FIRST &&
	    sample->new_threads < (int)work->threads / 4)
		return -EEXIST;
	return err;
}

struct irq_producer {
	struct irq_work irq_work;
	struct bench_executor *executor;
	struct bench_item *next;	/* the interrupt's until irq_work_sync() */
	int err;			/* the same */
};

static void submit_in_irq(struct irq_work *irq_work)
{
	struct irq_producer *producer = container_of(irq_work, struct irq_producer, irq_work);

	producer->err = bench_submit_all(producer->executor, producer->next, BENCH_TASKS_PER_IRQ);
	producer->next += BENCH_TASKS_PER_IRQ;
}

int bench_from_irq(struct bench_executor *executor, const struct bench_work *work,
		   struct bench_sample *sample)
{
	struct irq_producer producer = {
		.irq_work	= IRQ_WORK_INIT_HARD(submit_in_irq),
		.executor	= executor,
		.next		= bench_items,
		.err		= warm_up(executor, work, NULL),
	};
	int err;

	bench_start(sample);
	while (!producer.err && producer.next < bench_items + work->tasks) {
		irq_work_queue(&producer.irq_work);
		irq_work_sync(&producer.irq_work);
		/* irq_work_sync() orders nothing; this pairs with the release of the work. */
		smp_rmb();
	}
	err = producer.err ?: bench_flush(executor);
	bench_stop(sample, work->tasks);
	return err;
}

static DECLARE_COMPLETION(gate);
static DECLARE_COMPLETION(at_gate);

static void gate_body(struct bench_item *item)
{
	complete(&at_gate);
	wait_for_completion(&gate);
}

/* Keeps @count workers inside tasks until the gate opens. */
int bench_block_workers(struct bench_executor *executor, struct bench_item *items,
			unsigned int count)
{
	int err;

	reinit_completion(&gate);
	bench_prepare(executor, items, count, gate_body);
	err = bench_submit_all(executor, items, count);
	while (!err && count--)
		wait_for_completion(&at_gate);
	return err;
}

void bench_release_workers(void)
{
	complete_all(&gate);
}

/* Every task waits in the queue before the first one starts. */
int bench_deep_queue(struct bench_executor *executor, const struct bench_work *work,
		     struct bench_sample *sample)
{
	int err = warm_up(executor, work, NULL) ?:
		  bench_block_workers(executor, bench_items + work->tasks, work->threads);

	bench_start(sample);
	err = err ?: bench_submit_all(executor, bench_items, work->tasks);
	bench_release_workers();
	err = bench_flush(executor) ?: err;
	bench_stop(sample, work->tasks);
	return err;
}

/* All workers but four are inside other tasks, which fills the table of runs. */
int bench_busy_threads(struct bench_executor *executor, const struct bench_work *work,
		       struct bench_sample *sample)
{
	int err = warm_up(executor, work, NULL) ?:
		  bench_block_workers(executor, bench_items + work->tasks, work->threads - 4);

	bench_start(sample);
	err = err ?: bench_submit_all(executor, bench_items, work->tasks) ?:
	      bench_flush_item(executor, &bench_items[work->tasks - 1]);
	bench_stop(sample, work->tasks);
	bench_release_workers();
	return err;
}
