// SPDX-License-Identifier: GPL-2.0
/* Growth on demand. Every task comes from one CPU, so that other shards have to help. */
#include "core/shard.h"
#include "shards.h"

#define BURST	300
#define MOST	6

static const struct kind kinds[] = {
	{ "plain", KPOOL_SHARD_NONE },
	{ "cpu", KPOOL_SHARD_CPU },
	{ "pinned", KPOOL_SHARD_PINNED },
};

PARAMS(every_kind, AXIS(kinds));

static struct fixture *start_on_demand(struct kunit *test, unsigned int max, unsigned int capacity)
{
	choose_cpus();
	return START(test, KPOOL_PRESET_ON_DEMAND(max, capacity),
		     .sharding = ROW(test, kinds)->sharding);
}

struct speck {
	struct kpool_task task;
	struct fixture *f;
};

static void speck_run(struct kpool_task *task)
{
	count_up(&container_of(task, struct speck, task)->f->runs);
}

/* The slack is for a host that stops an emulated CPU, which looks like a task that spins. */
static void burst_of_short_tasks_starts_few_threads(struct kunit *test)
{
	struct speck *specks = kunit_kcalloc(test, BURST, sizeof(*specks), GFP_KERNEL);
	struct kpool_task **tasks = kunit_kcalloc(test, BURST, sizeof(*tasks), GFP_KERNEL);
	int *results = kunit_kcalloc(test, BURST, sizeof(*results), GFP_KERNEL);
	struct fixture *f = start_on_demand(test, 0, KPOOL_UNBOUNDED);
	unsigned int i;

	KUNIT_ASSERT_TRUE(test, specks && tasks && results);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_threads, KPOOL_DEFAULT_THREADS);
	for (i = 0; i < BURST; i++) {
		specks[i].f = f;
		tasks[i] = &specks[i].task;
		kpool_task_init(tasks[i], speck_run);
	}
	KUNIT_ASSERT_EQ(test, move_to(there), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit_batch(f->pool, tasks, BURST, results), BURST);
	/* A long burst is not a stuck one, so the time limit is on each task. */
	for (i = 0; i < BURST; i++)
		AWAIT(f, count_of(&f->runs) > i);
	KUNIT_EXPECT_LE(test, stats(f)->largest, 2 * num_online_cpus() + 32);
}

static long sleep_for_the_next(struct job *job)
{
	wait_for_completion(&job->gate);
	if (job->index)
		release(job->f, job->index - 1);
	return 0;
}

static long spin_for_the_next(struct job *job)
{
	while (!completion_done(&job->gate)) {
		cpu_relax();
		cond_resched();
	}
	return sleep_for_the_next(job);
}

static const struct {
	const char *name;
	op_t op;
} waits[] = { { "sleeping", sleep_for_the_next }, { "spinning", spin_for_the_next } };

PARAMS(every_kind_and_wait, AXIS(kinds), AXIS(waits));

/* Each job waits for the one behind it in the queue, but for the last. */
static void feed_chain(struct fixture *f, unsigned int length)
{
	unsigned int job;

	release(f, length - 1);
	for (job = 0; job < length; job++) {
		set_body(f, job, ROW(f->test, waits)->op, job);
		feed_on(f, there, job);
	}
}

static void chain_as_long_as_the_maximum_finishes(struct kunit *test)
{
	struct fixture *f = start_on_demand(test, MOST, KPOOL_UNBOUNDED);

	feed_chain(f, MOST);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, MOST);
}

static void longer_chain_stops_at_the_maximum(struct kunit *test)
{
	struct fixture *f = start_on_demand(test, MOST, KPOOL_UNBOUNDED);

	feed_chain(f, MOST + 1);
	await_starts(f, 0, MOST - 1);
	await_ms(f, 50);
	KUNIT_EXPECT_EQ(test, starts(f, MOST), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, MOST);
}

static void full_queue_adds_a_thread_at_once(struct kunit *test)
{
	struct fixture *f = start_on_demand(test, MOST, 4);
	unsigned int job;

	for (job = 0; job < MOST + 4; job++) {
		hold(f, job);
		feed_on(f, there, job);
	}
	KUNIT_EXPECT_EQ(test, submit_on(f, there, job), -EAGAIN);
	AWAIT(f, stats(f)->active == MOST);
}

static void write_to_sysfs_reaches_a_backlog_that_stands(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = MOST, .queue_capacity = 100,
				  .growth = KPOOL_GROW_QUEUE_FIRST,
				  .sharding = ROW(test, kinds)->sharding);
	unsigned int job;

	choose_cpus();
	for (job = 0; job < MOST; job++) {
		hold(f, job);
		feed_on(f, there, job);
	}
	await_starts(f, 0, 0);
	await_ticks(f);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 1);
	KUNIT_ASSERT_EQ(test, fixture_shell("echo on-demand >/sys/kernel/kpool/%s/growth", f->name),
			0);
	await_starts(f, 0, MOST - 1);
}

static bool is_watching(struct fixture *f)
{
	kpool_for_each_shard(shard, f->pool)
		if (hrtimer_active(&shard->demand.timer))
			return true;
	return false;
}

static void only_a_backlog_keeps_a_timer_running(struct kunit *test)
{
	struct fixture *f = start_on_demand(test, MOST, KPOOL_UNBOUNDED);

	KUNIT_EXPECT_FALSE(test, is_watching(f));
	WRITE_ONCE(f->spawns_held, true);
	feed_on(f, there, 0);
	feed_on(f, there, 1);
	AWAIT(f, is_watching(f));

	complete_all(&f->spawn_gate);
	await_idle(f);
	AWAIT(f, !is_watching(f));
	await_ticks(f);
	KUNIT_EXPECT_FALSE(test, is_watching(f));
}

static struct kunit_case demand_cases[] = {
	KUNIT_CASE_PARAM(burst_of_short_tasks_starts_few_threads, every_kind),
	KUNIT_CASE_PARAM(chain_as_long_as_the_maximum_finishes, every_kind_and_wait),
	KUNIT_CASE_PARAM(longer_chain_stops_at_the_maximum, every_kind_and_wait),
	KUNIT_CASE_PARAM(full_queue_adds_a_thread_at_once, every_kind),
	KUNIT_CASE_PARAM(write_to_sysfs_reaches_a_backlog_that_stands, every_kind),
	KUNIT_CASE_PARAM(only_a_backlog_keeps_a_timer_running, every_kind),
	{}
};

FIXTURE_SUITE(demand);
