// SPDX-License-Identifier: GPL-2.0
/* Waiting for room: kpool_submit_wait() and the room callback. */
#include "steps.h"

/* For a pool of one thread and a queue of one: job 0 runs, and job 1 waits. */
static void fill(struct fixture *f)
{
	occupy(f, 0, 0);
	feed_held(f, 1, 1);
}

static int room_calls(struct fixture *f)
{
	return count_of(&f->room_calls);
}

static void wait_times_out_and_claims_nothing(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	unsigned long start;

	fill(f);
	start = jiffies;
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 2), 5), -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, jiffies - start, 5);
	KUNIT_EXPECT_EQ(test, stats(f)->blocked_submitters, 0);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 2), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 2), 5), 0);
}

static void policy_applies_when_the_time_is_up(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_CALLER_RUNS);
	unsigned long start;

	fill(f);
	start = jiffies;
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 2), 5), 0);
	KUNIT_EXPECT_GE(test, jiffies - start, 5);
	KUNIT_EXPECT_PTR_EQ(test, thread_of(f, 2), current);
}

static void waiters_are_admitted_oldest_first_and_nothing_barges(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *waiters[3];
	unsigned int i;

	fill(f);
	for (i = 0; i < 3; i++)
		waiters[i] = call_asleep(f, op_submit_wait, 2 + i);
	KUNIT_EXPECT_EQ(test, stats(f)->blocked_submitters, 3);

	/* The room is gone before the waiter has even woken. */
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 1)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, submit(f, 5), -EAGAIN);
	KUNIT_EXPECT_EQ(test, call_finish(waiters[0]), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->blocked_submitters, 2);

	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiters[1]), 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiters[2]), 0);
	await_idle(f);
	KUNIT_EXPECT_STREQ(test, f->order, "0234");
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 1);
}

static void waiter_on_a_handoff_pool_gets_the_free_thread(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF));
	struct call *waiter;

	occupy(f, 0, 0);
	waiter = call_asleep(f, op_submit_wait, 1);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	AWAIT(f, runs(f, 1));
}

static void resize_admits_waiters(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *first, *second;

	fill(f);
	hold(f, 2);
	first = call_asleep(f, op_submit_wait, 2);
	second = call_asleep(f, op_submit_wait, 3);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 3), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->blocked_submitters, 0);
	KUNIT_EXPECT_EQ(test, call_finish(first), 0);
	KUNIT_EXPECT_EQ(test, call_finish(second), 0);
}

static void admission_starts_again_after_a_wait(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *here, *elsewhere;

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	fill(f);
	here = call_asleep(f, op_submit_wait, 2);
	elsewhere = call_asleep(f, op_submit_wait, 3);
	KUNIT_ASSERT_EQ(test, kpool_submit_force(f->pool, task_at(f, 2)), 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->other, timer_at(f, 3), ONE_HOUR), 0);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 1)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_finish(here), -EALREADY);
	KUNIT_EXPECT_EQ(test, call_finish(elsewhere), -EBUSY);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "02");
}

static void shutdown_refuses_waiters(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_CALLER_RUNS);
	struct call *first, *second;

	fill(f);
	first = call_asleep(f, op_submit_wait, 2);
	second = call_asleep(f, op_submit_wait, 3);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, call_finish(first), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, call_finish(second), -ESHUTDOWN);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "01");
}

static void cancel_sync_refuses_a_waiter_with_that_task(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *waiter;

	fill(f);
	call_asleep(f, op_submit_wait, 2);
	waiter = call_asleep(f, op_submit_wait, 3);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 3), 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -ECANCELED);
	KUNIT_EXPECT_EQ(test, stats(f)->blocked_submitters, 1);
}

static long submit_killably(struct job *job)
{
	return kpool_submit_wait_state(job->f->pool, &job->timer.task, MAX_SCHEDULE_TIMEOUT,
				       TASK_KILLABLE);
}

static void fatal_signal_ends_the_wait_and_skips_the_policy(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .reject = KPOOL_REJECT_DISCARD,
				  .on_drop = job_dropped);
	struct call *waiter;

	fill(f);
	waiter = call_asleep(f, submit_killably, 2);
	call_signal(waiter, SIGKILL);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -EINTR);
	KUNIT_EXPECT_EQ(test, stats(f)->blocked_submitters, 0);
	drain(f);
	KUNIT_EXPECT_EQ(test, drops(f, 2) + runs(f, 2), 0);
}

static void acceptance_beats_a_signal(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	unsigned int job;

	fill(f);
	for (job = 2; job < 8; job++) {
		struct call *waiter = call_asleep(f, submit_killably, job);
		unsigned int found;

		/* Give the waiter as little time as possible to wake in between. */
		preempt_disable();
		found = kpool_cancel(f->pool, task_at(f, job - 1));
		call_signal(waiter, SIGKILL);
		preempt_enable();
		KUNIT_EXPECT_EQ(test, found, KPOOL_REMOVED);
		KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	}
}

static long submit_with_short_waits(struct job *job)
{
	unsigned int i, accepted = 0;

	for (i = job->index; i < NR_JOBS; i += NR_RACERS)
		accepted += !kpool_submit_wait(job->f->pool, task_at(job->f, i), 1);
	return accepted;
}

static long sleep_for_a_tick(struct job *job)
{
	return schedule_timeout_uninterruptible(1);
}

/* Room appears at timer ticks, which is also when the waits run out. */
static void timeout_that_races_acceptance_tells_the_truth(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .quiet_rejections = true);
	unsigned int i;
	long accepted;

	for (i = 0; i < NR_JOBS; i++)
		set_body(f, i, sleep_for_a_tick, i);
	race_start(f, submit_with_short_waits);
	accepted = race_finish(f);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), accepted);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, NR_JOBS - accepted);
}

static void own_task_does_not_wait_for_room(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	set_body(f, 0, op_submit_wait, 2);
	fill(f);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), -EAGAIN);
}

static void room_callback_fires_once_after_a_refusal(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_room = count_room_call);

	/* Being full is not a refusal. */
	fill(f);
	release(f, 0);
	await_starts(f, 1, 1);
	feed_held(f, 2, 2);
	KUNIT_EXPECT_EQ(test, submit(f, 3), -EAGAIN);
	KUNIT_EXPECT_EQ(test, submit(f, 4), -EAGAIN);
	KUNIT_EXPECT_EQ(test, room_calls(f), 0);

	release(f, 1);
	AWAIT(f, room_calls(f));
	KUNIT_EXPECT_EQ(test, submit(f, 3), 0);
	drain(f);
	KUNIT_EXPECT_EQ(test, room_calls(f), 1);
}

static void refuse(struct fixture *f)
{
	KUNIT_ASSERT_EQ(f->test, submit(f, 9), -EAGAIN);
}

static void every_way_to_make_room_fires_the_callback(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_room = count_room_call,
				  .on_drop = job_dropped);

	fill(f);
	refuse(f);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_cancel, 1), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, room_calls(f), 1);

	feed(f, 1, 1);
	refuse(f);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 1), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, room_calls(f), 2);

	KUNIT_ASSERT_EQ(test, kpool_group_submit(&f->groups[0], task_at(f, 1)), 0);
	refuse(f);
	KUNIT_EXPECT_EQ(test, kpool_group_cancel(&f->groups[0], NULL, NULL), 1);
	KUNIT_EXPECT_EQ(test, room_calls(f), 3);

	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 1), 0), 0);
	refuse(f);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 1), ONE_HOUR), KPOOL_MOVED);
	KUNIT_EXPECT_EQ(test, room_calls(f), 4);

	feed_held(f, 2, 2);
	refuse(f);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 2), 0);
	KUNIT_EXPECT_EQ(test, room_calls(f), 5);

	feed(f, 3, 3);
	refuse(f);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, room_calls(f), 6);
}

static void room_callback_waits_until_a_submit_could_succeed(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_room = count_room_call);
	struct call *waiter;

	fill(f);
	KUNIT_ASSERT_EQ(test, kpool_submit_force(f->pool, task_at(f, 2)), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 9), 1), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, room_calls(f), 0);

	waiter = call_asleep(f, op_submit_wait, 3);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 1)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	KUNIT_EXPECT_EQ(test, room_calls(f), 0);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 3)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, room_calls(f), 1);
}

/* As a driver restarts its queue: it submits until it is refused again. */
static void submit_the_rest(struct kpool *pool)
{
	struct fixture *f = fixture_of(pool);
	int job;

	for (job = count_of(&f->events); job < NR_JOBS; job++) {
		if (submit(f, job))
			return;
		count_up(&f->events);
	}
}

static void room_callback_may_submit(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 2), .on_room = submit_the_rest);

	hold(f, 0);
	submit_the_rest(f->pool);
	KUNIT_EXPECT_EQ(test, count_of(&f->events), 3);
	release(f, 0);
	AWAIT(f, counters(f)->completed == NR_JOBS);
}

/* The first few calls fill the pool, are refused, and then make room themselves. */
static void refill_and_cancel(struct kpool *pool)
{
	struct fixture *f = fixture_of(pool);

	if (count_up(&f->events) > 1)
		count_up(&f->overlaps);
	if (count_up(&f->room_calls) < 5 && !submit(f, 1) && submit(f, 2) == -EAGAIN)
		kpool_cancel(pool, task_at(f, 1));
	atomic_dec(&f->events);
}

static void room_that_the_callback_makes_is_announced_without_recursion(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_room = refill_and_cancel);

	fill(f);
	refuse(f);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel, 1), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, room_calls(f), 5);
}

static void restart_producer(struct kpool *pool)
{
	count_room_call(pool);
	release(fixture_of(pool), 0);
}

/* Returns how often it was refused. After each refusal only the callback wakes it. */
static long produce_with_backpressure(struct job *job)
{
	unsigned int i, refusals = 0;

	for (i = 0; i < 4 * NR_JOBS; i++) {
		while (submit(job->f, i % NR_JOBS) == -EAGAIN) {
			refusals++;
			complete_all(&job->f->jobs[1].gate);
			complete_all(&job->f->jobs[2].gate);
			wait_for_completion(&job->gate);
		}
	}
	return refusals;
}

static void room_callback_loses_no_wake_up(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, KPOOL_HANDOFF),
				  .on_room = restart_producer);
	long refusals;

	/* These two make sure of a first refusal. */
	hold(f, 1);
	hold(f, 2);
	refusals = call(f, produce_with_backpressure, 0);
	await_idle(f);
	KUNIT_EXPECT_GT(test, refusals, 0);
	KUNIT_EXPECT_EQ(test, room_calls(f), refusals);
}

static struct kunit_case backpressure_cases[] = {
	KUNIT_CASE(wait_times_out_and_claims_nothing),
	KUNIT_CASE(policy_applies_when_the_time_is_up),
	KUNIT_CASE(waiters_are_admitted_oldest_first_and_nothing_barges),
	KUNIT_CASE(waiter_on_a_handoff_pool_gets_the_free_thread),
	KUNIT_CASE(resize_admits_waiters),
	KUNIT_CASE(admission_starts_again_after_a_wait),
	KUNIT_CASE(shutdown_refuses_waiters),
	KUNIT_CASE(cancel_sync_refuses_a_waiter_with_that_task),
	KUNIT_CASE(fatal_signal_ends_the_wait_and_skips_the_policy),
	KUNIT_CASE(acceptance_beats_a_signal),
	KUNIT_CASE(timeout_that_races_acceptance_tells_the_truth),
	KUNIT_CASE(own_task_does_not_wait_for_room),
	KUNIT_CASE(room_callback_fires_once_after_a_refusal),
	KUNIT_CASE(every_way_to_make_room_fires_the_callback),
	KUNIT_CASE(room_callback_waits_until_a_submit_could_succeed),
	KUNIT_CASE(room_callback_may_submit),
	KUNIT_CASE(room_that_the_callback_makes_is_announced_without_recursion),
	KUNIT_CASE(room_callback_loses_no_wake_up),
	{}
};

FIXTURE_SUITE(backpressure);
