// SPDX-License-Identifier: GPL-2.0
/* A worker that does not get its CPU holds up no submit and no task. */
#include "steps.h"

#define ROUNDS 30

static long wake_the_client(struct job *job)
{
	complete(&job->gate);
	return 0;
}

/* Returns how often the worker still counted as busy after it had woken us. */
static long ping_as_a_real_time_client(struct job *job)
{
	unsigned int round, refusals = 0;

	if (set_cpus_allowed_ptr(current, cpumask_of(0)))
		return ROUNDS;
	sched_set_fifo(current);
	for (round = 0; round < ROUNDS; round++) {
		/* Two jobs, because a running task's own resubmit is never refused. */
		unsigned int next = 1 + round % 2;

		if (submit(job->f, next)) {
			refusals++;
			if (op_submit_wait(&job->f->jobs[next]))
				return ROUNDS;
		}
		wait_for_completion(&job->gate);
	}
	return refusals;
}

static void worker_is_free_before_it_yields(struct kunit *test)
{
	struct fixture *f;

	if (IS_ENABLED(CONFIG_PREEMPTION))
		kunit_skip(test, "with preemption the client runs before the task has returned");
	f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF), .cpumask = cpumask_of(0),
		  .quiet_rejections = true);
	set_body(f, 1, wake_the_client, 0);
	set_body(f, 2, wake_the_client, 0);
	KUNIT_EXPECT_EQ(test, call(f, ping_as_a_real_time_client, 0), 0);
}

static long schedule_soon(struct job *job)
{
	return kpool_schedule(job->f->pool, &job->timer, NSEC_PER_MSEC);
}

static const struct {
	const char *name;
	op_t op;
} arrivals[] = {
	{ "submit", op_submit },
	{ "timer", schedule_soon },
};

static const struct {
	const char *name;
	unsigned int count;
} starved[] = { { "one starved", 1 }, { "three starved", 3 } };

PARAMS(every_starvation, AXIS(arrivals), AXIS(starved));

/* Keeps CPU 1 to itself, and returns whether the job ran meanwhile. */
static long submit_and_hog(struct job *job)
{
	/* Short of an RCU stall. */
	unsigned long end = jiffies + min_t(long, fixture_patience(), 10 * HZ);
	bool ran;

	if (set_cpus_allowed_ptr(current, cpumask_of(1)))
		return false;
	preempt_disable();
	if (!ROW(job->f->test, arrivals)->op(job))
		while (!count_of(&job->runs) && time_before(jiffies, end))
			cpu_relax();
	ran = count_of(&job->runs);
	preempt_enable();
	return ran;
}

static void starved_worker_holds_nobody_up(struct kunit *test)
{
	unsigned int last = ROW(test, starved)->count, i;
	struct fixture *f;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");
	f = START(test, KPOOL_PRESET_FIXED(last + 1, 1), .on_drop = job_dropped);

	/* The only worker that will be able to run is the last in line for a wake-up. */
	occupy(f, 0, last);
	for (i = 0; i <= last; i++) {
		release(f, i);
		AWAIT(f, stats(f)->active == last - i && is_asleep(thread_of(f, i)));
		KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(thread_of(f, i), cpumask_of(!!i)), 0);
	}
	KUNIT_EXPECT_TRUE(test, call(f, submit_and_hog, 9));
	KUNIT_EXPECT_PTR_EQ(test, thread_of(f, 9), thread_of(f, 0));

	/* Those that were woken in vain are still there to be used. */
	await_idle(f);
	occupy(f, 0, last);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, last + 1);
}

static struct kunit_case wakeup_cases[] = {
	KUNIT_CASE(worker_is_free_before_it_yields),
	KUNIT_CASE_PARAM(starved_worker_holds_nobody_up, every_starvation),
	{}
};

FIXTURE_SUITE(wakeup);
