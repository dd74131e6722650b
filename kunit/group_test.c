// SPDX-License-Identifier: GPL-2.0
/* Groups: waiting for many tasks, their first error, and cancelling the rest. */
#include <linux/slab.h>

#include "steps.h"

/* Submits jobs @first to @last as members of a group. */
static void join(struct fixture *f, unsigned int group, unsigned int first, unsigned int last)
{
	for (; first <= last; first++)
		KUNIT_ASSERT_EQ(f->test, kpool_group_submit(&f->groups[group], task_at(f, first)),
				0);
}

static void join_running(struct fixture *f, unsigned int group, unsigned int job)
{
	hold(f, job);
	join(f, group, job, job);
	await_starts(f, job, job);
}

static void expect_empty(struct fixture *f, unsigned int group, int error)
{
	KUNIT_EXPECT_EQ(f->test, kpool_group_wait(&f->groups[group], fixture_patience()), 0);
	KUNIT_EXPECT_EQ(f->test, kpool_group_error(&f->groups[group]), error);
}

/* Only the second report counts: the job's number, as an errno. */
static long fail(struct job *job)
{
	kpool_report_error(job->f->pool, 0);
	kpool_report_error(job->f->pool, -job->index);
	kpool_report_error(job->f->pool, -ENOSPC);
	return 0;
}

static void wait_ends_when_every_member_has_run(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 8), .on_drop = job_dropped);
	struct call *first, *second;

	expect_empty(f, 0, 0);
	join_running(f, 0, 0);
	join(f, 0, 1, 3);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_group_submit, 4), 0);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 5), NSEC_PER_MSEC),
			0);
	first = call_asleep(f, op_group_wait, 0);
	second = call_asleep(f, op_group_wait, 0);
	AWAIT(f, counters(f)->completed == 5);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(first));

	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(first), 0);
	KUNIT_EXPECT_EQ(test, call_finish(second), 0);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
	expect_empty(f, 0, 0);
}

static long wait_killably(struct job *job)
{
	return kpool_group_wait_state(&job->f->groups[0], MAX_SCHEDULE_TIMEOUT, TASK_KILLABLE);
}

static void wait_ends_by_timeout_or_signal(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *waiter;

	join_running(f, 0, 0);
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[0], -1), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[0], 0), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[0], 2), -ETIMEDOUT);
	waiter = call_asleep(f, wait_killably, 0);
	call_signal(waiter, SIGKILL);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -EINTR);
	release(f, 0);
	expect_empty(f, 0, 0);
}

static void group_keeps_its_first_error(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));

	set_body(f, EIO, fail, EIO);
	set_body(f, ENXIO, fail, ENXIO);
	join(f, 0, EIO - 1, ENXIO);
	join(f, 1, 0, 0);
	expect_empty(f, 0, -EIO);
	expect_empty(f, 1, 0);

	kpool_group_init(&f->groups[0], f->pool);
	join(f, 0, 0, 0);
	expect_empty(f, 0, 0);
}

static void refused_submit_does_not_join(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	occupy(f, 0, 0);
	join(f, 1, 1, 1);
	KUNIT_EXPECT_EQ(test, op_group_submit(&f->jobs[1]), -EALREADY);
	KUNIT_EXPECT_EQ(test, op_group_submit(&f->jobs[2]), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kpool_group_submit_wait(&f->groups[0], task_at(f, 2), 1), -ETIMEDOUT);
	expect_empty(f, 0, 0);
}

static void membership_is_for_one_submit(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));

	join_running(f, 0, 0);
	join(f, 1, 0, 0);
	release(f, 0);
	expect_empty(f, 0, 0);
	AWAIT(f, starts(f, 0) == 2);
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[1], 0), -ETIMEDOUT);

	feed(f, 0, 0);
	release(f, 0);
	expect_empty(f, 1, 0);
}

static void group_never_waits_for_another(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));

	join_running(f, 0, 0);
	join(f, 1, 1, 3);
	expect_empty(f, 1, 0);

	/* A member of one may even wait for the other. */
	kpool_task_init(task_at(f, 4), job_run);
	set_body(f, 4, op_group_wait, 4);
	join(f, 1, 4, 4);
	await_starts(f, 4, 4);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 4), 0);
	expect_empty(f, 1, 0);
}

static void expect_cancelled_then_reuse(struct fixture *f)
{
	expect_empty(f, 0, -ECANCELED);
	kpool_group_init(&f->groups[0], f->pool);
}

static void member_that_never_runs_records_ecanceled(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_DISCARD_OLDEST, .on_drop = job_dropped);

	occupy(f, 0, 0);
	join(f, 0, 1, 1);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 1)), KPOOL_REMOVED);
	expect_cancelled_then_reuse(f);

	join(f, 0, 1, 1);
	feed(f, 2, 2);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_EVICTED));
	expect_cancelled_then_reuse(f);

	KUNIT_ASSERT_EQ(test, kpool_submit_force(f->pool, task_at(f, 3)), 0);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), KPOOL_REMOVED);
	join(f, 0, 4, 4);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 4, KPOOL_DROP_DISCARDED));
	expect_cancelled_then_reuse(f);

	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 5), ONE_HOUR), 0);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[1], timer_at(f, 6), 0), 0);
	kpool_shutdown(f->pool);
	expect_empty(f, 0, -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 2);
	expect_empty(f, 1, -ECANCELED);
}

static void caller_run_is_a_member(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_CALLER_RUNS);

	feed_held(f, 0, 1);
	set_body(f, EIO, fail, EIO);
	KUNIT_EXPECT_EQ(test, call(f, op_group_submit_no_wait, EIO), 0);
	set_body(f, 2, op_group_wait, 2);
	KUNIT_EXPECT_EQ(test, call(f, op_group_submit_no_wait, 2), 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 2), -EDEADLK);
	expect_empty(f, 0, -EIO);
}

static void moved_timer_stays_in_its_group(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	struct call *waiter;

	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 0), ONE_HOUR), 0);
	waiter = call_asleep(f, op_group_wait, 0);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 0), 2 * ONE_HOUR), KPOOL_MOVED);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(waiter));
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 0), 0), KPOOL_MOVED);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
}

static void cancel_removes_only_members_that_have_not_started(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 8), .on_drop = job_dropped);

	set_body(f, 0, op_should_stop, 0);
	set_body(f, 1, op_should_stop, 1);
	join_running(f, 0, 0);
	join_running(f, 1, 1);
	join(f, 0, 2, 3);
	join(f, 1, 4, 4);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 5), ONE_HOUR), 0);

	KUNIT_EXPECT_EQ(test, kpool_group_cancel(&f->groups[0], job_returned, NULL), 3);
	KUNIT_EXPECT_STREQ(test, f->order, "01235");
	KUNIT_EXPECT_EQ(test, counters(f)->cancelled, 3);
	KUNIT_EXPECT_EQ(test, op_group_submit(&f->jobs[2]), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 2), 0), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[0], 0), -ETIMEDOUT);

	drain(f);
	KUNIT_EXPECT_TRUE(test, result_of(f, 0));
	KUNIT_EXPECT_FALSE(test, result_of(f, 1));
	expect_empty(f, 1, 0);
	expect_cancelled_then_reuse(f);
	join(f, 0, 2, 2);
}

static void return_at_the_gate(struct kpool_task *task, void *arg)
{
	wait_for_completion(&job_of(task)->gate);
}

static long cancel_group_slowly(struct job *job)
{
	return kpool_group_cancel(&job->f->groups[0], return_at_the_gate, NULL);
}

/* The worker becomes free while members still wait for the cancel to reach them. */
static void member_never_starts_once_a_cancel_has_begun(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));
	struct call *cancel;

	occupy(f, 0, 0);
	join(f, 0, 1, 3);
	feed(f, 4, 4);
	cancel = call_asleep(f, cancel_group_slowly, 0);
	release(f, 0);
	AWAIT(f, runs(f, 4));
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, call_finish(cancel), 3);
	KUNIT_EXPECT_STREQ(test, f->order, "04");
	expect_empty(f, 0, -ECANCELED);
}

static void cancel_refuses_its_own_waiters_and_admits_others(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *member, *outsider;

	occupy(f, 0, 0);
	join(f, 0, 1, 1);
	outsider = call_asleep(f, op_submit_wait, 2);
	member = call_asleep(f, op_group_submit_wait, 3);
	KUNIT_EXPECT_EQ(test, kpool_group_cancel(&f->groups[0], NULL, NULL), 1);
	KUNIT_EXPECT_EQ(test, call_finish(member), -ECANCELED);
	KUNIT_EXPECT_EQ(test, call_finish(outsider), 0);
}

static void cancel_sync_waits_for_running_members_despite_a_signal(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));
	struct call *cancel;

	join_running(f, 0, 0);
	join(f, 0, 1, 2);
	cancel = call_asleep(f, op_group_cancel_sync, 0);
	call_signal(cancel, SIGKILL);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(cancel));
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(cancel), 2);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
}

static long fail_and_cancel_the_rest(struct job *job)
{
	fail(job);
	return op_group_cancel_sync(job);
}

static void member_may_cancel_the_rest_but_not_wait_for_them(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));

	set_body(f, EIO - 1, op_group_wait, 0);
	set_body(f, EIO, fail_and_cancel_the_rest, EIO);
	occupy(f, 0, 0);
	join(f, 0, EIO - 1, EIO + 2);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, EIO - 1), -EDEADLK);
	KUNIT_EXPECT_EQ(test, result_of(f, EIO), 2);
	expect_empty(f, 0, -EIO);
}

/* Frees each group the moment it is empty, for KASAN. Returns the number of faults. */
static long use_short_lived_groups(struct job *job)
{
	struct fixture *f = job->f;
	unsigned int round, i;
	long faults = 0;

	for (round = 0; round < 40; round++) {
		struct kpool_group *group = kmalloc(sizeof(*group), GFP_KERNEL | __GFP_NOFAIL);

		kpool_group_init(group, f->pool);
		for (i = job->index; i < 2 * NR_RACERS; i += NR_RACERS)
			faults += !!kpool_group_submit(group, task_at(f, i));
		if (round % 2)
			kpool_group_cancel_sync(group, NULL, NULL);
		else
			faults += !!kpool_group_wait(group, MAX_SCHEDULE_TIMEOUT);
		kfree(group);
		faults += !!op_cancel(job);
	}
	return faults;
}

static void group_may_be_freed_once_it_is_empty(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(3, 8));

	race_start(f, use_short_lived_groups);
	KUNIT_EXPECT_EQ(test, race_finish(f), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 0);
}

static struct kunit_case group_cases[] = {
	KUNIT_CASE(wait_ends_when_every_member_has_run),
	KUNIT_CASE(wait_ends_by_timeout_or_signal),
	KUNIT_CASE(group_keeps_its_first_error),
	KUNIT_CASE(refused_submit_does_not_join),
	KUNIT_CASE(membership_is_for_one_submit),
	KUNIT_CASE(group_never_waits_for_another),
	KUNIT_CASE(member_that_never_runs_records_ecanceled),
	KUNIT_CASE(caller_run_is_a_member),
	KUNIT_CASE(moved_timer_stays_in_its_group),
	KUNIT_CASE(cancel_removes_only_members_that_have_not_started),
	KUNIT_CASE(member_never_starts_once_a_cancel_has_begun),
	KUNIT_CASE(cancel_refuses_its_own_waiters_and_admits_others),
	KUNIT_CASE(cancel_sync_waits_for_running_members_despite_a_signal),
	KUNIT_CASE(member_may_cancel_the_rest_but_not_wait_for_them),
	KUNIT_CASE(group_may_be_freed_once_it_is_empty),
	{}
};

FIXTURE_SUITE(group);
