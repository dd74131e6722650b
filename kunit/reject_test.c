// SPDX-License-Identifier: GPL-2.0
/* Rule 6: the four policies, and the rejection and drop callbacks. */
#include "steps.h"

/* For a pool of one thread: job 0 runs, and jobs 1 to @queued wait. */
static void fill(struct fixture *f, unsigned int queued)
{
	occupy(f, 0, 0);
	feed(f, 1, queued);
}

static void abort_leaves_the_task_with_the_caller(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_drop = job_dropped);

	fill(f, 1);
	KUNIT_EXPECT_EQ(test, submit(f, 2), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 2), 0), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), 0);
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 2);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 2);
	drain(f);
	feed(f, 2, 2);
	await_idle(f);
	KUNIT_EXPECT_STREQ(test, f->order, "012");
	KUNIT_EXPECT_EQ(test, drops(f, 2), 0);
}

static void only_submit_wait_runs_a_task_in_the_caller(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_CALLER_RUNS);

	fill(f, 1);
	KUNIT_EXPECT_EQ(test, submit(f, 2), -EAGAIN);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_submit, 2), -EAGAIN);
	KUNIT_EXPECT_EQ(test, runs(f, 2), 0);

	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 2), 0), 0);
	KUNIT_EXPECT_EQ(test, runs(f, 2), 1);
	KUNIT_EXPECT_PTR_EQ(test, thread_of(f, 2), current);
	KUNIT_EXPECT_EQ(test, counters(f)->caller_ran, 1);
	KUNIT_EXPECT_EQ(test, counters(f)->completed, 0);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 3);
}

static void discard_drops_the_newcomer(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .reject = KPOOL_REJECT_DISCARD,
				  .on_drop = job_dropped);
	unsigned int i;

	fill(f, 1);
	KUNIT_EXPECT_EQ(test, submit(f, 2), 0);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_submit, 3), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 4), 0), 0);
	for (i = 2; i <= 4; i++) {
		KUNIT_EXPECT_TRUE(test, dropped_once(f, i, KPOOL_DROP_DISCARDED));
		KUNIT_EXPECT_EQ(test, READ_ONCE(f->jobs[i].may_sleep), i == 4);
	}
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 5);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 3);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "01");
}

static void discard_oldest_evicts_the_head_of_the_queue(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 2),
				  .reject = KPOOL_REJECT_DISCARD_OLDEST, .on_drop = job_dropped);

	fill(f, 3);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_EVICTED));

	/* An evicted task is its owner's again. */
	feed(f, 1, 1);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 2, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 2);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "031");
}

static void discard_oldest_with_nothing_queued_drops_the_newcomer(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = KPOOL_HANDOFF,
				  .reject = KPOOL_REJECT_DISCARD_OLDEST, .on_drop = job_dropped);

	/* Job 0 stays promised, and is no victim. */
	WRITE_ONCE(f->spawns_held, true);
	feed(f, 0, 1);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_DISCARDED));
	complete_all(&f->spawn_gate);
	await_idle(f);
	KUNIT_EXPECT_STREQ(test, f->order, "0");
}

static void forced_submits_are_never_evicted(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_DISCARD_OLDEST, .on_drop = job_dropped);
	unsigned int i;

	/*
	 * The head of the queue is in turn a forced task, a due timer and a rerun, which
	 * leaves the room to job 8.
	 */
	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_submit_force(f->pool, task_at(f, 1)), 0);
	feed(f, 5, 5);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 1)), KPOOL_REMOVED);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 2), ns_to_ktime(1)), 0);
	AWAIT(f, stats(f)->queued);
	feed(f, 6, 6);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), KPOOL_REMOVED);
	feed(f, 0, 0);
	feed(f, 8, 8);
	feed(f, 7, 7);

	for (i = 5; i <= 7; i++)
		KUNIT_EXPECT_TRUE(test, dropped_once(f, i, KPOOL_DROP_DISCARDED));
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "008");
}

/* The tens of a job's number are the policy for it. */
static enum kpool_reject policy_by_number(struct kpool *pool, struct kpool_task *task,
					  bool may_sleep)
{
	struct job *job = job_of(task);

	might_sleep_if(may_sleep);
	WRITE_ONCE(job->result, may_sleep);
	count_up(&job->f->events);
	return job->index / 10;
}

#define JOB_FOR(policy) (10 * (policy) + 9)

static void rejection_callback_picks_the_policy_task_by_task(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_reject = policy_by_number,
				  .on_drop = job_dropped);

	fill(f, 1);
	KUNIT_EXPECT_EQ(test, count_of(&f->events), 0);
	KUNIT_EXPECT_EQ(test, submit(f, JOB_FOR(KPOOL_REJECT_ABORT)), -EAGAIN);

	KUNIT_EXPECT_EQ(test, submit(f, JOB_FOR(KPOOL_REJECT_CALLER_RUNS)), -EAGAIN);
	KUNIT_EXPECT_FALSE(test, f->jobs[JOB_FOR(KPOOL_REJECT_CALLER_RUNS)].result);
	KUNIT_EXPECT_EQ(test, op_submit_no_wait(&f->jobs[JOB_FOR(KPOOL_REJECT_CALLER_RUNS)]), 0);
	KUNIT_EXPECT_TRUE(test, f->jobs[JOB_FOR(KPOOL_REJECT_CALLER_RUNS)].result);
	KUNIT_EXPECT_EQ(test, counters(f)->caller_ran, 1);

	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, op_submit, JOB_FOR(KPOOL_REJECT_DISCARD)), 0);
	KUNIT_EXPECT_TRUE(test,
			  dropped_once(f, JOB_FOR(KPOOL_REJECT_DISCARD), KPOOL_DROP_DISCARDED));
	KUNIT_EXPECT_EQ(test, submit(f, JOB_FOR(KPOOL_REJECT_DISCARD_OLDEST)), 0);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_EQ(test, count_of(&f->events), 5);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 5);
}

/* The pool is ordered and has no drop callback, and the last jobs name no policy at all. */
static void policy_that_the_pool_cannot_apply_acts_as_abort(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SINGLE(1), .on_reject = policy_by_number);
	unsigned int policy;

	fill(f, 1);
	for (policy = KPOOL_REJECT_CALLER_RUNS; policy < 6; policy++)
		KUNIT_EXPECT_EQ(test, op_submit_no_wait(&f->jobs[JOB_FOR(policy)]), -EAGAIN);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "01");
}

/* Does the job's body, once, while the pool's lock is dropped. */
static enum kpool_reject act_then_discard(struct kpool *pool, struct kpool_task *task,
					  bool may_sleep)
{
	struct job *job = job_of(task);
	op_t body = job->body;

	job->body = NULL;
	job->result = body(job->target);
	return KPOOL_REJECT_DISCARD;
}

static void admission_starts_again_after_the_rejection_callback(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_reject = act_then_discard,
				  .on_drop = job_dropped);

	fill(f, 1);
	set_body(f, 2, op_cancel, 1);
	KUNIT_EXPECT_EQ(test, submit(f, 2), 0);
	set_body(f, 3, op_force, 3);
	KUNIT_EXPECT_EQ(test, submit(f, 3), -EALREADY);
	set_body(f, 4, op_shutdown, 4);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 4), 0), -ESHUTDOWN);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "023");
	KUNIT_EXPECT_EQ(test, counters(f)->dropped, 0);
}

static void submit_nested_in_the_rejection_callback_is_refused(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_reject = act_then_discard,
				  .on_drop = job_dropped);

	fill(f, 1);
	set_body(f, 2, op_submit_wait, 3);
	KUNIT_EXPECT_EQ(test, call(f, op_submit_no_wait, 2), 0);
	KUNIT_EXPECT_EQ(test, f->jobs[2].result, -EAGAIN);
	KUNIT_EXPECT_EQ(test, drops(f, 2), 1);
	KUNIT_EXPECT_EQ(test, drops(f, 3), 0);
}

static void submit_nested_in_the_drop_callback_is_refused(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_DISCARD_OLDEST,
				  .on_drop = job_drop_and_act);

	set_body(f, 1, op_submit, 3);
	fill(f, 2);
	KUNIT_EXPECT_EQ(test, f->jobs[1].result, -EAGAIN);
	KUNIT_EXPECT_EQ(test, counters(f)->dropped, 1);
}

static void dropped_task_cannot_force_its_way_back(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .reject = KPOOL_REJECT_DISCARD,
				  .on_drop = job_drop_and_act);

	set_body(f, 2, op_submit, 2);
	fill(f, 2);
	KUNIT_EXPECT_EQ(test, f->jobs[2].result, -EAGAIN);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 1);
}

static void submit_nested_in_a_caller_run_is_refused(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_CALLER_RUNS);

	fill(f, 1);
	set_body(f, 2, op_submit_wait, 3);
	KUNIT_EXPECT_EQ(test, call(f, op_submit_no_wait, 2), 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 2), -EAGAIN);
	set_body(f, 4, op_flush, 4);
	KUNIT_EXPECT_EQ(test, call(f, op_submit_no_wait, 4), 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 4), -EDEADLK);
	KUNIT_EXPECT_EQ(test, runs(f, 3), 0);
}

static long submit_from_an_interrupt(struct job *job)
{
	return call_in_hardirq(job->f, op_submit, job->index);
}

static void interrupt_during_a_callback_is_not_nested_in_it(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .reject = KPOOL_REJECT_DISCARD,
				  .on_drop = job_drop_and_act);

	fill(f, 1);
	set_body(f, 2, submit_from_an_interrupt, 3);
	KUNIT_EXPECT_EQ(test, kpool_submit_wait(f->pool, task_at(f, 2), 0), 0);
	KUNIT_EXPECT_EQ(test, f->jobs[2].result, 0);
	KUNIT_EXPECT_EQ(test, drops(f, 3), 1);
}

/* The pool's policy holds job 2 in the submitter, where it has to count as running. */
static void expect_counts_as_running(struct fixture *f)
{
	struct call *submitter, *flush, *flush_task, *cancel;
	struct kunit *test = f->test;

	fill(f, 1);
	hold(f, 2);
	submitter = call_asleep(f, op_submit_no_wait, 2);
	release(f, 0);
	AWAIT(f, counters(f)->completed == 2);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 1);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), KPOOL_RUNNING);

	flush = call_asleep(f, op_flush, 2);
	flush_task = call_asleep(f, op_flush_task, 2);
	cancel = call_asleep(f, op_cancel_sync, 2);
	kpool_shutdown(f->pool);
	AWAIT(f, !stats(f)->threads);
	KUNIT_EXPECT_EQ(test, kpool_await_termination(f->pool, 2), -ETIMEDOUT);

	release(f, 2);
	KUNIT_EXPECT_EQ(test, call_finish(submitter), 0);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
	KUNIT_EXPECT_EQ(test, call_finish(flush_task), 0);
	KUNIT_EXPECT_EQ(test, call_finish(cancel), KPOOL_RUNNING);
}

static void caller_run_counts_as_running(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_CALLER_RUNS);

	set_body(f, 2, op_should_stop, 2);
	expect_counts_as_running(f);
	KUNIT_EXPECT_TRUE(test, result_of(f, 2));
}

static void drop_in_progress_counts_as_running(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .reject = KPOOL_REJECT_DISCARD,
				  .on_drop = job_drop_and_act);

	expect_counts_as_running(f);
}

static void task_never_runs_beside_its_own_caller_run(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1),
				  .reject = KPOOL_REJECT_CALLER_RUNS);

	fill(f, 1);
	hold(f, 2);
	call_asleep(f, op_submit_no_wait, 2);
	KUNIT_EXPECT_EQ(test, call(f, op_force, 2), 0);
	release(f, 0);
	AWAIT(f, counters(f)->completed == 2);
	feed(f, 3, 3);
	AWAIT(f, runs(f, 3));
	KUNIT_EXPECT_EQ(test, starts(f, 2), 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 2), 2);
}

static long wait_at_the_gate(struct job *job)
{
	wait_for_completion(&job->gate);
	return 0;
}

static void destroy_waits_for_a_rejection_callback(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .on_reject = act_then_discard,
				  .on_drop = job_dropped);
	struct call *submitter, *destroy;

	fill(f, 1);
	set_body(f, 2, wait_at_the_gate, 2);
	submitter = call_asleep(f, op_submit_no_wait, 2);
	release(f, 0);
	kpool_shutdown(f->pool);
	KUNIT_ASSERT_EQ(test, kpool_await_termination(f->pool, fixture_patience()), 0);

	destroy = destroy_asleep(f);
	await_ms(f, 300);
	KUNIT_EXPECT_FALSE(test, call_has_returned(destroy));
	release(f, 2);
	KUNIT_EXPECT_EQ(test, call_finish(submitter), -ESHUTDOWN);
	call_finish(destroy);
}

static struct kunit_case reject_cases[] = {
	KUNIT_CASE(abort_leaves_the_task_with_the_caller),
	KUNIT_CASE(only_submit_wait_runs_a_task_in_the_caller),
	KUNIT_CASE(discard_drops_the_newcomer),
	KUNIT_CASE(discard_oldest_evicts_the_head_of_the_queue),
	KUNIT_CASE(discard_oldest_with_nothing_queued_drops_the_newcomer),
	KUNIT_CASE(forced_submits_are_never_evicted),
	KUNIT_CASE(rejection_callback_picks_the_policy_task_by_task),
	KUNIT_CASE(policy_that_the_pool_cannot_apply_acts_as_abort),
	KUNIT_CASE(admission_starts_again_after_the_rejection_callback),
	KUNIT_CASE(submit_nested_in_the_rejection_callback_is_refused),
	KUNIT_CASE(submit_nested_in_the_drop_callback_is_refused),
	KUNIT_CASE(dropped_task_cannot_force_its_way_back),
	KUNIT_CASE(submit_nested_in_a_caller_run_is_refused),
	KUNIT_CASE(interrupt_during_a_callback_is_not_nested_in_it),
	KUNIT_CASE(caller_run_counts_as_running),
	KUNIT_CASE(drop_in_progress_counts_as_running),
	KUNIT_CASE(task_never_runs_beside_its_own_caller_run),
	KUNIT_CASE(destroy_waits_for_a_rejection_callback),
	{}
};

FIXTURE_SUITE(reject);
