// SPDX-License-Identifier: GPL-2.0
/*
 * Debug objects catch the init or free of a waiting task, and cancel it. The
 * kernel prints only five such reports in a boot, and these cases use them up.
 *
 * test-kernel: debug nopreempt
 * test-expect: ODEBUG: init active .*kpool_task
 * test-expect: ODEBUG: free active .*kpool_task
 * test-expect: WARNING: .* debug_print_object\+
 */
#include <linux/slab.h>

#include "steps.h"

static struct fixture *start_busy(struct kunit *test)
{
	struct fixture *f;

	if (!IS_ENABLED(CONFIG_DEBUG_OBJECTS_FREE))
		kunit_skip(test, "needs CONFIG_DEBUG_OBJECTS_FREE");
	f = START(test, KPOOL_PRESET_FIXED(1, 2), .on_drop = job_dropped);
	occupy(f, 0, 0);
	return f;
}

static int reports(struct fixture *f)
{
	return fixture_log_count(f, "ODEBUG: ");
}

static void free_the_timer(struct kpool_task *task)
{
	kfree(container_of(task, struct kpool_timer, task));
}

static struct kpool_timer *new_timer(void)
{
	struct kpool_timer *timer = kmalloc(sizeof(*timer), GFP_KERNEL | __GFP_NOFAIL);

	kpool_timer_init(timer, free_the_timer);
	return timer;
}

static void give_back_and_free(struct kpool_task *task, void *arg)
{
	free_the_timer(task);
}

static long use_a_task_on_the_stack(struct job *job)
{
	struct kpool_task task;

	kpool_task_init(&task, job_run);
	return kpool_submit(job->f->pool, &task) ?: !kpool_task_cancel_sync(&task);
}

static void task_that_does_not_wait_may_be_initialised_or_freed(struct kunit *test)
{
	struct fixture *f = start_busy(test);
	struct kpool_timer *timer = new_timer();

	/* Running, idle, and on the stack. */
	kpool_task_init(task_at(f, 0), job_run);
	kpool_task_init(task_at(f, 1), job_run);
	KUNIT_EXPECT_EQ(test, call(f, use_a_task_on_the_stack, 0), 0);

	/* Cancelled, handed back, and in its own run. */
	KUNIT_ASSERT_EQ(test, kpool_schedule(f->pool, timer, ONE_HOUR), 0);
	KUNIT_ASSERT_TRUE(test, kpool_task_cancel(&timer->task));
	kfree(timer);
	KUNIT_EXPECT_EQ(test, kpool_group_submit(&f->groups[0], &new_timer()->task), 0);
	KUNIT_EXPECT_EQ(test, kpool_group_cancel(&f->groups[0], give_back_and_free, NULL), 1);
	KUNIT_EXPECT_EQ(test, kpool_submit(f->pool, &new_timer()->task), 0);
	drain(f);
	count_up(&f->runs);
	KUNIT_EXPECT_EQ(test, reports(f), 0);
}

static int queue(struct fixture *f, struct kpool_timer *timer)
{
	return kpool_group_submit(&f->groups[0], &timer->task);
}

static int arm(struct fixture *f, struct kpool_timer *timer)
{
	return kpool_group_schedule(&f->groups[0], timer, ONE_HOUR);
}

static const struct {
	const char *name;
	int (*put)(struct fixture *f, struct kpool_timer *timer);
} places[] = { { "queued", queue }, { "armed", arm } };

PARAMS(every_place, AXIS(places));

static void expect_cancelled_and_reported(struct fixture *f, const char *deed)
{
	KUNIT_EXPECT_EQ(f->test, fixture_log_count(f, "ODEBUG: %s active", deed), 1);
	KUNIT_EXPECT_EQ(f->test, counters(f)->cancelled, 1);
	KUNIT_EXPECT_EQ(f->test, kpool_group_wait(&f->groups[0], 0), 0);
	feed(f, 1, 2);
	drain(f);
	KUNIT_EXPECT_STREQ(f->test, f->order, "012");
}

static void init_of_a_waiting_task_is_reported_and_cancels_it(struct kunit *test)
{
	struct fixture *f = start_busy(test);

	KUNIT_ASSERT_EQ(test, ROW(test, places)->put(f, timer_at(f, 1)), 0);
	kpool_timer_init(timer_at(f, 1), job_run);
	expect_cancelled_and_reported(f, "init");
}

static void free_of_a_waiting_task_is_reported_and_cancels_it(struct kunit *test)
{
	struct fixture *f = start_busy(test);
	struct kpool_timer *timer = new_timer();

	KUNIT_ASSERT_EQ(test, ROW(test, places)->put(f, timer), 0);
	kfree(timer);
	expect_cancelled_and_reported(f, "free");
}

/* The init must not wait for the run, which may be the caller. */
static void init_of_a_task_that_waits_behind_its_run_cancels_only_the_rerun(struct kunit *test)
{
	struct fixture *f = start_busy(test);

	KUNIT_ASSERT_EQ(test, queue(f, timer_at(f, 0)), 0);
	kpool_task_init(task_at(f, 0), job_run);
	expect_cancelled_and_reported(f, "init");
}

static struct kunit_case objects_cases[] = {
	KUNIT_CASE(task_that_does_not_wait_may_be_initialised_or_freed),
	KUNIT_CASE_PARAM(init_of_a_waiting_task_is_reported_and_cancels_it, every_place),
	KUNIT_CASE_PARAM(free_of_a_waiting_task_is_reported_and_cancels_it, every_place),
	KUNIT_CASE(init_of_a_task_that_waits_behind_its_run_cancels_only_the_rerun),
	{}
};

FIXTURE_SUITE(objects);
