// SPDX-License-Identifier: GPL-2.0
/* Chains of tasks at a pool's end, and timers that have no drop callback to go to. */
#include "steps.h"

static const struct {
	const char *name;
	struct kpool_config config;
} pools[] = {
	{ "fixed", { KPOOL_PRESET_FIXED(2, 2) } },
	{ "ordered", { KPOOL_PRESET_SINGLE(2) } },
	{ "no core", { .max_threads = 2, .queue_capacity = 2 } },
};

PARAMS(every_pool, AXIS(pools));

static long resubmit_twice(struct job *job)
{
	return count_of(&job->runs) < 2 ? op_submit(job) : 0;
}

static void drain_waits_for_a_whole_chain_where_a_flush_does_not(struct kunit *test)
{
	struct fixture *f = fixture_start(test, &ROW(test, pools)->config);
	struct call *flush, *drainer;
	int run;

	set_body(f, 0, op_submit, 1);
	set_body(f, 1, resubmit_twice, 1);
	hold(f, 1);
	occupy(f, 0, 0);
	drainer = call_asleep(f, op_drain, 0);
	flush = call_asleep(f, op_flush, 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
	for (run = 1; run <= 3; run++) {
		AWAIT(f, starts(f, 1) == run);
		KUNIT_EXPECT_TRUE(test, call_is_asleep(drainer));
		release(f, 1);
	}
	KUNIT_EXPECT_EQ(test, call_finish(drainer), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 0);

	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_RUNNING);
	feed(f, 2, 2);
	AWAIT(f, runs(f, 2));
}

static void drain_waits_for_no_timer_that_is_not_due(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SCHEDULED(1, job_dropped));

	KUNIT_EXPECT_EQ(test, call(f, op_drain, 0), 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 0), ONE_HOUR), 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule_at_fixed_rate(f->pool, timer_at(f, 1), 0, ONE_HOUR),
			0);
	KUNIT_EXPECT_EQ(test, call(f, op_drain, 0), 0);
	KUNIT_EXPECT_STREQ(test, f->order, "1");
	KUNIT_EXPECT_EQ(test, stats(f)->timers, 2);
}

static const struct {
	const char *name;
	enum kpool_reject policy;
} callers[] = {
	{ "caller-run", KPOOL_REJECT_CALLER_RUNS },
	{ "drop", KPOOL_REJECT_DISCARD },
};

PARAMS(every_caller, AXIS(callers));

static void drain_waits_for_a_caller_and_is_refused_inside(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1), .on_drop = job_drop_and_act,
				  .reject = ROW(test, callers)->policy);
	struct call *caller, *drainer;

	set_body(f, 0, op_drain, 0);
	set_body(f, 1, op_drain, 1);
	occupy(f, 0, 0);
	hold(f, 1);
	caller = call_asleep(f, op_submit_no_wait, 1);
	drainer = call_asleep(f, op_drain, 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), -EDEADLK);
	AWAIT(f, !stats(f)->active);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(drainer));

	release(f, 1);
	KUNIT_EXPECT_EQ(test, call_finish(caller), 0);
	KUNIT_EXPECT_EQ(test, f->jobs[1].result, -EDEADLK);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: bad flush:", f->name), 2);
	KUNIT_EXPECT_EQ(test, call_finish(drainer), 0);
}

static long drain_and_destroy(struct job *job)
{
	kpool_drain_and_destroy(job->f->pool);
	return 0;
}

static void drain_and_destroy_lets_a_chain_finish(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *destroy;

	set_body(f, 0, op_submit, 1);
	set_body(f, 1, op_submit, 2);
	set_body(f, 2, op_submit, 3);
	occupy(f, 0, 0);
	f->destroyed = true;
	destroy = call_asleep(f, drain_and_destroy, 0);
	release(f, 0);
	call_finish(destroy);
	KUNIT_EXPECT_STREQ(test, f->order, "0123");
	KUNIT_EXPECT_EQ(test, fixture_shell("test ! -e /sys/kernel/kpool/%s", f->name), 0);
	kpool_drain_and_destroy(NULL);
}

static long submit_twice(struct job *job)
{
	return op_submit(job) + op_force(job);
}

static void destroy_says_once_that_it_cut_a_chain(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 2));
	struct call *destroy;

	set_body(f, 0, submit_twice, 1);
	occupy(f, 0, 0);
	destroy = destroy_asleep(f);
	AWAIT(f, stats(f)->state == KPOOL_STATE_SHUTDOWN);
	KUNIT_EXPECT_EQ(test, submit(f, 2), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: ", f->name), 0);

	release(f, 0);
	call_finish(destroy);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), 2 * -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: ", f->name), 1);
}

/* Job 0 runs and is armed again, job 1 is periodic, and job 2 is a member of a group. */
static struct fixture *start_with_timers(struct kunit *test)
{
	struct fixture *f = fixture_start(test, &ROW(test, pools)->config);

	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 0), ONE_HOUR), 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule_at_fixed_rate(f->pool, timer_at(f, 1), ONE_HOUR,
							   KPOOL_MIN_PERIOD), 0);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 2), ONE_HOUR), 0);
	return f;
}

static void without_on_drop_shutdown_runs_each_timer_one_last_time(struct kunit *test)
{
	struct fixture *f = start_with_timers(test);

	kpool_shutdown(f->pool);
	release_for_good(f);
	KUNIT_ASSERT_EQ(test, kpool_await_termination(f->pool, fixture_patience()), 0);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
	KUNIT_EXPECT_EQ(test, runs(f, 1), 1);
	KUNIT_EXPECT_EQ(test, runs(f, 2), 1);
	KUNIT_EXPECT_FALSE(test, kpool_task_pending(task_at(f, 1)));
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[0], 0), 0);
	KUNIT_EXPECT_EQ(test, kpool_group_error(&f->groups[0]), 0);
}

static void without_on_drop_shutdown_now_hands_timers_back(struct kunit *test)
{
	struct fixture *f = start_with_timers(test);

	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 3);
	drain(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 1);
}

/* Its next period was accepted when this run began, and is the last. */
static void without_on_drop_destroy_ends_a_running_periodic_task(struct kunit *test)
{
	struct fixture *f = fixture_start(test, &ROW(test, pools)->config);
	struct call *destroy;

	hold(f, 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule_with_fixed_delay(f->pool, timer_at(f, 0), 0, ONE_HOUR),
			0);
	await_starts(f, 0, 0);
	destroy = destroy_asleep(f);
	AWAIT(f, stats(f)->state == KPOOL_STATE_SHUTDOWN);
	release_for_good(f);
	call_finish(destroy);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
}

static void without_on_drop_destroy_starts_a_worker_for_a_timer(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1));

	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 0), ONE_HOUR), 0);
	call_finish(destroy_start(f));
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
}

static struct kunit_case drain_cases[] = {
	KUNIT_CASE_PARAM(drain_waits_for_a_whole_chain_where_a_flush_does_not, every_pool),
	KUNIT_CASE(drain_waits_for_no_timer_that_is_not_due),
	KUNIT_CASE_PARAM(drain_waits_for_a_caller_and_is_refused_inside, every_caller),
	KUNIT_CASE(destroy_says_once_that_it_cut_a_chain),
	KUNIT_CASE_PARAM(without_on_drop_shutdown_runs_each_timer_one_last_time, every_pool),
	KUNIT_CASE_PARAM(without_on_drop_shutdown_now_hands_timers_back, every_pool),
	KUNIT_CASE_PARAM(without_on_drop_destroy_ends_a_running_periodic_task, every_pool),
	KUNIT_CASE(without_on_drop_destroy_starts_a_worker_for_a_timer),
	KUNIT_CASE(drain_and_destroy_lets_a_chain_finish),
	{}
};

FIXTURE_SUITE(drain);
