// SPDX-License-Identifier: GPL-2.0
/* A pool's health, the stall report and the rejection report. */
#include <linux/sched/task.h>

#include "steps.h"

static int rejection_reports(struct fixture *f)
{
	return fixture_log_count(f, "kpool: %s: rejecting tasks:", f->name);
}

/* Destroy waits for the reports that are under way, so the log is then complete. */
static void finish(struct fixture *f)
{
	release_for_good(f);
	call_finish(destroy_start(f));
}

static void full_pool_is_saturated_until_it_has_room(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 2));

	feed_held(f, 0, 1);
	KUNIT_EXPECT_EQ(test, stats(f)->health, KPOOL_HEALTH_OK);
	feed(f, 2, 2);
	KUNIT_EXPECT_EQ(test, stats(f)->health, KPOOL_HEALTH_SATURATED);
	drain(f);
	await_health(f, KPOOL_HEALTH_OK);
}

static void lowered_limit_can_saturate_a_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, KPOOL_HANDOFF));

	occupy(f, 0, 0);
	KUNIT_EXPECT_EQ(test, stats(f)->health, KPOOL_HEALTH_OK);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 1), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->health, KPOOL_HEALTH_SATURATED);
}

static void each_stall_is_reported_once(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4), .stall_timeout_ms = 100);
	unsigned long start;
	u64 earlier;

	/* Job 0 may itself have waited long enough on a slow machine. */
	occupy(f, 0, 0);
	await_health(f, KPOOL_HEALTH_OK);
	earlier = counters(f)->stalls;

	start = jiffies;
	feed_held(f, 1, 1);
	await_health(f, KPOOL_HEALTH_STALLED);
	KUNIT_EXPECT_GE(test, jiffies_to_msecs(jiffies - start), 100);
	await_ms(f, 250);
	KUNIT_EXPECT_EQ(test, counters(f)->stalls, earlier + 1);

	release(f, 0);
	await_health(f, KPOOL_HEALTH_OK);
	feed(f, 2, 2);
	await_health(f, KPOOL_HEALTH_STALLED);
	KUNIT_EXPECT_EQ(test, counters(f)->stalls, earlier + 2);
	finish(f);
	KUNIT_EXPECT_EQ(test, stall_reports(f), earlier + 2);
}

/* Set only once the scene is, since a slow machine can itself stall a pool. */
static void set_stall_timeout(struct fixture *f, unsigned int ms)
{
	struct kpool_limits limits = limits_of(f);

	limits.stall_timeout_ms = ms;
	KUNIT_ASSERT_EQ(f->test, kpool_set_limits(f->pool, &limits), 0);
}

static void long_task_with_nothing_waiting_is_no_stall(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4), .on_drop = job_dropped);

	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 1), ONE_HOUR), 0);
	set_stall_timeout(f, 10);
	await_ms(f, 1200);
	KUNIT_EXPECT_EQ(test, stats(f)->health, KPOOL_HEALTH_OK);
	KUNIT_EXPECT_EQ(test, counters(f)->stalls, 0);
}

/* Tasks wait throughout, for much longer than the timeout, but one starts every few ticks. */
static void pool_that_makes_progress_is_not_stalled(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4), .stall_timeout_ms = 200);
	unsigned long last = jiffies, earlier, longest = 0;
	u64 stalls;
	int run;

	for (run = 0; run < 2; run++)
		set_body(f, run, op_submit, run);
	feed_held(f, 0, 1);
	for (run = 1; run <= 40; run++) {
		await_ms(f, 15);
		earlier = last;
		last = jiffies;
		release(f, (run - 1) % 2);
		AWAIT(f, starts(f, 0) + starts(f, 1) > run);
		longest = max(longest, jiffies - earlier);
	}
	stalls = counters(f)->stalls;
	longest = max(longest, jiffies - last);

	/* On a machine so slow that there really was such a gap, a stall is the truth. */
	KUNIT_EXPECT_TRUE(test, !stalls || jiffies_to_msecs(longest) >= 200);
}

static void stall_detection_can_be_off(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4),
				  .stall_timeout_ms = KPOOL_STALL_OFF);

	feed_held(f, 0, 1);
	await_ms(f, 1200);
	KUNIT_EXPECT_EQ(test, counters(f)->stalls, 0);
	set_stall_timeout(f, 10);
	await_health(f, KPOOL_HEALTH_STALLED);
}

static void blocked_submitter_counts_as_waiting(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF),
				  .stall_timeout_ms = 20);

	occupy(f, 0, 0);
	await_health(f, KPOOL_HEALTH_SATURATED);
	call_asleep(f, op_submit_wait, 1);
	await_health(f, KPOOL_HEALTH_STALLED);
}

static void blocked_creation_is_reported_as_a_stall(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 4,
				  .stall_timeout_ms = 20);

	WRITE_ONCE(f->spawns_held, true);
	feed(f, 0, 0);
	AWAIT(f, stall_reports(f));
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "threads=1 starting=1 active=0"), 1);
}

static void parent_waits_for_child(struct kpool_task *task)
{
	struct job *job = job_of(task);
	struct job *child = &job->f->jobs[NR_JOBS / 2 + job->index];

	job_run(task);
	if (!op_submit(child))
		job->result = op_flush_task(child);
}

static void stall_report_names_parents_that_wait_for_queued_children(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(18, 18),
				  .stall_timeout_ms = KPOOL_STALL_OFF);
	unsigned int i;

	for (i = 0; i < 18; i++)
		kpool_task_init(task_at(f, i), parent_waits_for_child);
	occupy(f, 0, 17);
	release_for_good(f);
	AWAIT(f, stats(f)->queued == 18);
	set_stall_timeout(f, 20);
	AWAIT(f, counters(f)->stalls);

	/* One more thread is the cure. */
	AWAIT(f, fixture_log_count(f, "task:%s/", f->name) == 3);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 18, 19), 0);
	set_stall_timeout(f, KPOOL_STALL_OFF);
	await_idle(f);
	finish(f);
	KUNIT_EXPECT_GE(test, stall_reports(f), 1);
	KUNIT_EXPECT_GE(test, fixture_log_count(f, "has been in parent_waits_for_child"), 16);
	KUNIT_EXPECT_LE(test, fixture_log_count(f, "has been in "), 16 * stall_reports(f));
	KUNIT_EXPECT_LE(test, fixture_log_count(f, "task:%s/", f->name), 3 * stall_reports(f));
}

static long be_refused_often(struct job *job)
{
	unsigned int i, refused = 0;

	for (i = 0; i < 300; i++)
		refused += op_submit(job) == -EAGAIN;
	return refused;
}

static void rejection_storm_gives_one_report(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .report_interval_ms = KPOOL_MAX_MS);

	occupy(f, 8, 8);
	feed(f, 9, 9);
	race_start(f, be_refused_often);
	KUNIT_EXPECT_EQ(test, race_finish(f), NR_RACERS * 300);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, NR_RACERS * 300);
	finish(f);

	/* It shows the pool as the first rejection found it. */
	KUNIT_EXPECT_EQ(test, rejection_reports(f), 1);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "max_threads=1 queue_capacity=1 growth=eager"),
			1);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "submitted=2 completed=0 rejected=1\n"), 1);
}

static bool refuse_until_reports(struct fixture *f, int reports)
{
	KUNIT_ASSERT_EQ(f->test, submit(f, 1), -EAGAIN);
	return rejection_reports(f) >= reports;
}

static void each_window_has_a_report_of_its_own(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF),
				  .report_interval_ms = 100);
	unsigned long start = jiffies;

	occupy(f, 0, 0);
	AWAIT(f, refuse_until_reports(f, 3));
	KUNIT_EXPECT_GE(test, jiffies_to_msecs(jiffies - start), 200);
}

/* Returns how many reports were logged while no other thread could run on this CPU. */
static long refuse_and_look_at_the_log(struct job *job)
{
	return op_submit(job) == -EAGAIN ? rejection_reports(job->f) : -1;
}

static void submitter_does_none_of_the_logging(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF));
	struct task_struct *monitor = fixture_get_thread("kpool_monitor");
	long reports;

	KUNIT_ASSERT_NOT_NULL(test, monitor);
	occupy(f, 0, 0);
	KUNIT_EXPECT_EQ(test, set_cpus_allowed_ptr(monitor, cpumask_of(0)), 0);
	KUNIT_EXPECT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	reports = call_in_hardirq(f, refuse_and_look_at_the_log, 1);
	KUNIT_EXPECT_EQ(test, set_cpus_allowed_ptr(monitor, cpu_possible_mask), 0);
	put_task_struct(monitor);

	KUNIT_EXPECT_EQ(test, reports, 0);
	AWAIT(f, rejection_reports(f));
}

static bool snapshot_shows(struct fixture *f, const char *pattern)
{
	return !fixture_shell("grep -q '%s' /sys/kernel/debug/kpool/%s/last_rejection", pattern,
			      f->name);
}

static void quiet_pool_keeps_the_snapshot_but_logs_nothing(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF),
				  .quiet_rejections = true);

	occupy(f, 0, 0);
	KUNIT_EXPECT_EQ(test, submit(f, 1), -EAGAIN);
	AWAIT(f, snapshot_shows(f, "running.*job_run"));
	finish(f);
	KUNIT_EXPECT_EQ(test, rejection_reports(f), 0);
}

static struct kunit_case health_cases[] = {
	KUNIT_CASE(full_pool_is_saturated_until_it_has_room),
	KUNIT_CASE(lowered_limit_can_saturate_a_pool),
	KUNIT_CASE(each_stall_is_reported_once),
	KUNIT_CASE(long_task_with_nothing_waiting_is_no_stall),
	KUNIT_CASE(pool_that_makes_progress_is_not_stalled),
	KUNIT_CASE(stall_detection_can_be_off),
	KUNIT_CASE(blocked_submitter_counts_as_waiting),
	KUNIT_CASE(blocked_creation_is_reported_as_a_stall),
	KUNIT_CASE(stall_report_names_parents_that_wait_for_queued_children),
	KUNIT_CASE(rejection_storm_gives_one_report),
	KUNIT_CASE(each_window_has_a_report_of_its_own),
	KUNIT_CASE(submitter_does_none_of_the_logging),
	KUNIT_CASE(quiet_pool_keeps_the_snapshot_but_logs_nothing),
	{}
};

FIXTURE_SUITE(health);
