// SPDX-License-Identifier: GPL-2.0
/* A worker that waits for a task of its own pool, which may have no other thread for it. */
#include "steps.h"

#define QUEUE_FIRST(core, capacity)						\
	.core_threads = (core), .max_threads = 4, .queue_capacity = (capacity),	\
	.growth = KPOOL_GROW_QUEUE_FIRST

static const struct {
	const char *name;
	struct kpool_config config;
	long result;
} pools[] = {
	{ "max 1", { KPOOL_PRESET_FIXED(1, 4) }, -EDEADLK },
	{ "ordered", { KPOOL_PRESET_SINGLE(4) }, -EDEADLK },
	{ "queue-first, unbounded, core 0", { QUEUE_FIRST(0, KPOOL_UNBOUNDED) } },
	{ "queue-first, unbounded, core 1", { QUEUE_FIRST(1, KPOOL_UNBOUNDED) } },
	{ "queue-first with room, core 1", { QUEUE_FIRST(1, 4) } },
	{ "lazy core 2", { QUEUE_FIRST(2, KPOOL_UNBOUNDED), .lazy_start = true } },
	{ "on demand", { KPOOL_PRESET_ON_DEMAND(2, 4) } },
	{ "max 2", { .max_threads = 2, .queue_capacity = KPOOL_UNBOUNDED } },
};

static long flush_task_wherever_it_is(struct job *job)
{
	return kpool_flush_task(NULL, &job->timer.task);
}

static const struct {
	const char *name;
	op_t op;
} waits[] = {
	{ "group_wait", op_group_wait },
	{ "flush_task", op_flush_task },
	{ "flush_task with NULL", flush_task_wherever_it_is },
};

PARAMS(every_wait, AXIS(waits));
PARAMS(every_pool_and_wait, AXIS(pools), AXIS(waits));

/* Job 0 is held on a worker, and will then wait for job 1, or for its group. */
static struct fixture *start_waiter(struct kunit *test, struct kpool_config config)
{
	struct fixture *f;

	config.on_drop = job_dropped;
	f = fixture_start(test, &config);
	kpool_timer_init(timer_at(f, 1), job_run);
	set_body(f, 0, ROW(test, waits)->op, 1);
	occupy(f, 0, 0);
	return f;
}

static void only_possible_worker_cannot_wait_for_a_start(struct kunit *test)
{
	struct fixture *f = start_waiter(test, ROW(test, pools)->config);
	long result = ROW(test, pools)->result;

	hold(f, 1);
	KUNIT_ASSERT_EQ(test, op_group_submit(&f->jobs[1]), 0);
	release(f, 0);
	if (!result) {
		AWAIT(f, !completion_done(&f->jobs[0].gate) && is_asleep(thread_of(f, 0)));
		KUNIT_EXPECT_EQ(test, runs(f, 0), 0);
	}
	release(f, 1);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), result);
	AWAIT(f, runs(f, 1));
}

static void queue_first_pool_grows_once_all_its_workers_wait(struct kunit *test)
{
	struct fixture *f = start_waiter(test, (struct kpool_config){ QUEUE_FIRST(2, 4) });

	set_body(f, 2, ROW(test, waits)->op, 1);
	occupy(f, 2, 2);
	KUNIT_ASSERT_EQ(test, op_group_submit(&f->jobs[1]), 0);
	release(f, 0);
	AWAIT(f, !completion_done(&f->jobs[0].gate) && is_asleep(thread_of(f, 0)));
	await_ms(f, 30);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 2);

	release(f, 2);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 2), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 3);

	/* With the waits over, it is queue-first again. */
	await_idle(f);
	feed_held(f, 3, 6);
	await_starts(f, 3, 5);
	await_ms(f, 30);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 3);
}

static void only_worker_cannot_wait_for_a_timer_and_leaves_it_armed(struct kunit *test)
{
	struct fixture *f = start_waiter(test, pools[0].config);

	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 1), ONE_HOUR), 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), -EDEADLK);
	KUNIT_EXPECT_EQ(test, stats(f)->timers, 1);
}

static void only_worker_may_wait_for_what_needs_no_worker(struct kunit *test)
{
	struct kpool_config config = { KPOOL_PRESET_CACHED(1), .reject = KPOOL_REJECT_CALLER_RUNS };
	struct fixture *f = start_waiter(test, config);
	struct call *caller;

	/* First for nothing, and then for a caller-run. */
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), 0);
	await_idle(f);
	occupy(f, 0, 0);
	hold(f, 1);
	caller = call_asleep(f, op_group_submit_no_wait, 1);
	release(f, 0);
	AWAIT(f, !completion_done(&f->jobs[0].gate) && is_asleep(thread_of(f, 0)));
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);

	release(f, 1);
	KUNIT_EXPECT_EQ(test, call_finish(caller), 0);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), 0);
}

static struct kunit_case deadlock_cases[] = {
	KUNIT_CASE_PARAM(only_possible_worker_cannot_wait_for_a_start, every_pool_and_wait),
	KUNIT_CASE_PARAM(queue_first_pool_grows_once_all_its_workers_wait, every_wait),
	KUNIT_CASE_PARAM(only_worker_cannot_wait_for_a_timer_and_leaves_it_armed, every_wait),
	KUNIT_CASE_PARAM(only_worker_may_wait_for_what_needs_no_worker, every_wait),
	{}
};

FIXTURE_SUITE(deadlock);
