// SPDX-License-Identifier: GPL-2.0
/* Cancel and flush: what they answer, what they wait for, and that they end. */
#include "steps.h"

static void cancel_says_what_it_found(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));

	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), 0);
	occupy(f, 0, 0);
	feed(f, 1, 3);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), KPOOL_RUNNING);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), 0);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), KPOOL_REMOVED | KPOOL_RUNNING);
	drain(f);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), 0);
	KUNIT_EXPECT_EQ(test, counters(f)->cancelled, 2);
	KUNIT_EXPECT_STREQ(test, f->order, "013");
}

static void cancelled_promise_goes_to_the_head_of_the_queue(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1);

	WRITE_ONCE(f->spawns_held, true);
	feed(f, 0, 1);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, stats(f)->promised, 1);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 0);
	complete_all(&f->spawn_gate);
	await_idle(f);
	KUNIT_EXPECT_STREQ(test, f->order, "1");
}

static void cancel_sync_waits_for_the_run_and_refuses_submits(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4), .on_drop = job_dropped);
	struct call *first, *second;

	set_body(f, 0, op_should_stop, 0);
	occupy(f, 0, 0);
	feed(f, 0, 0);
	first = call_asleep(f, op_cancel_sync, 0);
	second = call_asleep(f, op_cancel_sync, 0);
	KUNIT_EXPECT_EQ(test, submit(f, 0), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_submit_force(f->pool, task_at(f, 0)), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 0), 0), -ECANCELED);

	/* Other tasks neither notice nor end the wait. */
	set_body(f, 1, op_should_stop, 1);
	feed(f, 1, NR_RACERS);
	AWAIT(f, stats(f)->in_flight == 1);
	KUNIT_EXPECT_FALSE(test, result_of(f, 1));
	KUNIT_EXPECT_TRUE(test, call_is_asleep(first));

	release_for_good(f);
	KUNIT_EXPECT_EQ(test, call_finish(first), KPOOL_REMOVED | KPOOL_RUNNING);
	KUNIT_EXPECT_EQ(test, call_finish(second), KPOOL_RUNNING);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
	KUNIT_EXPECT_TRUE(test, result_of(f, 0));

	feed(f, 0, 0);
	await_idle(f);
	KUNIT_EXPECT_FALSE(test, result_of(f, 0));
}

static void cancel_sync_of_a_queued_task_waits_for_nothing(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	feed_held(f, 0, 1);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 1), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 1), 0);
}

static void cancel_sync_stops_a_task_that_resubmits_itself(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1));
	int round;

	set_body(f, 0, op_submit, 0);
	for (round = 0; round < 10; round++) {
		int before = runs(f, 0);

		feed(f, 0, 0);
		AWAIT(f, runs(f, 0) > before + 2);
		KUNIT_EXPECT_NE(test, call(f, op_cancel_sync, 0), 0);
		KUNIT_ASSERT_EQ(test, stats(f)->in_flight, 0);
	}
}

static void cancel_sync_on_the_own_task_acts_as_cancel(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	set_body(f, 0, op_cancel_sync, 0);
	occupy(f, 0, 0);
	feed(f, 0, 0);
	drain(f);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), KPOOL_REMOVED | KPOOL_RUNNING);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
}

/* Returns how many submits were not removed, and so must have run. */
static long submit_and_cancel(struct job *job)
{
	unsigned int i, kept = 0;

	for (i = 0; i < 100; i++) {
		kept += !op_submit(job);
		if (i % 3)
			schedule();
		kept -= !!((i % 2 ? op_cancel(job) : op_cancel_sync(job)) & KPOOL_REMOVED);
	}
	return kept;
}

static void cancel_that_races_a_start_gives_exactly_one_outcome(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));
	long kept;

	race_start(f, submit_and_cancel);
	kept = race_finish(f);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), kept);
	KUNIT_EXPECT_EQ(test, counters(f)->cancelled, NR_RACERS * 100 - kept);
}

static void flush_of_nothing_returns(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1);

	KUNIT_EXPECT_EQ(test, call(f, op_flush, 0), 0);
	KUNIT_EXPECT_EQ(test, call(f, op_flush_task, 0), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 0);
}

static void flush_waits_for_what_came_before_and_no_more(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(3, 4), .on_drop = job_dropped);
	struct call *flush;

	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 9), ONE_HOUR), 0);
	occupy(f, 0, 1);
	flush = call_asleep(f, op_flush, 0);

	/* Later tasks that end must not count in the earlier ones' place. */
	feed(f, 2, 4);
	AWAIT(f, counters(f)->completed == 3);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 9)), KPOOL_REMOVED);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 9), ONE_HOUR), 0);
	occupy(f, 5, 5);
	release(f, 0);
	AWAIT(f, counters(f)->completed == 4);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(flush));

	release(f, 1);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
	KUNIT_EXPECT_EQ(test, runs(f, 1), 1);
	KUNIT_EXPECT_EQ(test, runs(f, 5) + runs(f, 9), 0);
}

static void flush_waits_for_queued_tasks_and_reruns(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));
	struct call *flush, *flush_task;

	occupy(f, 0, 0);
	feed(f, 0, 0);
	occupy(f, 1, 1);
	feed_held(f, 2, 2);
	flush = call_asleep(f, op_flush, 0);
	flush_task = call_asleep(f, op_flush_task, 0);

	release(f, 0);
	AWAIT(f, starts(f, 0) == 2);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(flush_task));
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(flush_task), 0);
	release(f, 1);
	AWAIT(f, counters(f)->completed == 3);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(flush));
	release(f, 2);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
}

static void flush_returns_under_a_steady_producer(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 8));
	unsigned int i;

	for (i = 0; i < 4; i++)
		set_body(f, i, op_submit, i);
	feed(f, 0, 3);
	for (i = 0; i < 4; i++) {
		int before = runs(f, i);

		KUNIT_EXPECT_EQ(test, call(f, i % 2 ? op_flush : op_flush_task, i), 0);
		KUNIT_EXPECT_GT(test, runs(f, i), before);
	}
	KUNIT_EXPECT_GE(test, stats(f)->in_flight, 4);
}

/* Returns how often a submit was refused, or the flush came back before the run. */
static long submit_and_flush(struct job *job)
{
	int i, faults = 0;

	for (i = 1; i <= 80; i++) {
		faults += !!op_submit(job);
		faults += !!(i % 2 ? op_flush(job) : op_flush_task(job));
		faults += count_of(&job->runs) != i;
	}
	return faults;
}

static void worker_is_free_when_a_flush_returns(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF));

	KUNIT_EXPECT_EQ(test, call(f, submit_and_flush, 0), 0);
}

static void racing_flushes_each_see_their_own_run(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));

	race_start(f, submit_and_flush);
	KUNIT_EXPECT_EQ(test, race_finish(f), 0);
}

static void waiters_on_dropped_cancelled_and_returned_tasks_all_wake(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 3),
				  .reject = KPOOL_REJECT_DISCARD_OLDEST, .on_drop = job_dropped);
	struct call *waiters[3], *flush;
	unsigned int i;

	occupy(f, 0, 0);
	feed(f, 1, 3);
	for (i = 0; i < 3; i++)
		waiters[i] = call_asleep(f, op_flush_task, 1 + i);
	flush = call_asleep(f, op_flush, 0);

	feed(f, 4, 4);
	KUNIT_EXPECT_EQ(test, call_finish(waiters[0]), 0);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_finish(waiters[1]), 0);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 2);
	KUNIT_EXPECT_EQ(test, call_finish(waiters[2]), 0);

	KUNIT_EXPECT_TRUE(test, call_is_asleep(flush));
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
}

static void wait_that_includes_the_own_task_is_refused(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));

	set_body(f, 0, op_flush, 0);
	set_body(f, 1, op_flush_task, 1);
	set_body(f, 2, op_await_termination, 2);
	feed(f, 0, 2);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), -EDEADLK);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), -EDEADLK);
	KUNIT_EXPECT_EQ(test, result_of(f, 2), -EDEADLK);
}

static void task_may_wait_for_another_task(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(3, 4));

	kpool_task_init(task_at(f, 0), job_run);
	occupy(f, 0, 0);
	set_body(f, 1, op_flush_task, 0);
	feed(f, 1, 1);
	AWAIT(f, starts(f, 1) && is_asleep(thread_of(f, 1)));
	KUNIT_EXPECT_EQ(test, runs(f, 1), 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), 0);
}

static void task_may_flush_another_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1));
	kpool_task_init(task_at(f, 1), job_run);
	set_body(f, 1, op_flush, 1);
	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_submit(f->other, task_at(f, 1)), 0);
	AWAIT(f, starts(f, 1) && is_asleep(thread_of(f, 1)));
	KUNIT_EXPECT_EQ(test, runs(f, 1), 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), 0);
}

static void ordered_task_cannot_wait_for_one_behind_it(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SINGLE(4));
	struct call *outsider;

	set_body(f, 0, op_flush_task, 2);
	set_body(f, 1, op_flush_task, 0);
	feed_held(f, 0, 2);
	outsider = call_asleep(f, op_flush_task, 2);
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), -EDEADLK);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), 0);
	KUNIT_EXPECT_EQ(test, call_finish(outsider), 0);
}

static struct kunit_case cancel_cases[] = {
	KUNIT_CASE(cancel_says_what_it_found),
	KUNIT_CASE(cancelled_promise_goes_to_the_head_of_the_queue),
	KUNIT_CASE(cancel_sync_waits_for_the_run_and_refuses_submits),
	KUNIT_CASE(cancel_sync_of_a_queued_task_waits_for_nothing),
	KUNIT_CASE(cancel_sync_stops_a_task_that_resubmits_itself),
	KUNIT_CASE(cancel_sync_on_the_own_task_acts_as_cancel),
	KUNIT_CASE(cancel_that_races_a_start_gives_exactly_one_outcome),
	KUNIT_CASE(flush_of_nothing_returns),
	KUNIT_CASE(flush_waits_for_what_came_before_and_no_more),
	KUNIT_CASE(flush_waits_for_queued_tasks_and_reruns),
	KUNIT_CASE(flush_returns_under_a_steady_producer),
	KUNIT_CASE(worker_is_free_when_a_flush_returns),
	KUNIT_CASE(racing_flushes_each_see_their_own_run),
	KUNIT_CASE(waiters_on_dropped_cancelled_and_returned_tasks_all_wake),
	KUNIT_CASE(wait_that_includes_the_own_task_is_refused),
	KUNIT_CASE(task_may_wait_for_another_task),
	KUNIT_CASE(task_may_flush_another_pool),
	KUNIT_CASE(ordered_task_cannot_wait_for_one_behind_it),
	{}
};

FIXTURE_SUITE(cancel);
