// SPDX-License-Identifier: GPL-2.0
/* A task starts in its pool's context, whoever runs it and whatever the last task did. */
#include <linux/sched/mm.h>

#include "steps.h"

struct context {
	int nice;
	unsigned int policy, rt_priority;
	struct cpumask cpus;
};

/* What jobs 0 to 2 started with. */
static struct context seen[3];

static long look(struct job *job)
{
	struct context *context = &seen[job->index];

	context->nice = task_nice(current);
	context->policy = current->policy;
	context->rt_priority = current->rt_priority;
	cpumask_copy(&context->cpus, current->cpus_ptr);
	return 0;
}

static long change_nice(struct job *job)
{
	set_user_nice(current, 13);
	return 0;
}

static long become_fifo(struct job *job)
{
	sched_set_fifo_low(current);
	return 0;
}

static long become_normal(struct job *job)
{
	sched_set_normal(current, -4);
	return 0;
}

static long move_to_the_last_cpu(struct job *job)
{
	return set_cpus_allowed_ptr(current, cpumask_of(cpumask_last(cpu_online_mask)));
}

static const struct {
	const char *name;
	op_t op;
} changes[] = {
	{ "nice", change_nice },
	{ "fifo", become_fifo },
	{ "normal", become_normal },
	{ "affinity", move_to_the_last_cpu },
};

static int set_up_nice(struct kpool *pool, void **data)
{
	set_user_nice(current, 7);
	return 0;
}

static int set_up_fifo(struct kpool *pool, void **data)
{
	sched_set_fifo(current);
	return 0;
}

static const struct pool_kind {
	const char *name;
	struct kpool_config config;
	bool on_cpu_0;
	int nice;
	unsigned int policy;
} pools[] = {
	{ "plain pool" },
	{ "nice and mask", { .nice = 5 }, .on_cpu_0 = true, .nice = 5 },
	{ "fifo pool", { .sched_fifo = true }, .policy = SCHED_FIFO },
	{ "nice from set-up", { .worker_setup = set_up_nice }, .nice = 7 },
	{ "fifo from set-up", { .worker_setup = set_up_fifo }, .policy = SCHED_FIFO },
};

PARAMS(every_change, AXIS(changes));
PARAMS(every_change_and_pool, AXIS(changes), AXIS(pools));

static void expect_context(struct fixture *f, unsigned int job, const struct context *expected)
{
	const struct context *context = &seen[job];

	AWAIT(f, runs(f, job));
	KUNIT_EXPECT_EQ(f->test, context->nice, expected->nice);
	KUNIT_EXPECT_EQ(f->test, context->policy, expected->policy);
	KUNIT_EXPECT_EQ(f->test, context->rt_priority, expected->rt_priority);
	KUNIT_EXPECT_TRUE(f->test, cpumask_equal(&context->cpus, &expected->cpus));
}

static void next_task_starts_as_the_first_did(struct kunit *test)
{
	const struct pool_kind *kind = ROW(test, pools);
	struct kpool_config config = kind->config;
	struct fixture *f;
	unsigned int i;

	config.core_threads = 1;
	config.max_threads = 1;
	config.queue_capacity = 4;
	config.cpumask = kind->on_cpu_0 ? cpumask_of(0) : NULL;
	f = fixture_start(test, &config);
	for (i = 0; i < ARRAY_SIZE(seen); i++)
		set_body(f, i, look, i);
	set_body(f, 9, ROW(test, changes)->op, 9);

	/* Job 1 follows the change at once, and job 2 after a sleep. */
	occupy(f, 0, 0);
	feed(f, 9, 9);
	feed(f, 1, 1);
	drain(f);
	feed(f, 9, 9);
	AWAIT(f, runs(f, 9) == 2 && is_asleep(thread_of(f, 9)));
	feed(f, 2, 2);

	KUNIT_EXPECT_EQ(test, result_of(f, 9), 0);
	KUNIT_EXPECT_EQ(test, seen[0].nice, kind->nice);
	KUNIT_EXPECT_EQ(test, seen[0].policy, kind->policy);
	expect_context(f, 1, &seen[0]);
	expect_context(f, 2, &seen[0]);
}

static void setters_outlast_the_task_that_they_met(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .worker_setup = set_up_nice);
	struct context expected = { .nice = -2 };

	set_body(f, 9, ROW(test, changes)->op, 9);
	set_body(f, 0, look, 0);
	occupy(f, 9, 9);
	feed(f, 0, 0);
	cpumask_set_cpu(0, &expected.cpus);
	KUNIT_ASSERT_EQ(test, kpool_set_nice(f->pool, expected.nice), 0);
	KUNIT_ASSERT_EQ(test, kpool_set_cpumask(f->pool, &expected.cpus), 0);
	release(f, 9);
	expect_context(f, 0, &expected);
}

static long call_the_setters(struct job *job)
{
	return kpool_set_nice(job->f->pool, 3) ?: kpool_set_cpumask(job->f->pool, cpumask_of(0));
}

static void task_may_call_its_own_pools_setters(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct context expected = { .nice = 3 };

	cpumask_set_cpu(0, &expected.cpus);
	set_body(f, 9, call_the_setters, 9);
	set_body(f, 0, look, 0);
	feed(f, 9, 9);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 9), 0);
	expect_context(f, 0, &expected);
}

static const struct {
	const char *name;
	enum kpool_alloc_scope scope;
	gfp_t allowed;
} pool_scopes[] = {
	{ "plain pool", KPOOL_SCOPE_NONE, GFP_KERNEL },
	{ "nofs pool", KPOOL_SCOPE_NOFS, GFP_NOFS },
	{ "noio pool", KPOOL_SCOPE_NOIO, GFP_NOIO },
};

static const struct {
	const char *name;
	unsigned int flags;
	gfp_t allowed;
} caller_scopes[] = {
	{ "plain caller", 0, GFP_KERNEL },
	{ "nofs caller", PF_MEMALLOC_NOFS, GFP_NOFS },
	{ "noio caller", PF_MEMALLOC_NOIO, GFP_NOIO },
};

PARAMS(every_two_scopes, AXIS(pool_scopes), AXIS(caller_scopes));

static long allowed_allocations(struct job *job)
{
	return (__force long)current_gfp_context(GFP_KERNEL);
}

/* Gives the thread's scope afterwards. */
static long submit_in_a_scope(struct job *job)
{
	current->flags |= ROW(job->f->test, caller_scopes)->flags;
	return op_submit_no_wait(job) ?: current->flags & (PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO);
}

static void caller_run_has_the_stricter_of_both_scopes(struct kunit *test)
{
	gfp_t allowed = ROW(test, pool_scopes)->allowed & ROW(test, caller_scopes)->allowed;
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1), .quiet_rejections = true,
				  .reject = KPOOL_REJECT_CALLER_RUNS,
				  .alloc_scope = ROW(test, pool_scopes)->scope);

	feed_held(f, 0, 0);
	set_body(f, 1, allowed_allocations, 1);
	KUNIT_EXPECT_EQ(test, call(f, submit_in_a_scope, 1), ROW(test, caller_scopes)->flags);
	KUNIT_EXPECT_EQ(test, counters(f)->caller_ran, 1);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), (__force long)allowed);
}

static int set_up_data(struct kpool *pool, void **data)
{
	*data = pool;
	return 0;
}

static long count_data(struct job *job)
{
	return !!kpool_worker_data(job->f->pool) + !!kpool_worker_data(job->f->other);
}

static long submit_then_count_data(struct job *job)
{
	return op_submit_no_wait(job) ?: count_data(job);
}

static const struct {
	const char *name;
	bool own;
} hosts[] = { { "own worker", true }, { "another pool's worker" } };

PARAMS(every_host, AXIS(hosts));

/* The task that submits may be in the middle of using that data. */
static void caller_run_on_a_worker_gets_no_data(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1), .worker_setup = set_up_data,
				  .reject = KPOOL_REJECT_CALLER_RUNS, .quiet_rejections = true);

	START_OTHER(f, KPOOL_PRESET_CACHED(1), .worker_setup = set_up_data);
	kpool_task_init(task_at(f, 1), job_run);
	set_body(f, 0, submit_then_count_data, 1);
	set_body(f, 1, count_data, 1);
	if (ROW(test, hosts)->own) {
		feed(f, 0, 0);
	} else {
		occupy(f, 2, 2);
		feed_other(f, 0);
	}
	KUNIT_EXPECT_EQ(test, result_of(f, 0), 1);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), 0);
	KUNIT_EXPECT_PTR_EQ(test, thread_of(f, 1), thread_of(f, 0));
}

static struct kunit_case context_cases[] = {
	KUNIT_CASE_PARAM(next_task_starts_as_the_first_did, every_change_and_pool),
	KUNIT_CASE_PARAM(setters_outlast_the_task_that_they_met, every_change),
	KUNIT_CASE(task_may_call_its_own_pools_setters),
	KUNIT_CASE_PARAM(caller_run_has_the_stricter_of_both_scopes, every_two_scopes),
	KUNIT_CASE_PARAM(caller_run_on_a_worker_gets_no_data, every_host),
	{}
};

FIXTURE_SUITE(context);
