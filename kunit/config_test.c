// SPDX-License-Identifier: GPL-2.0
/* Presets and bad input: what is refused, and that a refusal changes nothing. */
#include <linux/cpumask.h>
#include <linux/nodemask.h>

#include "steps.h"

#define SMALL		.max_threads = 1, .queue_capacity = 1
#define MS		NSEC_PER_MSEC
#define TOO_LONG_MS	(KPOOL_MAX_MS + 1)

static const struct cpumask no_cpus;

static const struct {
	const char *field;
	struct kpool_config config;
} bad_configs[] = {
	{ "max_threads", { .queue_capacity = 1 } },
	{ "max_threads", { .max_threads = KPOOL_MAX_THREADS + 1, .queue_capacity = 1 } },
	{ "max_threads", { KPOOL_PRESET_FIXED(2, 1), .ordered = true } },
	{ "core_threads", { SMALL, .core_threads = 2 } },
	{ "queue_capacity", { .max_threads = 1 } },
	{ "queue_capacity", { .max_threads = 1, .queue_capacity = KPOOL_MAX_CAPACITY + 1 } },
	{ "keep_alive_ms", { SMALL, .keep_alive_ms = TOO_LONG_MS } },
	{ "stall_timeout_ms", { SMALL, .stall_timeout_ms = TOO_LONG_MS } },
	{ "report_interval_ms", { SMALL, .report_interval_ms = TOO_LONG_MS } },
	{ "renewal_delay_ms", { SMALL, .renewal_delay_ms = TOO_LONG_MS } },
	{ "growth", { SMALL, .growth = KPOOL_GROW_ON_DEMAND + 1 } },
	{ "reject", { SMALL, .reject = KPOOL_REJECT_DISCARD_OLDEST + 1 } },
	{ "reject", { SMALL, .reject = -1 } },
	{ "reject", { SMALL, .ordered = true, .reject = KPOOL_REJECT_CALLER_RUNS } },
	{ "on_drop", { SMALL, .reject = KPOOL_REJECT_DISCARD } },
	{ "on_drop", { SMALL, .reject = KPOOL_REJECT_DISCARD_OLDEST } },
	{ "priority_queue", { SMALL, .ordered = true, .priority_queue = true } },
	{ "nice", { SMALL, .nice = MIN_NICE - 1 } },
	{ "nice", { SMALL, .nice = MAX_NICE + 1 } },
	{ "nice", { SMALL, .nice = 1, .sched_fifo = true } },
	{ "cpumask", { SMALL, .cpumask = &no_cpus } },
	{ "node", { SMALL, .node = -1 } },
	{ "node", { SMALL, .node = KPOOL_NODE(MAX_NUMNODES) } },
	{ "alloc_scope", { SMALL, .alloc_scope = KPOOL_SCOPE_NOIO + 1 } },
	{ "idle_poll_us", { SMALL, .idle_poll_us = KPOOL_MAX_POLL_US + 1 } },
};

/* Gives kpool_create()'s error, and destroys the pool if there was none. */
static int try_create(const char *name, const struct kpool_config *config)
{
	struct kpool *pool = kpool_create(name, config);

	kpool_destroy(pool);
	return PTR_ERR_OR_ZERO(pool);
}

PARAMS(every_bad_config, AXIS(bad_configs));

static void bad_configuration_gets_one_line_that_names_the_field(struct kunit *test)
{
	const char *field = ROW(test, bad_configs)->field;
	struct fixture *f = fixture_new(test);

	KUNIT_EXPECT_EQ(test, fixture_create(f, &ROW(test, bad_configs)->config), -EINVAL);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: bad %s:", f->name, field), 1);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: "), 1);
}

static void missing_configuration_is_refused(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, try_create("unconfigured", NULL), -EINVAL);
}

static const char *const bad_names[] = {
	NULL, "", ".", "..", ".xyz", "-xyz", "xyz/a", "xyz a", "xyz\n", "xyz%n", "xyz\"",
	"xyz\033[2J", "xyz\xc3\xa9", "@xyz", ",xyz", "+xyz", "!xyz", "#xyz", "xyz\\",
};

KUNIT_ARRAY_PARAM(bad_names, bad_names, NULL);

static void bad_name_is_refused_and_not_logged(struct kunit *test)
{
	struct kpool_config config = { SMALL };
	struct fixture *f = fixture_new(test);

	KUNIT_EXPECT_EQ(test, try_create(ELEMENT(test, bad_names), &config), -EINVAL);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: bad name:"), 1);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "xyz"), 0);
}

static void longest_name_is_kept_whole(struct kunit *test)
{
	struct kpool_config config = { SMALL };
	char name[KPOOL_MAX_NAME + 2] = {};
	struct kpool *pool;

	memset(name, 'n', KPOOL_MAX_NAME + 1);
	memcpy(name, "Az09_-.:@,+!#", 13);
	KUNIT_EXPECT_EQ(test, try_create(name, &config), -EINVAL);
	name[KPOOL_MAX_NAME] = '\0';
	pool = kpool_create(name, &config);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	KUNIT_EXPECT_STREQ(test, kpool_name(pool), name);
	kpool_destroy(pool);
}

static void name_belongs_to_one_pool_at_a_time(struct kunit *test)
{
	struct fixture *f = START(test, SMALL);
	struct kpool_config config = { SMALL };

	KUNIT_EXPECT_EQ(test, try_create(f->name, &config), -EEXIST);
	feed(f, 0, 0);
	call_finish(destroy_start(f));
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
	KUNIT_EXPECT_EQ(test, try_create(f->name, &config), 0);
}

static void threads_are_named_after_the_pool(struct kunit *test)
{
	struct fixture *f = START(test, SMALL);
	char name[TASK_COMM_LEN];

	occupy(f, 0, 0);
	get_task_comm(name, thread_of(f, 0));
	KUNIT_EXPECT_TRUE(test, strstarts(name, f->name));
	KUNIT_EXPECT_STREQ(test, name + strlen(f->name), "/0");
}

static void what_is_left_out_has_a_default(struct kunit *test)
{
	struct fixture *f = START(test, SMALL);
	struct kpool_limits limits = limits_of(f);

	KUNIT_EXPECT_EQ(test, limits.core_threads, 0);
	KUNIT_EXPECT_EQ(test, limits.keep_alive_ms, 60000);
	KUNIT_EXPECT_EQ(test, limits.stall_timeout_ms, 30000);
	KUNIT_EXPECT_EQ(test, limits.growth, KPOOL_GROW_EAGER);
	KUNIT_EXPECT_FALSE(test, limits.core_timeout);
	KUNIT_EXPECT_PTR_EQ(test, kpool_data(f->pool), (void *)f);
}

static void largest_values_are_accepted(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = KPOOL_MAX_THREADS,
				  .queue_capacity = KPOOL_MAX_CAPACITY,
				  .keep_alive_ms = KPOOL_MAX_MS, .stall_timeout_ms = KPOOL_MAX_MS,
				  .report_interval_ms = KPOOL_MAX_MS, .nice = MAX_NICE,
				  .node = KPOOL_NODE(first_online_node));

	occupy(f, 0, 0);
	KUNIT_EXPECT_EQ(test, task_nice(thread_of(f, 0)), MAX_NICE);
	KUNIT_EXPECT_EQ(test, stats(f)->queue_remaining, KPOOL_MAX_CAPACITY);
}

static void bad_limits_change_nothing(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SINGLE(3), .keep_alive_ms = 500);
	struct kpool_limits good = limits_of(f), bad[7];
	unsigned int i;

	/* Each has a good change too, which must not get through. */
	good.core_timeout = true;
	for (i = 0; i < ARRAY_SIZE(bad); i++)
		bad[i] = good;
	bad[0].core_threads = 2;
	bad[1].max_threads = 2;
	bad[2].queue_capacity = 0;
	bad[3].max_threads = 0;
	bad[4].keep_alive_ms = TOO_LONG_MS;
	bad[5].stall_timeout_ms = TOO_LONG_MS;
	bad[6].growth = -1;
	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_EXPECT_EQ_MSG(test, kpool_set_limits(f->pool, &bad[i]), -EINVAL, "row %u", i);
		KUNIT_EXPECT_FALSE(test, limits_of(f).core_timeout);
	}
	KUNIT_EXPECT_EQ(test, kpool_set_limits(f->pool, &good), 0);
	KUNIT_EXPECT_TRUE(test, limits_of(f).core_timeout);
}

static void bad_placement_changes_nothing(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .nice = 3,
				  .cpumask = cpumask_of(0));

	occupy(f, 0, 0);
	KUNIT_EXPECT_EQ(test, kpool_set_nice(f->pool, MIN_NICE - 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_set_nice(f->pool, MAX_NICE + 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_set_cpumask(f->pool, &no_cpus), -EINVAL);
	KUNIT_EXPECT_EQ(test, task_nice(thread_of(f, 0)), 3);
	KUNIT_EXPECT_TRUE(test, cpumask_equal(thread_of(f, 0)->cpus_ptr, cpumask_of(0)));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1), .sched_fifo = true);
	KUNIT_EXPECT_EQ(test, kpool_set_nice(f->other, 0), -EINVAL);
}

static void task_without_a_function_is_refused(struct kunit *test)
{
	struct fixture *f = START(test, SMALL, .on_drop = job_dropped);

	kpool_timer_init(timer_at(f, 0), NULL);
	KUNIT_EXPECT_EQ(test, submit(f, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_submit_force(f->pool, task_at(f, 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 0), 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_schedule(f->pool, timer_at(f, 0), 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, counters(f)->submitted + counters(f)->rejected + stats(f)->threads,
			0);
}

static void absurd_delays_and_periods_are_refused(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	static const ktime_t delays[] = { KPOOL_MAX_DELAY + 1, KTIME_MAX };
	static const ktime_t periods[] = {
		KTIME_MIN, -1, 0, KPOOL_MIN_PERIOD - 1, KPOOL_MAX_DELAY + 1, KTIME_MAX,
	};
	struct kpool_timer *timer = timer_at(f, 0);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(delays); i++) {
		KUNIT_EXPECT_EQ(test, kpool_schedule(f->pool, timer, delays[i]), -EINVAL);
		KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer, delays[i]), -EINVAL);
		KUNIT_EXPECT_EQ(test, kpool_group_schedule(&f->groups[0], timer, delays[i]),
				-EINVAL);
		KUNIT_EXPECT_EQ(test, kpool_schedule_at_fixed_rate(f->pool, timer, delays[i], MS),
				-EINVAL);
	}
	for (i = 0; i < ARRAY_SIZE(periods); i++) {
		KUNIT_EXPECT_EQ(test, kpool_schedule_at_fixed_rate(f->pool, timer, 0, periods[i]),
				-EINVAL);
		KUNIT_EXPECT_EQ(test,
				kpool_schedule_with_fixed_delay(f->pool, timer, 0, periods[i]),
				-EINVAL);
	}
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 0);
	KUNIT_EXPECT_EQ(test, kpool_schedule_at_fixed_rate(f->pool, timer, KPOOL_MAX_DELAY,
							   KPOOL_MAX_DELAY), 0);
}

static void timer_needs_no_drop_callback(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	KUNIT_EXPECT_EQ(test, kpool_schedule(f->pool, timer_at(f, 0), 0), 0);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->pool, timer_at(f, 1), MS), 0);
	KUNIT_EXPECT_EQ(test, kpool_schedule_with_fixed_delay(f->pool, timer_at(f, 2), MS, MS), 0);
	AWAIT(f, runs(f, 0) && runs(f, 1) && runs(f, 2) > 1);
}

static void fixed_preset_has_all_its_threads_and_no_more(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 3));

	KUNIT_EXPECT_EQ(test, stats(f)->threads, 2);
	feed_held(f, 0, 4);
	KUNIT_EXPECT_EQ(test, submit(f, 5), -EAGAIN);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 2);
}

static void cached_preset_starts_empty_and_never_queues(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(3));

	KUNIT_EXPECT_EQ(test, stats(f)->threads, 0);
	KUNIT_EXPECT_EQ(test, limits_of(f).keep_alive_ms, 60000);
	occupy(f, 0, 2);
	KUNIT_EXPECT_EQ(test, submit(f, 3), -EAGAIN);
}

static void single_preset_cannot_be_widened(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SINGLE(2));

	feed_held(f, 0, 2);
	KUNIT_EXPECT_EQ(test, submit(f, 3), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 1, 2), -EINVAL);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "012");
}

static void scheduled_preset_runs_timers_side_by_side(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SCHEDULED(2, job_dropped));
	unsigned int i;

	for (i = 0; i < 2; i++) {
		hold(f, i);
		KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, i), NSEC_PER_MSEC), 0);
	}
	await_starts(f, 0, 1);
	KUNIT_EXPECT_EQ(test, stats(f)->queue_remaining, ULONG_MAX);
}

static void single_scheduled_preset_runs_timers_in_order(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SINGLE_SCHEDULED(job_dropped));
	unsigned int i;

	for (i = 0; i < 4; i++)
		KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, i), NSEC_PER_MSEC), 0);
	await_idle(f);
	KUNIT_EXPECT_STREQ(test, f->order, "0123");
	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 1, 2), -EINVAL);
}

static struct kunit_case config_cases[] = {
	KUNIT_CASE_PARAM(bad_configuration_gets_one_line_that_names_the_field, every_bad_config),
	KUNIT_CASE(missing_configuration_is_refused),
	KUNIT_CASE_PARAM(bad_name_is_refused_and_not_logged, bad_names_gen_params),
	KUNIT_CASE(longest_name_is_kept_whole),
	KUNIT_CASE(name_belongs_to_one_pool_at_a_time),
	KUNIT_CASE(threads_are_named_after_the_pool),
	KUNIT_CASE(what_is_left_out_has_a_default),
	KUNIT_CASE(largest_values_are_accepted),
	KUNIT_CASE(bad_limits_change_nothing),
	KUNIT_CASE(bad_placement_changes_nothing),
	KUNIT_CASE(task_without_a_function_is_refused),
	KUNIT_CASE(absurd_delays_and_periods_are_refused),
	KUNIT_CASE(timer_needs_no_drop_callback),
	KUNIT_CASE(fixed_preset_has_all_its_threads_and_no_more),
	KUNIT_CASE(cached_preset_starts_empty_and_never_queues),
	KUNIT_CASE(single_preset_cannot_be_widened),
	KUNIT_CASE(scheduled_preset_runs_timers_side_by_side),
	KUNIT_CASE(single_scheduled_preset_runs_timers_in_order),
	{}
};

FIXTURE_SUITE(config);
