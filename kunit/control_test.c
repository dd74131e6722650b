// SPDX-License-Identifier: GPL-2.0
/* The calls on a task that name no pool, and the ways to initialise one. */
#include <linux/device.h>

#include "steps.h"

#define ONE_THREAD KPOOL_PRESET_FIXED(1, 4)

static long disable(struct job *job)
{
	return kpool_task_disable(&job->timer.task);
}

static long disable_sync(struct job *job)
{
	return kpool_task_disable_sync(&job->timer.task);
}

static long enable(struct job *job)
{
	return kpool_task_enable(&job->timer.task);
}

static long busy(struct job *job)
{
	return kpool_task_busy(&job->timer.task);
}

static long timer_flush(struct job *job)
{
	return kpool_timer_flush(&job->timer);
}

static void disables_nest_and_outlast_a_cancel(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	occupy(f, 0, 0);
	feed(f, 1, 1);
	KUNIT_EXPECT_TRUE(test, call_in_hardirq(f, disable, 1));
	KUNIT_EXPECT_FALSE(test, disable(&f->jobs[1]));
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 1), 0);
	KUNIT_EXPECT_EQ(test, submit(f, 1), -ECANCELED);
	KUNIT_EXPECT_FALSE(test, enable(&f->jobs[1]));
	KUNIT_EXPECT_EQ(test, kpool_schedule(f->pool, timer_at(f, 1), 0), -ECANCELED);
	KUNIT_EXPECT_TRUE(test, call_in_hardirq(f, enable, 1));
	feed(f, 1, 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 1), 1);
}

static void disable_holds_in_every_pool_until_an_init(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	START_OTHER(f, ONE_THREAD);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->other, timer_at(f, 0), ONE_HOUR), 0);
	KUNIT_EXPECT_TRUE(test, disable(&f->jobs[0]));
	kpool_destroy(f->other);
	f->other = NULL;
	KUNIT_EXPECT_FALSE(test, disable(&f->jobs[0]));
	KUNIT_EXPECT_EQ(test, submit(f, 0), -ECANCELED);
	kpool_timer_init(timer_at(f, 0), job_run);
	feed(f, 0, 0);
}

static void disable_sync_waits_for_the_run_and_ends_its_chain(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);
	struct call *disabler;

	set_body(f, 0, op_submit, 0);
	occupy(f, 0, 0);
	feed(f, 0, 0);
	disabler = call_asleep(f, disable_sync, 0);
	release(f, 0);
	KUNIT_EXPECT_TRUE(test, call_finish(disabler));
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
	KUNIT_EXPECT_EQ(test, result_of(f, 0), -ECANCELED);
	KUNIT_EXPECT_EQ(test, submit(f, 0), -ECANCELED);
	KUNIT_EXPECT_TRUE(test, enable(&f->jobs[0]));
}

static void periodic_task_can_disable_itself(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD, .on_drop = job_dropped);

	set_body(f, 0, disable_sync, 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule_at_fixed_rate(f->pool, timer_at(f, 0), 0, ONE_HOUR),
			0);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, submit(f, 0), -ECANCELED);
}

static void submitter_that_waits_for_room_cannot_pass_a_disable(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF));
	struct call *waiter;

	occupy(f, 0, 0);
	waiter = call_asleep(f, op_submit_wait, 1);
	KUNIT_EXPECT_FALSE(test, disable(&f->jobs[1]));
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -ECANCELED);
}

static void busy_tells_waiting_from_running(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	KUNIT_EXPECT_EQ(test, busy(&f->jobs[0]), 0);
	occupy(f, 0, 0);
	KUNIT_EXPECT_EQ(test, busy(&f->jobs[0]), KPOOL_RUNNING);
	feed(f, 0, 1);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 2), ONE_HOUR), 0);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(f, busy, 0), KPOOL_PENDING | KPOOL_RUNNING);
	KUNIT_EXPECT_EQ(test, busy(&f->jobs[1]), KPOOL_PENDING);
	KUNIT_EXPECT_EQ(test, busy(&f->jobs[2]), KPOOL_PENDING);
	disable(&f->jobs[0]);
	disable(&f->jobs[2]);
	KUNIT_EXPECT_EQ(test, busy(&f->jobs[0]), KPOOL_RUNNING);
	drain(f);
	KUNIT_EXPECT_EQ(test, busy(&f->jobs[0]), 0);
	call_finish(destroy_start(f));
	KUNIT_EXPECT_EQ(test, busy(&f->jobs[1]), 0);
}

static const struct {
	const char *name;
	op_t op;
} flushes[] = { { "task_flush", op_task_flush }, { "timer_flush", timer_flush } };

PARAMS(every_flush, AXIS(flushes));

static void flush_says_whether_it_waited(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);
	op_t flush = ROW(test, flushes)->op;
	struct call *of_running, *of_queued;

	KUNIT_EXPECT_FALSE(test, call(f, flush, 0));
	occupy(f, 0, 0);
	feed_held(f, 1, 1);
	of_running = call_asleep(f, flush, 0);
	of_queued = call_asleep(f, flush, 1);
	release(f, 0);
	KUNIT_EXPECT_TRUE(test, call_finish(of_running));
	await_starts(f, 1, 1);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(of_queued));
	release(f, 1);
	KUNIT_EXPECT_TRUE(test, call_finish(of_queued));
	KUNIT_EXPECT_FALSE(test, call(f, flush, 1));
}

static void only_timer_flush_makes_a_timer_due(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);
	struct call *flush;

	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer_at(f, 0), ONE_HOUR), 0);
	flush = call_asleep(f, op_task_flush, 0);
	release_for_good(f);
	KUNIT_EXPECT_TRUE(test, call_finish(flush));
	KUNIT_EXPECT_FALSE(test, call(f, op_task_flush, 0));
	KUNIT_EXPECT_EQ(test, stats(f)->timers, 1);

	KUNIT_EXPECT_TRUE(test, call(f, timer_flush, 0));
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
	KUNIT_EXPECT_EQ(test, stats(f)->timers, 0);
}

/* The number of the job, or -1. */
static long current_job(struct job *unused)
{
	struct kpool_task *task = kpool_current_task();

	return task ? (long)job_of(task)->index : -1;
}

static long current_job_in_hardirq(struct job *job)
{
	/* The interrupt comes at once and on this CPU, so the worker is still current. */
	return call_in_hardirq(job->f, current_job, 0);
}

static void current_task_is_the_workers_own(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF),
				  .reject = KPOOL_REJECT_CALLER_RUNS);

	START_OTHER(f, ONE_THREAD);
	KUNIT_EXPECT_EQ(test, current_job(NULL), -1);
	set_body(f, 1, current_job, 0);
	set_body(f, 2, current_job_in_hardirq, 0);
	feed_other(f, 1);
	feed_other(f, 2);
	KUNIT_EXPECT_EQ(test, result_of(f, 1), 1);
	KUNIT_EXPECT_EQ(test, result_of(f, 2), -1);

	/* Caller-runs: job 3 on this thread, and job 4 inside job 5. */
	occupy(f, 0, 0);
	set_body(f, 3, current_job, 0);
	KUNIT_EXPECT_EQ(test, op_submit_no_wait(&f->jobs[3]), 0);
	KUNIT_EXPECT_EQ(test, result_of(f, 3), -1);
	kpool_timer_init(timer_at(f, 4), job_run);
	set_body(f, 4, current_job, 0);
	set_body(f, 5, op_submit_no_wait, 4);
	feed_other(f, 5);
	KUNIT_EXPECT_EQ(test, result_of(f, 4), 5);
}

static void count_static_run(struct kpool_task *task);

static DEFINE_KPOOL_TASK(static_task, count_static_run);
static DEFINE_KPOOL_TIMER(static_timer, count_static_run);
static struct {
	struct kpool_task task;
	struct kpool_timer timer;
	struct fixture *f;
} state = {
	.task	= KPOOL_TASK_INIT(state.task, count_static_run),
	.timer	= KPOOL_TIMER_INIT(state.timer, count_static_run),
};

static void count_static_run(struct kpool_task *task)
{
	count_up(&state.f->runs);
}

static void static_tasks_need_no_init(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);

	state.f = f;
	KUNIT_EXPECT_FALSE(test, kpool_task_cancel_sync(&static_task));
	KUNIT_EXPECT_FALSE(test, kpool_timer_flush(&static_timer));
	KUNIT_EXPECT_TRUE(test, kpool_queue(f->pool, &static_task));
	KUNIT_EXPECT_TRUE(test, kpool_queue(f->pool, &state.task));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, &static_timer, NSEC_PER_MSEC));
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, &state.timer, NSEC_PER_MSEC));
	await_idle(f);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 4);
	KUNIT_EXPECT_PTR_EQ(test, to_kpool_timer(&state.timer.task), &state.timer);
}

static struct device *device;

static long unregister_device(struct job *job)
{
	root_device_unregister(device);
	return 0;
}

static void managed_tasks_are_cancelled_with_their_device(struct kunit *test)
{
	struct fixture *f = START(test, ONE_THREAD);
	struct call *unbind;

	/* With no owner: Linux 6.1 runs the suite before this module has its sysfs directory. */
	device = __root_device_register(f->name, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, device);
	memset(timer_at(f, 0), 0xff, sizeof(struct kpool_timer));
	memset(timer_at(f, 1), 0xff, sizeof(struct kpool_timer));
	KUNIT_ASSERT_EQ(test, devm_kpool_task_autocancel(device, task_at(f, 0), job_run), 0);
	KUNIT_ASSERT_EQ(test, devm_kpool_timer_autocancel(device, timer_at(f, 1), job_run), 0);
	occupy(f, 0, 0);
	feed(f, 0, 0);
	KUNIT_EXPECT_TRUE(test, kpool_queue_timer(f->pool, timer_at(f, 1), ONE_HOUR));

	unbind = call_start(f, unregister_device, 0);
	AWAIT(f, counters(f)->cancelled == 2);
	KUNIT_EXPECT_TRUE(test, call_is_asleep(unbind));
	release(f, 0);
	call_finish(unbind);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, 0);
	KUNIT_EXPECT_STREQ(test, f->order, "0");
}

static struct kunit_case control_cases[] = {
	KUNIT_CASE(disables_nest_and_outlast_a_cancel),
	KUNIT_CASE(disable_holds_in_every_pool_until_an_init),
	KUNIT_CASE(disable_sync_waits_for_the_run_and_ends_its_chain),
	KUNIT_CASE(periodic_task_can_disable_itself),
	KUNIT_CASE(submitter_that_waits_for_room_cannot_pass_a_disable),
	KUNIT_CASE(busy_tells_waiting_from_running),
	KUNIT_CASE_PARAM(flush_says_whether_it_waited, every_flush),
	KUNIT_CASE(only_timer_flush_makes_a_timer_due),
	KUNIT_CASE(current_task_is_the_workers_own),
	KUNIT_CASE(static_tasks_need_no_init),
	KUNIT_CASE(managed_tasks_are_cancelled_with_their_device),
	{}
};

FIXTURE_SUITE(control);
