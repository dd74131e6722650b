// SPDX-License-Identifier: GPL-2.0
/* Delayed and periodic tasks. */
#include "steps.h"

#define MS NSEC_PER_MSEC

static void schedule_in(struct fixture *f, unsigned int job, ktime_t delay)
{
	KUNIT_ASSERT_EQ(f->test, kpool_schedule(f->pool, timer_at(f, job), delay), 0);
}

static void repeat(struct fixture *f, unsigned int job, ktime_t delay, ktime_t period)
{
	KUNIT_ASSERT_EQ(f->test,
			kpool_schedule_at_fixed_rate(f->pool, timer_at(f, job), delay, period), 0);
}

static ktime_t started_at(struct fixture *f, unsigned int job)
{
	return READ_ONCE(f->jobs[job].started_at);
}

static void timer_never_fires_early(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);
	ktime_t due[20];
	unsigned int i;

	/* Out of order, and behind one that is far off, so that the earliest keeps changing. */
	schedule_in(f, 99, ONE_HOUR);
	for (i = 0; i < ARRAY_SIZE(due); i++) {
		ktime_t delay = (i * 7 % 20) * 3 * MS;

		due[i] = ktime_get() + delay;
		schedule_in(f, i, delay);
	}
	AWAIT(f, counters(f)->completed == ARRAY_SIZE(due));
	for (i = 0; i < ARRAY_SIZE(due); i++)
		KUNIT_EXPECT_GE(test, started_at(f, i), due[i]);
	KUNIT_EXPECT_EQ(test, stats(f)->timers, 1);
}

static void due_timers_pass_the_capacity_in_order_of_expiry(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	unsigned int i;

	occupy(f, 0, 0);
	feed(f, 1, 1);
	for (i = 2; i < NR_JOBS; i++)
		schedule_in(f, i, 30 * MS);
	AWAIT(f, stats(f)->queued == NR_JOBS - 1);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);
	drain(f);
	KUNIT_EXPECT_TRUE(test, strstarts(f->order, "0123456789"));
}

static void storm_of_expiries_loses_none(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 2, .queue_capacity = 1,
				  .on_drop = job_dropped);
	ktime_t due = ktime_get() + 100 * MS;
	unsigned int i;

	for (i = 0; i < NR_JOBS; i++)
		schedule_in(f, i, max_t(ktime_t, due - ktime_get(), 1));
	await_idle(f);
	KUNIT_EXPECT_EQ(test, counters(f)->completed, NR_JOBS);
}

/* With interrupts off, so that on this CPU the hrtimer has yet to see them. */
static long let_timers_fall_due_then_flush(struct job *job)
{
	unsigned int i;
	ktime_t due;
	long err = 0;

	local_irq_disable();
	for (i = 1; i < NR_JOBS; i++)
		err |= kpool_schedule(job->f->pool, timer_at(job->f, i), ns_to_ktime(1));
	for (due = ktime_get() + 1; ktime_get() <= due;)
		cpu_relax();
	local_irq_enable();
	return err ?: op_flush(job) ?: count_of(&job->f->runs);
}

static void flush_waits_for_every_timer_that_is_due(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);

	KUNIT_EXPECT_EQ(test, call(f, let_timers_fall_due_then_flush, 0), NR_JOBS - 1);
}

static void armed_timer_counts_as_waiting(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	schedule_in(f, 0, ONE_HOUR);
	KUNIT_EXPECT_EQ(test, kpool_schedule(f->pool, timer_at(f, 0), 0), -EALREADY);
	KUNIT_EXPECT_EQ(test, submit(f, 0), -EALREADY);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->other, timer_at(f, 0), 0), -EBUSY);
	KUNIT_EXPECT_EQ(test, stats(f)->queue_remaining, 1);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 0);
}

static void only_an_armed_timer_has_time_remaining(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	ktime_t due = ktime_get() + ONE_HOUR, remaining;

	KUNIT_EXPECT_EQ(test, kpool_timer_remaining(f->pool, timer_at(f, 0)), 0);
	schedule_in(f, 0, ONE_HOUR);
	remaining = kpool_timer_remaining(f->pool, timer_at(f, 0));
	KUNIT_EXPECT_LE(test, remaining, ONE_HOUR);
	KUNIT_EXPECT_GE(test, remaining, due - ktime_get());

	hold(f, 1);
	repeat(f, 1, 0, ONE_HOUR);
	await_starts(f, 1, 1);
	KUNIT_EXPECT_EQ(test, kpool_timer_remaining(f->pool, timer_at(f, 1)), 0);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 0), 0), KPOOL_MOVED);
	KUNIT_EXPECT_EQ(test, kpool_timer_remaining(f->pool, timer_at(f, 0)), 0);
}

static void cancelling_the_earliest_timer_leaves_the_next_armed(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	ktime_t due;

	schedule_in(f, 0, 40 * MS);
	due = ktime_get() + 80 * MS;
	schedule_in(f, 1, 80 * MS);
	kpool_cancel(f->pool, task_at(f, 0));
	await_idle(f);
	KUNIT_EXPECT_GE(test, started_at(f, 1), due);
}

static long schedule_in_an_hour(struct job *job)
{
	return kpool_schedule(job->f->pool, &job->timer, ONE_HOUR);
}

static long reschedule_soon(struct job *job)
{
	return kpool_reschedule(job->f->pool, &job->timer, MS);
}

static void hard_interrupt_arms_moves_and_cancels_timers(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1,
				  .on_drop = job_dropped);

	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, schedule_in_an_hour, 0), 0);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, schedule_in_an_hour, 1), 0);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_cancel, 0), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, reschedule_soon, 1), KPOOL_MOVED);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, reschedule_soon, 2), 0);
	await_idle(f);
	KUNIT_EXPECT_STREQ(test, f->order, "12");
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 3);
}

static void reschedule_takes_a_due_timer_out_of_the_queue(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4), .on_drop = job_dropped);
	struct call *flush;

	occupy(f, 0, 0);
	schedule_in(f, 1, 0);
	schedule_in(f, 2, 0);
	schedule_in(f, 3, 0);
	flush = call_asleep(f, op_flush, 0);

	/* Job 1 is already due, and so keeps its turn. */
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 1), 0), KPOOL_MOVED);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 2), ONE_HOUR), KPOOL_MOVED);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
	KUNIT_EXPECT_STREQ(test, f->order, "013");

	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 2), 0), KPOOL_MOVED);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, runs(f, 2), 1);
}

static void reschedule_keeps_the_period_only_of_a_waiting_timer(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4), .on_drop = job_dropped);

	repeat(f, 1, ONE_HOUR, MS);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 1), MS), KPOOL_MOVED);
	AWAIT(f, runs(f, 1) >= 3);
	KUNIT_EXPECT_TRUE(test, call(f, op_cancel_sync, 1) & KPOOL_REMOVED);

	/* Now it comes through a plain submit, which must not bring the period back. */
	occupy(f, 0, 0);
	feed(f, 1, 1);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 1), MS), KPOOL_MOVED);
	drain(f);
}

static void flush_task_makes_a_timer_due_now(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);

	schedule_in(f, 0, ONE_HOUR);
	repeat(f, 1, ONE_HOUR, ONE_HOUR);
	KUNIT_EXPECT_EQ(test, call(f, op_flush, 0), 0);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 0);
	KUNIT_EXPECT_EQ(test, call(f, op_flush_task, 0), 0);
	KUNIT_EXPECT_EQ(test, call(f, op_flush_task, 1), 0);
	KUNIT_EXPECT_STREQ(test, f->order, "01");
	KUNIT_EXPECT_EQ(test, stats(f)->timers, 1);
	KUNIT_EXPECT_EQ(test, kpool_timer_missed(timer_at(f, 1)), 0);
}

static void timer_that_falls_due_during_its_run_waits_for_it(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4), .on_drop = job_dropped);

	occupy(f, 0, 0);
	schedule_in(f, 0, MS);
	AWAIT(f, !stats(f)->timers);
	feed(f, 1, 1);
	AWAIT(f, runs(f, 1));
	KUNIT_EXPECT_EQ(test, starts(f, 0), 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
}

/* Each period is either run or missed, so run n is due that many periods in. */
static void fixed_rate_keeps_to_its_grid(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);
	ktime_t period = 5 * MS, origin = ktime_get();
	int run;

	hold(f, 0);
	repeat(f, 0, 0, period);
	for (run = 0; run < 10; run++) {
		AWAIT(f, starts(f, 0) > run);
		KUNIT_EXPECT_GE(test, started_at(f, 0),
				origin + (run + kpool_timer_missed(timer_at(f, 0))) * period);
		release(f, 0);
	}
}

static void fixed_rate_runs_once_after_a_stall_of_ten_periods(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);
	ktime_t period = 20 * MS, origin = ktime_get();
	unsigned long missed;

	hold(f, 0);
	repeat(f, 0, 0, period);
	await_starts(f, 0, 0);
	await_ms(f, 210);
	KUNIT_EXPECT_EQ(test, starts(f, 0), 1);

	release(f, 0);
	AWAIT(f, starts(f, 0) == 2);
	missed = kpool_timer_missed(timer_at(f, 0));
	KUNIT_EXPECT_GE(test, missed, 10);
	KUNIT_EXPECT_EQ(test, counters(f)->missed_periods, missed);
	KUNIT_EXPECT_GE(test, started_at(f, 0), origin + (missed + 1) * period);
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 3);
}

static void fixed_delay_counts_from_the_end_of_the_run(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);
	int run;

	hold(f, 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule_with_fixed_delay(f->pool, timer_at(f, 0), 0, 20 * MS),
			0);
	for (run = 1; run < 5; run++) {
		ktime_t ended;

		AWAIT(f, starts(f, 0) == run);
		await_ms(f, 25);
		ended = ktime_get();
		release(f, 0);
		AWAIT(f, starts(f, 0) > run);
		KUNIT_EXPECT_GE(test, started_at(f, 0), ended + 20 * MS);
	}
	KUNIT_EXPECT_EQ(test, counters(f)->missed_periods, 0);
}

static long cancel_in_the_fifth_run(struct job *job)
{
	return count_of(&job->runs) == 4 ? op_cancel(job) : 0;
}

static void periodic_task_may_cancel_itself(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);

	set_body(f, 0, cancel_in_the_fifth_run, 0);
	repeat(f, 0, 0, KPOOL_MIN_PERIOD);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 5);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), KPOOL_REMOVED | KPOOL_RUNNING);
}

static void running_periodic_task_can_be_flushed_moved_and_cancelled(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);
	struct call *waiter;

	hold(f, 0);
	repeat(f, 0, 0, ONE_HOUR);
	await_starts(f, 0, 0);
	KUNIT_EXPECT_EQ(test, submit(f, 0), -EALREADY);
	waiter = call_asleep(f, op_flush_task, 0);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 0), MS), KPOOL_MOVED);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);

	AWAIT(f, starts(f, 0) == 2);
	waiter = call_asleep(f, op_cancel_sync, 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), KPOOL_REMOVED | KPOOL_RUNNING);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 0);
}

/* Each accepted timer holds a reference, which its run or its cancel puts. */
static long put_reference(struct job *job)
{
	atomic_dec(&job->f->events);
	return 0;
}

static long cancel_around_expiry(struct job *job)
{
	unsigned int i, refused = 0;

	for (i = 0; i < 100; i++) {
		ktime_t when = ktime_get() + i * 5 * NSEC_PER_USEC;

		count_up(&job->f->events);
		refused += !!kpool_schedule(job->f->pool, &job->timer, 100 * NSEC_PER_USEC);
		while (ktime_get() < when)
			cond_resched();
		if ((i % 2 ? op_cancel(job) : op_cancel_sync(job)) & KPOOL_REMOVED)
			put_reference(job);
	}
	return refused;
}

static void cancel_that_races_expiry_gives_exactly_one_outcome(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);
	unsigned int i;

	for (i = 0; i < NR_RACERS; i++)
		set_body(f, i, put_reference, i);
	race_start(f, cancel_around_expiry);
	KUNIT_EXPECT_EQ(test, race_finish(f), 0);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->events), 0);
}

static void shutdown_drops_only_timers_that_are_not_due(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);

	occupy(f, 0, 0);
	schedule_in(f, 1, ONE_HOUR);
	repeat(f, 2, ONE_HOUR, MS);
	schedule_in(f, 3, 1);
	repeat(f, 4, 0, MS);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_SHUTDOWN));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 2, KPOOL_DROP_SHUTDOWN));
	KUNIT_EXPECT_TRUE(test, READ_ONCE(f->jobs[1].may_sleep));
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 3), ONE_HOUR), -ESHUTDOWN);

	/* The periodic task has the run that was due, and loses the next. */
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 3), 1);
	KUNIT_EXPECT_EQ(test, runs(f, 4), 1);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 4, KPOOL_DROP_SHUTDOWN));
}

/* Jobs 0 and 1 are running and armed again: one is periodic, one was scheduled anew. */
static void arm_running_timers(struct fixture *f)
{
	hold(f, 0);
	repeat(f, 0, 0, ONE_HOUR);
	await_starts(f, 0, 0);
	occupy(f, 1, 1);
	KUNIT_ASSERT_EQ(f->test, kpool_group_schedule(&f->groups[0], timer_at(f, 1), ONE_HOUR), 0);
}

static void shutdown_drops_a_running_timer_after_its_run(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);

	arm_running_timers(f);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, count_of(&f->drops), 0);
	drain(f);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 0, KPOOL_DROP_SHUTDOWN));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_SHUTDOWN));
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 2);
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[0], 0), 0);
	KUNIT_EXPECT_EQ(test, kpool_group_error(&f->groups[0]), -ECANCELED);
}

static void shutdown_now_hands_back_running_timers(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .on_drop = job_dropped);

	arm_running_timers(f);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 2);
	drain(f);
	KUNIT_EXPECT_EQ(test, returns(f, 0), 1);
	KUNIT_EXPECT_EQ(test, returns(f, 1), 1);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 2);
	KUNIT_EXPECT_EQ(test, count_of(&f->drops), 0);
}

static void destroy_does_not_wait_for_a_one_hour_timer(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1,
				  .on_drop = job_dropped);

	schedule_in(f, 0, ONE_HOUR);
	repeat(f, 1, 0, MS);
	AWAIT(f, runs(f, 1));
	call_finish(destroy_start(f));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 0, KPOOL_DROP_SHUTDOWN));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_SHUTDOWN));
	KUNIT_EXPECT_EQ(test, runs(f, 0), 0);
}

static struct kunit_case timer_cases[] = {
	KUNIT_CASE(timer_never_fires_early),
	KUNIT_CASE(due_timers_pass_the_capacity_in_order_of_expiry),
	KUNIT_CASE(storm_of_expiries_loses_none),
	KUNIT_CASE(flush_waits_for_every_timer_that_is_due),
	KUNIT_CASE(armed_timer_counts_as_waiting),
	KUNIT_CASE(only_an_armed_timer_has_time_remaining),
	KUNIT_CASE(cancelling_the_earliest_timer_leaves_the_next_armed),
	KUNIT_CASE(hard_interrupt_arms_moves_and_cancels_timers),
	KUNIT_CASE(reschedule_takes_a_due_timer_out_of_the_queue),
	KUNIT_CASE(reschedule_keeps_the_period_only_of_a_waiting_timer),
	KUNIT_CASE(flush_task_makes_a_timer_due_now),
	KUNIT_CASE(timer_that_falls_due_during_its_run_waits_for_it),
	KUNIT_CASE(fixed_rate_keeps_to_its_grid),
	KUNIT_CASE(fixed_rate_runs_once_after_a_stall_of_ten_periods),
	KUNIT_CASE(fixed_delay_counts_from_the_end_of_the_run),
	KUNIT_CASE(periodic_task_may_cancel_itself),
	KUNIT_CASE(running_periodic_task_can_be_flushed_moved_and_cancelled),
	KUNIT_CASE(cancel_that_races_expiry_gives_exactly_one_outcome),
	KUNIT_CASE(shutdown_drops_only_timers_that_are_not_due),
	KUNIT_CASE(shutdown_drops_a_running_timer_after_its_run),
	KUNIT_CASE(shutdown_now_hands_back_running_timers),
	KUNIT_CASE(destroy_does_not_wait_for_a_one_hour_timer),
	{}
};

FIXTURE_SUITE(timer);
