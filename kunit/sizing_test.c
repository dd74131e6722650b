// SPDX-License-Identifier: GPL-2.0
/* How many threads a pool has: starting, resizing, keep-alive and idling. */
#include <linux/hrtimer.h>
#include <linux/sched/task.h>

#include "lib/compat.h"
#include "steps.h"

/* Leaves the pool with at least @count workers, all of them idle. */
static void burst(struct fixture *f, unsigned int count)
{
	unsigned int i;

	occupy(f, 0, count - 1);
	for (i = 0; i < count; i++)
		release(f, i);
	await_idle(f);
}

static void create_returns_with_the_core_ready(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 3, .max_threads = 5, .queue_capacity = 1);

	KUNIT_EXPECT_EQ(test, stats(f)->threads, 3);
	KUNIT_EXPECT_EQ(test, stats(f)->starting, 0);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_created, 3);
	KUNIT_EXPECT_EQ(test, kpool_prestart(f->pool), 0);
}

static void prestart_adds_the_missing_core_threads(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 3, .max_threads = 5, .queue_capacity = 1,
				  .lazy_start = true);

	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, kpool_prestart(f->pool), 2);
	AWAIT(f, counters(f)->threads_created == 3);
	kpool_shutdown(f->pool);
	AWAIT(f, !stats(f)->threads);
	KUNIT_EXPECT_EQ(test, kpool_prestart(f->pool), 0);
}

static void core_and_max_change_together(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 2, .max_threads = 4, .queue_capacity = 1);

	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 8, 16), 0);
	KUNIT_EXPECT_EQ(test, limits_of(f).core_threads, 8);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_threads, 16);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 2);
	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 2, 4), 0);

	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 8, 6), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 0, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 1, KPOOL_MAX_THREADS + 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, limits_of(f).core_threads, 2);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_threads, 4);
}

static void raised_max_starts_queued_tasks_in_an_eager_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 5));

	feed_held(f, 0, 3);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 3), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 3);
	await_starts(f, 0, 2);

	/* No more threads than there are tasks. */
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 9), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 4);
	await_starts(f, 3, 3);
}

static void queue_first_pool_grows_for_core_capacity_and_growth(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 5), .growth = KPOOL_GROW_QUEUE_FIRST);

	feed_held(f, 0, 5);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 8), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 1);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 2, 8), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 2);
	SET_LIMIT(f, queue_capacity, 2);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 4);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 2);
	await_starts(f, 0, 3);
	SET_LIMIT(f, growth, KPOOL_GROW_EAGER);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 6);
	await_starts(f, 4, 5);
}

static void lowered_capacity_loses_no_task(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));

	feed_held(f, 0, 4);
	SET_LIMIT(f, queue_capacity, KPOOL_HANDOFF);
	KUNIT_EXPECT_EQ(test, limits_of(f).queue_capacity, KPOOL_HANDOFF);
	KUNIT_EXPECT_EQ(test, submit(f, 5), -EAGAIN);
	SET_LIMIT(f, queue_capacity, 5);
	KUNIT_EXPECT_EQ(test, submit(f, 5), 0);
	KUNIT_EXPECT_EQ(test, submit(f, 6), -EAGAIN);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "012345");
}

static void idle_threads_leave_at_once_above_a_lowered_max(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(12, 1), .keep_alive_ms = KPOOL_MAX_MS);

	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 2), 0);
	AWAIT(f, stats(f)->threads <= 2);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_retired, 10);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 12);
	burst(f, 2);
}

static void busy_threads_leave_after_their_task_above_a_lowered_max(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(3, 4), .keep_alive_ms = KPOOL_MAX_MS);

	occupy(f, 0, 2);
	feed_held(f, 3, 4);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 1), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 3);

	release(f, 0);
	release(f, 1);
	AWAIT(f, stats(f)->threads == 1);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 2);
	release(f, 2);
	await_starts(f, 3, 3);
	drain(f);
	KUNIT_EXPECT_EQ(test, counters(f)->completed, 5);
}

static void threads_above_a_lowered_core_leave_by_keep_alive(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(3, 1), .keep_alive_ms = KPOOL_MAX_MS);

	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 3), 0);
	burst(f, 2);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_retired, 0);

	/* The new keep-alive has to reach threads that are already idle. */
	SET_LIMIT(f, keep_alive_ms, 20);
	AWAIT(f, stats(f)->threads == 1);
}

static void thread_stays_for_its_whole_keep_alive(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1,
				  .keep_alive_ms = 100);
	unsigned long idle_since;

	occupy(f, 0, 0);
	await_ms(f, 60);
	idle_since = jiffies;
	release(f, 0);
	AWAIT(f, !stats(f)->threads);
	KUNIT_EXPECT_GE(test, jiffies_to_msecs(jiffies - idle_since), 100);
}

static void bursts_reuse_threads_and_silence_retires_them(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 4, .queue_capacity = 1,
				  .keep_alive_ms = KPOOL_MAX_MS);
	unsigned int round;

	for (round = 0; round < 10; round++)
		burst(f, 4);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_created, 4);

	SET_LIMIT(f, keep_alive_ms, 10);
	AWAIT(f, stats(f)->threads == 1);
	await_ms(f, 50);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_retired, 3);
}

static void core_timeout_empties_the_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .keep_alive_ms = 5);

	SET_LIMIT(f, core_timeout, true);
	AWAIT(f, !stats(f)->threads);
	burst(f, 2);
	AWAIT(f, !stats(f)->threads);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_retired, 4);
}

/* A wake-up that takes long goes to a second worker too, so only prompt starts count. */
static bool prompt_start_is_on_the_newest(struct fixture *f)
{
	ktime_t submitted;
	unsigned int i;

	occupy(f, 0, 2);
	for (i = 0; i < 3; i++) {
		release(f, i);
		AWAIT(f, stats(f)->active == 2 - i && is_asleep(thread_of(f, i)));
	}
	submitted = ktime_get();
	feed(f, 3, 3);
	await_idle(f);
	if (READ_ONCE(f->jobs[3].started_at) - submitted >= TICK_NSEC)
		return false;
	KUNIT_EXPECT_PTR_EQ(f->test, thread_of(f, 3), thread_of(f, 2));
	return true;
}

static void newest_idle_worker_is_reused(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(3, 1));
	unsigned int round;

	for (round = 0; round < 6; round++)
		AWAIT(f, prompt_start_is_on_the_newest(f));
}

static bool trickle_until_one_thread(struct fixture *f)
{
	feed(f, 9, 9);
	await_idle(f);
	return stats(f)->threads == 1;
}

static void trickle_lets_the_surplus_time_out(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 4, .queue_capacity = 1,
				  .keep_alive_ms = 200);

	burst(f, 4);
	AWAIT(f, trickle_until_one_thread(f));
}

/* The pauses sweep across the moment at which the second worker retires. */
static void task_submitted_around_keep_alive_expiry_always_starts(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 2, .queue_capacity = 8, .keep_alive_ms = 1);
	unsigned int round;

	occupy(f, 0, 0);
	for (round = 0; round < 60; round++) {
		ktime_t when = ktime_add_ns(ktime_get(), round * 4 * TICK_NSEC / 60);

		while (ktime_before(ktime_get(), when))
			cond_resched();
		feed(f, 1, 1);
		AWAIT(f, stats(f)->in_flight == 1);
	}
	KUNIT_EXPECT_EQ(test, runs(f, 1), 60);
	KUNIT_EXPECT_GT(test, counters(f)->threads_retired, 0);
	KUNIT_EXPECT_LE(test, stats(f)->largest, 2);
}

static unsigned long switches_of(const char *pool, const char *thread_name)
{
	struct task_struct *thread = fixture_get_thread("%s%s", pool, thread_name);
	unsigned long switches;

	/* A missing thread must not look like a quiet one. */
	if (!thread)
		return jiffies;
	switches = data_race(thread->nvcsw);	/* the scheduler counts under its own lock */
	put_task_struct(thread);
	return switches;
}

static unsigned long all_switches(struct fixture *f)
{
	return switches_of(f->name, "/0") + switches_of("kpool", "_spawner") +
	       switches_of("kpool", "_monitor") + switches_of("kpool", "_freezer");
}

static bool stays_asleep(struct fixture *f, unsigned int ms)
{
	unsigned long before = all_switches(f);

	await_ms(f, ms);
	return all_switches(f) == before;
}

static void idle_pool_wakes_no_thread_and_adds_no_load(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .keep_alive_ms = 5,
				  .stall_timeout_ms = 40);

	burst(f, 1);
	AWAIT(f, stays_asleep(f, 200));
	AWAIT(f, READ_ONCE(thread_of(f, 0)->__state) == TASK_IDLE);
}

/* An interrupt on a worker's CPU, half a polling time after its task. */
static struct probe {
	struct hrtimer timer;
	struct job *job;
	op_t on_catch;
	bool caught;
	struct completion done;
} probe;

/* A worker that does not poll is asleep by now, or still in its task. */
static enum hrtimer_restart probe_fn(struct hrtimer *timer)
{
	struct kpool_stats now;

	kpool_get_stats(probe.job->f->pool, &now);
	probe.caught = !now.in_flight && current == probe.job->thread && task_is_running(current);
	if (probe.caught && probe.on_catch)
		probe.on_catch(probe.job);
	complete(&probe.done);
	return HRTIMER_NORESTART;
}

static long count_sleeps(struct job *job)
{
	return current->nvcsw;
}

static long start_probe(struct job *job)
{
	hrtimer_start(&probe.timer, KPOOL_MAX_POLL_US * NSEC_PER_USEC / 2,
		      HRTIMER_MODE_REL_PINNED_HARD);
	return count_sleeps(job);
}

/* Runs job 0, and says whether its worker then polled. If so, @on_catch was called meanwhile. */
static bool catch_polling(struct fixture *f, op_t on_catch)
{
	probe = (struct probe){ .job = &f->jobs[0], .on_catch = on_catch };
	init_completion(&probe.done);
	kpool_hrtimer_setup(&probe.timer, probe_fn, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	set_body(f, 0, start_probe, 0);

	/* A worker stops polling for anyone who wants its CPU, so be fast asleep by then. */
	KUNIT_ASSERT_EQ(f->test, kpool_schedule(f->pool, timer_at(f, 0), 2 * NSEC_PER_MSEC), 0);
	KUNIT_ASSERT_NE(f->test, wait_for_completion_timeout(&probe.done, fixture_patience()), 0);
	hrtimer_cancel(&probe.timer);
	await_idle(f);
	return probe.caught;
}

/* Once could be a worker that was merely on its way to sleep. */
static bool keeps_polling(struct fixture *f, op_t on_catch)
{
	return catch_polling(f, on_catch) && catch_polling(f, on_catch) &&
	       catch_polling(f, on_catch);
}

static long submit_job_one(struct job *job)
{
	return submit(job->f, 1);
}

static void polling_worker_takes_a_task_without_sleeping(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4),
				  .idle_poll_us = KPOOL_MAX_POLL_US);

	set_body(f, 1, count_sleeps, 1);
	AWAIT(f, keeps_polling(f, submit_job_one));
	KUNIT_EXPECT_EQ(test, result_of(f, 1), result_of(f, 0));
}

static void polling_worker_misses_no_task_and_then_sleeps(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4),
				  .idle_poll_us = KPOOL_MAX_POLL_US);
	unsigned int round;

	for (round = 1; round <= 100; round++) {
		feed(f, 9, 9);
		AWAIT(f, counters(f)->completed == round);
	}
	AWAIT(f, keeps_polling(f, NULL));
	AWAIT(f, is_asleep(thread_of(f, 0)));
	set_body(f, 0, NULL, 0);
	burst(f, 2);
	AWAIT(f, is_asleep(thread_of(f, 0)) && is_asleep(thread_of(f, 1)));
}

static void polling_worker_retires(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 2, .queue_capacity = 1, .keep_alive_ms = 1,
				  .idle_poll_us = KPOOL_MAX_POLL_US);

	occupy(f, 1, 2);
	drain(f);
	AWAIT(f, keeps_polling(f, NULL));
	AWAIT(f, !stats(f)->threads);
}

static void worker_does_not_poll_unless_asked_to(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	unsigned int round, caught = 0;

	for (round = 0; round < 20; round++)
		caught += catch_polling(f, NULL);
	KUNIT_EXPECT_LT(test, caught, 10);
}

static struct kunit_case sizing_cases[] = {
	KUNIT_CASE(create_returns_with_the_core_ready),
	KUNIT_CASE(prestart_adds_the_missing_core_threads),
	KUNIT_CASE(core_and_max_change_together),
	KUNIT_CASE(raised_max_starts_queued_tasks_in_an_eager_pool),
	KUNIT_CASE(queue_first_pool_grows_for_core_capacity_and_growth),
	KUNIT_CASE(lowered_capacity_loses_no_task),
	KUNIT_CASE(idle_threads_leave_at_once_above_a_lowered_max),
	KUNIT_CASE(busy_threads_leave_after_their_task_above_a_lowered_max),
	KUNIT_CASE(threads_above_a_lowered_core_leave_by_keep_alive),
	KUNIT_CASE(thread_stays_for_its_whole_keep_alive),
	KUNIT_CASE(bursts_reuse_threads_and_silence_retires_them),
	KUNIT_CASE(core_timeout_empties_the_pool),
	KUNIT_CASE(newest_idle_worker_is_reused),
	KUNIT_CASE(trickle_lets_the_surplus_time_out),
	KUNIT_CASE(task_submitted_around_keep_alive_expiry_always_starts),
	KUNIT_CASE(idle_pool_wakes_no_thread_and_adds_no_load),
	KUNIT_CASE(polling_worker_takes_a_task_without_sleeping),
	KUNIT_CASE(polling_worker_misses_no_task_and_then_sleeps),
	KUNIT_CASE(polling_worker_retires),
	KUNIT_CASE(worker_does_not_poll_unless_asked_to),
	{}
};

FIXTURE_SUITE(sizing);
