// SPDX-License-Identifier: GPL-2.0
/* Cancel and flush find a task in the pool that last accepted it, whichever is named. */
#include "steps.h"

/* Each of these puts job 0 in a state, in which it stays until the gates open. */

static void make_idle(struct fixture *f)
{
	feed(f, 0, 0);
	await_idle(f);
}

static void make_promised(struct fixture *f)
{
	WRITE_ONCE(f->spawns_held, true);
	feed(f, 0, 0);
}

static void make_queued(struct fixture *f)
{
	occupy(f, 1, 1);
	feed(f, 0, 0);
}

static void make_armed(struct fixture *f)
{
	occupy(f, 1, 1);
	KUNIT_ASSERT_EQ(f->test, kpool_schedule(f->pool, timer_at(f, 0), ONE_HOUR), 0);
}

static void make_running(struct fixture *f)
{
	occupy(f, 0, 0);
}

static void make_rerun(struct fixture *f)
{
	occupy(f, 0, 0);
	feed(f, 0, 0);
}

static void make_periodic(struct fixture *f)
{
	hold(f, 0);
	KUNIT_ASSERT_EQ(f->test, kpool_schedule_at_fixed_rate(f->pool, timer_at(f, 0), 0, ONE_HOUR),
			0);
	await_starts(f, 0, 0);
}

static void make_caller_run(struct fixture *f)
{
	feed_held(f, 1, 2);
	hold(f, 0);
	call_asleep(f, op_submit_no_wait, 0);
}

static const struct state {
	const char *name;
	void (*make)(struct fixture *f);
	unsigned int found;		/* by a cancel */
	int flushed_runs;
} states[] = {
	{ "idle", make_idle, 0, 1 },
	{ "promised", make_promised, KPOOL_REMOVED, 1 },
	{ "queued", make_queued, KPOOL_REMOVED, 1 },
	{ "armed", make_armed, KPOOL_REMOVED, 1 },
	{ "running", make_running, KPOOL_RUNNING, 1 },
	{ "rerun", make_rerun, KPOOL_REMOVED | KPOOL_RUNNING, 2 },
	{ "periodic", make_periodic, KPOOL_REMOVED | KPOOL_RUNNING, 1 },
	{ "caller-run", make_caller_run, KPOOL_RUNNING, 1 },
};

/* The calls below name f->other, which is NULL unless the case has made it. */
static const struct {
	const char *name;
	bool exists;
} named[] = { { "wrong pool", true }, { "NULL" } };

PARAMS(every_name, AXIS(named));
PARAMS(every_state, AXIS(states));
PARAMS(every_state_and_name, AXIS(states), AXIS(named));

static long cancel(struct job *job)
{
	return kpool_cancel(job->f->other, &job->timer.task);
}

static long cancel_sync(struct job *job)
{
	return kpool_cancel_sync(job->f->other, &job->timer.task);
}

static long flush_task(struct job *job)
{
	return kpool_flush_task(job->f->other, &job->timer.task);
}

static long task_cancel(struct job *job)
{
	return kpool_task_cancel(&job->timer.task);
}

static long task_cancel_sync(struct job *job)
{
	return kpool_task_cancel_sync(&job->timer.task);
}

static long task_pending(struct job *job)
{
	return kpool_task_pending(&job->timer.task);
}

static struct fixture *start_in_state(struct kunit *test, void (*make)(struct fixture *f))
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1,
				  .reject = KPOOL_REJECT_CALLER_RUNS, .quiet_rejections = true,
				  .on_drop = job_dropped, .on_room = count_room_call);

	if (ROW(test, named) && ROW(test, named)->exists)
		START_OTHER(f, KPOOL_PRESET_CACHED(1));
	make(f);
	return f;
}

static void open_gates(struct fixture *f)
{
	complete_all(&f->spawn_gate);
	release_for_good(f);
}

static void expect_cancel(struct kunit *test, op_t op, long result)
{
	struct fixture *f = start_in_state(test, ROW(test, states)->make);
	bool removes = ROW(test, states)->found & KPOOL_REMOVED;
	int started = starts(f, 0);

	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, task_pending, 0), removes);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op, 0), result);
	KUNIT_EXPECT_FALSE(test, kpool_task_pending(task_at(f, 0)));
	KUNIT_ASSERT_EQ(test, counters(f)->cancelled, removes);
	open_gates(f);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), started);
}

static void expect_cancel_sync(struct kunit *test, op_t op, long result)
{
	struct fixture *f = start_in_state(test, ROW(test, states)->make);
	int started = starts(f, 0);
	struct call *call;

	set_body(f, 0, op_should_stop, 0);
	call = call_start(f, op, 0);
	if (ROW(test, states)->found & KPOOL_RUNNING) {
		KUNIT_EXPECT_TRUE(test, call_is_asleep(call));
		release(f, 0);
		KUNIT_EXPECT_TRUE(test, result_of(f, 0));
	}
	KUNIT_ASSERT_EQ(test, call_finish(call), result);
	open_gates(f);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), started);
}

static void cancel_finds_the_task(struct kunit *test)
{
	expect_cancel(test, cancel, ROW(test, states)->found);
}

static void cancel_sync_finds_the_task(struct kunit *test)
{
	expect_cancel_sync(test, cancel_sync, ROW(test, states)->found);
}

static void task_cancel_is_true_only_if_it_removed_a_run(struct kunit *test)
{
	expect_cancel(test, task_cancel, !!(ROW(test, states)->found & KPOOL_REMOVED));
}

static void task_cancel_sync_is_true_only_if_it_removed_a_run(struct kunit *test)
{
	expect_cancel_sync(test, task_cancel_sync, !!(ROW(test, states)->found & KPOOL_REMOVED));
}

static long flush_and_count_runs(struct job *job)
{
	return flush_task(job) ?: count_of(&job->runs);
}

static void flush_task_finds_the_task(struct kunit *test)
{
	const struct state *state = ROW(test, states);
	struct fixture *f = start_in_state(test, state->make);
	struct call *flush = call_start(f, flush_and_count_runs, 0);

	KUNIT_EXPECT_EQ(test, call_is_asleep(flush), !!state->found);
	open_gates(f);
	KUNIT_EXPECT_EQ(test, call_finish(flush), state->flushed_runs);
}

static void timer_remaining_finds_the_timer(struct kunit *test)
{
	ktime_t due = ktime_get() + ONE_HOUR, remaining;
	struct fixture *f = start_in_state(test, make_armed);

	remaining = kpool_timer_remaining(f->other, timer_at(f, 0));
	KUNIT_EXPECT_LE(test, remaining, ONE_HOUR);
	KUNIT_EXPECT_GE(test, remaining, due - ktime_get());
}

static void room_is_made_in_the_pool_that_had_the_task(struct kunit *test)
{
	struct fixture *f = start_in_state(test, make_queued);
	struct call *waiter = call_asleep(f, op_submit_wait, 2);

	KUNIT_EXPECT_EQ(test, submit(f, 3), -EAGAIN);
	KUNIT_ASSERT_EQ(test, cancel(&f->jobs[0]), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	KUNIT_EXPECT_EQ(test, call(f, cancel_sync, 2), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 1);
}

static long flush_then_cancel_sync(struct job *job)
{
	return flush_task(job) == -EDEADLK ? cancel_sync(job) : -1;
}

static void task_that_finds_itself_does_not_wait(struct kunit *test)
{
	struct fixture *f = start_in_state(test, make_rerun);

	set_body(f, 0, flush_then_cancel_sync, 0);
	drain(f);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), KPOOL_REMOVED | KPOOL_RUNNING);
}

static void expect_nothing_found(struct fixture *f)
{
	KUNIT_EXPECT_FALSE(f->test, kpool_task_pending(task_at(f, 0)));
	KUNIT_EXPECT_EQ(f->test, kpool_timer_remaining(f->other, timer_at(f, 0)), 0);
	KUNIT_EXPECT_EQ(f->test, cancel(&f->jobs[0]), 0);
	KUNIT_EXPECT_EQ(f->test, call(f, cancel_sync, 0), 0);
	KUNIT_EXPECT_EQ(f->test, call(f, flush_task, 0), 0);
	KUNIT_EXPECT_FALSE(f->test, call(f, task_cancel_sync, 0));
}

static void task_without_a_living_pool_is_idle(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	expect_nothing_found(f);
	feed(f, 0, 0);
	call_finish(destroy_start(f));
	expect_nothing_found(f);

	/* The next pool may well get the number and the memory of the last. */
	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1));
	hold(f, 1);
	feed_other(f, 1);
	expect_nothing_found(f);
	feed_other(f, 0);
	KUNIT_EXPECT_TRUE(test, kpool_task_pending(task_at(f, 0)));
}

static void refused_submit_leaves_the_task_where_it_was(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	START_OTHER(f, KPOOL_PRESET_CACHED(1), .quiet_rejections = true);
	occupy(f, 0, 0);
	hold(f, 1);
	feed_other(f, 1);
	KUNIT_EXPECT_EQ(test, kpool_submit(f->other, task_at(f, 0)), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->other, task_at(f, 0), 1), -ETIMEDOUT);
	kpool_shutdown(f->other);
	KUNIT_EXPECT_EQ(test, kpool_submit(f->other, task_at(f, 0)), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, cancel(&f->jobs[0]), KPOOL_RUNNING);
}

/* Job 0 runs in the first pool and is queued in the other. */
static struct fixture *start_in_two_pools(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	occupy(f, 0, 0);
	hold(f, 1);
	feed_other(f, 1);
	feed_other(f, 0);
	return f;
}

static void run_in_an_earlier_pool_counts_only_if_that_is_named(struct kunit *test)
{
	struct fixture *f = start_in_two_pools(test);
	struct call *sync;

	KUNIT_EXPECT_EQ(test, call(f, cancel_sync, 0), KPOOL_REMOVED);
	feed_other(f, 0);
	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[0]), KPOOL_REMOVED | KPOOL_RUNNING);
	feed_other(f, 0);
	sync = call_asleep(f, op_cancel_sync, 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(sync), KPOOL_REMOVED | KPOOL_RUNNING);
	KUNIT_EXPECT_FALSE(test, kpool_task_pending(task_at(f, 0)));
}

static void flush_task_waits_in_both_pools(struct kunit *test)
{
	struct fixture *f = start_in_two_pools(test);
	struct call *flush = call_asleep(f, op_flush_task, 0);

	release(f, 0);
	await_idle(f);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(flush));
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
}

static void every_pool_refuses_a_task_until_its_last_cancel_sync_ends(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *first, *second;

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	occupy(f, 0, 0);
	first = call_asleep(f, op_cancel_sync, 0);
	second = call_asleep(f, task_cancel_sync, 0);
	KUNIT_EXPECT_EQ(test, kpool_submit(f->other, task_at(f, 0)), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_submit_force(f->other, task_at(f, 0)), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->other, task_at(f, 0), 1), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_reschedule(f->other, timer_at(f, 0), ONE_HOUR), -ECANCELED);
	KUNIT_EXPECT_FALSE(test, kpool_task_pending(task_at(f, 0)));
	release_for_good(f);
	call_finish(first);
	call_finish(second);
	feed_other(f, 0);
}

/* Not job_run(), since a task may run beside itself in two pools. */
static void hop(struct kpool_task *task)
{
	struct job *job = job_of(task);
	struct fixture *f = job->f;

	count_up(&f->runs);
	if (kpool_submit(count_up(&job->starts) % 2 ? f->other : f->pool, task))
		count_up(&f->events);
}

static void cancel_sync_stops_a_task_that_hops_between_pools(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 2));
	unsigned int round;
	int started;

	START_OTHER(f, KPOOL_PRESET_FIXED(2, 2));
	kpool_task_init(task_at(f, 0), hop);
	for (round = 0; round < 40; round++) {
		atomic_set(&f->jobs[0].starts, 0);
		atomic_set(&f->events, 0);
		feed(f, 0, 0);
		AWAIT(f, starts(f, 0) > round % 4);

		/* It either removed the next hop, or had it refused. */
		KUNIT_ASSERT_EQ(test, call(f, task_cancel_sync, 0) + count_of(&f->events), 1);
		started = starts(f, 0);
		AWAIT(f, !stats(f)->in_flight && !fixture_stats(f, f->other)->in_flight);
		KUNIT_EXPECT_EQ(test, starts(f, 0), started);
	}
}

/* Returns how many runs it removed. */
static long look_for_job_nine(struct job *job)
{
	struct fixture *f = job->f;
	long removed = 0;

	while (!count_of(&f->events) && !READ_ONCE(f->closing)) {
		if (job->index == 0)
			removed += task_cancel_sync(&f->jobs[9]);
		else if (job->index == 1)
			removed += task_cancel(&f->jobs[9]);
		else if (job->index == 2)
			flush_task(&f->jobs[9]);
		else
			kpool_timer_remaining(NULL, timer_at(f, 9));
		cond_resched();
	}
	return removed;
}

/* KASAN is the judge of whether the pool was pinned. */
static void search_races_the_destruction_of_the_last_pool(struct kunit *test)
{
	struct kpool_config config = { KPOOL_PRESET_FIXED(1, 1) };
	struct fixture *f = fixture_new(test);
	unsigned int round, accepted = 0;
	long removed;

	race_start(f, look_for_job_nine);
	for (round = 0; round < 3; round++) {
		struct kpool *pool = kpool_create(f->name, &config);
		int err;

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
		AWAIT(f, (err = kpool_submit(pool, task_at(f, 9))) != -ECANCELED);
		accepted += !err;
		kpool_destroy(pool);
	}
	count_up(&f->events);
	removed = race_finish(f);
	KUNIT_EXPECT_EQ(test, accepted, round);
	KUNIT_EXPECT_EQ(test, runs(f, 9) + removed, round);
}

static struct kunit_case lookup_cases[] = {
	KUNIT_CASE_PARAM(cancel_finds_the_task, every_state_and_name),
	KUNIT_CASE_PARAM(cancel_sync_finds_the_task, every_state_and_name),
	KUNIT_CASE_PARAM(task_cancel_is_true_only_if_it_removed_a_run, every_state),
	KUNIT_CASE_PARAM(task_cancel_sync_is_true_only_if_it_removed_a_run, every_state),
	KUNIT_CASE_PARAM(flush_task_finds_the_task, every_state_and_name),
	KUNIT_CASE_PARAM(timer_remaining_finds_the_timer, every_name),
	KUNIT_CASE_PARAM(room_is_made_in_the_pool_that_had_the_task, every_name),
	KUNIT_CASE_PARAM(task_that_finds_itself_does_not_wait, every_name),
	KUNIT_CASE(task_without_a_living_pool_is_idle),
	KUNIT_CASE(refused_submit_leaves_the_task_where_it_was),
	KUNIT_CASE(run_in_an_earlier_pool_counts_only_if_that_is_named),
	KUNIT_CASE(flush_task_waits_in_both_pools),
	KUNIT_CASE(every_pool_refuses_a_task_until_its_last_cancel_sync_ends),
	KUNIT_CASE(cancel_sync_stops_a_task_that_hops_between_pools),
	KUNIT_CASE(search_races_the_destruction_of_the_last_pool),
	{}
};

FIXTURE_SUITE(lookup);
