// SPDX-License-Identifier: GPL-2.0
/* Every -EINVAL comes with a log line that names the cause. */
#include "steps.h"

static long submit_no_function(struct job *job)
{
	kpool_task_init(&job->timer.task, NULL);
	return op_submit(job);
}

static long batch_no_function(struct job *job)
{
	struct kpool_task *task = &job->timer.task;
	int result;

	kpool_task_init(task, NULL);
	return kpool_submit_batch(job->f->pool, &task, 1, &result) ? 0 : result;
}

static long schedule_no_function(struct job *job)
{
	kpool_timer_init(&job->timer, NULL);
	return kpool_schedule(job->f->pool, &job->timer, 0);
}

static long wait_no_function(struct job *job)
{
	kpool_task_init(&job->timer.task, NULL);
	return op_submit_wait(job);
}

static long schedule_too_late(struct job *job)
{
	return kpool_schedule(job->f->pool, &job->timer, KPOOL_MAX_DELAY + 1);
}

static long repeat_too_often(struct job *job)
{
	return kpool_schedule_at_fixed_rate(job->f->pool, &job->timer, 0, KPOOL_MIN_PERIOD - 1);
}

static long set_too_high_a_priority(struct job *job)
{
	return kpool_task_set_priority(&job->timer.task, KPOOL_MAX_PRIORITY + 1);
}

static long ask_for_percentile_zero(struct job *job)
{
	return kpool_percentile(job->f->pool, KPOOL_RUN_TIME, 0) ?: -EINVAL;
}

static long renew_without_a_hook(struct job *job)
{
	return kpool_renew_workers(job->f->pool);
}

static long stop_without_a_hand_back(struct job *job)
{
	return kpool_shutdown_now(job->f->pool, NULL, NULL);
}

static long resize_core_above_max(struct job *job)
{
	return kpool_resize(job->f->pool, 2, 1);
}

static long set_no_capacity(struct job *job)
{
	struct kpool_limits limits = limits_of(job->f);

	limits.queue_capacity = 0;
	return kpool_set_limits(job->f->pool, &limits);
}

static long set_too_nice(struct job *job)
{
	return kpool_set_nice(job->f->pool, MAX_NICE + 1);
}

static long set_any_nice(struct job *job)
{
	return kpool_set_nice(job->f->pool, 1);
}

static long set_no_cpus(struct job *job)
{
	return kpool_set_cpumask(job->f->pool, cpu_none_mask);
}

/* The calls for any context come first. */
static const struct mistake {
	const char *name;
	op_t op;
	const char *field;
	bool any_context, no_pool, fifo;
} mistakes[] = {
	{ "no function", submit_no_function, "task", true },
	{ "no function in a batch", batch_no_function, "task", true },
	{ "no function in a timer", schedule_no_function, "task", true },
	{ "delay", schedule_too_late, "delay", true },
	{ "period", repeat_too_often, "period", true },
	{ "priority", set_too_high_a_priority, "priority", true, .no_pool = true },
	{ "percentile", ask_for_percentile_zero, "percentile", true },
	{ "renewal", renew_without_a_hook, "worker_setup", true },
	{ "no function in a wait", wait_no_function, "task" },
	{ "shutdown_now", stop_without_a_hand_back, "give_back" },
	{ "resize", resize_core_above_max, "core_threads" },
	{ "set_limits", set_no_capacity, "queue_capacity" },
	{ "nice", set_too_nice, "nice" },
	{ "nice in a fifo pool", set_any_nice, "nice", .fifo = true },
	{ "cpumask", set_no_cpus, "cpumask" },
};

PARAMS(every_mistake, AXIS(mistakes));

static void mistake_gets_one_line_that_names_the_field(struct kunit *test)
{
	const struct mistake *mistake = ROW(test, mistakes);
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1), .on_drop = job_dropped,
				  .sched_fifo = mistake->fifo);

	KUNIT_EXPECT_EQ(test, (mistake->any_context ? call_in_hardirq : call)(f, mistake->op, 0),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s%sbad %s: ",
						mistake->no_pool ? "" : f->name,
						mistake->no_pool ? "" : ": ", mistake->field), 1);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: "), 1);
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 0);
	KUNIT_EXPECT_EQ(test, stats(f)->state, KPOOL_STATE_RUNNING);
}

/* The last case, since it uses up what the others may log. */
static void mistake_on_a_hot_path_does_not_flood_the_log(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1), .on_drop = job_dropped);
	unsigned int round, i, calls = 0;

	for (round = 0; round < 1000; round++) {
		for (i = 0; mistakes[i].any_context; i++, calls++)
			KUNIT_ASSERT_EQ(test, mistakes[i].op(&f->jobs[i]), -EINVAL);
	}
	KUNIT_EXPECT_GT(test, fixture_log_count(f, " bad "), 0);
	KUNIT_EXPECT_LT(test, fixture_log_count(f, " bad "), calls / 5);
}

static struct kunit_case input_cases[] = {
	KUNIT_CASE_PARAM(mistake_gets_one_line_that_names_the_field, every_mistake),
	KUNIT_CASE(mistake_on_a_hot_path_does_not_flood_the_log),
	{}
};

FIXTURE_SUITE(input);
