// SPDX-License-Identifier: GPL-2.0
/* The shared pools. The guest suites module and suspend unload and freeze them. */
#include "shards.h"

static const struct shared {
	const char *name;
	struct kpool **pool;
	bool pinned;
	int nice;
} pools[] = {
	{ "system@percpu", &kpool_system, true },
	{ "system@highpri", &kpool_system_highpri, true, MIN_NICE },
	{ "system@freezable", &kpool_system_freezable, true },
	{ "system@unbound", &kpool_system_unbound },
};

PARAMS(every_pool, AXIS(pools));

static void drain_all(struct fixture *f)
{
	const struct shared *row;

	for (row = pools; row < pools + ARRAY_SIZE(pools); row++)
		kpool_drain(*row->pool);
}

static struct fixture *start_shared(struct kunit *test)
{
	struct fixture *f = fixture_new(test);

	f->last_check = drain_all;
	return f;
}

/* This case must be the first. */
static void pools_have_no_thread_before_use_or_after_the_keep_alive(struct kunit *test)
{
	struct fixture *f = start_shared(test);
	const struct shared *row;

	for (row = pools; row < pools + ARRAY_SIZE(pools); row++) {
		KUNIT_EXPECT_STREQ(test, kpool_name(*row->pool), row->name);
		KUNIT_EXPECT_EQ(test, fixture_stats(f, *row->pool)->threads, 0);
		KUNIT_EXPECT_TRUE(test, kpool_queue(*row->pool, task_at(f, row - pools)));
	}
	AWAIT(f, count_of(&f->runs) == ARRAY_SIZE(pools));
	for (row = pools; row < pools + ARRAY_SIZE(pools); row++)
		AWAIT(f, !fixture_stats(f, *row->pool)->threads);
}

static long nice_value(struct job *job)
{
	return task_nice(current);
}

static void tasks_get_the_cpus_and_nice_value_of_their_pool(struct kunit *test)
{
	const struct shared *row = ROW(test, pools);
	struct fixture *f;

	need_two_cpus(test);
	f = start_shared(test);
	set_body(f, 0, op_bound_cpu, 0);
	set_body(f, 1, nice_value, 1);
	KUNIT_EXPECT_EQ(test, kpool_submit_on(there, *row->pool, task_at(f, 0)), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit(*row->pool, task_at(f, 1)), 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), row->pinned ? there : -1);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), row->nice);
}

static void no_module_can_end_or_change_a_pool(struct kunit *test)
{
	struct kpool *pool = *ROW(test, pools)->pool;
	struct fixture *f = start_shared(test);
	struct kpool_limits before, limits;

	kpool_get_limits(pool, &before);
	KUNIT_EXPECT_EQ(test, before.queue_capacity, KPOOL_UNBOUNDED);
	KUNIT_EXPECT_EQ(test, before.growth, KPOOL_GROW_ON_DEMAND);
	limits = before;
	limits.queue_capacity = 1;
	KUNIT_EXPECT_EQ(test, kpool_set_limits(pool, &limits), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_resize(pool, 1, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "%s: bad limits:", kpool_name(pool)), 2);
	kpool_get_limits(pool, &limits);
	KUNIT_EXPECT_EQ(test, limits.queue_capacity, before.queue_capacity);
	KUNIT_EXPECT_EQ(test, limits.max_threads, before.max_threads);

	KUNIT_EXPECT_EQ(test, kpool_set_nice(pool, 5), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_set_cpumask(pool, cpu_online_mask), -EINVAL);
	kpool_shutdown(pool);
	KUNIT_ASSERT_EQ(test, kpool_shutdown_now(pool, job_returned, NULL), -EINVAL);
	kpool_destroy(pool);
	kpool_drain_and_destroy(pool);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "%s: bad pool:", kpool_name(pool)), 6);
	KUNIT_ASSERT_EQ(test, kpool_submit(pool, task_at(f, 0)), 0);
	AWAIT(f, runs(f, 0));
}

static struct kunit_case system_cases[] = {
	KUNIT_CASE(pools_have_no_thread_before_use_or_after_the_keep_alive),
	KUNIT_CASE_PARAM(tasks_get_the_cpus_and_nice_value_of_their_pool, every_pool),
	KUNIT_CASE_PARAM(no_module_can_end_or_change_a_pool, every_pool),
	{}
};

FIXTURE_SUITE(system);
