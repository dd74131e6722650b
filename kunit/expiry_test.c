// SPDX-License-Identifier: GPL-2.0
/* Tasks that have waited too long. */
#include "clients.h"
#include "core/shard.h"

#define BRIEF_MS	20
#define MANY		100	/* more than one sweep drops */
#define EXPIRING	.max_wait_ms = BRIEF_MS, .on_drop = job_dropped

PARAMS(every_layout, AXIS(layouts));
PARAMS(unpinned, AXIS(unpinned_layouts));

/* By force, or a slow machine could make them expire instead. */
static void occupy_by_force(struct fixture *f, unsigned int first, unsigned int last)
{
	unsigned int job;

	hold_all(f, first, last);
	for (job = first; job <= last; job++)
		KUNIT_ASSERT_EQ(f->test, op_force(&f->jobs[job]), 0);
	await_starts(f, first, last);
}

static void await_expiry(struct fixture *f, unsigned int first, unsigned int last)
{
	for (; first <= last; first++) {
		AWAIT(f, drops(f, first));
		KUNIT_EXPECT_TRUE(f->test, dropped_once(f, first, KPOOL_DROP_EXPIRED));
		KUNIT_EXPECT_TRUE(f->test, READ_ONCE(f->jobs[first].may_sleep));
		KUNIT_EXPECT_EQ(f->test, starts(f, first), 0);
	}
}

static void tasks_expire_while_every_thread_is_stuck(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, MANY), EXPIRING);

	occupy_by_force(f, 0, 1);
	feed(f, 2, MANY + 1);
	await_expiry(f, 2, MANY + 1);
	AWAIT(f, stats(f)->in_flight == 2);
	KUNIT_EXPECT_EQ(test, counters(f)->expired, MANY);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);

	/* And again after the queue has been empty. */
	feed(f, MANY + 2, MANY + 2);
	await_expiry(f, MANY + 2, MANY + 2);
}

static void tasks_expire_behind_forced_ones(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, NR_JOBS), EXPIRING);
	unsigned int job;

	occupy_by_force(f, 0, 0);
	for (job = 1; job <= MANY; job++)
		KUNIT_ASSERT_EQ(test, op_force(&f->jobs[job]), 0);
	feed(f, MANY + 1, MANY + 20);
	await_expiry(f, MANY + 1, MANY + 20);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, MANY);
}

/* A sweep and a worker would otherwise race for a task that has expired. */
static void put_off_the_sweep(struct kpool *pool)
{
	kpool_for_each_shard(shard, pool) {
		raw_spin_lock_irq(&shard->lock);
		shard->shedding.looked_at = jiffies;
		shard->shedding.pause = 3600 * HZ;
		raw_spin_unlock_irq(&shard->lock);
	}
}

static void worker_drops_an_expired_task_instead_of_starting_it(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 8), EXPIRING);

	occupy_by_force(f, 0, 1);
	put_off_the_sweep(f->pool);
	feed(f, 2, 2);
	enlist(f, 0, 3, 3);
	await_ms(f, BRIEF_MS + 1);
	KUNIT_EXPECT_EQ(test, count_of(&f->drops), 0);
	drain(f);
	await_expiry(f, 2, 3);
	KUNIT_EXPECT_EQ(test, counters(f)->expired, 2);
}

static void note_drop_time(struct kpool *pool, struct kpool_task *task,
			   enum kpool_drop_reason reason, bool may_sleep)
{
	WRITE_ONCE(job_of(task)->started_at, ktime_get());
	job_dropped(pool, task, reason, may_sleep);
}

static void no_task_expires_before_its_own_time(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 16),
					  .max_wait_ms = 5 * BRIEF_MS, .on_drop = note_drop_time);
	ktime_t submitted_at[5];
	unsigned int job;

	occupy_by_force(f, 5, 6);
	for (job = 0; job < 5; job++) {
		submitted_at[job] = ktime_get();
		feed(f, job, job);
		await_ms(f, BRIEF_MS / 2);
	}
	await_expiry(f, 0, 4);
	for (job = 0; job < 5; job++)
		KUNIT_EXPECT_GE(test, ktime_ms_delta(READ_ONCE(f->jobs[job].started_at),
						     submitted_at[job]), 5 * BRIEF_MS);
}

static void forced_tasks_timers_and_running_tasks_never_expire(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 16), EXPIRING);

	occupy_by_force(f, 0, 1);
	feed(f, 0, 0);
	KUNIT_ASSERT_EQ(test, op_force(&f->jobs[2]), 0);
	KUNIT_ASSERT_TRUE(test, op_queue(&f->jobs[3]));
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 4), 0), 0);
	feed(f, 5, 5);
	await_expiry(f, 5, 5);
	drain(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 6);
	KUNIT_EXPECT_EQ(test, count_of(&f->drops), 1);
}

static void held_tasks_expire_and_their_group_hears_of_it(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 16), .on_drop = job_dropped,
					  .on_room = count_room_call);
	struct call *waiter;

	limit_group(f, 0, 1, 2);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 2);
	KUNIT_EXPECT_EQ(test, join(f, 0, 3), -EAGAIN);
	waiter = block_in(f, op_join_waiting, 3);
	SET_LIMIT(f, max_wait_ms, BRIEF_MS);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	await_expiry(f, 1, 3);
	AWAIT(f, count_of(&f->room_calls));
	KUNIT_EXPECT_EQ(test, kpool_group_error(&f->groups[0]), -ECANCELED);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call(f, op_group_wait, 0), 0);
}

static void expiry_makes_room_in_a_pool_that_is_stuck(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 2), .on_drop = job_dropped,
					  .on_room = count_room_call);
	struct call *waiter;

	occupy(f, 0, 1);
	feed(f, 2, 3);
	KUNIT_EXPECT_EQ(test, submit(f, 4), -EAGAIN);
	waiter = wait_here(f, 4);
	SET_LIMIT(f, max_wait_ms, 5 * BRIEF_MS);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	await_expiry(f, 2, 4);
	AWAIT(f, count_of(&f->room_calls));
	KUNIT_EXPECT_EQ(test, submit(f, 5), 0);
}

static void owner_switches_expiry_on_and_off(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 8), .on_drop = job_dropped);

	occupy(f, 0, 1);
	feed(f, 2, 2);
	SET_LIMIT(f, max_wait_ms, KPOOL_MAX_MS);
	feed(f, 3, 3);
	await_ms(f, 2 * BRIEF_MS);
	KUNIT_EXPECT_EQ(test, count_of(&f->drops), 0);

	SET_LIMIT(f, max_wait_ms, BRIEF_MS);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_wait_ms, BRIEF_MS);
	await_expiry(f, 2, 3);

	SET_LIMIT(f, max_wait_ms, 0);
	feed(f, 4, 4);
	await_ms(f, 2 * BRIEF_MS);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 4), 1);
	KUNIT_EXPECT_EQ(test, counters(f)->expired, 2);
}

static void expired_tasks_keep_their_places_until_their_drops_begin(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(1, 3),
					  .on_drop = job_drop_and_act);

	occupy(f, 0, 0);
	feed_held(f, 1, 3);
	SET_LIMIT(f, max_wait_ms, 1);
	AWAIT(f, drops(f, 1) && !stats(f)->queued);
	KUNIT_EXPECT_EQ(test, submit(f, 4), 0);
	KUNIT_EXPECT_EQ(test, submit(f, 5), -EAGAIN);

	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[3]), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, submit(f, 6), 0);
}

/* Or one client could fill the pool with them while the drop callback is slow. */
static void expired_tasks_count_against_max_waiting_until_their_drops_begin(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 16),
					  .on_drop = job_drop_and_act, .on_room = count_room_call);

	limit_group(f, 0, 1, 3);
	occupy_as_member(f, 0);
	hold_all(f, 1, 3);
	enlist(f, 0, 1, 3);
	SET_LIMIT(f, max_wait_ms, 1);
	AWAIT(f, drops(f, 1) && !stats(f)->queued);
	SET_LIMIT(f, max_wait_ms, 0);
	KUNIT_EXPECT_EQ(test, join(f, 0, 4), 0);
	KUNIT_ASSERT_EQ(test, join(f, 0, 5), -EAGAIN);

	release(f, 1);
	AWAIT(f, drops(f, 2));
	KUNIT_EXPECT_EQ(test, join(f, 0, 5), 0);
	KUNIT_EXPECT_EQ(test, join(f, 0, 6), -EAGAIN);
	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[3]), KPOOL_REMOVED);
	AWAIT(f, count_of(&f->room_calls));
	KUNIT_EXPECT_EQ(test, join(f, 0, 6), 0);
}

static void every_priority_and_every_turn_expires(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(1, 8), EXPIRING,
					  .priority_queue = true);
	unsigned int job;

	occupy_by_force(f, 9, 9);
	for (job = 0; job <= KPOOL_MAX_PRIORITY; job++)
		KUNIT_ASSERT_EQ(test, kpool_task_set_priority(task_at(f, job), job), 0);
	feed(f, 0, KPOOL_MAX_PRIORITY);
	await_expiry(f, 0, KPOOL_MAX_PRIORITY);

	f = START_CLIENTS(test, KPOOL_PRESET_FIXED(1, 8), EXPIRING, .fair = true);
	occupy_by_force(f, 9, 9);
	enlist(f, 0, 0, 2);
	feed(f, 3, 5);
	await_expiry(f, 0, 5);
}

static void task_expires_while_its_thread_cannot_be_made(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, .max_threads = 1, .queue_capacity = 1, EXPIRING);

	SET_LIMIT(f, keep_alive_ms, 1);
	AWAIT(f, !stats(f)->threads);
	WRITE_ONCE(f->spawns_held, true);
	feed(f, 0, 0);
	await_expiry(f, 0, 0);
}

static void counter_leaves_out_other_drops(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped,
					  .reject = KPOOL_REJECT_DISCARD);

	occupy(f, 0, 0);
	feed(f, 1, 2);
	SET_LIMIT(f, max_wait_ms, 1);
	await_expiry(f, 1, 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, counters(f)->dropped, 2);
	KUNIT_EXPECT_EQ(test, counters(f)->expired, 1);
}

static void bad_max_wait_is_refused_with_its_cause(struct kunit *test)
{
	struct kpool_config config = { KPOOL_PRESET_FIXED(1, 1), .max_wait_ms = 1 };
	struct fixture *f = fixture_new(test);
	struct kpool_limits limits;

	KUNIT_ASSERT_EQ(test, fixture_create(f, &config), -EINVAL);
	expect_complaints(f, "max_wait_ms: needs on_drop", 1);
	config.on_drop = job_dropped;
	config.max_wait_ms = KPOOL_MAX_MS + 1;
	KUNIT_ASSERT_EQ(test, fixture_create(f, &config), -EINVAL);
	expect_complaints(f, "max_wait_ms: must be at most", 1);

	f = START(test, KPOOL_PRESET_FIXED(1, 1));
	limits = limits_of(f);
	limits.max_wait_ms = 1;
	limits.queue_capacity = 2;
	KUNIT_EXPECT_EQ(test, kpool_set_limits(f->pool, &limits), -EINVAL);
	expect_complaints(f, "max_wait_ms: needs on_drop", 1);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_wait_ms, 0);
	KUNIT_EXPECT_EQ(test, limits_of(f).queue_capacity, 1);
}

static struct kunit_case expiry_cases[] = {
	KUNIT_CASE(tasks_expire_behind_forced_ones),
	KUNIT_CASE_PARAM(tasks_expire_while_every_thread_is_stuck, every_layout),
	KUNIT_CASE_PARAM(worker_drops_an_expired_task_instead_of_starting_it, unpinned),
	KUNIT_CASE_PARAM(no_task_expires_before_its_own_time, unpinned),
	KUNIT_CASE_PARAM(forced_tasks_timers_and_running_tasks_never_expire, unpinned),
	KUNIT_CASE_PARAM(held_tasks_expire_and_their_group_hears_of_it, every_layout),
	KUNIT_CASE_PARAM(expiry_makes_room_in_a_pool_that_is_stuck, unpinned),
	KUNIT_CASE_PARAM(owner_switches_expiry_on_and_off, unpinned),
	KUNIT_CASE(expired_tasks_keep_their_places_until_their_drops_begin),
	KUNIT_CASE(expired_tasks_count_against_max_waiting_until_their_drops_begin),
	KUNIT_CASE(every_priority_and_every_turn_expires),
	KUNIT_CASE(task_expires_while_its_thread_cannot_be_made),
	KUNIT_CASE(counter_leaves_out_other_drops),
	KUNIT_CASE(bad_max_wait_is_refused_with_its_cause),
	{}
};

FIXTURE_SUITE(expiry);
