// SPDX-License-Identifier: GPL-2.0
/* The one thread that creates every worker: what it need not do, and what does not wait for it. */
#include <linux/sched/task.h>

#include "steps.h"

#define BURST 100

static void let_them_run(struct fixture *f)
{
	release(f, 0);
	await_idle(f);
}

static void cancel_them(struct fixture *f)
{
	unsigned int i;

	for (i = 1; i <= BURST; i++)
		KUNIT_EXPECT_EQ(f->test, op_cancel(&f->jobs[i]), KPOOL_REMOVED);
}

static void cancel_their_group(struct fixture *f)
{
	KUNIT_EXPECT_EQ(f->test, kpool_group_cancel(&f->groups[0], NULL, NULL), BURST);
}

static void put_them_off(struct fixture *f)
{
	unsigned int i;

	for (i = 1; i <= BURST; i++)
		KUNIT_EXPECT_EQ(f->test, kpool_reschedule(f->pool, timer_at(f, i), ONE_HOUR),
				KPOOL_MOVED);
}

static const struct {
	const char *name;
	void (*end)(struct fixture *f);
} endings[] = {
	{ "run", let_them_run },
	{ "cancelled", cancel_them },
	{ "group cancelled", cancel_their_group },
	{ "rescheduled", put_them_off },
};

static const struct {
	const char *name;
	enum kpool_growth growth;
} growths[] = { { "eager", KPOOL_GROW_EAGER }, { "queue-first", KPOOL_GROW_QUEUE_FIRST } };

PARAMS(every_burst, AXIS(endings), AXIS(growths));

static void no_thread_is_started_for_a_burst_that_is_over(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 2 * BURST,
				  .queue_capacity = 1, .growth = ROW(test, growths)->growth,
				  .on_drop = job_dropped);
	unsigned int i;

	occupy(f, 0, 0);
	WRITE_ONCE(f->spawns_held, true);
	for (i = 1; i <= BURST; i++)
		KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, i), 0), 0);
	KUNIT_EXPECT_GE(test, stats(f)->threads, BURST);
	AWAIT(f, count_of(&f->spawns) == 2);
	ROW(test, endings)->end(f);

	/* Only the spawn that had begun goes on. */
	complete_all(&f->spawn_gate);
	AWAIT(f, !stats(f)->starting);
	KUNIT_EXPECT_EQ(test, count_of(&f->spawns), 2);
	KUNIT_EXPECT_LE(test, stats(f)->threads, 2);
}

static void core_threads_start_even_with_no_task_left(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(4, 1), .lazy_start = true);

	WRITE_ONCE(f->spawns_held, true);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, kpool_prestart(f->pool), 3);
	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[0]), KPOOL_REMOVED);
	complete_all(&f->spawn_gate);
	AWAIT(f, counters(f)->threads_created == 4);
}

static const struct lowering {
	const char *name;
	unsigned int core, max;
} lowerings[] = {
	{ "no core", 0, 8 },
	{ "less core", 2, 8 },
	{ "less core and max", 1, 1 },
	{ "no core and less max", 0, 1 },
};

static const struct {
	const char *name;
	int spawns;
} moments[] = { { "first spawn", 1 }, { "third spawn", 3 }, { "last spawn", 8 } };

PARAMS(every_lowering, AXIS(lowerings), AXIS(moments));

static long create_eight(struct job *job)
{
	return fixture_create(job->f, &(struct kpool_config){ KPOOL_PRESET_FIXED(8, 1) });
}

/* As a write to sysfs would, since the files are there before kpool_create() returns. */
static void create_returns_though_its_limits_are_lowered(struct kunit *test)
{
	const struct lowering *to = ROW(test, lowerings);
	struct fixture *f = fixture_new(test);
	struct call *create;
	int spawn;

	WRITE_ONCE(f->spawns_held, true);
	create = call_start(f, create_eight, 0);
	for (spawn = 1; spawn < ROW(test, moments)->spawns; spawn++)
		complete(&f->spawn_gate);
	AWAIT(f, count_of(&f->spawns) == spawn);
	KUNIT_EXPECT_EQ(test, kpool_resize(READ_ONCE(f->spawning), to->core, to->max), 0);
	complete_all(&f->spawn_gate);

	KUNIT_ASSERT_EQ(test, call_finish(create), 0);
	KUNIT_EXPECT_GE(test, counters(f)->threads_created, to->core);
	AWAIT(f, stats(f)->threads <= to->max);
	feed(f, 0, 0);
	AWAIT(f, runs(f, 0));
}

/* No spawn of its own is under way, so only the change itself can end this create's wait. */
static void create_returns_once_it_has_all_the_threads_that_it_needs(struct kunit *test)
{
	struct fixture *f = fixture_new(test);
	struct call *create;
	struct kpool *pool;

	START_OTHER(f, KPOOL_PRESET_CACHED(1));
	WRITE_ONCE(f->spawns_held, true);
	create = call_start(f, create_eight, 0);
	AWAIT(f, count_of(&f->spawns));
	pool = READ_ONCE(f->spawning);
	feed_other(f, 99);
	complete(&f->spawn_gate);
	AWAIT(f, count_of(&f->spawns) == 2 && fixture_stats(f, pool)->counters.threads_created);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(create));

	KUNIT_ASSERT_EQ(test, fixture_shell("echo 1 >/sys/kernel/kpool/%s/core_threads", f->name),
			0);
	KUNIT_ASSERT_EQ(test, call_finish(create), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 1);
}

/* The other pool's spawn stays stuck until the case ends. */
static void jam_the_spawner(struct fixture *f)
{
	int spawns = count_of(&f->spawns);

	START_OTHER(f, KPOOL_PRESET_CACHED(1));
	WRITE_ONCE(f->spawns_held, true);
	feed_other(f, 99);
	AWAIT(f, count_of(&f->spawns) > spawns);
}

static void pool_with_a_worker_does_not_wait_for_a_stuck_spawn(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 3, .queue_capacity = 1,
				  .on_drop = job_dropped);

	jam_the_spawner(f);
	occupy(f, 0, 0);
	feed(f, 1, 3);
	KUNIT_EXPECT_EQ(test, stats(f)->starting, 2);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 4), NSEC_PER_MSEC), 0);
	KUNIT_EXPECT_EQ(test, kpool_set_nice(f->pool, 1), 0);
	KUNIT_EXPECT_EQ(test, kpool_set_cpumask(f->pool, cpumask_of(0)), 0);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "01234");
	call_finish(destroy_start(f));
}

static void retired_worker_is_joined_beside_a_stuck_spawn(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .keep_alive_ms = 1);
	struct task_struct *worker;

	occupy(f, 0, 0);
	worker = get_task_struct(thread_of(f, 0));
	jam_the_spawner(f);
	release(f, 0);
	SET_LIMIT(f, core_timeout, true);
	AWAIT(f, was_joined(worker));
	KUNIT_EXPECT_EQ(test, counters(f)->threads_retired, 1);
	put_task_struct(worker);
}

static long create_without_a_core(struct job *job)
{
	return fixture_create(job->f, &(struct kpool_config){ KPOOL_PRESET_CACHED(2) });
}

static void idle_pool_comes_and_goes_beside_a_stuck_spawn(struct kunit *test)
{
	struct fixture *f = fixture_new(test);

	jam_the_spawner(f);
	KUNIT_ASSERT_EQ(test, call(f, create_without_a_core, 0), 0);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[0]), KPOOL_REMOVED);
	call_finish(destroy_start(f));
	KUNIT_EXPECT_EQ(test, count_of(&f->spawns), 1);
}

static void idle_pool_without_a_core_has_no_thread(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(2), .keep_alive_ms = 1);

	KUNIT_EXPECT_EQ(test, fixture_count_threads(f), 0);
	occupy(f, 0, 1);
	KUNIT_EXPECT_EQ(test, fixture_count_threads(f), 2);
	drain(f);
	AWAIT(f, !fixture_count_threads(f));
}

static void pools_take_turns_to_get_a_thread(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(BURST));

	START_OTHER(f, KPOOL_PRESET_CACHED(1));
	WRITE_ONCE(f->spawns_held, true);
	feed_held(f, 1, 9);
	AWAIT(f, count_of(&f->spawns));
	feed_other(f, 0);
	complete(&f->spawn_gate);
	complete(&f->spawn_gate);
	AWAIT(f, runs(f, 0));
	KUNIT_EXPECT_LE(test, counters(f)->threads_created, 1);
}

static int set_up_slowly(struct kpool *pool, void **data)
{
	struct fixture *f = fixture_of(pool);

	if (count_up(&f->events) > 1)
		wait_for_completion(&f->jobs[9].gate);
	return 0;
}

static void stuck_setup_hook_holds_up_no_other_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(2), .worker_setup = set_up_slowly);

	feed_held(f, 0, 1);
	AWAIT(f, count_of(&f->events) == 2);
	START_OTHER(f, KPOOL_PRESET_CACHED(1));
	feed_other(f, 2);
	AWAIT(f, runs(f, 2));
	KUNIT_EXPECT_EQ(test, stats(f)->starting, 1);
}

static struct kunit_case spawner_cases[] = {
	KUNIT_CASE_PARAM(no_thread_is_started_for_a_burst_that_is_over, every_burst),
	KUNIT_CASE(core_threads_start_even_with_no_task_left),
	KUNIT_CASE_PARAM(create_returns_though_its_limits_are_lowered, every_lowering),
	KUNIT_CASE(create_returns_once_it_has_all_the_threads_that_it_needs),
	KUNIT_CASE(pool_with_a_worker_does_not_wait_for_a_stuck_spawn),
	KUNIT_CASE(retired_worker_is_joined_beside_a_stuck_spawn),
	KUNIT_CASE(idle_pool_comes_and_goes_beside_a_stuck_spawn),
	KUNIT_CASE(idle_pool_without_a_core_has_no_thread),
	KUNIT_CASE(pools_take_turns_to_get_a_thread),
	KUNIT_CASE(stuck_setup_hook_holds_up_no_other_pool),
	{}
};

FIXTURE_SUITE(spawner);
