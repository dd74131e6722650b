// SPDX-License-Identifier: GPL-2.0
/* Which shard a task goes to, and the limits that shards have in common. */
#include "shards.h"

#define IN_A_ROW	8

static const struct shape {
	const char *name;
	unsigned int core, capacity;
	enum kpool_growth growth;
} shapes[] = {
	{ "eager", 0, 3, KPOOL_GROW_EAGER },
	{ "queue-first", 2, 7, KPOOL_GROW_QUEUE_FIRST },
	{ "hand-off", 1, KPOOL_HANDOFF, KPOOL_GROW_EAGER },
};

static long op_submit_there(struct job *job)
{
	return submit_on(job->f, there, job->index);
}

static long op_schedule_there(struct job *job)
{
	return kpool_schedule_on(there, job->f->pool, &job->timer, 10 * NSEC_PER_USEC);
}

static long op_submit_from_there(struct job *job)
{
	return move_to(there) ?: op_submit(job);
}

static const struct way {
	const char *name;
	op_t op;
} ways[] = {
	{ "submit", op_submit_from_there },
	{ "submit_on", op_submit_there },
	{ "schedule_on", op_schedule_there },
};

static const struct helper {
	const char *name;
	unsigned int core;
} helpers[] = {
	{ "idle thread", 1 },
	{ "new thread", 0 },
};

static const struct trip {
	const char *name;
	bool made;
} trips[] = {
	{ "directly", false },
	{ "by way of another pool", true },
};

PARAMS(every_kind, AXIS(all_kinds));
PARAMS(sharing, AXIS(sharing_kinds));
PARAMS(by_cpu, AXIS(cpu_kinds));
PARAMS(every_way, AXIS(cpu_kinds), AXIS(ways));
PARAMS(every_shape, AXIS(sharing_kinds), AXIS(shapes));
PARAMS(every_helper, AXIS(sharing_kinds), AXIS(helpers));
PARAMS(every_trip, AXIS(cpu_kinds), AXIS(trips));

/* Runs job 0 here and then there, and says whether each run was on its CPU. */
static bool runs_at_home(struct fixture *f, op_t submit_there)
{
	bool at_home = bound_cpu_of_run_on(f, here, 0) == here;
	int before = runs(f, 0);

	KUNIT_ASSERT_EQ(f->test, move_to(here), 0);
	KUNIT_ASSERT_EQ(f->test, submit_there(&f->jobs[0]), 0);
	AWAIT(f, runs(f, 0) > before);
	await_idle(f);
	return at_home && result_of(f, 0) == there;
}

static void task_runs_on_the_shard_of_its_cpu(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 4));
	unsigned long since = jiffies;
	unsigned int streak = 0;

	/* On a slow machine a task can wait long enough for another shard to help. */
	while (streak < IN_A_ROW) {
		if (runs_at_home(f, ROW(test, ways)->op)) {
			streak++;
			continue;
		}
		KUNIT_ASSERT_FALSE(test, is_pinned(test));
		streak = 0;
		fixture_keep_waiting(f, since, "runs on their own CPUs", __LINE__);
	}
}

/* From one CPU, with jobs from @first on. Leaves the pool idle. */
static void expect_exact_limits(struct fixture *f, unsigned int first, unsigned int threads,
				unsigned int capacity)
{
	unsigned int end = first + threads + capacity, job;
	int started = count_of(&f->order_length);
	struct kunit *test = f->test;

	for (job = first; job < end; job++) {
		hold(f, job);
		feed_on(f, there, job);
	}
	KUNIT_EXPECT_EQ(test, submit_on(f, there, end), -EAGAIN);
	AWAIT(f, count_of(&f->order_length) - started >= threads);
	await_ticks(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->order_length) - started, threads);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, threads);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, threads + capacity);
	KUNIT_EXPECT_EQ(test, submit_on(f, here, end), -EAGAIN);

	for (job = first; job < end; job++)
		release(f, job);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->order_length) - started, threads + capacity);
}

/* Neither limit divides evenly among two or four shards. */
static void one_cpu_gets_exactly_the_pools_limits(struct kunit *test)
{
	const struct shape *shape = ROW(test, shapes);
	struct fixture *f = START_SHARDED(test, .core_threads = shape->core, .max_threads = 5,
					  .queue_capacity = shape->capacity,
					  .growth = shape->growth);

	expect_exact_limits(f, 0, 5, shape->capacity == KPOOL_HANDOFF ? 0 : shape->capacity);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 5);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 2);
}

/* The queue here has room, so nothing is passed on: a thread has to come. */
static void backlog_gets_the_other_shards_thread(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, .core_threads = ROW(test, helpers)->core,
				       .max_threads = 1, .queue_capacity = 8);

	set_body(f, 0, op_bound_cpu, 0);
	set_body(f, 1, op_bound_cpu, 1);
	occupy_on(f, here, 0);
	occupy_on(f, here, 1);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 2);
	drain(f);
	if (sharding_of(test) != KPOOL_SHARD_CPU)
		return;
	/* The helper has stayed on its own CPU. */
	KUNIT_EXPECT_EQ(test, min(result_of(f, 0), result_of(f, 1)), here);
	KUNIT_EXPECT_EQ(test, max(result_of(f, 0), result_of(f, 1)), there);
}

static void running_task_is_resubmitted_where_it_runs(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(2, 4));

	set_body(f, 0, op_bound_cpu, 0);
	occupy_on(f, there, 0);
	if (ROW(test, trips)->made) {
		START_OTHER(f, KPOOL_PRESET_SINGLE(4));
		hold(f, 1);
		feed_other(f, 1);
		feed_other(f, 0);
		KUNIT_ASSERT_TRUE(test, kpool_task_cancel(task_at(f, 0)));
	}
	feed_on(f, here, 0);
	KUNIT_EXPECT_EQ(test, submit_on(f, here, 0), -EALREADY);
	KUNIT_EXPECT_EQ(test, submit_on(f, there, 0), -EALREADY);
	await_ticks(f);
	KUNIT_EXPECT_EQ(test, starts(f, 0), 1);
	KUNIT_EXPECT_EQ(test, stats(f)->promised, 1);

	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
	if (is_pinned(test))
		KUNIT_EXPECT_EQ(test, result_of(f, 0), there);
}

static void waiting_task_is_found_from_any_cpu(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 2));

	fill_pair(f);
	KUNIT_EXPECT_EQ(test, submit_on(f, there, 2), -EALREADY);
	KUNIT_EXPECT_EQ(test, submit_on(f, here, 3), -EALREADY);
	drain(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 4);
}

static void waiter_gets_another_shards_room(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *waiter;

	hold(f, 2);
	hold(f, 4);
	fill_pair(f);
	waiter = wait_here(f, 4);
	KUNIT_ASSERT_TRUE(test, kpool_task_cancel(task_at(f, 3)));
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);

	waiter = wait_here(f, 5);
	release(f, 1);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);
}

static void room_callback_fires_once_for_any_shard(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1), .on_room = count_room_call);

	fill_pair(f);
	KUNIT_EXPECT_EQ(test, submit_on(f, here, 4), -EAGAIN);
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 0);
	KUNIT_ASSERT_TRUE(test, kpool_task_cancel(task_at(f, 3)));
	AWAIT(f, count_of(&f->room_calls));
	feed_on(f, here, 4);
	drain(f);
	KUNIT_EXPECT_EQ(test, call(f, op_shutdown, 0), 0);
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 1);
}

static void eviction_is_from_the_submitters_shard(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped,
				       .reject = KPOOL_REJECT_DISCARD_OLDEST);

	fill_pair(f);
	feed_on(f, there, 4);
	drain(f);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 3, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_EQ(test, runs(f, 2), 1);
	KUNIT_EXPECT_EQ(test, runs(f, 4), 1);
}

static void limits_are_exact_after_each_resize(struct kunit *test)
{
	struct fixture *f = START_SHARDED(test, KPOOL_PRESET_FIXED(4, 3));

	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 1), 0);
	AWAIT(f, stats(f)->threads == 1);
	expect_exact_limits(f, 0, 1, 3);

	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 2, 7), 0);
	SET_LIMIT(f, queue_capacity, 9);
	expect_exact_limits(f, 10, 7, 9);
}

static void shard_that_loses_its_share_loses_no_task(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));

	fill_pair(f);
	KUNIT_ASSERT_EQ(test, kpool_schedule_on(there, f->pool, timer_at(f, 4), ONE_HOUR), 0);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 1), 0);
	release_for_good(f);
	AWAIT(f, count_of(&f->runs) == 4 && stats(f)->threads == 1);
	KUNIT_EXPECT_EQ(test, call(f, op_flush_task, 4), 0);
	KUNIT_EXPECT_EQ(test, runs(f, 4), 1);
}

static void reserve_thread_serves_a_shard_whose_spawn_is_stuck(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, .max_threads = 2, .queue_capacity = 4,
				       .reclaim_safe = true);

	KUNIT_EXPECT_EQ(test, stats(f)->threads, 1);
	WRITE_ONCE(f->spawns_held, true);
	KUNIT_EXPECT_EQ(test, bound_cpu_of_run_on(f, there, 0), is_pinned(test) ? there : here);
	KUNIT_EXPECT_EQ(test, bound_cpu_of_run_on(f, here, 0), here);

	/* Also when its own shard never runs dry. */
	set_body(f, 1, op_submit, 1);
	feed_on(f, here, 1);
	AWAIT(f, runs(f, 1));
	feed_on(f, there, 2);
	AWAIT(f, runs(f, 2));
	KUNIT_EXPECT_EQ(test, counters(f)->threads_created, 1);
}

static void figures_are_totals(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 2));
	const struct kpool_stats *now;

	feed_on(f, there, 9);
	await_idle(f);
	KUNIT_EXPECT_GT(test, kpool_percentile(f->pool, KPOOL_RUN_TIME, 50), 0);

	fill_pair(f);
	KUNIT_ASSERT_EQ(test, kpool_schedule_on(here, f->pool, timer_at(f, 4), ONE_HOUR), 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule_on(there, f->pool, timer_at(f, 5), ONE_HOUR), 0);
	now = stats(f);
	KUNIT_EXPECT_EQ(test, now->threads, 2);
	KUNIT_EXPECT_EQ(test, now->largest, 2);
	KUNIT_EXPECT_EQ(test, now->active, 2);
	KUNIT_EXPECT_EQ(test, now->queued, 2);
	KUNIT_EXPECT_EQ(test, now->queue_remaining, 2);
	KUNIT_EXPECT_EQ(test, now->timers, 2);
	KUNIT_EXPECT_EQ(test, now->in_flight, 6);
	KUNIT_EXPECT_EQ(test, now->counters.submitted, 7);
	KUNIT_EXPECT_EQ(test, now->counters.completed, 1);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_threads, is_pinned(test) ? 1 : 2);
}

static void expect_bad_cpus_refused(struct fixture *f)
{
	const int cpus[] = { -1, INT_MIN, nr_cpu_ids, INT_MAX };
	struct kunit *test = f->test;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cpus); i++) {
		KUNIT_EXPECT_EQ(test, submit_on(f, cpus[i], 0), -EINVAL);
		KUNIT_EXPECT_EQ(test, kpool_schedule_on(cpus[i], f->pool, timer_at(f, 0), 0),
				-EINVAL);
	}
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: bad cpu:", f->name), 2 * i);
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 0);
	feed_on(f, there, 0);
	AWAIT(f, runs(f, 0));
}

static void impossible_cpu_is_refused(struct kunit *test)
{
	expect_bad_cpus_refused(START_SHARDED(test, .max_threads = 4, .queue_capacity = 4));
}

static void plain_pool_checks_the_cpu_and_ignores_it(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SINGLE(4));

	choose_cpus();
	expect_bad_cpus_refused(f);
	occupy_on(f, here, 1);
	feed_on(f, there, 2);
	feed_on(f, here, 3);
	drain(f);
	KUNIT_EXPECT_STREQ(test, (const char *)f->order, "0123");
}

static void expect_bad_sharding(struct kunit *test, const struct kpool_config *config)
{
	struct fixture *f = fixture_new(test);

	KUNIT_EXPECT_EQ(test, fixture_create(f, config), -EINVAL);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: bad sharding:", f->name), 1);
}

static void ordered_pool_cannot_be_sharded(struct kunit *test)
{
	struct kpool_config config = { KPOOL_PRESET_SINGLE(4), .sharding = sharding_of(test) };

	expect_bad_sharding(test, &config);
}

static void unknown_sharding_is_refused(struct kunit *test)
{
	struct kpool_config config = { KPOOL_PRESET_FIXED(4, 4) };

	config.sharding = KPOOL_SHARD_PINNED + 1;
	expect_bad_sharding(test, &config);
	config.sharding = -1;
	expect_bad_sharding(test, &config);
}

static struct kunit_case shard_cases[] = {
	KUNIT_CASE_PARAM(task_runs_on_the_shard_of_its_cpu, every_way),
	KUNIT_CASE_PARAM(one_cpu_gets_exactly_the_pools_limits, every_shape),
	KUNIT_CASE_PARAM(backlog_gets_the_other_shards_thread, every_helper),
	KUNIT_CASE_PARAM(running_task_is_resubmitted_where_it_runs, every_trip),
	KUNIT_CASE_PARAM(waiting_task_is_found_from_any_cpu, by_cpu),
	KUNIT_CASE_PARAM(waiter_gets_another_shards_room, sharing),
	KUNIT_CASE_PARAM(room_callback_fires_once_for_any_shard, sharing),
	KUNIT_CASE_PARAM(eviction_is_from_the_submitters_shard, by_cpu),
	KUNIT_CASE_PARAM(limits_are_exact_after_each_resize, sharing),
	KUNIT_CASE_PARAM(shard_that_loses_its_share_loses_no_task, sharing),
	KUNIT_CASE_PARAM(reserve_thread_serves_a_shard_whose_spawn_is_stuck, by_cpu),
	KUNIT_CASE_PARAM(figures_are_totals, every_kind),
	KUNIT_CASE_PARAM(impossible_cpu_is_refused, every_kind),
	KUNIT_CASE(plain_pool_checks_the_cpu_and_ignores_it),
	KUNIT_CASE_PARAM(ordered_pool_cannot_be_sharded, every_kind),
	KUNIT_CASE(unknown_sharding_is_refused),
	{}
};

FIXTURE_SUITE(shard);
