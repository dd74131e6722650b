// SPDX-License-Identifier: GPL-2.0
/* A fair pool, in which groups take turns. */
#include <linux/slab.h>

#include "clients.h"

#define CROWD		1000
#define NO_GROUP	(-1)

static const struct pairing {
	const char *name;
	int loud, quiet;
} pairings[] = {
	{ "two groups", 0, 1 },
	{ "a crowd with no group", NO_GROUP, 1 },
	{ "a quiet task with no group", 0, NO_GROUP },
};

PARAMS(every_layout, AXIS(layouts));
PARAMS(unpinned, AXIS(unpinned_layouts));
PARAMS(every_pairing, AXIS(unpinned_layouts), AXIS(pairings));

struct shout {
	struct kpool_task task;
	struct fixture *f;
};

static void shout_run(struct kpool_task *task)
{
	struct shout *shout = container_of(task, struct shout, task);

	count_up(&shout->f->events);
	count_up(&shout->f->runs);
	kfree(shout);
}

static int submit_as(struct fixture *f, int group, struct kpool_task *task)
{
	return group == NO_GROUP ? kpool_submit(f->pool, task) :
				   kpool_group_submit(&f->groups[group], task);
}

static long op_count_shouts(struct job *job)
{
	return count_of(&job->f->events);
}

static void quiet_task_waits_for_one_of_a_thousand_loud_ones(struct kunit *test)
{
	struct fixture *f = START_ONE_THREAD(test, .queue_capacity = 4 * CROWD, .fair = true);
	struct shout *shout;
	unsigned int i;

	occupy(f, 0, 0);
	for (i = 0; i < CROWD; i++) {
		shout = kmalloc(sizeof(*shout), GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, shout);
		shout->f = f;
		kpool_task_init(&shout->task, shout_run);
		KUNIT_ASSERT_EQ(test, submit_as(f, ROW(test, pairings)->loud, &shout->task), 0);
	}
	set_body(f, 1, op_count_shouts, 1);
	KUNIT_ASSERT_EQ(test, submit_as(f, ROW(test, pairings)->quiet, task_at(f, 1)), 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->events), CROWD);
}

/* With one thread: lets @job go, and returns when that has run all it can. */
static void run_from(struct fixture *f, unsigned int job)
{
	release(f, job);
	AWAIT(f, stats(f)->in_flight == count_of(&f->jobs[BYSTANDER].inside));
}

static void groups_take_turns_and_tasks_with_none_count_as_one_more(struct kunit *test)
{
	struct fixture *f = START_ONE_THREAD(test, .queue_capacity = 32, .fair = true);

	occupy(f, 0, 0);
	enlist(f, 0, 1, 4);
	enlist(f, 1, 5, 6);
	feed(f, 7, 9);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 9);
	run_from(f, 0);
	expect_order(f, "0157268394");
}

static void resubmits_and_timers_take_their_turns_too(struct kunit *test)
{
	struct fixture *f = START_ONE_THREAD(test, .queue_capacity = 32, .fair = true);

	occupy_as_member(f, 0);
	enlist(f, 0, 1, 2);
	enlist(f, 0, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 3), 0), 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 4), 0), 0);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[1], timer_at(f, 5), 0), 0);
	release(f, 0);
	run_from(f, 0);
	expect_order(f, "0135240");
}

static void cancel_passes_the_turn_to_the_groups_next(struct kunit *test)
{
	struct fixture *f = START_ONE_THREAD(test, .queue_capacity = 32, .fair = true);

	occupy(f, 0, 0);
	feed(f, 1, 3);
	enlist(f, 0, 4, 6);
	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[1]), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_cancel, 5), KPOOL_REMOVED);
	run_from(f, 0);
	expect_order(f, "04263");
}

static void lone_group_gets_every_thread_and_the_whole_queue(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, .max_threads = 4, .queue_capacity = 4,
					  .fair = true);

	hold_all(f, 0, 3);
	enlist(f, 0, 0, 3);
	await_starts(f, 0, 3);
	enlist(f, 0, 4, 7);
	KUNIT_EXPECT_EQ(test, join(f, 0, 8), -EAGAIN);
	KUNIT_EXPECT_EQ(test, submit(f, 8), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 4);
}

static void group_at_its_limit_misses_its_turns(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 32), .fair = true);

	limit_group(f, 0, 1, 2);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 2);
	KUNIT_EXPECT_EQ(test, join(f, 0, 3), -EAGAIN);
	enlist(f, 1, 3, 5);
	AWAIT(f, runs(f, 3) && runs(f, 4) && runs(f, 5));
	expect_unstarted(f, 1, 2);
}

static void periodic_task_repeats_and_ends(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 4), .fair = true);

	KUNIT_ASSERT_EQ(test, kpool_schedule_at_fixed_rate(f->pool, timer_at(f, 0), 0,
							   NSEC_PER_MSEC), 0);
	AWAIT(f, runs(f, 0) >= 3);
	KUNIT_EXPECT_TRUE(test, call(f, op_cancel_sync, 0) & KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 0);
}

static void discard_oldest_spares_a_fresh_task_whose_turn_is_next(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(1, 4), .fair = true,
					  .reject = KPOOL_REJECT_DISCARD_OLDEST,
					  .on_drop = job_dropped);

	occupy(f, 0, 0);
	enlist(f, 0, 1, 3);
	enlist(f, 1, 4, 4);
	enlist(f, 0, 5, 6);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_EQ(test, drops(f, 2) + drops(f, 3), 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, READ_ONCE(f->jobs[4].turn), 1);
}

static void backlog_on_one_cpu_does_not_hold_a_group_up_on_another(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(1, 8), .fair = true,
					  .sharding = KPOOL_SHARD_PINNED);

	occupy(f, 0, 0);
	enlist(f, 0, 1, 2);
	KUNIT_ASSERT_EQ(test, move_to(there), 0);
	set_body(f, 4, op_bound_cpu, 4);
	enlist(f, 0, 3, 4);
	KUNIT_EXPECT_EQ(test, result_of(f, 4), there);
	expect_order(f, "03412");
}

/* Group 1 is at its limit, and its task is the oldest that is held on the other CPU. */
static void group_at_its_limit_does_not_hold_up_one_that_awaits_its_turn(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(1, 8), .fair = true,
					  .sharding = KPOOL_SHARD_PINNED);

	limit_group(f, 1, 1, 0);
	occupy(f, 0, 0);
	enlist(f, 0, 1, 1);
	enlist(f, 1, 2, 2);
	KUNIT_ASSERT_EQ(test, move_to(there), 0);
	enlist(f, 1, 3, 3);
	set_body(f, 4, op_bound_cpu, 4);
	enlist(f, 0, 4, 4);
	KUNIT_EXPECT_EQ(test, result_of(f, 4), there);
	expect_unstarted(f, 1, 3);
}

static void turns_exclude_the_other_orders(struct kunit *test)
{
	struct kpool_config config = { KPOOL_PRESET_SINGLE(1), .fair = true };
	struct fixture *f = fixture_new(test);

	KUNIT_ASSERT_EQ(test, fixture_create(f, &config), -EINVAL);
	expect_complaints(f, "fair: would break the order", 1);
	config.ordered = false;
	config.priority_queue = true;
	KUNIT_ASSERT_EQ(test, fixture_create(f, &config), -EINVAL);
	expect_complaints(f, "fair: turns and priority_queue", 1);
}

static struct kunit_case fair_cases[] = {
	KUNIT_CASE_PARAM(quiet_task_waits_for_one_of_a_thousand_loud_ones, every_pairing),
	KUNIT_CASE_PARAM(groups_take_turns_and_tasks_with_none_count_as_one_more, every_layout),
	KUNIT_CASE_PARAM(resubmits_and_timers_take_their_turns_too, unpinned),
	KUNIT_CASE_PARAM(cancel_passes_the_turn_to_the_groups_next, unpinned),
	KUNIT_CASE_PARAM(lone_group_gets_every_thread_and_the_whole_queue, every_layout),
	KUNIT_CASE_PARAM(group_at_its_limit_misses_its_turns, unpinned),
	KUNIT_CASE_PARAM(periodic_task_repeats_and_ends, unpinned),
	KUNIT_CASE(discard_oldest_spares_a_fresh_task_whose_turn_is_next),
	KUNIT_CASE(backlog_on_one_cpu_does_not_hold_a_group_up_on_another),
	KUNIT_CASE(group_at_its_limit_does_not_hold_up_one_that_awaits_its_turn),
	KUNIT_CASE(turns_exclude_the_other_orders),
	{}
};

FIXTURE_SUITE(fair);
