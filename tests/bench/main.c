// SPDX-License-Identifier: GPL-2.0
/*
 * Runs each work on kpool and its peers in turn, round after round, and logs a
 * line of CSV for each pair. Loading the module runs it, on any machine.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>

#include "bench.h"

#define BENCH_MAX_ROUNDS	31
#define BENCH_SPARE_ITEMS	KPOOL_MAX_THREADS	/* to block workers with */

static bool icount;
module_param(icount, bool, 0);
MODULE_PARM_DESC(icount, "Run the works for a guest in which a nanosecond is an instruction");

static bool scaling;
module_param(scaling, bool, 0);
MODULE_PARM_DESC(scaling, "Instead, count locks on 2, 4, 8... CPUs; this takes CPUs offline");

static char *only = "";
module_param(only, charp, 0);
MODULE_PARM_DESC(only, "Run only the works whose names start with this");

static unsigned int rounds = 15;
module_param(rounds, uint, 0);
MODULE_PARM_DESC(rounds, "Rounds of each work, up to 31; slow works take at most 5");

struct bench_item *bench_items;

#define ON(kind)	BIT(BENCH_##kind)
#define PAIR		(ON(KPOOL) | ON(WQ_UNBOUND))
#define PEERS		(PAIR | ON(WQ_PERCPU) | ON(KTHREAD_WORKER))
#define BLOCKING	.kinds = PAIR | ON(KPOOL_QUEUE_FIRST), .timed = true, .slow = true, \
			.core = 5, .threads = 150, .capacity = 300, .tasks = 300
#define OVERLOAD	.kinds = PAIR, .timed = true, .slow = true, .threads = 4, .capacity = 64
#define HOGGED		.kinds = ON(KPOOL_FIFO) | ON(WQ_UNBOUND_HIGHPRI) | ON(WQ_PERCPU_HIGHPRI), \
			.timed = true, .slow = true, .threads = 4, .tasks = 1000
#define WINDOW		.kinds = PAIR | ON(KPOOL_CPU) | ON(KPOOL_PINNED) | ON(WQ_PERCPU), \
			.timed = true, .threads_per_cpu = 2
#define SCALE		.kinds = ON(KPOOL), .counted = true
#define GROUPS(count)	SCALE, .threads = 4, .tasks = 300000, .groups = (count)

static const struct bench_work works[] = {
	{ "burst", "ns", bench_burst, .kinds = PEERS | ON(KPOOL_BATCH), .counted = true,
	  .timed = true, .threads = 4, .tasks = 50000 },
	{ "burst-with-init", "ns", bench_burst, .kinds = PEERS, .counted = true, .threads = 4,
	  .tasks = 50000, .with_init = true },
	{ "burst-reused", "ns", bench_burst, .kinds = PEERS, .counted = true, .threads = 4,
	  .tasks = 50000, .reused = true },
	{ "burst-2-producers", "ns", bench_burst, .kinds = PEERS | ON(KPOOL_BATCH), .timed = true,
	  .threads = 4, .tasks = 50000, .producers = 2 },
	{ "round-trip", "ns", bench_round_trip, .kinds = PEERS | ON(KPOOL_POLL), .counted = true,
	  .timed = true, .threads = 4, .tasks = 2000 },
	{ "cpu-10us", "ns", bench_cpu_bound, .kinds = PEERS, .timed = true, .threads = 4,
	  .tasks = 5000 },
	{ "from-irq", "ns", bench_from_irq, .kinds = PEERS, .counted = true, .timed = true,
	  .threads = 4, .tasks = 16000 },
	{ "window-one-1", "ns", bench_windows, WINDOW, .counted = true, .producers = 1,
	  .window = 1, .tasks = 2000 },
	{ "window-each-1", "ns", bench_windows, WINDOW, .window = 1, .tasks = 2500 },
	{ "window-each-16", "ns", bench_windows, WINDOW, .counted = true, .window = 16,
	  .tasks = 16 * 1500 },
	{ "window-each-4096", "ns", bench_windows, WINDOW, .window = 4096, .tasks = 4096 * 10 },
	{ "window-one-64-spin", "ns", bench_windows, WINDOW, .producers = 1, .window = 64,
	  .spin_us = 50, .tasks = 64 * 32 },
	{ "blocking-cold", "us", bench_blocking, BLOCKING, .cold = true },
	{ "blocking-warm", "us", bench_blocking, BLOCKING },
	{ "overload-wait-0.5s", "us", bench_overload, OVERLOAD, .tasks = 1000 },
	{ "overload-wait-2s", "us", bench_overload, OVERLOAD, .tasks = 4000 },
	{ "overload-backlog-0.5s", "tasks", bench_overload, OVERLOAD, .tasks = 1000,
	  .backlog = true },
	{ "overload-backlog-2s", "tasks", bench_overload, OVERLOAD, .tasks = 4000,
	  .backlog = true },
	{ "hogged-once", "us", bench_hogged, HOGGED, .hogs = 1 },
	{ "hogged-fourfold", "us", bench_hogged, HOGGED, .hogs = 4 },
	{ "waiting-1k", "ns", bench_deep_queue, SCALE, .threads = 4, .tasks = 1000 },
	{ "waiting-30k", "ns", bench_deep_queue, SCALE, .threads = 4, .tasks = 30000 },
	{ "waiting-1m", "ns", bench_deep_queue, SCALE, .threads = 4, .tasks = BENCH_MAX_ITEMS },
	{ "threads-4", "ns", bench_burst, SCALE, .threads = 4, .tasks = 50000 },
	{ "threads-150", "ns", bench_burst, SCALE, .threads = 150, .tasks = 50000 },
	{ "threads-1500", "ns", bench_burst, SCALE, .threads = 1500, .tasks = 50000 },
	{ "threads-1500-busy", "ns", bench_busy_threads, SCALE, .threads = 1500, .tasks = 50000 },
	{ "groups-plain", "ns", bench_groups, SCALE, .threads = 4, .tasks = 30000, .groups = 1 },
	{ "groups-sequence", "ns", bench_sequence, SCALE, .threads = 4, .tasks = 30000 },
	{ "groups-fair-10", "ns", bench_groups, GROUPS(10), .fair = true },
	{ "groups-fair-1k", "ns", bench_groups, GROUPS(1000), .fair = true },
	{ "groups-fair-100k", "ns", bench_groups, GROUPS(100000), .fair = true },
	{ "groups-limited-10", "ns", bench_groups, GROUPS(10), .max_running = 1 },
	{ "groups-limited-1k", "ns", bench_groups, GROUPS(1000), .max_running = 1 },
	{ "groups-limited-100k", "ns", bench_groups, GROUPS(100000), .max_running = 1 },
	{ "expiry-on", "ns", bench_deep_queue, SCALE, .threads = 4, .tasks = 30000,
	  .max_wait_ms = 60000 },
	{ "memory-task", "bytes", bench_task_size, .kinds = PAIR | ON(KTHREAD_WORKER),
	  .counted = true, .threads = 1 },
	{ "memory-pool", "bytes", bench_pool_size, SCALE, .threads = 1 },
	{ "memory-pool-with-files", "bytes", bench_pool_with_files, SCALE, .threads = 1,
	  .tasks = 1000 },
};

/* Adds @sign times the totals of every thread in the system. */
static void add_totals(struct bench_sample *sample, int sign)
{
	struct task_struct *process, *thread;

	/* Brings our own run time up to date. */
	schedule();
	rcu_read_lock();
	for_each_process_thread(process, thread) {
		s64 switches = READ_ONCE(thread->nvcsw) + READ_ONCE(thread->nivcsw);

		sample->cpu_ns += sign * (s64)READ_ONCE(thread->se.sum_exec_runtime);
		sample->switches += sign * switches;
		sample->new_threads += sign;
	}
	rcu_read_unlock();
}

void bench_start(struct bench_sample *sample)
{
	add_totals(sample, -1);
	sample->ns = ktime_get_ns();
}

/* The value is the time for each task, unless the work replaces it. */
void bench_stop(struct bench_sample *sample, unsigned int tasks)
{
	sample->ns = ktime_get_ns() - sample->ns;
	add_totals(sample, 1);
	sample->tasks = tasks;
	sample->value = div_u64(sample->ns, tasks);
}

static int compare(const void *left, const void *right)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

/* Sorts @values. */
u64 bench_quantile(u64 *values, unsigned int count, unsigned int percent)
{
	sort(values, count, sizeof(*values), compare, NULL);
	return values[DIV_ROUND_CLOSEST((count - 1) * percent, 100)];
}

/* One work's rounds on one executor. */
struct bench_series {
	u64 values[BENCH_MAX_ROUNDS];
	u64 cpu_ns[BENCH_MAX_ROUNDS];
	u64 switches[BENCH_MAX_ROUNDS];
};

static int run_once(const struct bench_work *work, enum bench_kind kind,
		    struct bench_series *series, unsigned int round)
{
	struct bench_sample sample = { .tasks = 1 };
	struct bench_executor executor;
	int err;

	/* The last executor's threads and memory are released in the background. */
	msleep(work->cold ? 500 : 20);
	err = bench_create(&executor, kind, work);
	if (err)
		return err;
	err = work->run(&executor, work, &sample);
	bench_destroy(&executor);

	series->values[round] = sample.value;
	series->cpu_ns[round] = div_u64(sample.cpu_ns, sample.tasks);
	series->switches[round] = div_u64(sample.switches * 1000, sample.tasks);
	return err;
}

static int run_work(const struct bench_work *work)
{
	static struct bench_series all[BENCH_KINDS];
	unsigned int count = work->slow ? min(rounds, 5U) : rounds;
	unsigned int round, kind;
	int err;

	for (round = 0; round < count; round++) {
		for_each_set_bit(kind, &work->kinds, BENCH_KINDS) {
			err = run_once(work, kind, &all[kind], round);
			if (err) {
				pr_err("%s failed on %s: %pe\n", work->name, bench_kind_names[kind],
				       ERR_PTR(err));
				return err;
			}
		}
	}

	for_each_set_bit(kind, &work->kinds, BENCH_KINDS) {
		struct bench_series *series = &all[kind];

		pr_info("%s,%s,%s,%llu,%llu,%llu,%llu,%llu\n", work->name, bench_kind_names[kind],
			icount && !strcmp(work->unit, "ns") ? "instructions" : work->unit,
			bench_quantile(series->values, count, 50),
			bench_quantile(series->values, count, 25),
			bench_quantile(series->values, count, 75),
			bench_quantile(series->switches, count, 50),
			bench_quantile(series->cpu_ns, count, 50));
	}
	return 0;
}

static bool is_selected(const struct bench_work *work)
{
	return (icount ? work->counted : work->timed) && strstarts(work->name, only) &&
	       work->producers <= num_online_cpus();
}

static int run_works(void)
{
	const struct bench_work *work;
	int err = 0;

	bench_calibrate();
	pr_info("work,executor,unit,median,q1,q3,switches_per_1000_tasks,cpu_ns_per_task\n");
	for (work = works; work < works + ARRAY_SIZE(works) && !err; work++)
		if (is_selected(work))
			err = run_work(work);
	return err;
}

static int __init bench_init(void)
{
	int err;

	if (!rounds || rounds > BENCH_MAX_ROUNDS)
		return -EINVAL;
	bench_items = vcalloc(BENCH_MAX_ITEMS + BENCH_SPARE_ITEMS, sizeof(*bench_items));
	if (!bench_items)
		return -ENOMEM;
	err = scaling ? bench_scaling(rounds) : run_works();
	vfree(bench_items);
	return err;
}

static void __exit bench_exit(void)
{
}

module_init(bench_init);
module_exit(bench_exit);

MODULE_DESCRIPTION("Compares kpool with workqueues and kthread_worker");
MODULE_LICENSE("GPL");
