// SPDX-License-Identifier: GPL-2.0
/* The admission table: as a pure function, and as a live pool applies it. */
#include "lib/admission.h"
#include "core/shard.h"
#include "steps.h"

#define EAGER		KPOOL_GROW_EAGER
#define QUEUE_FIRST	KPOOL_GROW_QUEUE_FIRST

/* Every row is for a pool with max 4. A load is threads, busy, promised and queued. */
static const struct offer {
	enum kpool_growth growth;
	unsigned int core, capacity;
	struct kpool_load load;
	struct kpool_request request;
	enum kpool_verdict verdict;
} offers[] = {
	/* 0 and 1 */
	{ EAGER, 2, 2, {}, { .waiting_here = 1, .shut_down = 1 }, KPOOL_ALREADY_HERE },
	{ EAGER, 2, 2, {}, { .waiting_here = 1, .forced = 1 }, KPOOL_ALREADY_HERE },
	{ EAGER, 2, 2, {}, { .waiting_elsewhere = 1, .shut_down = 1 }, KPOOL_IN_OTHER_POOL },
	{ EAGER, 2, 2, {}, { .shut_down = 1, .forced = 1 }, KPOOL_CLOSED },
	{ EAGER, 2, 2, { 4, 4, 0, 2 }, { .shut_down = 1 }, KPOOL_CLOSED },
	/* 2, even beside a free thread */
	{ EAGER, 2, 2, { 1, 0, 0, 0 }, {}, KPOOL_ADD_THREAD },
	{ QUEUE_FIRST, 2, 2, { 1, 1, 0, 0 }, {}, KPOOL_ADD_THREAD },
	/* 3 */
	{ EAGER, 2, 2, { 2, 1, 0, 0 }, {}, KPOOL_USE_FREE_THREAD },
	{ QUEUE_FIRST, 2, 0, { 4, 1, 2, 0 }, {}, KPOOL_USE_FREE_THREAD },
	/* 4 */
	{ EAGER, 2, 2, { 2, 1, 1, 0 }, {}, KPOOL_ADD_THREAD },
	{ EAGER, 2, 2, { 3, 0, 3, 0 }, {}, KPOOL_ADD_THREAD },
	{ QUEUE_FIRST, 0, 2, { 0, 0, 0, 0 }, {}, KPOOL_ADD_THREAD },
	{ QUEUE_FIRST, 2, 2, { 3, 3, 0, 2 }, {}, KPOOL_ADD_THREAD },
	{ QUEUE_FIRST, 2, 2, { 3, 3, 0, 2 }, { .forced = 1 }, KPOOL_ADD_THREAD },
	{ QUEUE_FIRST, 2, 0, { 2, 2, 0, 0 }, {}, KPOOL_ADD_THREAD },
	/* 5 */
	{ QUEUE_FIRST, 2, 2, { 2, 2, 0, 1 }, {}, KPOOL_ENQUEUE },
	{ EAGER, 2, 2, { 4, 2, 2, 1 }, {}, KPOOL_ENQUEUE },
	{ EAGER, 2, 2, { 4, 4, 0, 9 }, { .forced = 1 }, KPOOL_ENQUEUE },
	{ EAGER, 2, 0, { 4, 4, 0, 0 }, { .forced = 1 }, KPOOL_ENQUEUE },
	{ EAGER, 2, KPOOL_UNBOUNDED, { 4, 4, 0, KPOOL_MAX_CAPACITY }, {}, KPOOL_ENQUEUE },
	/* 6, the last with threads above a lowered maximum */
	{ EAGER, 2, 2, { 4, 4, 0, 2 }, {}, KPOOL_FULL },
	{ QUEUE_FIRST, 2, 2, { 4, 0, 4, 3 }, {}, KPOOL_FULL },
	{ EAGER, 2, 0, { 4, 3, 1, 0 }, {}, KPOOL_FULL },
	{ EAGER, 2, 2, { 6, 4, 0, 2 }, {}, KPOOL_FULL },
	/* Older waiters and reserved places come first, even beside a free thread */
	{ EAGER, 2, 2, { 2, 0, 0, 0 }, { .behind_waiters = 1 }, KPOOL_FULL },
	{ EAGER, 2, 2, { 2, 1, 0, 0, .reserved = 4 }, {}, KPOOL_USE_FREE_THREAD },
	{ EAGER, 2, 2, { 2, 1, 0, 0, .reserved = 5 }, {}, KPOOL_FULL },
	{ EAGER, 2, 2, { 4, 4, 0, 1, .reserved = 1 }, { .forced = 1 }, KPOOL_ENQUEUE },
};

KUNIT_ARRAY_PARAM(offers, offers, NULL);

static void table_gives_the_first_rule_that_fits(struct kunit *test)
{
	const struct offer *row = test->param_value;
	struct kpool_limits limits = {
		.core_threads = row->core,
		.max_threads = 4,
		.queue_capacity = row->capacity,
		.growth = row->growth,
	};

	KUNIT_EXPECT_EQ(test, kpool_admit(&limits, &row->load, row->request), row->verdict);
}

static const struct resize {
	enum kpool_growth growth;
	unsigned int core, threads, queued;
	bool grows;
} resizes[] = {
	{ EAGER, 2, 1, 0, false },
	{ EAGER, 2, 3, 1, true },
	{ EAGER, 2, 4, 9, false },
	{ QUEUE_FIRST, 2, 1, 1, true },
	{ QUEUE_FIRST, 0, 0, 1, true },
	{ QUEUE_FIRST, 2, 2, 2, false },
	{ QUEUE_FIRST, 2, 2, 3, true },
};

KUNIT_ARRAY_PARAM(resizes, resizes, NULL);

static void resize_rule_grows_only_for_queued_tasks(struct kunit *test)
{
	const struct resize *row = test->param_value;
	struct kpool_load load = { row->threads, row->threads, 0, row->queued };
	struct kpool_limits limits = {
		.core_threads = row->core,
		.max_threads = 4,
		.queue_capacity = 2,
		.growth = row->growth,
	};

	KUNIT_EXPECT_EQ(test, kpool_should_grow(&limits, &load), row->grows);
}

/* Submits held jobs until the pool is full. The digits are the sizes after each. */
static void expect_growth(struct fixture *f, const char *threads, const char *queued)
{
	struct kunit *test = f->test;
	unsigned int i;

	for (i = 0; threads[i]; i++) {
		feed_held(f, i, i);
		KUNIT_EXPECT_EQ_MSG(test, stats(f)->threads, threads[i] - '0', "job %u", i);
		KUNIT_EXPECT_EQ_MSG(test, stats(f)->queued, queued[i] - '0', "job %u", i);
	}
	KUNIT_EXPECT_EQ(test, submit(f, i), -EAGAIN);
	KUNIT_EXPECT_EQ(test, stats(f)->queue_remaining, 0);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, counters(f)->completed, i);
	KUNIT_EXPECT_EQ(test, runs(f, i), 0);
}

static void eager_pool_adds_threads_before_it_queues(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 3, .queue_capacity = 2);

	expect_growth(f, "12333", "00012");
}

static void queue_first_pool_queues_before_it_adds_threads(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 3, .queue_capacity = 2,
				  .growth = QUEUE_FIRST);

	expect_growth(f, "11123", "01222");
}

static void queue_first_pool_without_a_core_starts_one_thread(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 2, .queue_capacity = 2,
				  .growth = QUEUE_FIRST);

	expect_growth(f, "1112", "0122");
}

static void handoff_pool_never_queues(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 3, .queue_capacity = KPOOL_HANDOFF,
				  .growth = QUEUE_FIRST);

	expect_growth(f, "123", "000");
}

static void unbounded_queue_never_refuses(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 4,
				  .queue_capacity = KPOOL_UNBOUNDED, .growth = QUEUE_FIRST);

	occupy(f, 0, 0);
	feed(f, 1, NR_JOBS - 1);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, NR_JOBS - 1);
	KUNIT_EXPECT_EQ(test, stats(f)->queue_remaining, ULONG_MAX);
	drain(f);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 1);
}

static void below_the_core_a_thread_is_added_beside_a_free_one(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1), .lazy_start = true);
	unsigned int i;

	KUNIT_EXPECT_EQ(test, stats(f)->threads, 0);
	for (i = 0; i < 3; i++) {
		feed(f, i, i);
		await_idle(f);
		KUNIT_EXPECT_EQ(test, stats(f)->threads, min(i + 1, 2U));
	}
}

static void free_thread_is_used_before_one_is_added(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 4, .queue_capacity = 1);
	unsigned int i;

	for (i = 0; i < 8; i++) {
		feed(f, i, i);
		await_idle(f);
	}
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 1);
}

/* Each worker that wakes has to wake the next, since it then blocks. */
static void burst_reaches_every_idle_worker(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(8, 2));
	struct kpool_task *tasks[8];
	int results[8], round, i;

	for (round = 0; round < 4; round++) {
		for (i = 0; i < 8; i++) {
			hold(f, i);
			tasks[i] = task_at(f, i);
		}
		KUNIT_ASSERT_EQ(test, kpool_submit_batch(f->pool, tasks, 8, results), 8);
		KUNIT_EXPECT_EQ(test, stats(f)->queued, 0);
		await_starts(f, 0, 7);
		for (i = 0; i < 8; i++)
			release(f, i);
		await_idle(f);
	}
}

/* Not through the API: any call's unlock would make up for the missing wake-up. */
static long leaves_a_promise_unattended(struct job *job)
{
	struct kpool_shard *shard = job->f->pool->shards[0];
	bool unattended;

	raw_spin_lock_irq(&shard->lock);
	unattended = shard->load.promised && shard->idle.count && !shard->idle.waking;
	raw_spin_unlock_irq(&shard->lock);
	return unattended;
}

static void worker_passes_the_wake_up_on_before_its_task(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(4, 1));
	struct kpool_task *tasks[4];
	int results[4], i;

	for (i = 0; i < 4; i++) {
		set_body(f, i, leaves_a_promise_unattended, i);
		tasks[i] = task_at(f, i);
	}
	KUNIT_ASSERT_EQ(test, kpool_submit_batch(f->pool, tasks, 4, results), 4);
	for (i = 0; i < 4; i++)
		KUNIT_EXPECT_FALSE_MSG(test, result_of(f, i), "job %d", i);
}

static void one_idle_worker_is_promised_to_only_one_task(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 6, .queue_capacity = 10);

	feed_held(f, 0, 5);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 6);
	await_starts(f, 0, 5);
}

static long meet_five_others(struct job *job)
{
	if (count_up(&job->f->events) == 6)
		release_for_good(job->f);
	wait_for_completion(&job->gate);
	return 0;
}

static void max_tasks_that_meet_at_a_barrier_all_arrive(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 6, .queue_capacity = 10);
	unsigned int i;

	for (i = 0; i < 6; i++)
		set_body(f, i, meet_five_others, i);
	feed(f, 0, 5);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->events), 6);
}

static long submit_a_share(struct job *job)
{
	unsigned int i, accepted = 0;

	for (i = job->index; i < NR_JOBS; i += NR_RACERS) {
		hold(job->f, i);
		accepted += !submit(job->f, i);
	}
	return accepted;
}

static const enum kpool_growth growths[] = { EAGER, QUEUE_FIRST };
KUNIT_ARRAY_PARAM(growths, growths, NULL);

static void racing_submitters_get_exactly_max_plus_capacity(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 2, .max_threads = 6,
				  .queue_capacity = 90, .growth = ELEMENT(test, growths));

	race_start(f, submit_a_share);
	KUNIT_EXPECT_EQ(test, race_finish(f), 96);
	AWAIT(f, stats(f)->active == 6);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 90);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 6);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, NR_JOBS - 96);
}

static void queue_is_first_in_first_out(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 8));

	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_task_set_priority(task_at(f, 4), KPOOL_MAX_PRIORITY), 0);
	feed(f, 1, 5);
	KUNIT_EXPECT_EQ(test, stats(f)->queue_remaining, 3);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "012345");
}

static void promised_task_starts_ahead_of_the_queue(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 2, .queue_capacity = 2,
				  .growth = QUEUE_FIRST);

	occupy(f, 0, 0);
	WRITE_ONCE(f->spawns_held, true);
	feed(f, 1, 3);
	KUNIT_EXPECT_EQ(test, stats(f)->promised, 1);
	KUNIT_EXPECT_EQ(test, stats(f)->starting, 1);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "0312");
}

static void forced_submit_passes_the_capacity(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	occupy(f, 0, 0);
	feed(f, 1, 1);
	KUNIT_EXPECT_EQ(test, kpool_submit_force(f->pool, task_at(f, 2)), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit_force(f->pool, task_at(f, 2)), -EALREADY);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 2);
	KUNIT_EXPECT_EQ(test, stats(f)->queue_remaining, 0);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 1)), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, submit(f, 3), -EAGAIN);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "02");
}

static void waiting_task_stays_with_its_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1));
	occupy(f, 0, 0);
	feed(f, 1, 1);
	KUNIT_EXPECT_EQ(test, submit(f, 1), -EALREADY);
	KUNIT_EXPECT_EQ(test, kpool_submit(f->other, task_at(f, 1)), -EBUSY);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 1), 1);

	KUNIT_EXPECT_EQ(test, kpool_submit(f->other, task_at(f, 1)), 0);
	AWAIT(f, runs(f, 1) == 2);
}

/* Job 9 is only ever queued, so whoever is accepted is the one to cancel it. */
static long claim_and_cancel(struct job *job)
{
	struct fixture *f = job->f;
	struct kpool *pool = job->index % 2 ? f->other : f->pool;
	long faults = 0;
	int i;

	for (i = 0; i < 500; i++) {
		int err = kpool_submit(pool, task_at(f, 9));

		if (err) {
			faults += err != -EBUSY && err != -EALREADY;
			continue;
		}
		faults += count_up(&f->events) != 1;
		atomic_dec(&f->events);
		faults += kpool_cancel(pool, task_at(f, 9)) != KPOOL_REMOVED;
	}
	return faults;
}

static void racing_pools_never_both_claim_a_task(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1));
	occupy(f, 0, 0);
	hold(f, 1);
	KUNIT_ASSERT_EQ(test, kpool_submit(f->other, task_at(f, 1)), 0);
	race_start(f, claim_and_cancel);
	KUNIT_EXPECT_EQ(test, race_finish(f), 0);
	KUNIT_EXPECT_EQ(test, runs(f, 9), 0);
}

static void hard_interrupt_submits_and_cancels(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1);

	hold(f, 0);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_submit, 0), 0);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_submit, 1), 0);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_submit, 2), -EAGAIN);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_cancel, 1), KPOOL_REMOVED);
	drain(f);

	/* And now with a worker to wake. */
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_submit, 2), 0);
	await_idle(f);
	KUNIT_EXPECT_STREQ(test, f->order, "02");
}

static void batch_says_which_tasks_it_accepted(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 100));
	struct kpool_task **tasks = kunit_kcalloc(test, NR_JOBS, sizeof(*tasks), GFP_KERNEL);
	int *results = kunit_kcalloc(test, NR_JOBS, sizeof(*results), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_TRUE(test, tasks && results);
	occupy(f, 0, 0);
	for (i = 0; i < NR_JOBS; i++)
		tasks[i] = task_at(f, i ?: 1);

	KUNIT_EXPECT_EQ(test, kpool_submit_batch(f->pool, tasks, 0, results), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit_batch(f->pool, tasks, NR_JOBS, results), 100);
	KUNIT_EXPECT_EQ(test, results[0], 0);
	KUNIT_EXPECT_EQ(test, results[1], -EALREADY);
	drain(f);
	for (i = 2; i < NR_JOBS; i++) {
		KUNIT_EXPECT_EQ_MSG(test, results[i], i <= 100 ? 0 : -EAGAIN, "job %u", i);
		KUNIT_EXPECT_EQ_MSG(test, runs(f, i), i <= 100, "job %u", i);
	}
	KUNIT_EXPECT_TRUE(test, strstarts(f->order, "0123456789"));
}

static struct kunit_case admission_cases[] = {
	KUNIT_CASE_PARAM(table_gives_the_first_rule_that_fits, offers_gen_params),
	KUNIT_CASE_PARAM(resize_rule_grows_only_for_queued_tasks, resizes_gen_params),
	KUNIT_CASE(eager_pool_adds_threads_before_it_queues),
	KUNIT_CASE(queue_first_pool_queues_before_it_adds_threads),
	KUNIT_CASE(queue_first_pool_without_a_core_starts_one_thread),
	KUNIT_CASE(handoff_pool_never_queues),
	KUNIT_CASE(unbounded_queue_never_refuses),
	KUNIT_CASE(below_the_core_a_thread_is_added_beside_a_free_one),
	KUNIT_CASE(free_thread_is_used_before_one_is_added),
	KUNIT_CASE(burst_reaches_every_idle_worker),
	KUNIT_CASE(worker_passes_the_wake_up_on_before_its_task),
	KUNIT_CASE(one_idle_worker_is_promised_to_only_one_task),
	KUNIT_CASE(max_tasks_that_meet_at_a_barrier_all_arrive),
	KUNIT_CASE_PARAM(racing_submitters_get_exactly_max_plus_capacity, growths_gen_params),
	KUNIT_CASE(queue_is_first_in_first_out),
	KUNIT_CASE(promised_task_starts_ahead_of_the_queue),
	KUNIT_CASE(forced_submit_passes_the_capacity),
	KUNIT_CASE(waiting_task_stays_with_its_pool),
	KUNIT_CASE(racing_pools_never_both_claim_a_task),
	KUNIT_CASE(hard_interrupt_submits_and_cancels),
	KUNIT_CASE(batch_says_which_tasks_it_accepted),
	{}
};

FIXTURE_SUITE(admission);
