// SPDX-License-Identifier: GPL-2.0
/* A group's limits: what it may run, in which order, and changing them. */
#include <linux/slab.h>

#include "clients.h"

#define MANY		100	/* more than one hold of a lock deals with */
#define RACE_ROUNDS	30

PARAMS(every_layout, AXIS(layouts));
PARAMS(unpinned, AXIS(unpinned_layouts));

/* As enlist() for the first group, from the two CPUs in turn. */
static void enlist_from_both(struct fixture *f, unsigned int first, unsigned int last)
{
	for (; first <= last; first++) {
		KUNIT_ASSERT_EQ(f->test, move_to(first % 2 ? there : here), 0);
		enlist(f, 0, first, first);
	}
	KUNIT_ASSERT_EQ(f->test, move_to(here), 0);
}

/* Gives the number of jobs that are in this function at once. */
static long op_count_company(struct job *job)
{
	int company = count_up(&job->f->events);

	schedule_timeout_uninterruptible(1);
	atomic_dec(&job->f->events);
	return company;
}

static void group_holds_exactly_its_two_limits(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 16));

	limit_group(f, 0, 2, 3);
	hold_all(f, 0, 6);
	occupy_as_member(f, 0);
	occupy_as_member(f, 1);
	enlist(f, 0, 2, 4);
	KUNIT_EXPECT_EQ(test, join(f, 0, 5), -EAGAIN);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_group_submit, 5), -EAGAIN);
	expect_unstarted(f, 2, 5);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 3);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 2);
	KUNIT_EXPECT_EQ(test, stats(f)->health, KPOOL_HEALTH_OK);

	release(f, 1);
	await_starts(f, 2, 2);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_group_submit, 5), 0);
	KUNIT_EXPECT_EQ(test, join(f, 0, 6), -EAGAIN);
	expect_unstarted(f, 3, 6);
	drain(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 6);
}

static void max_waiting_alone_bounds_what_has_no_thread(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 16));

	limit_group(f, 0, 0, 2);
	occupy_as_member(f, 0);
	occupy_as_member(f, 1);
	enlist(f, 0, 2, 3);
	KUNIT_EXPECT_EQ(test, join(f, 0, 4), -EAGAIN);
	KUNIT_EXPECT_EQ(test, join(f, 1, 4), 0);
	KUNIT_EXPECT_EQ(test, submit(f, 5), 0);
}

static void held_tasks_take_no_thread_and_hold_up_nobody(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, .max_threads = 4, .queue_capacity = 16);

	limit_group(f, 0, 1, 0);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 5);
	expect_unstarted(f, 1, 5);
	/* A shard that waited for its first thread may have been lent one. */
	KUNIT_EXPECT_LE(test, stats(f)->threads, 1 + is_sharing(test));
	KUNIT_EXPECT_EQ(test, stats(f)->promised, 0);

	enlist(f, 1, 6, 6);
	AWAIT(f, runs(f, 6));
	feed(f, 7, 7);
	AWAIT(f, runs(f, 7));
	expect_order(f, "06712345");
}

static void held_tasks_count_against_the_capacity(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 4));

	limit_group(f, 0, 1, 0);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 4);
	KUNIT_EXPECT_EQ(test, join(f, 0, 5), -EAGAIN);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 4);

	occupy(f, 6, 8);
	KUNIT_EXPECT_EQ(test, submit(f, 9), -EAGAIN);
}

static void limit_of_one_runs_tasks_one_by_one_in_order(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 4));
	unsigned int job;

	/* So short a queue spreads the line over the shards. */
	limit_group(f, 0, 1, 0);
	for (job = 0; job < 5; job++)
		set_body(f, job, op_count_company, job);
	occupy_as_member(f, 0);
	enlist_from_both(f, 1, 4);
	expect_order(f, "01234");
	for (job = 0; job < 5; job++)
		KUNIT_EXPECT_EQ(test, result_of(f, job), 1);
}

static void running_member_is_resubmitted_to_the_back_even_of_a_full_group(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 16));

	limit_group(f, 0, 1, 1);
	occupy_as_member(f, 0);
	enlist_from_both(f, 1, 1);
	KUNIT_EXPECT_EQ(test, join(f, 0, 2), -EAGAIN);
	KUNIT_EXPECT_EQ(test, join(f, 0, 0), 0);
	limit_group(f, 0, 1, 0);
	enlist(f, 0, 2, 2);
	expect_order(f, "0102");
}

static void task_that_runs_outside_the_group_is_passed_only_above_a_limit_of_one(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 16));

	limit_group(f, 0, 1, 0);
	occupy(f, 0, 0);
	enlist(f, 0, 0, 1);
	expect_unstarted(f, 1, 1);
	limit_group(f, 0, 2, 0);
	AWAIT(f, runs(f, 1));
	expect_order(f, "010");
}

static void timers_join_the_line_when_due_even_if_it_is_full(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 16));
	struct kpool_group *group = &f->groups[0];

	limit_group(f, 0, 1, 1);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(group, timer_at(f, 4), ONE_HOUR), 0);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 1);
	KUNIT_ASSERT_EQ(test, move_to(there), 0);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(group, timer_at(f, 2), 0), 0);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(group, timer_at(f, 3), NSEC_PER_MSEC), 0);
	AWAIT(f, stats(f)->timers == 1);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 4), 0), KPOOL_MOVED);
	expect_unstarted(f, 1, 4);
	expect_order(f, "01234");
}

static void first_limits_apply_to_the_tasks_that_wait_already(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 4 * MANY));
	unsigned int job;

	occupy_as_member(f, 0);
	occupy_as_member(f, 1);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, BYSTANDER), ONE_HOUR),
			0);
	enlist(f, 0, 2, MANY + 1);
	limit_group(f, 0, 1, MANY);
	KUNIT_EXPECT_EQ(test, join(f, 0, MANY + 2), -EAGAIN);
	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[BYSTANDER]), KPOOL_REMOVED);

	release(f, 0);
	AWAIT(f, runs(f, 0));
	expect_unstarted(f, 2, MANY + 1);
	drain(f);
	for (job = 0; job <= MANY + 1; job++)
		KUNIT_EXPECT_EQ(test, READ_ONCE(f->jobs[job].turn), job);
}

static void max_running_is_raised_lowered_and_removed_while_tasks_wait(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 4 * MANY));

	limit_group(f, 0, 1, 0);
	hold_all(f, 0, 7);
	enlist(f, 0, 0, MANY);
	limit_group(f, 0, 3, 0);
	await_starts(f, 0, 2);
	expect_unstarted(f, 3, MANY);

	limit_group(f, 0, 1, 0);
	release(f, 0);
	release(f, 1);
	AWAIT(f, stats(f)->active == 1);
	expect_unstarted(f, 3, MANY);
	release(f, 2);
	await_starts(f, 3, 3);
	expect_unstarted(f, 4, MANY);

	limit_group(f, 0, 0, 0);
	await_starts(f, 4, 6);
	drain(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), MANY + 1);
}

static void lowered_max_running_takes_tasks_back_from_the_queue(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 16));

	limit_group(f, 0, 3, 0);
	occupy(f, 0, 0);
	occupy(f, 1, 1);
	hold(f, 2);
	enlist(f, 0, 2, 5);
	limit_group(f, 0, 1, 0);
	release(f, 0);
	release(f, 1);
	await_starts(f, 2, 2);
	expect_unstarted(f, 3, 5);
	expect_order(f, "012345");
}

static void lowered_max_waiting_loses_no_task(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 16));

	limit_group(f, 0, 1, 4);
	hold_all(f, 0, 2);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 3);
	limit_group(f, 0, 1, 2);
	release(f, 0);
	await_starts(f, 1, 1);
	KUNIT_EXPECT_EQ(test, join(f, 0, 4), -EAGAIN);
	release(f, 1);
	await_starts(f, 2, 2);
	KUNIT_EXPECT_EQ(test, join(f, 0, 4), 0);
	expect_order(f, "01234");
}

static void cancelled_member_gives_its_turn_to_the_next(struct kunit *test)
{
	struct fixture *f = START_ONE_THREAD(test, .queue_capacity = 16);

	limit_group(f, 0, 1, 0);
	occupy(f, 0, 0);
	enlist(f, 0, 1, 4);
	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[3]), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_cancel, 1), KPOOL_REMOVED);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call(f, op_group_wait, 0), 0);
	expect_order(f, "024");
}

static void waits_cover_held_tasks(struct kunit *test)
{
	static const op_t ops[] = { op_flush, op_drain, op_flush_task, op_group_wait };
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 16));
	struct call *waits[ARRAY_SIZE(ops)];
	unsigned int i;

	limit_group(f, 0, 1, 1);
	hold(f, 1);
	occupy_as_member(f, 0);
	enlist_from_both(f, 1, 1);
	for (i = 0; i < ARRAY_SIZE(ops); i++)
		waits[i] = call_asleep(f, ops[i], 1);
	release(f, 0);
	await_starts(f, 1, 1);
	for (i = 0; i < ARRAY_SIZE(ops); i++)
		expect_waiting(f, waits[i]);
	release(f, 1);
	for (i = 0; i < ARRAY_SIZE(ops); i++)
		KUNIT_EXPECT_EQ(test, call_finish(waits[i]), 0);
}

/* Each racer has ten jobs of its own. */
static long op_flood(struct job *racer)
{
	unsigned int round, first = 10 * (racer->index + 1);
	long accepted = 0;

	for (round = 0; round < 10; round++)
		accepted += !op_group_submit_wait(&racer->f->jobs[first + round]);
	return accepted;
}

static void racing_submitters_keep_the_limits(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(6, 16));
	unsigned int job, end = 10 * (NR_RACERS + 1);

	limit_group(f, 0, 2, 3);
	for (job = 10; job < end; job++) {
		hold(f, job);
		set_body(f, job, op_count_company, job);
	}
	race_start(f, op_flood);
	AWAIT(f, stats(f)->blocked_submitters == NR_RACERS && f->stats.active == 2 &&
	      f->stats.in_flight >= 5);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 5);
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, race_finish(f), 10 * NR_RACERS);
	for (job = 10; job < end; job++)
		KUNIT_EXPECT_LE(test, result_of(f, job), 2);
}

/* KASAN sees any later touch. */
static void group_may_be_freed_once_a_wait_finds_it_empty(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 4));
	struct kpool_group *group;
	unsigned int round, job;

	for (round = 1; round <= RACE_ROUNDS; round++) {
		group = kmalloc(sizeof(*group), GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, group);
		kpool_group_init(group, f->pool);
		KUNIT_ASSERT_EQ(test, kpool_group_set_limits(group, 1, 0), 0);
		for (job = 0; job < 4; job++)
			KUNIT_ASSERT_EQ(test, kpool_group_submit(group, task_at(f, job)), 0);
		KUNIT_ASSERT_EQ(test, kpool_group_wait(group, fixture_patience()), 0);
		kfree(group);
		KUNIT_ASSERT_EQ(test, count_of(&f->runs), 4 * round);
	}
}

static void only_runner_cannot_flush_another_member(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 4));

	limit_group(f, 0, 1, 0);
	kpool_task_init(task_at(f, 1), job_run);
	set_body(f, 0, op_flush_task, 1);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 1);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), -EDEADLK);
}

static void ordered_pool_keeps_its_order_across_groups_with_limits(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_SINGLE(8));

	limit_group(f, 0, 1, 2);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 2);
	KUNIT_EXPECT_EQ(test, join(f, 0, 3), -EAGAIN);
	feed(f, 3, 3);
	enlist(f, 0, 0, 0);
	feed(f, 4, 4);
	expect_order(f, "012304");
}

static void init_clears_the_limits(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 4));

	limit_group(f, 0, 1, 1);
	kpool_group_init(&f->groups[0], f->pool);
	hold_all(f, 0, 1);
	enlist(f, 0, 0, 3);
	await_starts(f, 0, 1);
}

static void bad_limits_are_refused_with_their_cause(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 8),
					  .reject = KPOOL_REJECT_CALLER_RUNS);
	struct kpool_group *group = &f->groups[0];

	limit_group(f, 0, KPOOL_MAX_THREADS, KPOOL_MAX_CAPACITY);
	limit_group(f, 0, 2, 1);
	KUNIT_EXPECT_EQ(test, kpool_group_set_limits(group, KPOOL_MAX_THREADS + 1, 5), -EINVAL);
	expect_complaints(f, "max_running: must be at most", 1);
	KUNIT_EXPECT_EQ(test, kpool_group_set_limits(group, 3, KPOOL_MAX_CAPACITY + 1), -EINVAL);
	expect_complaints(f, "max_waiting: must be at most", 1);
	KUNIT_EXPECT_EQ(test, kpool_group_set_limits(group, 1, 5), -EINVAL);
	expect_complaints(f, "max_running: caller-runs", 1);

	occupy_as_member(f, 0);
	occupy_as_member(f, 1);
	enlist(f, 0, 2, 2);
	KUNIT_EXPECT_EQ(test, join(f, 0, 3), -EAGAIN);
}

static struct kunit_case clients_cases[] = {
	KUNIT_CASE_PARAM(group_holds_exactly_its_two_limits, every_layout),
	KUNIT_CASE_PARAM(max_waiting_alone_bounds_what_has_no_thread, unpinned),
	KUNIT_CASE_PARAM(held_tasks_take_no_thread_and_hold_up_nobody, unpinned),
	KUNIT_CASE_PARAM(held_tasks_count_against_the_capacity, unpinned),
	KUNIT_CASE_PARAM(limit_of_one_runs_tasks_one_by_one_in_order, every_layout),
	KUNIT_CASE_PARAM(running_member_is_resubmitted_to_the_back_even_of_a_full_group,
			 every_layout),
	KUNIT_CASE_PARAM(task_that_runs_outside_the_group_is_passed_only_above_a_limit_of_one,
			 unpinned),
	KUNIT_CASE_PARAM(timers_join_the_line_when_due_even_if_it_is_full, every_layout),
	KUNIT_CASE_PARAM(first_limits_apply_to_the_tasks_that_wait_already, unpinned),
	KUNIT_CASE_PARAM(max_running_is_raised_lowered_and_removed_while_tasks_wait, every_layout),
	KUNIT_CASE_PARAM(lowered_max_running_takes_tasks_back_from_the_queue, unpinned),
	KUNIT_CASE_PARAM(lowered_max_waiting_loses_no_task, unpinned),
	KUNIT_CASE_PARAM(cancelled_member_gives_its_turn_to_the_next, unpinned),
	KUNIT_CASE_PARAM(waits_cover_held_tasks, every_layout),
	KUNIT_CASE_PARAM(racing_submitters_keep_the_limits, every_layout),
	KUNIT_CASE_PARAM(group_may_be_freed_once_a_wait_finds_it_empty, unpinned),
	KUNIT_CASE(only_runner_cannot_flush_another_member),
	KUNIT_CASE(ordered_pool_keeps_its_order_across_groups_with_limits),
	KUNIT_CASE(init_clears_the_limits),
	KUNIT_CASE(bad_limits_are_refused_with_their_cause),
	{}
};

FIXTURE_SUITE(clients);
