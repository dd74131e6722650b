// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that the pool answers with a kernel warning, and must survive.
 *
 * test-expect: WARNING: .* _*kpool_destroy[.+]
 * test-expect: WARNING: .* at .*src/api/(queue|cancel|await)\.c:
 * test-expect: WARNING: .* kpool_report_error\+
 * test-expect: WARNING: .* kpool_check_reclaim\+
 * test-expect: BUG: kpool: .* leaked (freezable|alloc-scope)$
 */
#include <linux/sched/mm.h>

#include "steps.h"

static void destroy_from_the_own_task_leaves_the_pool_alive(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	set_body(f, 0, op_destroy, 0);
	feed(f, 0, 0);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "%s: cannot be destroyed", f->name), 1);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_RUNNING);
	feed(f, 1, 1);
	AWAIT(f, runs(f, 1));
}

static void error_from_outside_a_task_reaches_no_group(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	hold(f, 0);
	KUNIT_ASSERT_EQ(test, kpool_group_submit(&f->groups[0], task_at(f, 0)), 0);
	await_starts(f, 0, 0);
	kpool_report_error(f->pool, -EIO);
	drain(f);
	KUNIT_EXPECT_EQ(test, kpool_group_error(&f->groups[0]), 0);
}

static long queue_timer(struct job *job)
{
	return kpool_queue_timer(job->f->pool, &job->timer, ONE_HOUR);
}

static const struct {
	const char *name;
	op_t op;
} queues[] = {
	{ "queue", op_queue }, { "queue_timer", queue_timer }, { "mod_timer", op_mod_timer },
};

PARAMS(every_queue, AXIS(queues));

static int lost_warnings(struct fixture *f)
{
	return fixture_log_count(f, "kpool: %s: a task was queued after shutdown", f->name);
}

static void queue_after_shutdown_is_warned_of_once(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	kpool_shutdown(f->pool);
	KUNIT_EXPECT_FALSE(test, ROW(test, queues)->op(&f->jobs[0]));
	KUNIT_EXPECT_EQ(test, lost_warnings(f), 1);
	KUNIT_EXPECT_FALSE(test, ROW(test, queues)->op(&f->jobs[0]));
	KUNIT_EXPECT_EQ(test, lost_warnings(f), 1);
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 0);
}

static void timer_that_is_moved_to_a_closed_pool_can_be_queued_again(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->other, timer_at(f, 0), ONE_HOUR));
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_FALSE(test, op_mod_timer(&f->jobs[0]));
	KUNIT_EXPECT_EQ(test, lost_warnings(f), 1);
	feed_other(f, 0);
	AWAIT(f, runs(f, 0));
}

static void disable_past_the_limit_does_nothing(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	unsigned int i, enabled = 0;

	for (i = 0; i < KPOOL_MAX_DISABLES; i++)
		kpool_task_disable(task_at(f, 0));
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "disabled too many times"), 0);
	KUNIT_EXPECT_FALSE(test, kpool_task_disable(task_at(f, 0)));
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "disabled too many times"), 1);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 0), 0);

	for (i = 1; i < KPOOL_MAX_DISABLES; i++)
		enabled += kpool_task_enable(task_at(f, 0));
	KUNIT_EXPECT_EQ(test, enabled, 0);
	KUNIT_EXPECT_TRUE(test, kpool_task_enable(task_at(f, 0)));
	feed(f, 0, 0);
}

static void enable_of_an_enabled_task_does_nothing(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	occupy(f, 0, 0);
	feed(f, 1, 1);
	KUNIT_EXPECT_TRUE(test, kpool_task_enable(task_at(f, 1)));
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "enabled that was not disabled"), 1);
	KUNIT_EXPECT_TRUE(test, kpool_task_disable(task_at(f, 1)));
	KUNIT_EXPECT_EQ(test, submit(f, 1), -ECANCELED);
}

static void task_that_flushes_itself_is_warned_of(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	set_body(f, 0, op_task_flush, 0);
	feed(f, 0, 0);
	KUNIT_EXPECT_FALSE(test, result_of(f, 0));
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "flushed by the thread that it needs"), 1);
}

#define WATCHED_FLAGS (PF_NOFREEZE | PF_MEMALLOC | PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO)

static const struct leak {
	const char *name;
	unsigned int flag;
	const char *word;
} leaks[] = {
	{ "freezable", PF_NOFREEZE, "freezable" },
	{ "scope left", PF_MEMALLOC_NOFS, "alloc-scope" },
	{ "scope entered", PF_MEMALLOC_NOIO, "alloc-scope" },
	{ "reserves", PF_MEMALLOC, "alloc-scope" },
};

PARAMS(every_leak, AXIS(leaks));

static long flip_a_flag(struct job *job)
{
	current->flags ^= ROW(job->f->test, leaks)->flag;
	return 0;
}

static long read_flags(struct job *job)
{
	return current->flags & WATCHED_FLAGS;
}

static void leaked_flag_is_reported_and_not_inherited(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .alloc_scope = KPOOL_SCOPE_NOFS);

	set_body(f, 0, flip_a_flag, 0);
	set_body(f, 1, read_flags, 1);
	feed(f, 0, 1);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), PF_NOFREEZE | PF_MEMALLOC_NOFS);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, " leaked %s", ROW(test, leaks)->word), 1);
}

static int reclaim_warnings(struct fixture *f)
{
	return fixture_log_count(f, "kpool: %s: reclaim waits for a pool that is not reclaim_safe",
				 f->name);
}

static long submit_job_one_wait(struct job *job)
{
	return op_submit_wait(&job->f->jobs[1]);
}

static long join_job_one_wait(struct job *job)
{
	return op_group_submit_wait(&job->f->jobs[1]);
}

/* Each waits until job 0 is released. */
static const struct {
	const char *name;
	op_t op;
} waits[] = {
	{ "flush", op_flush },
	{ "drain", op_drain },
	{ "flush_task", op_flush_task },
	{ "group_wait", op_group_wait },
	{ "submit_wait", submit_job_one_wait },
	{ "group_submit_wait", join_job_one_wait },
	{ "await_termination", op_await_termination },
	{ "destroy", op_destroy },
};

static const struct {
	const char *name;
	bool safe;
} pools[] = { { "plain pool" }, { "reclaim-safe pool", true } };

PARAMS(every_wait_and_pool, AXIS(waits), AXIS(pools));

/* Job 9's body, as direct reclaim would call it. */
static long in_reclaim(struct job *job)
{
	unsigned int flags = memalloc_noreclaim_save();
	long result = job->body(job->target);

	memalloc_noreclaim_restore(flags);
	return result;
}

static void reclaim_that_waits_for_an_unsafe_pool_is_warned_of(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1),
				  .reclaim_safe = ROW(test, pools)->safe);
	op_t op = ROW(test, waits)->op;
	struct call *waiter;

	occupy_as_member(f, 0);
	feed(f, 0, 0);
	if (op == op_await_termination)
		kpool_shutdown(f->pool);
	f->destroyed = op == op_destroy;
	set_body(f, 9, op, 0);
	waiter = call_asleep(f, in_reclaim, 9);
	AWAIT(f, ROW(test, pools)->safe || reclaim_warnings(f));
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	KUNIT_EXPECT_EQ(test, reclaim_warnings(f), !ROW(test, pools)->safe);
}

static void worker_of_a_safe_pool_counts_as_reclaim_and_is_warned_of_once(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 2), .reclaim_safe = true);
	set_body(f, 0, op_flush, 0);
	set_body(f, 1, op_drain, 1);
	feed_other(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), 0);
	KUNIT_EXPECT_EQ(test, reclaim_warnings(f), 1);
	feed_other(f, 1);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), 0);
	KUNIT_EXPECT_EQ(test, reclaim_warnings(f), 1);
}

static void worker_of_a_quiet_safe_pool_is_not_warned_of(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, 2), .reclaim_safe = true, .quiet_reclaim = true);
	set_body(f, 0, op_flush, 0);
	set_body(f, 1, op_drain, 1);
	feed_other(f, 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), 0);
	KUNIT_EXPECT_EQ(test, reclaim_warnings(f), 0);
}

static long wait_for_no_thread(struct job *job)
{
	struct fixture *f = job->f;

	return op_flush_task(job) ?: kpool_group_wait(&f->groups[0], 0) ?:
	       op_submit_no_wait(job) ?: op_force(&f->jobs[1]);
}

static long submit_to_the_unbounded_pool(struct job *job)
{
	return kpool_submit_wait(job->f->other, &job->timer.task, MAX_SCHEDULE_TIMEOUT);
}

static void reclaim_may_make_calls_that_cannot_wait_for_a_thread(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 2));

	START_OTHER(f, KPOOL_PRESET_FIXED(1, KPOOL_UNBOUNDED));
	set_body(f, 9, wait_for_no_thread, 0);
	KUNIT_EXPECT_EQ(test, call(f, in_reclaim, 9), 0);
	set_body(f, 9, submit_to_the_unbounded_pool, 2);
	KUNIT_EXPECT_EQ(test, call(f, in_reclaim, 9), 0);
	set_body(f, 9, op_cancel_sync, 0);
	call(f, in_reclaim, 9);

	await_idle(f);
	f->destroyed = true;
	set_body(f, 9, op_destroy, 0);
	call(f, in_reclaim, 9);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "reclaim waits"), 0);
}

static struct kunit_case warnings_cases[] = {
	KUNIT_CASE(destroy_from_the_own_task_leaves_the_pool_alive),
	KUNIT_CASE(error_from_outside_a_task_reaches_no_group),
	KUNIT_CASE_PARAM(queue_after_shutdown_is_warned_of_once, every_queue),
	KUNIT_CASE(timer_that_is_moved_to_a_closed_pool_can_be_queued_again),
	KUNIT_CASE(disable_past_the_limit_does_nothing),
	KUNIT_CASE(enable_of_an_enabled_task_does_nothing),
	KUNIT_CASE(task_that_flushes_itself_is_warned_of),
	KUNIT_CASE_PARAM(leaked_flag_is_reported_and_not_inherited, every_leak),
	KUNIT_CASE_PARAM(reclaim_that_waits_for_an_unsafe_pool_is_warned_of, every_wait_and_pool),
	KUNIT_CASE(worker_of_a_safe_pool_counts_as_reclaim_and_is_warned_of_once),
	KUNIT_CASE(worker_of_a_quiet_safe_pool_is_not_warned_of),
	KUNIT_CASE(reclaim_may_make_calls_that_cannot_wait_for_a_thread),
	{}
};

FIXTURE_SUITE(warnings);
