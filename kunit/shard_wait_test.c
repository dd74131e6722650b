// SPDX-License-Identifier: GPL-2.0
/* Waits, cancels and the end of a pool, with tasks in more than one shard. */
#include "shards.h"

static const struct wait {
	const char *name;
	op_t op;
} waits[] = {
	{ "flush", op_flush },
	{ "drain", op_drain },
	{ "group wait", op_group_wait },
};

PARAMS(every_kind, AXIS(all_kinds));
PARAMS(by_cpu, AXIS(cpu_kinds));
PARAMS(every_wait, AXIS(cpu_kinds), AXIS(waits));

static void expect_still_waiting(struct fixture *f, struct call *call)
{
	await_ticks(f);
	KUNIT_EXPECT_FALSE(f->test, call_has_returned(call));
}

static void join_from(struct fixture *f, int cpu, unsigned int job)
{
	KUNIT_ASSERT_EQ(f->test, move_to(cpu), 0);
	KUNIT_ASSERT_EQ(f->test, op_group_submit(&f->jobs[job]), 0);
}

static void occupy_pair_as_members(struct fixture *f)
{
	hold(f, 0);
	hold(f, 1);
	join_from(f, here, 0);
	join_from(f, there, 1);
	await_starts(f, 0, 1);
}

/* Timers 4 and 5. */
static void arm_pair(struct fixture *f)
{
	KUNIT_ASSERT_EQ(f->test, kpool_schedule_on(here, f->pool, timer_at(f, 4), ONE_HOUR), 0);
	KUNIT_ASSERT_EQ(f->test, kpool_schedule_on(there, f->pool, timer_at(f, 5), ONE_HOUR), 0);
}

static void wait_ends_with_whichever_shard_is_last(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *wait;
	unsigned int last;

	for (last = 0; last < 2; last++) {
		occupy_pair_as_members(f);
		wait = call_asleep(f, ROW(test, waits)->op, 0);
		release(f, !last);
		AWAIT(f, stats(f)->in_flight == 1);
		expect_still_waiting(f, wait);
		release(f, last);
		KUNIT_EXPECT_EQ(test, call_finish(wait), 0);
		KUNIT_EXPECT_EQ(test, count_of(&f->runs), 2 * (last + 1));
		await_idle(f);
	}
}

static void flush_awaits_no_later_submit(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *flush;

	occupy_on(f, here, 0);
	flush = call_asleep(f, op_flush, 0);
	occupy_on(f, there, 1);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
}

static long op_hop(struct job *job)
{
	return submit_on(job->f, job->index % 2 ? here : there, job->index);
}

static void drain_follows_a_chain_from_shard_to_shard(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *wait;
	unsigned int job;

	for (job = 0; job < 2; job++) {
		set_body(f, job, op_hop, job + 1);
		hold(f, job + 1);
	}
	occupy_on(f, there, 0);
	wait = call_asleep(f, op_drain, 0);
	for (job = 0; job < 2; job++) {
		release(f, job);
		await_starts(f, job + 1, job + 1);
		expect_still_waiting(f, wait);
	}
	release(f, 2);
	KUNIT_EXPECT_EQ(test, call_finish(wait), 0);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 3);
}

static void group_cancel_reaches_every_shard(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 2));
	struct call *cancel;

	set_body(f, 0, op_should_stop, 0);
	set_body(f, 1, op_should_stop, 1);
	occupy_pair_as_members(f);
	join_from(f, here, 2);
	join_from(f, there, 3);
	feed_on(f, there, 4);

	cancel = call_asleep(f, op_group_cancel_sync, 0);
	AWAIT(f, returns(f, 2) && returns(f, 3));
	KUNIT_EXPECT_EQ(test, op_group_submit(&f->jobs[5]), -ECANCELED);
	release(f, 0);
	KUNIT_EXPECT_TRUE(test, result_of(f, 0));
	expect_still_waiting(f, cancel);
	release(f, 1);
	KUNIT_EXPECT_EQ(test, call_finish(cancel), 2);
	KUNIT_EXPECT_TRUE(test, result_of(f, 1));
	KUNIT_EXPECT_EQ(test, kpool_group_error(&f->groups[0]), -ECANCELED);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, runs(f, 4), 1);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 3);
}

static void cancel_finds_a_task_in_any_shard(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *cancel;
	unsigned int job;

	fill_pair(f);
	arm_pair(f);
	KUNIT_ASSERT_EQ(test, move_to(here), 0);
	KUNIT_EXPECT_GT(test, kpool_timer_remaining(NULL, timer_at(f, 5)), 0);
	for (job = 0; job < 6; job++)
		KUNIT_EXPECT_EQ_MSG(test, op_cancel(&f->jobs[job]),
				    job < 2 ? KPOOL_RUNNING : KPOOL_REMOVED, "job %u", job);

	cancel = call_asleep(f, op_cancel_sync, 1);
	KUNIT_EXPECT_EQ(test, submit_on(f, here, 1), -ECANCELED);
	release(f, 1);
	KUNIT_EXPECT_EQ(test, call_finish(cancel), KPOOL_RUNNING);
	drain(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 2);
}

static void cancel_finds_a_submitter_who_waits(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *waiter;

	/* The task remembers one shard, and its submitter waits in the other. */
	feed_on(f, there, 4);
	await_idle(f);
	fill_pair(f);
	waiter = wait_here(f, 4);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 4), 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -ECANCELED);
}

static void shutdown_runs_what_every_shard_holds(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);
	struct call *waiter, *end;

	fill_pair(f);
	arm_pair(f);
	waiter = wait_here(f, 6);
	call(f, op_shutdown, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, submit_on(f, here, 6), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, submit_on(f, there, 6), -ESHUTDOWN);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 4, KPOOL_DROP_SHUTDOWN));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 5, KPOOL_DROP_SHUTDOWN));

	end = call_asleep(f, op_await_termination, 0);
	release(f, 0);
	AWAIT(f, runs(f, 2));
	expect_still_waiting(f, end);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_SHUTDOWN);
	release(f, 1);
	KUNIT_EXPECT_EQ(test, call_finish(end), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_TERMINATED);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 4);
}

static void shutdown_now_hands_back_what_every_shard_holds(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));
	unsigned int job;

	set_body(f, 0, op_should_stop, 0);
	set_body(f, 1, op_should_stop, 1);
	fill_pair(f);
	arm_pair(f);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 4);
	drain(f);
	for (job = 2; job < 6; job++)
		KUNIT_EXPECT_EQ_MSG(test, returns(f, job), 1, "job %u", job);
	KUNIT_EXPECT_TRUE(test, result_of(f, 0));
	KUNIT_EXPECT_TRUE(test, result_of(f, 1));
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 2);
}

static void destroy_runs_and_joins_every_shard(struct kunit *test)
{
	struct fixture *f = START_PAIR(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *waiter, *destroy;

	fill_pair(f);
	waiter = wait_here(f, 4);
	destroy = destroy_asleep(f);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -ESHUTDOWN);
	release(f, 0);
	AWAIT(f, runs(f, 2));
	expect_still_waiting(f, destroy);
	release(f, 1);
	call_finish(destroy);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 4);
	AWAIT(f, !fixture_count_threads(f));
}

static struct kunit_case shard_wait_cases[] = {
	KUNIT_CASE_PARAM(wait_ends_with_whichever_shard_is_last, every_wait),
	KUNIT_CASE_PARAM(flush_awaits_no_later_submit, by_cpu),
	KUNIT_CASE_PARAM(drain_follows_a_chain_from_shard_to_shard, by_cpu),
	KUNIT_CASE_PARAM(group_cancel_reaches_every_shard, every_kind),
	KUNIT_CASE_PARAM(cancel_finds_a_task_in_any_shard, by_cpu),
	KUNIT_CASE_PARAM(cancel_finds_a_submitter_who_waits, by_cpu),
	KUNIT_CASE_PARAM(shutdown_runs_what_every_shard_holds, every_kind),
	KUNIT_CASE_PARAM(shutdown_now_hands_back_what_every_shard_holds, by_cpu),
	KUNIT_CASE_PARAM(destroy_runs_and_joins_every_shard, every_kind),
	{}
};

FIXTURE_SUITE(shard_wait);
