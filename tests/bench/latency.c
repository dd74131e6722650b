// SPDX-License-Identifier: GPL-2.0
/* Works that report how long a task waits. */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>

#include "../../src/lib/compat.h"
#include "bench.h"

#define BENCH_SERVICE_US	4000
#define BENCH_PROBE_US		1700	/* no multiple of a tick */

int bench_round_trip(struct bench_executor *executor, const struct bench_work *work,
		     struct bench_sample *sample)
{
	unsigned int i;
	int err = 0;

	bench_prepare(executor, bench_items, work->tasks, NULL);
	bench_start(sample);
	for (i = 0; i < work->tasks && !err; i++)
		err = bench_submit(executor, &bench_items[i]) ?
		      bench_flush_item(executor, &bench_items[i]) : -EAGAIN;
	bench_stop(sample, work->tasks);
	return err;
}

static atomic_t backlog;

/* Turns the time of the submit into the time waited. */
static void note_wait(struct bench_item *item)
{
	item->ns = ktime_get_ns() - item->ns;
	atomic_dec(&backlog);
}

static void serve(struct bench_item *item)
{
	note_wait(item);
	usleep_range(BENCH_SERVICE_US, BENCH_SERVICE_US + 1);
}

/* Submits from an interrupt at an even rate, as a device would. */
struct pacer {
	struct hrtimer timer;
	struct bench_executor *executor;
	ktime_t period;
	struct completion done;
	/* The timer's until @done. */
	unsigned int left, accepted, most_waiting;
};

static enum hrtimer_restart pace(struct hrtimer *timer)
{
	struct pacer *pacer = container_of(timer, struct pacer, timer);
	struct bench_item *item = &bench_items[pacer->accepted];
	unsigned int waiting = atomic_inc_return(&backlog);

	item->ns = ktime_get_ns();
	if (bench_submit(pacer->executor, item)) {
		pacer->accepted++;
		pacer->most_waiting = max(pacer->most_waiting, waiting);
	} else {
		atomic_dec(&backlog);
	}
	if (!--pacer->left) {
		complete(&pacer->done);
		return HRTIMER_NORESTART;
	}
	hrtimer_add_expires(timer, pacer->period);
	return HRTIMER_RESTART;
}

static int p99_wait_us(unsigned int count, u64 *result)
{
	u64 *waits = kvmalloc_array(count, sizeof(*waits), GFP_KERNEL);
	unsigned int i;

	if (!waits)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		waits[i] = bench_items[i].ns;
	*result = div_u64(bench_quantile(waits, count, 99), NSEC_PER_USEC);
	kvfree(waits);
	return 0;
}

static int run_paced(struct bench_executor *executor, const struct bench_work *work,
		     unsigned int period_us, bench_body_t body, struct bench_sample *sample)
{
	struct pacer *pacer = kzalloc(sizeof(*pacer), GFP_KERNEL);
	int err;

	if (!pacer)
		return -ENOMEM;
	pacer->executor = executor;
	pacer->period = period_us * NSEC_PER_USEC;
	pacer->left = work->tasks;
	init_completion(&pacer->done);
	kpool_hrtimer_setup(&pacer->timer, pace, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	bench_prepare(executor, bench_items, work->tasks, body);

	bench_start(sample);
	hrtimer_start(&pacer->timer, pacer->period, HRTIMER_MODE_REL_HARD);
	wait_for_completion(&pacer->done);
	hrtimer_cancel(&pacer->timer);
	err = bench_flush(executor);
	bench_stop(sample, pacer->accepted);

	if (work->backlog)
		sample->value = pacer->most_waiting;
	else
		err = err ?: p99_wait_us(pacer->accepted, &sample->value);
	kfree(pacer);
	return err;
}

int bench_overload(struct bench_executor *executor, const struct bench_work *work,
		   struct bench_sample *sample)
{
	return run_paced(executor, work, BENCH_SERVICE_US / work->threads / 2, serve, sample);
}

/* It can be preempted at any moment, as a busy process can. */
static int hog(void *unused)
{
	while (!kthread_should_stop())
		cond_resched();
	return 0;
}

int bench_hogged(struct bench_executor *executor, const struct bench_work *work,
		 struct bench_sample *sample)
{
	unsigned int count = 0, cpu, i;
	struct task_struct **hogs;
	int err = 0;

	hogs = kcalloc(nr_cpu_ids * work->hogs, sizeof(*hogs), GFP_KERNEL);
	if (!hogs)
		return -ENOMEM;
	for_each_online_cpu(cpu) {
		for (i = 0; i < work->hogs && !err; i++) {
			hogs[count] = kthread_run_on_cpu(hog, NULL, cpu, "bench_hog/%u");
			err = PTR_ERR_OR_ZERO(hogs[count]);
			count += !err;
		}
	}
	err = err ?: run_paced(executor, work, BENCH_PROBE_US, note_wait, sample);
	while (count--)
		kthread_stop(hogs[count]);
	kfree(hogs);
	return err;
}
