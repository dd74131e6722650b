// SPDX-License-Identifier: GPL-2.0
/* The counters, the histograms and the percentiles drawn from them. */
#include <linux/delay.h>
#include <linux/prandom.h>
#include <linux/sizes.h>
#include <linux/sort.h>

#include "steps.h"

/* Its functions need no live pool, and kpool does not export them. */
#include "core/sample.c"

static enum kpool_reject policy_by_number(struct kpool *pool, struct kpool_task *task,
					  bool may_sleep)
{
	return job_of(task)->index % 4;
}

static int set_up_nothing(struct kpool *pool, void **data)
{
	return 0;
}

static int one_of_everything(struct fixture *f, unsigned int job, unsigned int choice)
{
	switch (choice % 10) {
	case 0:
		return kpool_submit_wait(f->pool, task_at(f, job), 0);
	case 1:
		return kpool_submit_force(f->pool, task_at(f, job));
	case 2:
		return kpool_reschedule(f->pool, timer_at(f, job), job * 50 * NSEC_PER_USEC);
	case 3:
		return kpool_schedule_at_fixed_rate(f->pool, timer_at(f, job), 0,
						    20 * NSEC_PER_MSEC);
	case 4:
		return kpool_cancel(f->pool, task_at(f, job));
	case 5:
		return kpool_cancel_sync(f->pool, task_at(f, job));
	case 6:
		return kpool_resize(f->pool, job % 2, 1 + job % 4);
	case 7:
		return kpool_renew_workers(f->pool);
	default:
		return submit(f, job);
	}
}

#define OPERATIONS 200

static long mix_operations(struct job *job)
{
	struct rnd_state random;
	unsigned int i;

	prandom_seed_state(&random, job->index);
	for (i = 0; i < OPERATIONS; i++) {
		one_of_everything(job->f, prandom_u32_state(&random) % 24,
				  prandom_u32_state(&random));
		count_up(&job->f->events);
		cond_resched();
	}
	return 0;
}

static long cancel_everything(struct job *job)
{
	unsigned int i;

	for (i = 0; i < NR_JOBS; i++)
		op_cancel_sync(&job->f->jobs[i]);
	return 0;
}

/* The fixture checks the balance at each look, and the totals against its own at the end. */
static void counters_and_growth_do_not_drift(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 3, .queue_capacity = 2, .keep_alive_ms = 1,
				  .on_reject = policy_by_number, .worker_setup = set_up_nothing,
				  .renewal_delay_ms = 1, .on_drop = job_dropped);
	unsigned int i;

	WRITE_ONCE(f->failing_spawn, 3);
	race_start(f, mix_operations);
	for (i = 0; i < NR_RACERS * OPERATIONS; i++)
		AWAIT(f, stats(f) && count_of(&f->events) > i);
	race_finish(f);
	call(f, cancel_everything, 0);
	KUNIT_ASSERT_EQ(test, stats(f)->in_flight, 0);
	KUNIT_EXPECT_GT(test, counters(f)->cancelled, 0);

	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 3), 0);
	AWAIT(f, stats(f)->threads == 1 && !f->stats.starting);
	for (i = 0; i < 5; i++) {
		feed_held(f, 100 + i, 100 + i);
		KUNIT_EXPECT_EQ(test, stats(f)->threads, min(i + 1, 3U));
	}
	await_starts(f, 100, 102);
	KUNIT_EXPECT_EQ(test, submit(f, 108), -EAGAIN);
}

static void each_outcome_has_a_counter_of_its_own(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 12), .on_reject = policy_by_number,
				  .on_drop = job_dropped);
	unsigned int i;

	occupy(f, 0, 0);
	feed(f, 100, 111);
	for (i = 0; i < 2; i++)
		KUNIT_EXPECT_EQ(test, op_submit_no_wait(&f->jobs[KPOOL_REJECT_CALLER_RUNS]), 0);
	for (i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, submit(f, KPOOL_REJECT_DISCARD), 0);
	KUNIT_EXPECT_EQ(test, submit(f, 4), -EAGAIN);
	for (i = 100; i < 104; i++)
		kpool_cancel(f->pool, task_at(f, i));
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 9);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 8);
	drain(f);

	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 18);
	KUNIT_EXPECT_EQ(test, counters(f)->completed, 1);
	KUNIT_EXPECT_EQ(test, counters(f)->caller_ran, 2);
	KUNIT_EXPECT_EQ(test, counters(f)->dropped, 3);
	KUNIT_EXPECT_EQ(test, counters(f)->cancelled, 4);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 6);
	KUNIT_EXPECT_EQ(test, counters(f)->returned, 8);
}

static void oldest_wait_is_of_the_oldest_task_at_any_priority(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4), .priority_queue = true,
				  .on_drop = job_dropped);
	ktime_t before, after;

	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 9), ONE_HOUR), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->oldest_wait_ns, 0);

	before = ktime_get();
	feed(f, 1, 1);
	await_ms(f, 50);
	after = ktime_get();
	KUNIT_ASSERT_EQ(test, kpool_task_set_priority(task_at(f, 2), 3), 0);
	feed(f, 2, 2);
	KUNIT_EXPECT_GE(test, stats(f)->oldest_wait_ns, 49 * NSEC_PER_MSEC);
	stats(f);
	KUNIT_EXPECT_LE(test, f->stats.oldest_wait_ns, ktime_get() - before + NSEC_PER_MSEC);

	kpool_cancel(f->pool, task_at(f, 1));
	stats(f);
	KUNIT_EXPECT_LE(test, f->stats.oldest_wait_ns, ktime_get() - after + NSEC_PER_MSEC);
}

static void buckets_cover_every_time_without_gaps(struct kunit *test)
{
	unsigned int bucket;

	KUNIT_EXPECT_EQ(test, kpool_bucket_start(0), 0);
	for (bucket = 0; bucket < KPOOL_BUCKETS; bucket++) {
		KUNIT_EXPECT_EQ(test, kpool_bucket_of(kpool_bucket_start(bucket)), bucket);
		KUNIT_EXPECT_EQ(test, kpool_bucket_of(kpool_bucket_start(bucket + 1) - 1), bucket);
	}
	KUNIT_EXPECT_EQ(test, kpool_bucket_of(U64_MAX), KPOOL_BUCKETS - 1);
}

#define EXPECT_NEAR(test, value, target, percent) \
	expect_near(test, #value, value, target, percent)

static void expect_near(struct kunit *test, const char *what, s64 value, s64 target, int percent)
{
	KUNIT_EXPECT_TRUE_MSG(test, abs(value - target) * 100 <= target * percent,
			      "%s is %lld, not within %d%% of %lld", what, value, percent, target);
}

static void percentiles_of_known_distributions(struct kunit *test)
{
	struct kpool_histogram *histogram = kunit_kzalloc(test, sizeof(*histogram), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, histogram);
	KUNIT_EXPECT_EQ(test, kpool_histogram_percentile(histogram, 50), 0);

	/* Even, up to a bucket's end at about 1 ms. */
	for (i = 0; i < 1024; i++)
		kpool_histogram_add(histogram, i * 1024, 1);
	for (i = 10; i <= 100; i++)
		EXPECT_NEAR(test, kpool_histogram_percentile(histogram, i), i * SZ_1M / 100, 2);

	/* A tail of exactly one in a hundred, which only p100 may see. */
	memset(histogram, 0, sizeof(*histogram));
	kpool_histogram_add(histogram, 5000, 990);
	kpool_histogram_add(histogram, NSEC_PER_SEC, 10);
	EXPECT_NEAR(test, kpool_histogram_percentile(histogram, 99), 5000, 25);
	EXPECT_NEAR(test, kpool_histogram_percentile(histogram, 100), NSEC_PER_SEC, 25);
	KUNIT_EXPECT_EQ(test, histogram->sum_ns, 990 * 5000 + 10ULL * NSEC_PER_SEC);
}

/* Returns how long it took. One job in five is slow. */
static long take_time(struct job *job)
{
	ktime_t start = ktime_get();

	fsleep(job->index % 5 ? 1000 : 30000);
	return ktime_get() - start;
}

static int compare_times(const void *a, const void *b)
{
	ktime_t first = *(const ktime_t *)a, second = *(const ktime_t *)b;

	return ktime_compare(first, second);
}

/* A bucket is at most a quarter wider at its end than at its start. */
static void expect_between(struct fixture *f, enum kpool_interval interval, unsigned int percent,
			   ktime_t least, ktime_t most)
{
	u64 estimate = kpool_percentile(f->pool, interval, percent);

	KUNIT_EXPECT_GE_MSG(f->test, estimate * 5, least * 4, "p%u", percent);
	KUNIT_EXPECT_LE_MSG(f->test, estimate * 4, most * 5, "p%u", percent);
}

/* Each run is timed from inside and from outside, so the bounds hold on any machine. */
static void run_percentiles_match_the_times_that_tasks_took(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	ktime_t inside[20], outside[20];
	unsigned int i;

	for (i = 0; i < 20; i++) {
		unsigned long tick = jiffies;

		/* One task in a tick, so that all are timed. */
		AWAIT(f, time_after(jiffies, tick));
		set_body(f, i, take_time, i);
		outside[i] = ktime_get();
		feed(f, i, i);
		await_idle(f);
		outside[i] = ktime_get() - outside[i];
		inside[i] = result_of(f, i);
	}
	sort(inside, 20, sizeof(ktime_t), compare_times, NULL);
	sort(outside, 20, sizeof(ktime_t), compare_times, NULL);
	for (i = 0; i < 20; i++)
		expect_between(f, KPOOL_RUN_TIME, 5 * (i + 1), inside[i], outside[i]);
}

static void quiet_pool_shows_the_wait_of_its_first_task(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1);
	ktime_t start = ktime_get();

	KUNIT_EXPECT_EQ(test, kpool_percentile(f->pool, KPOOL_WAIT_TIME, 50), 0);
	WRITE_ONCE(f->spawns_held, true);
	feed(f, 0, 0);
	await_ms(f, 40);
	complete_all(&f->spawn_gate);
	await_idle(f);
	expect_between(f, KPOOL_WAIT_TIME, 50, 40 * NSEC_PER_MSEC, ktime_get() - start);
	KUNIT_EXPECT_GT(test, kpool_percentile(f->pool, KPOOL_RUN_TIME, 50), 0);

	KUNIT_EXPECT_EQ(test, kpool_percentile(f->pool, KPOOL_WAIT_TIME, 0), 0);
	KUNIT_EXPECT_EQ(test, kpool_percentile(f->pool, KPOOL_WAIT_TIME, 101), 0);
	KUNIT_EXPECT_EQ(test, kpool_percentile(f->pool, KPOOL_RUN_TIME + 1, 50), 0);
}

static void timer_waits_from_its_expiry(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	ktime_t due = ktime_get() + 200 * NSEC_PER_MSEC;

	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 0), 200 * NSEC_PER_MSEC), 0);
	await_idle(f);
	expect_between(f, KPOOL_WAIT_TIME, 100, 0, ktime_get() - due);
}

/* Just enough of a shard for sample.c. */
static struct kpool_shard *bare_shard(struct kunit *test)
{
	struct kpool_shard *shard = kunit_kzalloc(test, sizeof(*shard), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, shard);
	shard->times.windows = kunit_kcalloc(test, ARRAY_SIZE(shard->times.timings),
					     sizeof(*shard->times.windows), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, shard->times.windows);
	raw_spin_lock_init(&shard->lock);
	return shard;
}

/*
 * Four kinds of task come in strict rotation, which would fool a sampler that
 * took every 32nd. The margin is more than six standard deviations.
 */
static void sampling_is_unbiased_for_a_periodic_load(struct kunit *test)
{
	struct kpool_shard *shard = bare_shard(test);
	const struct kpool_histogram *histogram;
	const unsigned int each = 60000;
	unsigned int i, timed = 0;

	raw_spin_lock(&shard->lock);
	for (i = 0; i < 4 * each; i++) {
		if (kpool_sample(shard, &shard->times.starts)) {
			kpool_record_run(shard, kpool_bucket_start(i % 4), true);
			timed++;
			raw_spin_unlock(&shard->lock);
			cond_resched();
			raw_spin_lock(&shard->lock);
		}
		shard->runs.outcomes[KPOOL_COMPLETED]++;
	}
	histogram = kpool_histogram_of(shard, KPOOL_RUN_TIME);
	raw_spin_unlock(&shard->lock);

	for (i = 0; i < 4; i++)
		EXPECT_NEAR(test, histogram->counts[i], each, 15);
	KUNIT_EXPECT_LT(test, timed, 4 * each);
}

#define FAST_NS		1000
#define SLOW_NS		(TICK_NSEC / 2)

/* A shard's clock never goes back, so one that is set far ahead stands still. */
static void set_clock(struct kpool_shard *shard, unsigned int ms)
{
	shard->times.clock = SZ_1M * KPOOL_PERIOD_NS + (u64)ms * NSEC_PER_MSEC;
	shard->times.accepts.tick = jiffies - 1;
	shard->times.starts.tick = jiffies - 1;
}

/* As a submitter and a worker would, so most are skipped. Each waits and runs for @ns. */
static void pass_tasks(struct kpool_shard *shard, unsigned int count, u64 ns)
{
	struct kpool_task task = {};

	while (count--) {
		raw_spin_lock(&shard->lock);
		task.flags = kpool_sample(shard, &shard->times.accepts) ? KPOOL_TASK_TIMED : 0;
		task.stamp = shard->times.clock - ns;
		if (kpool_time_start(shard, &task, false))
			kpool_record_run(shard, ns, true);
		shard->runs.outcomes[KPOOL_COMPLETED]++;
		raw_spin_unlock(&shard->lock);
	}
}

static u64 nr_recent(struct kunit *test, struct kpool_shard *shard, enum kpool_interval interval,
		     u64 ns)
{
	struct kpool_histogram *sum = kunit_kzalloc(test, sizeof(*sum), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, sum);
	raw_spin_lock(&shard->lock);
	kpool_merge_recent(sum, shard, interval);
	raw_spin_unlock(&shard->lock);
	return sum->counts[kpool_bucket_of(ns)];
}

static const struct {
	const char *name;
	unsigned int slow_at_ms, read_at_ms;
	bool shown;
} ages[] = {
	{ "just now",			10000,	10000,		true },
	{ "40 s at the least",		39999,	79999,		true },
	{ "80 s at the most",		0,	79999,		true },
	{ "no longer",			0,	80000,		false },
	{ "an hour",			39999,	3640000,	false },
	{ "an hour and a period",	39999,	3680000,	false },
};

static const struct {
	const char *name;
	bool reads, flows;
} meanwhiles[] = {
	{ "idle" },
	{ "read often", .reads = true },
	{ "busy", .flows = true },
};

PARAMS(every_age, AXIS(ages), AXIS(meanwhiles));

static void a_burst_is_recent_for_about_a_minute(struct kunit *test)
{
	unsigned int from = ROW(test, ages)->slow_at_ms, to = ROW(test, ages)->read_at_ms, step;
	struct kpool_shard *shard = bare_shard(test);
	enum kpool_interval interval;

	set_clock(shard, from);
	pass_tasks(shard, 1000, SLOW_NS);
	for (step = 1; step <= 10; step++) {
		set_clock(shard, from + (to - from) * step / 10);
		if (ROW(test, meanwhiles)->reads)
			nr_recent(test, shard, KPOOL_RUN_TIME, SLOW_NS);
		if (ROW(test, meanwhiles)->flows)
			pass_tasks(shard, 100, FAST_NS);
	}

	for (interval = KPOOL_WAIT_TIME; interval <= KPOOL_RUN_TIME; interval++) {
		const struct kpool_histogram *whole = &shard->times.timings[interval].histogram;

		KUNIT_EXPECT_EQ(test, nr_recent(test, shard, interval, SLOW_NS),
				ROW(test, ages)->shown ? 1000 : 0);
		KUNIT_EXPECT_EQ(test, whole->counts[kpool_bucket_of(SLOW_NS)], 1000);
	}
}

static void a_bad_moment_after_an_unread_hour_is_all_that_shows(struct kunit *test)
{
	struct kpool_shard *shard = bare_shard(test);
	enum kpool_interval interval;

	set_clock(shard, 0);
	pass_tasks(shard, 1000, FAST_NS);
	set_clock(shard, 3600000);
	pass_tasks(shard, 100, SLOW_NS);
	for (interval = KPOOL_WAIT_TIME; interval <= KPOOL_RUN_TIME; interval++) {
		KUNIT_EXPECT_EQ(test, nr_recent(test, shard, interval, FAST_NS), 0);
		KUNIT_EXPECT_EQ(test, nr_recent(test, shard, interval, SLOW_NS), 100);
	}
}

static void a_long_run_is_recent_from_its_end(struct kunit *test)
{
	struct kpool_shard *shard = bare_shard(test);
	const u64 ns = 600ULL * NSEC_PER_SEC;

	set_clock(shard, 0);
	pass_tasks(shard, 1, FAST_NS);
	set_clock(shard, 600000);
	raw_spin_lock(&shard->lock);
	kpool_record_run(shard, ns, false);
	raw_spin_unlock(&shard->lock);
	KUNIT_EXPECT_EQ(test, nr_recent(test, shard, KPOOL_RUN_TIME, ns), 1);
}

static void recent_counts_are_right_past_32_bits(struct kunit *test)
{
	struct kpool_shard *shard = bare_shard(test);

	shard->times.timings[KPOOL_RUN_TIME].histogram.counts[kpool_bucket_of(FAST_NS)] =
		BIT_ULL(33) - 10;
	set_clock(shard, 0);
	pass_tasks(shard, 100, FAST_NS);
	KUNIT_EXPECT_EQ(test, nr_recent(test, shard, KPOOL_RUN_TIME, FAST_NS), 100);
}

static struct kunit_case stats_cases[] = {
	KUNIT_CASE(counters_and_growth_do_not_drift),
	KUNIT_CASE(each_outcome_has_a_counter_of_its_own),
	KUNIT_CASE(oldest_wait_is_of_the_oldest_task_at_any_priority),
	KUNIT_CASE(buckets_cover_every_time_without_gaps),
	KUNIT_CASE(percentiles_of_known_distributions),
	KUNIT_CASE(run_percentiles_match_the_times_that_tasks_took),
	KUNIT_CASE(quiet_pool_shows_the_wait_of_its_first_task),
	KUNIT_CASE(timer_waits_from_its_expiry),
	KUNIT_CASE(sampling_is_unbiased_for_a_periodic_load),
	KUNIT_CASE_PARAM(a_burst_is_recent_for_about_a_minute, every_age),
	KUNIT_CASE(a_bad_moment_after_an_unread_hour_is_all_that_shows),
	KUNIT_CASE(a_long_run_is_recent_from_its_end),
	KUNIT_CASE(recent_counts_are_right_past_32_bits),
	{}
};

FIXTURE_SUITE(stats);
