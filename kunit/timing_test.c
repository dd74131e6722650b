// SPDX-License-Identifier: GPL-2.0
/* Sampling loses no task and no slow time, and a timer's wait counts from its deadline. */
#include <linux/delay.h>

#include "steps.h"

#define BURST	150
#define SLOW_MS	40
#define SLOW	(SLOW_MS * NSEC_PER_MSEC)

/* A percentile is an estimate within a bucket, and an unsampled time is off by up to a tick. */
#define ABOUT_SLOW ((SLOW - TICK_NSEC) * 4 / 5)

/* In one call, so that most fall into the tick of an earlier one. */
static void feed_burst(struct fixture *f, unsigned int count)
{
	struct kpool_task **tasks = kunit_kcalloc(f->test, count, sizeof(*tasks), GFP_KERNEL);
	int *results = kunit_kcalloc(f->test, count, sizeof(*results), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_TRUE(f->test, tasks && results);
	for (i = 0; i < count; i++)
		tasks[i] = task_at(f, i);
	KUNIT_ASSERT_EQ(f->test, kpool_submit_batch(f->pool, tasks, count, results), count);
}

static const struct load {
	const char *name;
	unsigned int threads, bursts, each;
} loads[] = {
	{ "one task", 1, 1, 1 },
	{ "one burst", 1, 1, BURST },
	{ "bursts on three workers", 3, 7, BURST - 1 },
};

PARAMS(every_load, AXIS(loads));

static bool column_adds_up_to(struct fixture *f, unsigned int column, unsigned int total)
{
	return !fixture_shell("awk '/^[0-9]/ { n += $%u } END { exit n != %u }' %s/%s/histograms",
			      column, total, "/sys/kernel/debug/kpool", f->name);
}

static void histograms_count_each_task_once(struct kunit *test)
{
	const struct load *load = ROW(test, loads);
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(load->threads, BURST));
	unsigned int i, total = load->bursts * load->each;

	for (i = 0; i < load->bursts; i++) {
		feed_burst(f, load->each);
		await_idle(f);
	}
	KUNIT_EXPECT_TRUE(test, column_adds_up_to(f, 3, total));
	KUNIT_EXPECT_TRUE(test, column_adds_up_to(f, 4, total));
}

static long be_slow(struct job *job)
{
	msleep(SLOW_MS);
	return 0;
}

static const struct {
	const char *name;
	unsigned int first, step;
} slow_tasks[] = {
	{ "first", 0, 1 },
	{ "scattered", 37, 41 },
	{ "last", BURST - 2, 1 },
};

PARAMS(every_position, AXIS(slow_tasks));

/* Two of the 150 are slow, which is the least that p99 has to show. */
static void percentiles_see_the_slow_runs_of_a_burst_and_no_more(struct kunit *test)
{
	unsigned int first = ROW(test, slow_tasks)->first, step = ROW(test, slow_tasks)->step;
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, BURST));
	ktime_t start = ktime_get(), elapsed;

	set_body(f, first, be_slow, first);
	set_body(f, first + step, be_slow, first);
	feed_burst(f, BURST);
	await_idle(f);
	elapsed = ktime_get() - start;
	KUNIT_EXPECT_GE(test, kpool_percentile(f->pool, KPOOL_RUN_TIME, 99), ABOUT_SLOW);

	/* Fifteen runs were as long as p90, and on one worker they had to fit into the time. */
	KUNIT_EXPECT_LE(test, kpool_percentile(f->pool, KPOOL_RUN_TIME, 90),
			max_t(u64, div_u64(elapsed, 12), 2 * TICK_NSEC));
}

static void percentiles_see_the_long_waits_at_the_end_of_a_burst(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, BURST));

	set_body(f, BURST - 3, be_slow, 0);
	feed_burst(f, BURST);
	await_idle(f);
	KUNIT_EXPECT_GE(test, kpool_percentile(f->pool, KPOOL_WAIT_TIME, 99), ABOUT_SLOW);
}

static int once(struct fixture *f, ktime_t delay)
{
	return kpool_schedule(f->pool, timer_at(f, 0), delay);
}

static int in_a_group(struct fixture *f, ktime_t delay)
{
	return kpool_group_schedule(&f->groups[0], timer_at(f, 0), delay);
}

static int at_fixed_rate(struct fixture *f, ktime_t delay)
{
	return kpool_schedule_at_fixed_rate(f->pool, timer_at(f, 0), delay, ONE_HOUR);
}

static int with_fixed_delay(struct fixture *f, ktime_t delay)
{
	return kpool_schedule_with_fixed_delay(f->pool, timer_at(f, 0), delay, ONE_HOUR);
}

static int moved(struct fixture *f, ktime_t delay)
{
	return once(f, ONE_HOUR) ?: kpool_reschedule(f->pool, timer_at(f, 0), delay) != KPOOL_MOVED;
}

static const struct {
	const char *name;
	int (*schedule)(struct fixture *f, ktime_t delay);
} timers[] = {
	{ "once", once },
	{ "in a group", in_a_group },
	{ "fixed rate", at_fixed_rate },
	{ "fixed delay", with_fixed_delay },
	{ "moved", moved },
};

static const struct {
	const char *name;
	ktime_t delay;
} pasts[] = { { "just past", -1 }, { "long past", KTIME_MIN } };

PARAMS(every_timer, AXIS(timers));
PARAMS(every_timer_and_past, AXIS(timers), AXIS(pasts));

/* The pool has no worker yet and gets none, so the wait is as long wherever the timer fires. */
static void late_timer_has_waited_since_its_deadline(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1), .on_drop = job_dropped);
	ktime_t end;
	int err;

	WRITE_ONCE(f->spawns_held, true);
	local_irq_disable();
	err = ROW(test, timers)->schedule(f, NSEC_PER_MSEC);
	for (end = ktime_get() + NSEC_PER_MSEC + SLOW; ktime_get() < end;)
		cpu_relax();
	local_irq_enable();
	KUNIT_ASSERT_EQ(test, err, 0);

	AWAIT(f, stats(f)->promised);
	KUNIT_EXPECT_GE(test, f->stats.oldest_wait_ns, SLOW - TICK_NSEC);
	complete_all(&f->spawn_gate);
	AWAIT(f, counters(f)->completed);
	KUNIT_EXPECT_GE(test, kpool_percentile(f->pool, KPOOL_WAIT_TIME, 100), ABOUT_SLOW);
}

static void expect_one_run_that_waited_only_since(struct fixture *f, ktime_t start)
{
	AWAIT(f, counters(f)->completed);
	KUNIT_EXPECT_LE(f->test, kpool_percentile(f->pool, KPOOL_WAIT_TIME, 100) * 4,
			(ktime_get() - start + TICK_NSEC) * 5);
	KUNIT_EXPECT_EQ(f->test, runs(f, 0), 1);
	KUNIT_EXPECT_EQ(f->test, counters(f)->missed_periods, 0);
}

static void deadline_that_has_passed_is_due_now(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SCHEDULED(1, job_dropped));
	ktime_t start = ktime_get();

	KUNIT_ASSERT_EQ(test, ROW(test, timers)->schedule(f, ROW(test, pasts)->delay), 0);
	expect_one_run_that_waited_only_since(f, start);
}

static void flushed_timer_has_waited_since_the_flush(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SCHEDULED(1, job_dropped));
	ktime_t start;

	KUNIT_ASSERT_EQ(test, once(f, ONE_HOUR), 0);
	await_ms(f, SLOW_MS);
	start = ktime_get();
	KUNIT_EXPECT_EQ(test, call(f, op_flush_task, 0), 0);
	expect_one_run_that_waited_only_since(f, start);
}

static struct kunit_case timing_cases[] = {
	KUNIT_CASE_PARAM(histograms_count_each_task_once, every_load),
	KUNIT_CASE_PARAM(percentiles_see_the_slow_runs_of_a_burst_and_no_more, every_position),
	KUNIT_CASE(percentiles_see_the_long_waits_at_the_end_of_a_burst),
	KUNIT_CASE_PARAM(late_timer_has_waited_since_its_deadline, every_timer),
	KUNIT_CASE_PARAM(deadline_that_has_passed_is_due_now, every_timer_and_past),
	KUNIT_CASE(flushed_timer_has_waited_since_the_flush),
	{}
};

FIXTURE_SUITE(timing);
