// SPDX-License-Identifier: GPL-2.0
/* What ends a wait, and how a waiting thread looks to the scheduler. */
#include "steps.h"

enum wait_kind { SUBMIT, GROUP_SUBMIT, GROUP, TERMINATION };

static const struct wait {
	const char *name;
	enum wait_kind kind;
	bool submits;
} waits[] = {
	{ "submit_wait", SUBMIT, true },
	{ "group_submit_wait", GROUP_SUBMIT, true },
	{ "group_wait", GROUP },
	{ "await_termination", TERMINATION },
};

static const struct form {
	const char *name;
	unsigned int state;		/* 0 for the call that takes none */
	bool killable, interruptible;
} forms[] = {
	{ "plain" },
	{ "uninterruptible", TASK_UNINTERRUPTIBLE },
	{ "killable", TASK_KILLABLE, true },
	{ "interruptible", TASK_INTERRUPTIBLE, true, true },
	{ "freezable", TASK_FREEZABLE },
	{ "freezable uninterruptible", TASK_FREEZABLE | TASK_UNINTERRUPTIBLE },
	{ "freezable killable", TASK_FREEZABLE | TASK_KILLABLE, true },
	{ "freezable interruptible", TASK_FREEZABLE | TASK_INTERRUPTIBLE, true, true },
};

PARAMS(every_wait, AXIS(waits));
PARAMS(every_wait_and_form, AXIS(forms), AXIS(waits));

static int wait_plainly(struct job *job, long timeout)
{
	struct fixture *f = job->f;

	switch (ROW(f->test, waits)->kind) {
	case SUBMIT:
		return kpool_submit_wait(f->pool, &job->timer.task, timeout);
	case GROUP_SUBMIT:
		return kpool_group_submit_wait(&f->groups[1], &job->timer.task, timeout);
	case GROUP:
		return kpool_group_wait(&f->groups[0], timeout);
	default:
		return kpool_await_termination(f->pool, timeout);
	}
}

static int wait_in_state(struct job *job, long timeout, unsigned int state)
{
	struct fixture *f = job->f;

	switch (ROW(f->test, waits)->kind) {
	case SUBMIT:
		return kpool_submit_wait_state(f->pool, &job->timer.task, timeout, state);
	case GROUP_SUBMIT:
		return kpool_group_submit_wait_state(&f->groups[1], &job->timer.task, timeout,
						     state);
	case GROUP:
		return kpool_group_wait_state(&f->groups[0], timeout, state);
	default:
		return kpool_await_termination_state(f->pool, timeout, state);
	}
}

/* A pool in which the case's wait lasts until job 0 is released. */
static struct fixture *start_blocked(struct kunit *test, enum kpool_reject policy)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF), .reject = policy,
				  .on_drop = job_dropped, .quiet_rejections = true);

	occupy_as_member(f, 0);
	if (ROW(test, waits)->kind == TERMINATION)
		kpool_shutdown(f->pool);
	return f;
}

static long wait_in_form(struct job *job)
{
	unsigned int state = ROW(job->f->test, forms)->state;

	return state ? wait_in_state(job, MAX_SCHEDULE_TIMEOUT, state) :
		       wait_plainly(job, MAX_SCHEDULE_TIMEOUT);
}

static long wait_in_form_when_killed(struct job *job)
{
	send_sig(SIGKILL, current, 1);
	return wait_in_form(job);
}

/* The load average and the hung task detector both go by this. */
static bool sleeps_without_load(struct call *call)
{
	return call_state(call) & (TASK_INTERRUPTIBLE | TASK_NOLOAD);
}

/* The policy would drop the task of a wait that a signal had sent there. */
static void only_the_signals_asked_for_end_a_wait(struct kunit *test)
{
	struct fixture *f = start_blocked(test, KPOOL_REJECT_DISCARD);
	const struct form *form = ROW(test, forms);
	bool ends[] = { form->interruptible, form->killable, form->killable };
	struct call *waiters[ARRAY_SIZE(ends)];
	unsigned int i;

	waiters[0] = call_asleep(f, wait_in_form, 1);
	waiters[1] = call_asleep(f, wait_in_form, 2);
	KUNIT_EXPECT_TRUE(test, sleeps_without_load(waiters[0]));
	KUNIT_EXPECT_EQ(test, call_state(waiters[0]) & TASK_FREEZABLE,
			form->state & TASK_FREEZABLE);

	call_signal(waiters[0], SIGUSR1);
	call_signal(waiters[1], SIGKILL);
	waiters[2] = call_start(f, wait_in_form_when_killed, 3);
	for (i = 0; i < ARRAY_SIZE(ends); i++)
		KUNIT_EXPECT_NE_MSG(test, call_is_asleep(waiters[i]), ends[i], "waiter %u", i);

	release(f, 0);
	for (i = 0; i < ARRAY_SIZE(ends); i++) {
		KUNIT_EXPECT_EQ(test, call_finish(waiters[i]), ends[i] ? -EINTR : 0);
		await_idle(f);
		KUNIT_EXPECT_EQ(test, runs(f, 1 + i), ROW(test, waits)->submits && !ends[i]);
	}
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);
}

static long wait_five_ticks_when_killed(struct job *job)
{
	send_sig(SIGKILL, current, 1);
	return wait_plainly(job, 5);
}

static void killed_thread_waits_its_whole_timeout(struct kunit *test)
{
	struct fixture *f = start_blocked(test, KPOOL_REJECT_ABORT);
	unsigned long start = jiffies;

	KUNIT_EXPECT_EQ(test, call(f, wait_five_ticks_when_killed, 1), -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, jiffies - start, 5);
	KUNIT_EXPECT_EQ(test, wait_in_state(&f->jobs[1], 2, TASK_INTERRUPTIBLE), -ETIMEDOUT);
}

static long wait_killably_when_killed(struct job *job)
{
	send_sig(SIGKILL, current, 1);
	return wait_in_state(job, MAX_SCHEDULE_TIMEOUT, TASK_KILLABLE);
}

static void signal_fails_no_call_that_need_not_wait(struct kunit *test)
{
	struct fixture *f = start_blocked(test, KPOOL_REJECT_ABORT);

	drain(f);
	AWAIT(f, stats(f)->state != KPOOL_STATE_SHUTDOWN);
	KUNIT_EXPECT_EQ(test, call(f, wait_killably_when_killed, 1), 0);
}

static void negative_timeout_is_a_time_that_is_up(struct kunit *test)
{
	struct fixture *f = start_blocked(test, KPOOL_REJECT_ABORT);
	int refusal = ROW(test, waits)->submits ? -EAGAIN : -ETIMEDOUT;

	KUNIT_EXPECT_EQ(test, wait_plainly(&f->jobs[1], 0), refusal);
	KUNIT_EXPECT_EQ(test, wait_plainly(&f->jobs[1], -1), refusal);
	KUNIT_EXPECT_EQ(test, wait_in_state(&f->jobs[1], LONG_MIN, TASK_KILLABLE), refusal);
	drain(f);
	AWAIT(f, stats(f)->state != KPOOL_STATE_SHUTDOWN);
	KUNIT_EXPECT_EQ(test, wait_plainly(&f->jobs[1], -1), 0);
}

static const struct form bad_forms[] = {
	{ "running", TASK_RUNNING }, { "normal", TASK_NORMAL }, { "wakekill", TASK_WAKEKILL },
	{ "stopped", TASK_STOPPED }, { "every bit", UINT_MAX },
};

PARAMS(every_bad_form, AXIS(bad_forms), AXIS(waits));

static void other_states_are_refused_even_with_no_need_to_wait(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_CACHED(1));

	KUNIT_EXPECT_EQ(test, wait_in_state(&f->jobs[0], 1, ROW(test, bad_forms)->state), -EINVAL);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: %s: bad state:", f->name), 1);
	KUNIT_EXPECT_EQ(test, counters(f)->submitted, 0);
}

static long cancel_task_sync(struct job *job)
{
	return kpool_task_cancel_sync(&job->timer.task);
}

static const struct {
	const char *name;
	op_t op;
	long result;
} sleeps[] = {
	{ "flush", op_flush },
	{ "flush_task", op_flush_task },
	{ "drain", op_drain },
	{ "cancel_sync", op_cancel_sync, KPOOL_RUNNING },
	{ "task_cancel_sync", cancel_task_sync },
	{ "group_cancel_sync", op_group_cancel_sync },
	{ "destroy", op_destroy },
};

PARAMS(every_sleep, AXIS(sleeps));

static void expect_deaf_sleep_without_load(struct fixture *f, struct call *sleeper)
{
	AWAIT(f, sleeps_without_load(sleeper));
	call_signal(sleeper, SIGKILL);
	KUNIT_EXPECT_TRUE(f->test, call_is_asleep(sleeper));
}

static void other_sleeps_add_no_load_and_ignore_signals(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	struct call *sleeper;

	occupy_as_member(f, 0);
	f->destroyed = ROW(test, sleeps)->op == op_destroy;
	sleeper = call_asleep(f, ROW(test, sleeps)->op, 0);
	expect_deaf_sleep_without_load(f, sleeper);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(sleeper), ROW(test, sleeps)->result);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
}

static long create_with_a_core(struct job *job)
{
	return fixture_create(job->f, &(struct kpool_config){ KPOOL_PRESET_FIXED(2, 1) });
}

static void create_adds_no_load_and_ignores_signals(struct kunit *test)
{
	struct fixture *f = fixture_new(test);
	struct call *create;

	WRITE_ONCE(f->spawns_held, true);
	create = call_start(f, create_with_a_core, 0);
	AWAIT(f, count_of(&f->spawns));
	expect_deaf_sleep_without_load(f, create);
	complete_all(&f->spawn_gate);
	KUNIT_ASSERT_EQ(test, call_finish(create), 0);
	KUNIT_EXPECT_EQ(test, counters(f)->threads_created, 2);
}

static struct kunit_case wait_cases[] = {
	KUNIT_CASE_PARAM(only_the_signals_asked_for_end_a_wait, every_wait_and_form),
	KUNIT_CASE_PARAM(killed_thread_waits_its_whole_timeout, every_wait),
	KUNIT_CASE_PARAM(signal_fails_no_call_that_need_not_wait, every_wait),
	KUNIT_CASE_PARAM(negative_timeout_is_a_time_that_is_up, every_wait),
	KUNIT_CASE_PARAM(other_states_are_refused_even_with_no_need_to_wait, every_bad_form),
	KUNIT_CASE_PARAM(other_sleeps_add_no_load_and_ignore_signals, every_sleep),
	KUNIT_CASE(create_adds_no_load_and_ignores_signals),
	{}
};

FIXTURE_SUITE(wait);
