// SPDX-License-Identifier: GPL-2.0
/* Single calls that start, change or end a crowd of workers. */
#include <linux/cpumask.h>
#include <linux/delay.h>
#include <linux/sched/stat.h>

#include "meter.h"
#include "scale.h"

static struct kpool *pool;
static unsigned int nr_workers;

static int set_up(struct kpool *pool, void **data)
{
	arrive(NULL);
	return 0;
}

static void tear_down(struct kpool *pool, void *data)
{
}

static void await_threads(unsigned int count)
{
	struct kpool_stats stats;

	do {
		usleep_range(1000, 1100);
		kpool_get_stats(pool, &stats);
	} while (stats.threads != count || stats.starting);
}

static void raise_maximum(void)
{
	/* Each new worker arrives twice: in its set-up, and in its task. */
	expect(2 * (nr_workers - 1));
	WARN_ON(kpool_resize(pool, 1, nr_workers));
	wait_for_completion(&all_came);
}

static void lower_maximum(void)
{
	WARN_ON(kpool_resize(pool, 1, 1));
	await_threads(1);
}

static void call_prestart(void)
{
	WARN_ON(kpool_prestart(pool) != nr_workers - 1);
}

static void prestart(void)
{
	expect(nr_workers - 1);
	meter_in_interrupt(call_prestart);
	wait_for_completion(&all_came);
}

static void call_renew(void)
{
	WARN_ON(kpool_renew_workers(pool));
}

static void renew(void)
{
	expect(nr_workers);
	meter_in_interrupt(call_renew);
	wait_for_completion(&all_came);
}

static void place(void)
{
	WARN_ON(kpool_set_nice(pool, 1) || kpool_set_cpumask(pool, cpumask_of(0)));
}

static void call_get_stats(void)
{
	struct kpool_stats stats;

	kpool_get_stats(pool, &stats);
	WARN_ON(stats.active != nr_workers);
}

static void look(void)
{
	meter_in_interrupt(call_get_stats);
	read_files();
}

static void expire(void)
{
	struct kpool_limits limits;

	kpool_get_limits(pool, &limits);
	limits.core_threads = 1;
	limits.keep_alive_ms = 1;
	WARN_ON(kpool_set_limits(pool, &limits));
	await_threads(1);
}

static void shut_down(void)
{
	kpool_shutdown(pool);
	WARN_ON(kpool_await_termination(pool, MAX_SCHEDULE_TIMEOUT));
}

static void measure(const char *step, void (*call)(void))
{
	meter_rest();
	/* A renewal lasts for seconds, which would take the fine sensor too long. */
	meter_start_with(call == renew ? METER_COARSE_NS : METER_FINE_NS);
	call();
	/* What the call has left for the workers to do counts too. */
	while (!single_task_running())
		usleep_range(100, 110);
	if (call == lower_maximum || call == expire || call == shut_down)
		meter_await_frees();
	meter_stop(step, nr_workers);
}

static void grow_core(void)
{
	struct kpool_limits limits;

	kpool_get_limits(pool, &limits);
	limits.core_threads = nr_workers;
	limits.max_threads = nr_workers;
	limits.keep_alive_ms = KPOOL_MAX_MS;
	WARN_ON(kpool_set_limits(pool, &limits));
}

int scale_workers(unsigned int size)
{
	struct kpool_config config = {
		KPOOL_PRESET_FIXED(1, size),
		.keep_alive_ms = KPOOL_MAX_MS,
		.stall_timeout_ms = KPOOL_STALL_OFF,
		.renewal_delay_ms = 1,
		.worker_setup = set_up,
		.worker_teardown = tear_down,
	};
	unsigned int i;

	nr_workers = size;
	expect(1);
	pool = kpool_create("scale", &config);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	wait_for_completion(&all_came);
	plug_pool(pool);
	init_items(size - 1, arrive_and_block);
	for (i = 0; i < size - 1; i++)
		WARN_ON_ONCE(kpool_submit(pool, &items[i].task));

	measure("workers: raise the maximum over a long queue", raise_maximum);
	measure("workers: look at busy ones, also in an interrupt", look);
	for (i = 0; i < size; i++)
		complete(&gate);
	measure("workers: lower the maximum", lower_maximum);

	grow_core();
	measure("workers: prestart them in an interrupt", prestart);
	measure("workers: renew them in an interrupt", renew);
	measure("workers: set their nice value and CPUs", place);
	measure("workers: shorten the keep-alive", expire);

	grow_core();
	prestart();
	measure("workers: shut idle ones down", shut_down);
	kpool_destroy(pool);
	return 0;
}
