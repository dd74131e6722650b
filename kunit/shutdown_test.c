// SPDX-License-Identifier: GPL-2.0
/* A pool's end: shutdown, shutdown-now, termination and destroy. */
#include <linux/sched/task.h>

#include "steps.h"

#define NR_FORMS 8

/* Every way to submit a task, by number. */
static int submit_in_form(struct fixture *f, unsigned int job, unsigned int form)
{
	struct kpool_task *task = task_at(f, job);
	int result;

	switch (form % NR_FORMS) {
	case 0:
		return kpool_submit(f->pool, task);
	case 1:
		return kpool_submit_force(f->pool, task);
	case 2:
		return kpool_submit_wait(f->pool, task, 1);
	case 3:
		return kpool_submit_batch(f->pool, &task, 1, &result) ? 0 : result;
	case 4:
		return kpool_group_submit(&f->groups[0], task);
	case 5:
		return kpool_group_submit_wait(&f->groups[0], task, 0);
	case 6:
		return kpool_schedule(f->pool, timer_at(f, job), 100 * NSEC_PER_USEC);
	default:
		return kpool_reschedule(f->pool, timer_at(f, job), 0);
	}
}

static void shutdown_runs_what_was_accepted(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));
	struct call *waiter;

	set_body(f, 0, op_should_stop, 0);
	occupy(f, 0, 0);
	feed(f, 1, 2);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_RUNNING);
	waiter = call_asleep(f, op_await_termination, 0);

	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_SHUTDOWN);
	KUNIT_EXPECT_EQ(test, submit(f, 1), -EALREADY);
	KUNIT_EXPECT_EQ(test, kpool_await_termination(f->pool, 0), -ETIMEDOUT);
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_TERMINATED);
	KUNIT_EXPECT_FALSE(test, result_of(f, 0));
	KUNIT_EXPECT_STREQ(test, f->order, "0120");
}

static const enum kpool_reject policies[] = {
	KPOOL_REJECT_ABORT, KPOOL_REJECT_CALLER_RUNS, KPOOL_REJECT_DISCARD,
	KPOOL_REJECT_DISCARD_OLDEST,
};

KUNIT_ARRAY_PARAM(policies, policies, NULL);

static void every_submit_is_refused_after_shutdown_under_every_policy(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1), .reject = ELEMENT(test, policies),
				  .on_drop = job_dropped);
	unsigned int form;

	feed_held(f, 0, 1);
	kpool_shutdown(f->pool);
	for (form = 0; form < NR_FORMS; form++)
		KUNIT_EXPECT_EQ_MSG(test, submit_in_form(f, 2, form), -ESHUTDOWN, "form %u", form);
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 2);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);
}

static void shutdown_now_hands_tasks_back_in_starting_order(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 2, .queue_capacity = 8,
				  .priority_queue = true, .on_drop = job_dropped);

	set_body(f, 0, op_should_stop, 0);
	occupy(f, 0, 0);
	WRITE_ONCE(f->spawns_held, true);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 6), 2 * ONE_HOUR), 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 5), ONE_HOUR), 0);
	KUNIT_ASSERT_EQ(test, kpool_task_set_priority(task_at(f, 4), 2), 0);
	feed(f, 1, 4);

	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 6);
	KUNIT_EXPECT_STREQ(test, f->order, "0142356");
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_STOP);
	KUNIT_EXPECT_EQ(test, counters(f)->returned, 6);
	KUNIT_EXPECT_EQ(test, submit(f, 1), -ESHUTDOWN);
	release(f, 0);
	KUNIT_EXPECT_TRUE(test, result_of(f, 0));
}

static void shutdown_now_hands_back_a_rerun(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));

	occupy(f, 0, 0);
	feed(f, 0, 0);
	occupy(f, 1, 1);
	feed(f, 2, 2);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 2);
	KUNIT_EXPECT_STREQ(test, f->order, "0120");
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), KPOOL_RUNNING);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
}

static void return_after_the_run(struct kpool_task *task, void *arg)
{
	struct job *job = job_of(task);

	op_cancel_sync(job);
	atomic_set(&job->f->events, count_of(&job->runs));
}

static long stop_and_wait_in_the_hand_back(struct job *job)
{
	return kpool_shutdown_now(job->f->pool, return_after_the_run, NULL);
}

static void hand_back_can_wait_for_the_run_beside_it(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *stop;

	occupy(f, 0, 0);
	feed(f, 0, 0);
	stop = call_asleep(f, stop_and_wait_in_the_hand_back, 0);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(stop), 1);
	KUNIT_EXPECT_EQ(test, count_of(&f->events), 1);
}

static void return_late_after_the_run(struct kpool_task *task, void *arg)
{
	wait_for_completion(&job_of(task)->f->jobs[1].gate);
	return_after_the_run(task, arg);
}

static long cancel_the_group_late(struct job *job)
{
	return kpool_group_cancel(&job->f->groups[0], return_late_after_the_run, NULL);
}

static void two_hand_backs_of_one_task_wait_only_for_its_run(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *cancel, *stop;

	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_group_submit(&f->groups[0], task_at(f, 0)), 0);
	cancel = call_asleep(f, cancel_the_group_late, 0);
	feed(f, 0, 0);
	stop = call_asleep(f, stop_and_wait_in_the_hand_back, 0);
	release(f, 1);
	AWAIT(f, !completion_done(&f->jobs[1].gate) && call_is_asleep(cancel));

	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(cancel), 1);
	KUNIT_EXPECT_EQ(test, call_finish(stop), 1);
	KUNIT_EXPECT_EQ(test, count_of(&f->events), 1);
}

static void return_at_the_gate(struct kpool_task *task, void *arg)
{
	wait_for_completion(&job_of(task)->gate);
}

static long stop_slowly(struct job *job)
{
	return kpool_shutdown_now(job->f->pool, return_at_the_gate, NULL);
}

/* The worker becomes free while tasks still wait to be handed back. */
static void stopped_pool_starts_nothing(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));
	struct call *stop;

	occupy(f, 0, 0);
	feed(f, 1, 3);
	stop = call_asleep(f, stop_slowly, 0);
	release(f, 0);
	AWAIT(f, counters(f)->completed && !f->stats.active);
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, call_finish(stop), 3);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 1);
}

static void states_only_advance(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	occupy(f, 0, 0);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, NULL, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_RUNNING);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 0);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_STOP);

	release(f, 0);
	KUNIT_ASSERT_EQ(test, kpool_await_termination(f->pool, fixture_patience()), 0);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 0);
	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 2, 2), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_TERMINATED);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 0);
}

static long await_killably(struct job *job)
{
	return kpool_await_termination_state(job->f->pool, MAX_SCHEDULE_TIMEOUT, TASK_KILLABLE);
}

static void await_termination_ends_by_timeout_or_signal(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 1);
	struct call *waiter = call_asleep(f, await_killably, 0);

	KUNIT_EXPECT_EQ(test, kpool_await_termination(f->pool, -1), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, kpool_await_termination(f->pool, 2), -ETIMEDOUT);
	call_signal(waiter, SIGKILL);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -EINTR);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, kpool_await_termination(f->pool, 0), 0);
}

/* Submits in every form until the pool is shut down, and returns how many were accepted. */
static long submit_until_shutdown(struct job *job)
{
	unsigned int i, accepted = 0;
	int err = 0;

	for (i = 0; err != -ESHUTDOWN && !READ_ONCE(job->f->closing); i++) {
		err = submit_in_form(job->f, (i * NR_RACERS + job->index) % NR_JOBS, i + i / 40);
		accepted += !err;
		count_up(&job->f->events);
		cond_resched();
	}
	return accepted;
}

static void submit_that_races_shutdown_has_one_outcome_or_is_refused(struct kunit *test)
{
	unsigned int round;

	for (round = 0; round < 8; round++) {
		struct fixture *f = START(test, .max_threads = 3, .queue_capacity = 4,
					  .reject = round / 2, .quiet_rejections = true,
					  .on_drop = job_dropped);
		long accepted, returned = 0;

		race_start(f, submit_until_shutdown);
		AWAIT(f, count_of(&f->events) > 200);
		if (round % 2)
			returned = kpool_shutdown_now(f->pool, job_returned, NULL);
		else
			kpool_shutdown(f->pool);
		accepted = race_finish(f);
		KUNIT_ASSERT_EQ(test, kpool_await_termination(f->pool, fixture_patience()), 0);

		KUNIT_EXPECT_EQ(test, count_of(&f->returns), returned);
		KUNIT_EXPECT_EQ(test, count_of(&f->runs) + count_of(&f->drops) + returned,
				accepted);
		KUNIT_EXPECT_EQ(test, counters(f)->submitted, accepted);
	}
}

static void destroy_runs_the_queue_and_waits_for_sleepers(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 2));
	struct call *submitter, *flush, *waiter, *destroy;

	feed_held(f, 0, 2);
	submitter = call_asleep(f, op_submit_wait, 3);
	flush = call_asleep(f, op_flush, 0);
	waiter = call_asleep(f, op_await_termination, 0);
	destroy = destroy_asleep(f);
	KUNIT_EXPECT_EQ(test, call_finish(submitter), -ESHUTDOWN);

	release_for_good(f);
	call_finish(destroy);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 3);
	KUNIT_EXPECT_EQ(test, call_finish(flush), 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
}

static void expect_joined(struct fixture *f, struct task_struct *thread)
{
	KUNIT_ASSERT_NOT_NULL(f->test, thread);
	KUNIT_EXPECT_TRUE(f->test, was_joined(thread));
	put_task_struct(thread);
}

static void destroy_joins_every_thread_even_those_that_retired(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(3, 1));
	struct task_struct *threads[3];
	unsigned int i;

	for (i = 0; i < 3; i++)
		threads[i] = fixture_get_thread("%s/%u", f->name, i);
	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 2, 2), 0);
	call_finish(destroy_start(f));
	for (i = 0; i < ARRAY_SIZE(threads); i++)
		expect_joined(f, threads[i]);
}

static int count_setup(struct kpool *pool, void **data)
{
	count_up(&fixture_of(pool)->events);
	return 0;
}

/* The thread that comes too late must touch neither freed memory nor the owner's hooks. */
static void destroy_leaves_a_stuck_spawn_behind(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 3, .queue_capacity = 1,
				  .worker_setup = count_setup);

	occupy(f, 0, 0);
	WRITE_ONCE(f->spawns_held, true);
	feed(f, 1, 2);
	AWAIT(f, count_of(&f->spawns) == 2);

	/* With the tasks gone, only the spawn is left. */
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 2);
	release(f, 0);
	call_finish(destroy_start(f));

	/* Spawns take turns, so the late one is over when the next pool has its worker. */
	complete_all(&f->spawn_gate);
	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1));
	AWAIT(f, !fixture_count_threads(f));
	KUNIT_EXPECT_EQ(test, count_of(&f->events), 1);
	KUNIT_EXPECT_EQ(test, count_of(&f->spawns), 3);
}

static void destroy_starts_a_worker_for_what_is_queued(struct kunit *test)
{
	struct fixture *f = START(test, .max_threads = 1, .queue_capacity = 2);
	struct call *destroy;

	WRITE_ONCE(f->spawns_fail, true);
	feed(f, 0, 2);
	AWAIT(f, counters(f)->threads_failed);
	destroy = destroy_asleep(f);
	WRITE_ONCE(f->spawns_fail, false);
	call_finish(destroy);
	KUNIT_EXPECT_STREQ(test, f->order, "012");
}

static struct kunit_case shutdown_cases[] = {
	KUNIT_CASE(shutdown_runs_what_was_accepted),
	KUNIT_CASE_PARAM(every_submit_is_refused_after_shutdown_under_every_policy,
			 policies_gen_params),
	KUNIT_CASE(shutdown_now_hands_tasks_back_in_starting_order),
	KUNIT_CASE(shutdown_now_hands_back_a_rerun),
	KUNIT_CASE(hand_back_can_wait_for_the_run_beside_it),
	KUNIT_CASE(two_hand_backs_of_one_task_wait_only_for_its_run),
	KUNIT_CASE(stopped_pool_starts_nothing),
	KUNIT_CASE(states_only_advance),
	KUNIT_CASE(await_termination_ends_by_timeout_or_signal),
	KUNIT_CASE(submit_that_races_shutdown_has_one_outcome_or_is_refused),
	KUNIT_CASE(destroy_runs_the_queue_and_waits_for_sleepers),
	KUNIT_CASE(destroy_joins_every_thread_even_those_that_retired),
	KUNIT_CASE(destroy_leaves_a_stuck_spawn_behind),
	KUNIT_CASE(destroy_starts_a_worker_for_what_is_queued),
	{}
};

FIXTURE_SUITE(shutdown);
