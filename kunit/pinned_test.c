// SPDX-License-Identifier: GPL-2.0
/* Pinned pools, and shards whose CPU goes offline. */
#include <linux/cpu.h>

#include "shards.h"

PARAMS(by_cpu, AXIS(cpu_kinds));

static void each_cpu_has_its_own_limits(struct kunit *test)
{
	struct fixture *f = START_SHARDED(test, .core_threads = 1, .max_threads = 2,
					  .queue_capacity = 1);
	unsigned int job = 0;
	int cpu;

	KUNIT_EXPECT_EQ(test, stats(f)->threads, num_online_cpus());
	for_each_online_cpu(cpu) {
		if (job + 3 >= NR_JOBS)
			break;
		occupy_on(f, cpu, job++);
		occupy_on(f, cpu, job++);
		feed_on(f, cpu, job++);
		KUNIT_EXPECT_EQ(test, submit_on(f, cpu, job), -EAGAIN);
	}
	KUNIT_EXPECT_EQ(test, stats(f)->active, job / 3 * 2);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, job / 3);
}

static void resize_applies_to_every_cpu(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));

	fill_pair(f);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 2, 2), 0);
	AWAIT(f, runs(f, 2) && runs(f, 3));
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 4);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 1), 0);
	drain(f);
	AWAIT(f, stats(f)->threads == 2);
	KUNIT_EXPECT_EQ(test, bound_cpu_of_run_on(f, there, 4), there);
}

/* Reclaim-safe, since that is the one kind of pinned pool whose workers ever visit. */
static void backlog_stays_on_its_cpu(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 4), .reclaim_safe = true);

	set_body(f, 1, op_bound_cpu, 1);
	occupy_on(f, there, 0);
	feed_on(f, there, 1);
	await_ticks(f);
	KUNIT_EXPECT_EQ(test, starts(f, 1), 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), there);
}

static const struct order {
	const char *name;
	enum kpool_growth growth;
	unsigned int tasks;	/* for each CPU; queue-first needs one more, to be full */
} orders[] = {
	{ "eager", KPOOL_GROW_EAGER, 2 },
	{ "queue-first", KPOOL_GROW_QUEUE_FIRST, 3 },
	{ "on-demand", KPOOL_GROW_ON_DEMAND, 2 },
};

PARAMS(every_order, AXIS(orders));

static void feed_and_settle(struct fixture *f, int cpu, unsigned int job)
{
	hold(f, job);
	feed_on(f, cpu, job);
	AWAIT(f, !stats(f)->starting);
	/* A third task may stay promised to an idle thread, while a guest has its place. */
	if (ROW(f->test, orders)->tasks == 2)
		AWAIT(f, !stats(f)->promised);
}

/* In a queue-first pool, the task that finds the queue full is the one to get the thread. */
static int starts_of_three(struct fixture *f, unsigned int first)
{
	return starts(f, first) + starts(f, first + 1) + starts(f, first + 2);
}

/* Jobs from 0 are there, and those from 10 here. */
static void cpu_that_has_lent_its_worker_still_reaches_its_max(struct kunit *test)
{
	const struct order *order = ROW(test, orders);
	struct fixture *f = START_PAIR(test, .max_threads = 2, .reclaim_safe = true,
				       .queue_capacity = order->tasks == 3 ? 1 : 4,
				       .growth = order->growth);
	unsigned int job;

	WRITE_ONCE(f->spawns_held, true);
	occupy_on(f, there, 0);
	KUNIT_ASSERT_EQ(test, counters(f)->threads_created, 1);
	complete_all(&f->spawn_gate);
	for (job = 1; job < order->tasks; job++)
		feed_and_settle(f, there, job);
	for (job = 0; job < order->tasks; job++)
		feed_and_settle(f, here, 10 + job);
	AWAIT(f, starts_of_three(f, 0) == 2 && starts_of_three(f, 10) == 2);
	await_ticks(f);
	KUNIT_EXPECT_EQ(test, stats(f)->active, 4);
}

static void room_on_another_cpu_does_not_count(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1), .on_room = count_room_call);
	struct call *waiter;

	set_body(f, 4, op_bound_cpu, 4);
	fill_pair(f);
	KUNIT_EXPECT_EQ(test, submit_on(f, here, 5), -EAGAIN);
	waiter = wait_here(f, 4);
	release(f, 1);
	AWAIT(f, runs(f, 3));
	await_ticks(f);
	KUNIT_EXPECT_FALSE(test, call_has_returned(waiter));
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->health, KPOOL_HEALTH_SATURATED);

	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 4), here);
	AWAIT(f, count_of(&f->room_calls) == 1);
}

static void one_stuck_cpu_stalls_the_pool(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 4), .stall_timeout_ms = 20);

	occupy_on(f, there, 0);
	feed_on(f, there, 1);
	await_health(f, KPOOL_HEALTH_STALLED);
	drain(f);
	AWAIT(f, stats(f)->health != KPOOL_HEALTH_STALLED);
}

static void cpu_outside_the_mask_is_refused(struct kunit *test)
{
	struct fixture *f;

	need_two_cpus(test);
	f = START_SHARDED(test, KPOOL_PRESET_FIXED(1, 4), .cpumask = cpumask_of(there));
	KUNIT_EXPECT_EQ(test, submit_on(f, here, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_schedule_on(here, f->pool, timer_at(f, 0), 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: bad cpu:", f->name), 2);

	/* A submit that names no CPU may come from any. */
	set_body(f, 0, op_bound_cpu, 0);
	KUNIT_ASSERT_EQ(test, move_to(here), 0);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), there);
}

static void mask_cannot_change(struct kunit *test)
{
	struct fixture *f = START_SHARDED(test, .max_threads = 1, .queue_capacity = 4);

	KUNIT_EXPECT_EQ(test, kpool_set_cpumask(f->pool, cpumask_of(here)), -EINVAL);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: bad cpumask:", f->name), 1);
	KUNIT_EXPECT_EQ(test, bound_cpu_of_run_on(f, there, 0), there);
}

static void bring_back(struct fixture *f)
{
	if (!cpu_online(there))
		KUNIT_EXPECT_EQ(f->test, add_cpu(there), 0);
}

static void take_offline(struct fixture *f)
{
	f->last_check = bring_back;
	KUNIT_ASSERT_EQ(f->test, remove_cpu(there), 0);
}

static void need_hotplug(struct kunit *test)
{
	need_two_cpus(test);
	if (!IS_ENABLED(CONFIG_HOTPLUG_CPU))
		kunit_skip(test, "needs CPU hotplug");
}

static void tasks_of_an_offline_cpu_run_elsewhere(struct kunit *test)
{
	struct fixture *f;

	need_hotplug(test);
	f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 4));
	fill_pair(f);
	take_offline(f);
	feed_on(f, there, 4);
	KUNIT_ASSERT_EQ(test, kpool_schedule_on(there, f->pool, timer_at(f, 5), NSEC_PER_MSEC), 0);
	release(f, 1);
	AWAIT(f, runs(f, 3) && runs(f, 4) && runs(f, 5));
	drain(f);

	bring_back(f);
	if (is_pinned(test))
		KUNIT_EXPECT_EQ(test, bound_cpu_of_run_on(f, there, 6), there);
	else
		AWAIT(f, bound_cpu_of_run_on(f, there, 6) == there);
}

static void cpu_that_comes_later_has_a_shard(struct kunit *test)
{
	struct kpool_config config = { KPOOL_PRESET_FIXED(1, 4), .sharding = KPOOL_SHARD_PINNED };
	struct fixture *f;

	need_hotplug(test);
	f = fixture_new(test);
	take_offline(f);
	KUNIT_ASSERT_EQ(test, fixture_create(f, &config), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, num_online_cpus());
	bring_back(f);
	KUNIT_EXPECT_EQ(test, bound_cpu_of_run_on(f, there, 0), there);
}

static struct kunit_case pinned_cases[] = {
	KUNIT_CASE(each_cpu_has_its_own_limits),
	KUNIT_CASE(resize_applies_to_every_cpu),
	KUNIT_CASE(backlog_stays_on_its_cpu),
	KUNIT_CASE_PARAM(cpu_that_has_lent_its_worker_still_reaches_its_max, every_order),
	KUNIT_CASE(room_on_another_cpu_does_not_count),
	KUNIT_CASE(one_stuck_cpu_stalls_the_pool),
	KUNIT_CASE(cpu_outside_the_mask_is_refused),
	KUNIT_CASE(mask_cannot_change),
	KUNIT_CASE_PARAM(tasks_of_an_offline_cpu_run_elsewhere, by_cpu),
	KUNIT_CASE(cpu_that_comes_later_has_a_shard),
	{}
};

FIXTURE_SUITE(pinned);
