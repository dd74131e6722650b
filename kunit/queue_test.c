// SPDX-License-Identifier: GPL-2.0
/* The submits that cannot fail: kpool_queue(), kpool_queue_timer() and kpool_mod_timer(). */
#include <linux/delay.h>

#include "shards.h"

#define ONE_THREAD	KPOOL_PRESET_FIXED(1, 4)
#define RACE_ROUNDS	200

static long queue_on_cpu_0(struct job *job)
{
	return kpool_queue_on(0, job->f->pool, &job->timer.task);
}

static long queue_on_node_0(struct job *job)
{
	return kpool_queue_node(0, job->f->pool, &job->timer.task);
}

static long queue_timer_now(struct job *job)
{
	return kpool_queue_timer(job->f->pool, &job->timer, 0);
}

static const struct {
	const char *name;
	op_t op;
} queues[] = {
	{ "queue", op_queue },
	{ "queue_on", queue_on_cpu_0 },
	{ "queue_node", queue_on_node_0 },
	{ "queue_timer", queue_timer_now },
};

PARAMS(every_queue, AXIS(queues));

static bool queue(struct fixture *f, unsigned int job)
{
	return ROW(f->test, queues)->op(&f->jobs[job]);
}

static void queue_says_whether_it_added_a_run(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	occupy(f, 0, 0);
	KUNIT_EXPECT_TRUE(test, queue(f, 1));
	KUNIT_EXPECT_FALSE(test, queue(f, 1));
	/* A task that is running is not waiting. */
	KUNIT_EXPECT_TRUE(test, queue(f, 0));
	KUNIT_EXPECT_FALSE(test, queue(f, 0));
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "010");
}

static void queue_leaves_a_task_that_waits_in_another_pool(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	START_OTHER(f, ONE_THREAD);
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->other, timer_at(f, 0), ONE_HOUR));
	KUNIT_EXPECT_FALSE(test, queue(f, 0));
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 0);
	KUNIT_EXPECT_EQ(test, fixture_stats(f, f->other)->timers, 1);
}

static void queue_is_a_quiet_no_while_disabled_or_being_cancelled(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);
	struct call *cancel;

	occupy(f, 0, 0);
	cancel = call_asleep(f, op_cancel_sync, 0);
	kpool_task_disable(task_at(f, 1));
	KUNIT_EXPECT_FALSE(test, queue(f, 0));
	KUNIT_EXPECT_FALSE(test, queue(f, 1));
	KUNIT_EXPECT_FALSE(test, op_mod_timer(&f->jobs[0]));
	KUNIT_EXPECT_FALSE(test, op_mod_timer(&f->jobs[1]));
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 1);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: "), 0);

	release(f, 0);
	call_finish(cancel);
	KUNIT_EXPECT_TRUE(test, queue(f, 0));
}

static void full_pool_takes_a_task_from_a_hard_interrupt(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped,
				  .reject = KPOOL_REJECT_DISCARD_OLDEST);

	occupy(f, 0, 0);
	feed(f, 1, 1);
	KUNIT_EXPECT_TRUE(test, call_in_hardirq(f, ROW(test, queues)->op, 2));
	KUNIT_EXPECT_FALSE(test, call_in_hardirq(f, ROW(test, queues)->op, 2));
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "012");
}

/* Each job that is queued from now on tells which CPU it was bound to. */
static struct fixture *start_pinned_there(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, ONE_THREAD);
	unsigned int job;

	for (job = 0; job < 10; job++)
		set_body(f, job, op_bound_cpu, job);
	KUNIT_ASSERT_EQ(test, move_to(there), 0);
	return f;
}

static void task_runs_on_the_cpu_that_is_named_or_else_the_callers(struct kunit *test)
{
	struct fixture *f = start_pinned_there(test);

	KUNIT_EXPECT_TRUE(test, kpool_queue_on(here, f->pool, task_at(f, 0)));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer_on(here, f->pool, timer_at(f, 1), NSEC_PER_MSEC));
	KUNIT_EXPECT_TRUE(test, kpool_queue_on(KPOOL_ANY_CPU, f->pool, task_at(f, 2)));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, timer_at(f, 3), NSEC_PER_MSEC));
	KUNIT_EXPECT_EQ(test, result_of(f, 0), here);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), here);
	KUNIT_EXPECT_EQ(test, result_of(f, 2), there);
	KUNIT_EXPECT_EQ(test, result_of(f, 3), there);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "bad cpu"), 0);
}

static void bad_cpu_is_logged_and_the_task_still_runs(struct kunit *test)
{
	struct fixture *f = start_pinned_there(test);

	KUNIT_EXPECT_TRUE(test, kpool_queue_on(-1, f->pool, task_at(f, 0)));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer_on(INT_MAX, f->pool, timer_at(f, 1), 0));
	KUNIT_EXPECT_EQ(test, result_of(f, 0), there);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), there);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: bad cpu:", f->name), 2);
}

static void own_node_or_none_means_the_callers_cpu(struct kunit *test)
{
	struct fixture *f = start_pinned_there(test);
	const int nodes[] = { cpu_to_node(there), NUMA_NO_NODE, nr_node_ids, INT_MIN };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(nodes); i++) {
		KUNIT_EXPECT_TRUE(test, kpool_queue_node(nodes[i], f->pool, task_at(f, i)));
		KUNIT_EXPECT_EQ_MSG(test, result_of(f, i), there, "node %d", nodes[i]);
	}
}

static void delay_may_have_any_length(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, timer_at(f, 0), KTIME_MAX));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, timer_at(f, 1), 2 * KPOOL_MAX_DELAY));
	KUNIT_EXPECT_FALSE(test, kpool_mod_timer(f->pool, timer_at(f, 2),
						 kpool_from_jiffies(MAX_JIFFY_OFFSET)));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, timer_at(f, 3), KTIME_MIN));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, timer_at(f, 4), NSEC_PER_MSEC));
	AWAIT(f, runs(f, 4));
	KUNIT_EXPECT_STREQ(test, f->order, "34");
	KUNIT_EXPECT_GT(test, kpool_timer_remaining(NULL, timer_at(f, 0)), KPOOL_MAX_DELAY);
	KUNIT_EXPECT_GT(test, kpool_timer_remaining(NULL, timer_at(f, 1)), KPOOL_MAX_DELAY);
	KUNIT_EXPECT_GT(test, kpool_timer_remaining(NULL, timer_at(f, 2)), ONE_HOUR);
}

static void jiffies_convert_without_overflow(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, kpool_from_jiffies(0), 0);
	KUNIT_EXPECT_EQ(test, kpool_from_jiffies(1), TICK_NSEC);
	KUNIT_EXPECT_EQ(test, kpool_from_jiffies(INT_MAX), (s64)INT_MAX * TICK_NSEC);
	KUNIT_EXPECT_EQ(test, kpool_from_jiffies(-1UL), 0);
	KUNIT_EXPECT_EQ(test, kpool_from_jiffies(LONG_MIN), 0);
	if (BITS_PER_LONG == 64)
		KUNIT_EXPECT_GT(test, kpool_from_jiffies(LONG_MAX), KTIME_MAX - TICK_NSEC);
}

static void mod_timer_moves_the_deadline_either_way(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	KUNIT_EXPECT_FALSE(test, kpool_mod_timer(f->pool, timer_at(f, 0), ONE_HOUR));
	KUNIT_EXPECT_TRUE(test, kpool_mod_timer(f->pool, timer_at(f, 0), 3 * ONE_HOUR));
	KUNIT_EXPECT_FALSE(test, kpool_queue_timer(f->pool, timer_at(f, 0), ONE_HOUR));
	KUNIT_EXPECT_GT(test, kpool_timer_remaining(NULL, timer_at(f, 0)), 2 * ONE_HOUR);
	KUNIT_EXPECT_TRUE(test, call_in_hardirq(f, op_mod_timer, 0));
	await_idle(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
	KUNIT_EXPECT_EQ(test, counters(f)->cancelled, 2);
}

static void mod_timer_moves_it_to_another_pool(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	START_OTHER(f, ONE_THREAD);
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->other, timer_at(f, 0), ONE_HOUR));
	KUNIT_EXPECT_TRUE(test, op_mod_timer(&f->jobs[0]));
	await_idle(f);
	KUNIT_EXPECT_EQ(test, counters(f)->completed, 1);
	KUNIT_EXPECT_EQ(test, fixture_stats(f, f->other)->in_flight, 0);
}

static void mod_timer_moves_it_to_another_cpu(struct kunit *test)
{
	struct fixture *f = start_pinned_there(test);

	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, timer_at(f, 0), ONE_HOUR));
	KUNIT_EXPECT_TRUE(test, kpool_mod_timer_on(here, f->pool, timer_at(f, 0), 0));
	KUNIT_EXPECT_EQ(test, result_of(f, 0), here);
}

static void mod_timer_takes_its_turn_its_group_and_its_period(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD, .on_drop = job_dropped);

	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 1), 0), 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule_at_fixed_rate(f->pool, timer_at(f, 2), 0, ONE_HOUR),
			0);
	feed(f, 3, 3);
	KUNIT_EXPECT_TRUE(test, op_mod_timer(&f->jobs[2]));
	KUNIT_EXPECT_TRUE(test, op_mod_timer(&f->jobs[1]));
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[0], 0), 0);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "0321");
}

static void mod_timer_offers_the_room_that_it_makes(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_room = count_room_call);

	occupy(f, 0, 0);
	feed(f, 1, 1);
	KUNIT_EXPECT_EQ(test, submit(f, 2), -EAGAIN);
	KUNIT_EXPECT_TRUE(test, kpool_mod_timer(f->pool, timer_at(f, 1), ONE_HOUR));
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 1);
	feed(f, 2, 2);
}

static void mod_timer_of_a_running_timer_adds_one_run_behind_it(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(2, 4));

	occupy_on(f, here, 0);
	KUNIT_EXPECT_FALSE(test, kpool_mod_timer_on(there, f->pool, timer_at(f, 0), ONE_HOUR));
	KUNIT_EXPECT_TRUE(test, kpool_mod_timer_on(there, f->pool, timer_at(f, 0), 0));
	KUNIT_EXPECT_TRUE(test, kpool_mod_timer_on(there, f->pool, timer_at(f, 0), 0));
	await_ticks(f);
	KUNIT_EXPECT_EQ(test, starts(f, 0), 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
}

/* Returns the runs that it added, less those that it took away. */
static long race_for_job_0(struct job *job)
{
	struct fixture *f = job->f;
	struct kpool_timer *timer = timer_at(f, 0);
	unsigned int round;
	long added = 0;

	for (round = 0; round < RACE_ROUNDS; round++) {
		struct kpool *pool = f->other && (round + job->index) % 2 ? f->other : f->pool;
		ktime_t delay = round % 3 * 100 * NSEC_PER_USEC;

		if (job->index)
			added += !kpool_mod_timer(pool, timer, delay);
		else if (round % 2)
			added += kpool_queue_timer(pool, timer, delay);
		else
			added -= kpool_task_cancel(&timer->task);
		if (round % 16 == 15)
			usleep_range(200, 400);
	}
	return added;
}

/* Two pools may run it at once, which a job would take for a fault. */
static void count_run(struct kpool_task *task)
{
	count_up(&job_of(task)->f->runs);
}

static const struct {
	const char *name;
	enum kpool_sharding sharding;
	bool two_pools;
} arenas[] = {
	{ "one pool" },
	{ "two pools", KPOOL_SHARD_NONE, true },
	{ "pinned", KPOOL_SHARD_PINNED },
	{ "two pinned pools", KPOOL_SHARD_PINNED, true },
};

PARAMS(every_arena, AXIS(arenas));

static void results_of_racing_callers_add_up_to_the_runs(struct kunit *test)
{
	struct kpool_config config = { ONE_THREAD, .sharding = ROW(test, arenas)->sharding };
	struct fixture *f = fixture_start(test, &config);
	long added;

	if (ROW(test, arenas)->two_pools)
		fixture_start_other(f, &config);
	kpool_timer_init(timer_at(f, 0), f->other ? count_run : job_run);
	race_start(f, race_for_job_0);
	added = race_finish(f);
	await_idle(f);
	AWAIT(f, !f->other || !fixture_stats(f, f->other)->in_flight);
	KUNIT_EXPECT_GT(test, added, 0);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), added);
}

static struct kunit_case queue_cases[] = {
	KUNIT_CASE_PARAM(queue_says_whether_it_added_a_run, every_queue),
	KUNIT_CASE_PARAM(queue_leaves_a_task_that_waits_in_another_pool, every_queue),
	KUNIT_CASE_PARAM(queue_is_a_quiet_no_while_disabled_or_being_cancelled, every_queue),
	KUNIT_CASE_PARAM(full_pool_takes_a_task_from_a_hard_interrupt, every_queue),
	KUNIT_CASE(task_runs_on_the_cpu_that_is_named_or_else_the_callers),
	KUNIT_CASE(bad_cpu_is_logged_and_the_task_still_runs),
	KUNIT_CASE(own_node_or_none_means_the_callers_cpu),
	KUNIT_CASE(delay_may_have_any_length),
	KUNIT_CASE(jiffies_convert_without_overflow),
	KUNIT_CASE(mod_timer_moves_the_deadline_either_way),
	KUNIT_CASE(mod_timer_moves_it_to_another_pool),
	KUNIT_CASE(mod_timer_moves_it_to_another_cpu),
	KUNIT_CASE(mod_timer_takes_its_turn_its_group_and_its_period),
	KUNIT_CASE(mod_timer_offers_the_room_that_it_makes),
	KUNIT_CASE(mod_timer_of_a_running_timer_adds_one_run_behind_it),
	KUNIT_CASE_PARAM(results_of_racing_callers_add_up_to_the_runs, every_arena),
	{}
};

FIXTURE_SUITE(queue);
