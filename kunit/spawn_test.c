// SPDX-License-Identifier: GPL-2.0
/* When threads or memory cannot be had, and the pools that must work anyway. */
#include <linux/device.h>
#include <linux/sched/mm.h>

#include "steps.h"

#define FAILSLAB "/sys/kernel/debug/failslab"

static const int spawns[] = { 1, 2, 3, 4 };
KUNIT_ARRAY_PARAM(spawns, spawns, NULL);

static void task_runs_whichever_creation_fails(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 4, .queue_capacity = 2);

	WRITE_ONCE(f->failing_spawn, ELEMENT(test, spawns));
	feed_held(f, 0, 5);
	KUNIT_EXPECT_EQ(test, submit(f, 6), -EAGAIN);
	await_starts(f, 0, 3);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 4);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 2);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_created, 4);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_failed, 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, counters(f)->completed, 6);
}

static const int core_spawns[] = { 1, 2, 3 };
KUNIT_ARRAY_PARAM(core_spawns, core_spawns, NULL);

static void create_fails_cleanly_whichever_core_thread_fails(struct kunit *test)
{
	struct kpool_config config = { KPOOL_PRESET_FIXED(3, 1) };
	struct fixture *f = fixture_new(test);

	WRITE_ONCE(f->failing_spawn, ELEMENT(test, core_spawns));
	KUNIT_ASSERT_EQ(test, fixture_create(f, &config), -ENOMEM);
	KUNIT_EXPECT_EQ(test, fixture_create(f, &config), 0);
}

static void failed_creation_is_tried_again_with_back_off(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1);
	unsigned long start = jiffies;

	WRITE_ONCE(f->spawns_fail, true);
	feed(f, 0, 1);
	AWAIT(f, counters(f)->threads_failed >= 5);
	KUNIT_EXPECT_GE(test, jiffies_to_msecs(jiffies - start), 100);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 1);
	KUNIT_EXPECT_EQ(test, submit(f, 2), -EAGAIN);
	WRITE_ONCE(f->spawns_fail, false);
	await_idle(f);
	KUNIT_EXPECT_STREQ(test, f->order, "01");
}

static void failed_slot_is_given_up_once_no_task_needs_it(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 3, .queue_capacity = 1);

	occupy(f, 0, 0);
	WRITE_ONCE(f->spawns_fail, true);
	feed(f, 1, 2);
	AWAIT(f, counters(f)->threads_failed);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 3);
	drain(f);
	AWAIT(f, stats(f)->threads == 1);

	WRITE_ONCE(f->spawns_fail, false);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 3, 3), 0);
	KUNIT_EXPECT_EQ(test, kpool_prestart(f->pool), 2);
	AWAIT(f, counters(f)->threads_created == 3);
}

static void worker_does_not_retire_for_one_that_never_starts(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 2, .queue_capacity = 1,
				  .keep_alive_ms = 1);

	occupy(f, 0, 0);
	WRITE_ONCE(f->spawns_held, true);
	feed(f, 1, 1);
	drain(f);
	await_ms(f, 50);
	feed(f, 2, 2);
	AWAIT(f, runs(f, 2));
}

static void queue_drains_while_creation_is_blocked(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 4, .queue_capacity = 4, .reclaim_safe = true,
				  .on_drop = job_dropped);

	WRITE_ONCE(f->spawns_held, true);
	occupy(f, 0, 0);
	feed(f, 1, 7);
	KUNIT_EXPECT_EQ(test, submit(f, 8), -EAGAIN);
	AWAIT(f, count_of(&f->spawns) == 2);

	/* Nor may timers or a flush need the spawner. */
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 8), NSEC_PER_MSEC), 0);
	drain(f);
	KUNIT_EXPECT_EQ(test, call(f, op_flush, 0), 0);
	KUNIT_EXPECT_STREQ(test, f->order, "012345678");
	KUNIT_EXPECT_EQ(test, counters(f)->threads_created, 1);
}

static void reclaim_safe_pool_never_retires_its_last_worker(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 2, .queue_capacity = 4, .reclaim_safe = true,
				  .lazy_start = true, .core_timeout = true, .keep_alive_ms = 1);

	KUNIT_EXPECT_EQ(test, counters(f)->threads_created, 1);
	occupy(f, 0, 1);
	WRITE_ONCE(f->spawns_fail, true);
	drain(f);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 0, 1), 0);
	AWAIT(f, counters(f)->threads_retired);
	await_ms(f, 50);
	feed(f, 2, 6);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_retired, 1);
}

static void reclaim_safe_pool_keeps_its_worker_through_a_shutdown(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .reclaim_safe = true,
				  .reject = KPOOL_REJECT_CALLER_RUNS);

	/* Job 2's rerun cannot start until its run in the caller is over. */
	WRITE_ONCE(f->spawns_fail, true);
	feed_held(f, 0, 1);
	hold(f, 2);
	call_asleep(f, op_submit_no_wait, 2);
	KUNIT_ASSERT_EQ(test, op_force(&f->jobs[2]), 0);
	kpool_shutdown(f->pool);
	release(f, 0);
	release(f, 1);
	AWAIT(f, counters(f)->completed == 2);
	await_ms(f, 20);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 2), 2);
}

static long allowed_allocations(struct job *job)
{
	return (__force long)current_gfp_context(GFP_KERNEL);
}

static const struct {
	const char *name;
	enum kpool_alloc_scope scope;
	gfp_t allowed;
} scopes[] = {
	{ "none", KPOOL_SCOPE_NONE, GFP_KERNEL },
	{ "nofs", KPOOL_SCOPE_NOFS, GFP_NOFS },
	{ "noio", KPOOL_SCOPE_NOIO, GFP_NOIO },
};

PARAMS(every_scope, AXIS(scopes));

static void tasks_run_in_the_allocation_scope_of_the_pool(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1,
				  .alloc_scope = ROW(test, scopes)->scope);

	set_body(f, 0, allowed_allocations, 0);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), (__force long)ROW(test, scopes)->allowed);
}

/* Lets fail_nth reach allocations that may sleep, and keeps it from logging stacks. */
static void enable_failslab(struct fixture *f)
{
	int status = fixture_shell("cd %s && echo N >ignore-gfp-wait && echo 0 >verbose", FAILSLAB);

	KUNIT_ASSERT_EQ(f->test, status, 0);
}

/* Was the failure that fail_nth held used up? */
static bool allocation_failed(void)
{
	return !xchg(&current->fail_nth, 0);
}

static void submit_allocates_nothing(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 4, .queue_capacity = 20,
				  .quiet_rejections = true);
	unsigned int i, allocating = 0;

	enable_failslab(f);
	for (i = 0; i < 32; i++) {
		int err;

		hold(f, i);
		WRITE_ONCE(current->fail_nth, 1);
		err = submit(f, i);
		allocating += allocation_failed();
		KUNIT_EXPECT_EQ(test, err, i < 24 ? 0 : -EAGAIN);
	}
	/* The kernel's debug objects top their pool up when a timer is started. */
	KUNIT_EXPECT_LE(test, allocating, IS_ENABLED(CONFIG_DEBUG_OBJECTS) ? 2 : 0);
}

/* Each has a new pool: beside a worker that is not joined yet, an id takes more allocations. */
static void task_runs_whichever_allocation_fails_in_a_spawn(struct kunit *test)
{
	unsigned int nth, failures = 0;

	enable_failslab(fixture_new(test));
	for (nth = 1; nth <= 8; nth++) {
		struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1);

		WRITE_ONCE(f->failing_allocation, nth);
		feed(f, 0, 0);
		AWAIT(f, runs(f, 0));
		failures += counters(f)->threads_failed;
		KUNIT_EXPECT_EQ(test, counters(f)->threads_created, 1);
	}
	KUNIT_EXPECT_GE(test, failures, 2);
}

/* Every one of the first allocations, and then a sample of the many for sysfs and debugfs. */
static void create_fails_cleanly_whichever_allocation_fails(struct kunit *test)
{
	struct kpool_config config = { .max_threads = 1, .queue_capacity = 1 };
	struct fixture *f = fixture_new(test);
	unsigned int nth, refusals = 0;
	bool failed = true;

	enable_failslab(f);
	for (nth = 1; failed; nth += nth < 16 ? 1 : nth / 2) {
		struct kpool *pool;

		WRITE_ONCE(current->fail_nth, nth);
		pool = kpool_create(f->name, &config);
		failed = allocation_failed();
		if (IS_ERR(pool)) {
			KUNIT_EXPECT_TRUE(test, failed);
			KUNIT_EXPECT_EQ(test, PTR_ERR(pool), -ENOMEM);
			refusals++;
		}
		kpool_destroy(pool);
	}
	KUNIT_EXPECT_GE(test, refusals, 5);
}

static struct device *device;

static long unregister_device(struct job *job)
{
	root_device_unregister(device);
	return 0;
}

static void managed_pool_is_destroyed_with_its_device(struct kunit *test)
{
	struct fixture *f = fixture_new(test);
	struct kpool_config config = { KPOOL_PRESET_FIXED(1, 1), .data = f };
	struct kpool *pool;
	struct call *unbind;

	/* With no owner: Linux 6.1 runs the suite before this module has its sysfs directory. */
	device = __root_device_register(f->name, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, device);
	KUNIT_EXPECT_EQ(test, PTR_ERR(devm_kpool_create(device, "", &config)), -EINVAL);
	pool = devm_kpool_create(device, f->name, &config);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);

	hold(f, 0);
	KUNIT_EXPECT_EQ(test, kpool_submit(pool, task_at(f, 0)), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit(pool, task_at(f, 1)), 0);
	unbind = call_start(f, unregister_device, 0);
	AWAIT(f, fixture_stats(f, pool)->state == KPOOL_STATE_SHUTDOWN);
	release(f, 0);
	call_finish(unbind);
	KUNIT_EXPECT_STREQ(test, f->order, "01");

	/* The name is free again. */
	pool = kpool_create(f->name, &config);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, pool);
	kpool_destroy(pool);
}

static struct kunit_case spawn_cases[] = {
	KUNIT_CASE_PARAM(task_runs_whichever_creation_fails, spawns_gen_params),
	KUNIT_CASE_PARAM(create_fails_cleanly_whichever_core_thread_fails, core_spawns_gen_params),
	KUNIT_CASE(failed_creation_is_tried_again_with_back_off),
	KUNIT_CASE(failed_slot_is_given_up_once_no_task_needs_it),
	KUNIT_CASE(worker_does_not_retire_for_one_that_never_starts),
	KUNIT_CASE(queue_drains_while_creation_is_blocked),
	KUNIT_CASE(reclaim_safe_pool_never_retires_its_last_worker),
	KUNIT_CASE(reclaim_safe_pool_keeps_its_worker_through_a_shutdown),
	KUNIT_CASE_PARAM(tasks_run_in_the_allocation_scope_of_the_pool, every_scope),
	KUNIT_CASE(submit_allocates_nothing),
	KUNIT_CASE(task_runs_whichever_allocation_fails_in_a_spawn),
	KUNIT_CASE(create_fails_cleanly_whichever_allocation_fails),
	KUNIT_CASE(managed_pool_is_destroyed_with_its_device),
	{}
};

FIXTURE_SUITE(spawn);
