// SPDX-License-Identifier: GPL-2.0
/* More sleepers than a pool answers in one hold of its lock: none is lost, and none barges. */
#include "steps.h"

/* Two batches of 32, and the start of a third. */
#define CROWD		70
#define NEWCOMER	(CROWD + 1)

/* The calls of jobs 1 to CROWD, in the order in which they went to sleep. */
static struct call *crowd[CROWD + 1];

/* Job 0 is held on the only worker, as a member of the first group. */
static struct fixture *start_crowded(struct kunit *test, op_t op)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF),
				  .quiet_rejections = true, .on_room = count_room_call);
	unsigned int i;

	occupy_as_member(f, 0);
	for (i = 1; i <= CROWD; i++)
		crowd[i] = call_asleep(f, op, i);
	return f;
}

static void expect_answers(struct fixture *f, unsigned int first, unsigned int step, long answer)
{
	for (; first <= CROWD; first += step)
		KUNIT_ASSERT_EQ_MSG(f->test, call_finish(crowd[first]), answer, "job %u", first);
}

static void expect_runs_in_order(struct fixture *f, unsigned int first, unsigned int step)
{
	unsigned int turn = 1;

	drain(f);
	for (; first <= CROWD; first += step, turn++)
		KUNIT_ASSERT_EQ_MSG(f->test, READ_ONCE(f->jobs[first].turn), turn, "job %u", first);
}

/* Tries to get in between two batches, and gives the last answer. */
static long barge(struct job *job)
{
	bool last;
	long err;

	do {
		last = count_of(&job->f->events) || READ_ONCE(job->f->closing);
		err = op_submit(job);
		cond_resched();
	} while (err == -EAGAIN && !last);
	return err;
}

static void raised_capacity_admits_the_oldest_and_no_newcomer(struct kunit *test)
{
	struct fixture *f = start_crowded(test, op_submit_wait);
	struct call *barger = call_start(f, barge, NEWCOMER);

	AWAIT(f, counters(f)->rejected);
	SET_LIMIT(f, queue_capacity, CROWD - 1);
	count_up(&f->events);
	KUNIT_EXPECT_EQ(test, call_finish(barger), -EAGAIN);
	AWAIT(f, stats(f)->blocked_submitters == 1);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, CROWD - 1);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(crowd[CROWD]));
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 0);

	release(f, 0);
	expect_answers(f, 1, 1, 0);
	expect_runs_in_order(f, 1, 1);
	AWAIT(f, count_of(&f->room_calls) == 1);
}

static long lift_the_bound_then_submit(struct job *job)
{
	struct kpool_limits limits = limits_of(job->f);

	limits.queue_capacity = KPOOL_UNBOUNDED;
	return kpool_set_limits(job->f->pool, &limits) ?: op_submit_wait(job);
}

static void newcomer_that_waits_comes_after_the_crowd(struct kunit *test)
{
	struct fixture *f = start_crowded(test, op_submit_wait);

	KUNIT_EXPECT_EQ(test, call(f, lift_the_bound_then_submit, NEWCOMER), 0);
	expect_answers(f, 1, 1, 0);
	expect_runs_in_order(f, 1, 1);
	KUNIT_EXPECT_EQ(test, runs(f, NEWCOMER), 1);
}

static long stop(struct job *job)
{
	return kpool_shutdown_now(job->f->pool, job_returned, NULL);
}

static const struct {
	const char *name;
	op_t op;
} ends[] = { { "shutdown", op_shutdown }, { "shutdown_now", stop }, { "destroy", op_destroy } };

PARAMS(every_end, AXIS(ends));

static void pools_end_refuses_the_whole_crowd(struct kunit *test)
{
	struct fixture *f = start_crowded(test, op_submit_wait);
	struct call *end;

	f->destroyed = ROW(test, ends)->op == op_destroy;
	end = call_start(f, ROW(test, ends)->op, 0);
	expect_answers(f, 1, 1, -ESHUTDOWN);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(end), 0);
}

static long odd_ones_join_the_second_group(struct job *job)
{
	if (job->index % 2)
		return kpool_group_submit_wait(&job->f->groups[1], &job->timer.task,
					       MAX_SCHEDULE_TIMEOUT);
	return op_submit_wait(job);
}

static long cancel_the_second_group(struct job *job)
{
	return kpool_group_cancel_sync(&job->f->groups[1], NULL, NULL);
}

static long odd_ones_submit_the_newcomer(struct job *job)
{
	return op_submit_wait(job->index % 2 ? &job->f->jobs[NEWCOMER] : job);
}

static const struct {
	const char *name;
	op_t submit, cancel;
} cancels[] = {
	{ "group", odd_ones_join_the_second_group, cancel_the_second_group },
	{ "task", odd_ones_submit_the_newcomer, op_cancel_sync },
};

PARAMS(every_cancel, AXIS(cancels));

/* Room comes at once, and must not go to a submitter whom the cancel has yet to reach. */
static void cancel_refuses_its_part_of_the_crowd_and_keeps_the_rest_in_order(struct kunit *test)
{
	struct fixture *f = start_crowded(test, ROW(test, cancels)->submit);

	KUNIT_EXPECT_EQ(test, call(f, ROW(test, cancels)->cancel, NEWCOMER), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->blocked_submitters, CROWD / 2);
	release(f, 0);
	expect_answers(f, 1, 2, -ECANCELED);
	expect_answers(f, 2, 2, 0);
	expect_runs_in_order(f, 2, 2);
}

static const struct sleep {
	const char *name;
	op_t op;
	long answer;
} sleeps[] = {
	{ "flush", op_flush },
	{ "flush_task", op_flush_task },
	{ "drain", op_drain },
	{ "cancel_sync", op_cancel_sync, KPOOL_RUNNING },
	{ "group_wait", op_group_wait },
	{ "await_termination", op_await_termination },
};

PARAMS(every_sleep, AXIS(sleeps));

static long sleep_for_job_zero(struct job *job)
{
	long answer = ROW(job->f->test, sleeps)->op(&job->f->jobs[0]);

	return runs(job->f, 0) ? answer : -EBUSY;
}

/* The pool goes meanwhile, so destroy has to wait for every batch. */
static void end_of_a_run_wakes_the_whole_crowd(struct kunit *test)
{
	struct fixture *f = start_crowded(test, sleep_for_job_zero);
	struct call *destroy = destroy_asleep(f);

	release(f, 0);
	expect_answers(f, 1, 1, ROW(test, sleeps)->answer);
	call_finish(destroy);
}

static long wait_for_the_group_then_reuse_it(struct job *job)
{
	long err = op_group_wait(job);

	if (job->index == 1)
		kpool_group_init(&job->f->groups[0], job->f->pool);
	return err;
}

static void group_may_be_reused_while_its_crowd_is_being_woken(struct kunit *test)
{
	struct fixture *f = start_crowded(test, wait_for_the_group_then_reuse_it);

	release(f, 0);
	expect_answers(f, 1, 1, 0);
}

static struct kunit_case crowd_cases[] = {
	KUNIT_CASE(raised_capacity_admits_the_oldest_and_no_newcomer),
	KUNIT_CASE(newcomer_that_waits_comes_after_the_crowd),
	KUNIT_CASE_PARAM(pools_end_refuses_the_whole_crowd, every_end),
	KUNIT_CASE_PARAM(cancel_refuses_its_part_of_the_crowd_and_keeps_the_rest_in_order,
			 every_cancel),
	KUNIT_CASE_PARAM(end_of_a_run_wakes_the_whole_crowd, every_sleep),
	KUNIT_CASE(group_may_be_reused_while_its_crowd_is_being_woken),
	{}
};

FIXTURE_SUITE(crowd);
