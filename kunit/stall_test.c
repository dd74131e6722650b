// SPDX-License-Identifier: GPL-2.0
/* Everyone whose wait makes a pool stalled, and the waits that do not. */
#include "clients.h"

#define TIMEOUT_MS 20

static long shut_down_and_await(struct job *job)
{
	kpool_shutdown(job->f->pool);
	return op_await_termination(job);
}

/* Until the case has seen the stall. */
static long keep_being_rejected(struct job *job)
{
	while (!count_of(&job->f->events) && !READ_ONCE(job->f->closing)) {
		op_submit(job);
		schedule_timeout_idle(1);
	}
	return 0;
}

/* Job 0 is stuck on a worker, as a member of the first group. */
struct waiter {
	const char *name;
	op_t op;
	unsigned int job;
	const char *figures;
	enum kpool_reject policy;
};

static const struct waiter waiters[] = {
	{ "queued task", op_force, 1, "waiting=1 blocked_submitters=0 sleepers=0" },
	{ "rerun", op_submit, 0, "waiting=1 blocked_submitters=0 sleepers=0" },
	{ "submitter", op_submit_wait, 1, "waiting=0 blocked_submitters=1" },
	{ "flush", op_flush, 0, "waiting=0 blocked_submitters=0 sleepers=1" },
	{ "flush_task", op_flush_task, 0, "sleepers=1" },
	{ "drain", op_drain, 0, "sleepers=1" },
	{ "cancel_sync", op_cancel_sync, 0, "sleepers=1" },
	{ "group_wait", op_group_wait, 0, "sleepers=1" },
	{ "group_cancel_sync", op_group_cancel_sync, 0, "sleepers=1" },
	{ "await_termination", shut_down_and_await, 0, "sleepers=1" },
	{ "destroy", op_destroy, 0, "threads=1 starting=0 active=1" },
	{ "refused callers", keep_being_rejected, 1, "waiting=0 blocked_submitters=0 sleepers=0" },
	{ "discarded callers", keep_being_rejected, 1, "waiting=0", KPOOL_REJECT_DISCARD },
};

static const struct waiter waiters_for_a_run[] = {
	{ "rerun", op_submit },
	{ "flush", op_flush },
	{ "flush_task", op_flush_task },
	{ "cancel_sync", op_cancel_sync },
	{ "group_wait", op_group_wait },
	{ "group_cancel_sync", op_group_cancel_sync },
};

PARAMS(every_waiter, AXIS(waiters));
PARAMS(every_waiter_for_a_run, AXIS(waiters_for_a_run));

/* The timeout is set only once the scene is, since a slow machine can itself stall a pool. */
static struct fixture *start_stuck(struct kunit *test, unsigned int threads,
				   enum kpool_reject policy)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(threads, KPOOL_HANDOFF),
				  .reject = policy, .on_drop = job_dropped,
				  .quiet_rejections = true, .stall_timeout_ms = KPOOL_STALL_OFF);

	occupy_as_member(f, 0);
	SET_LIMIT(f, stall_timeout_ms, TIMEOUT_MS);
	return f;
}

static void await_report_of_job(struct fixture *f, const char *runner, unsigned int job)
{
	AWAIT(f, fixture_log_count(f, "%s (pid %d) has been in job_run", runner,
				   thread_of(f, job)->pid));
	KUNIT_EXPECT_GE(f->test, fixture_log_count(f, "kpool: %s: stalled: no progress for",
						   f->name), 1);
}

static void whoever_waits_for_a_wedged_pool_makes_it_stalled(struct kunit *test)
{
	const struct waiter *waiter = ROW(test, waiters);
	struct fixture *f = start_stuck(test, 1, waiter->policy);
	struct call *call;

	f->destroyed = waiter->op == op_destroy;
	call = call_start(f, waiter->op, waiter->job);
	await_health(f, KPOOL_HEALTH_STALLED);
	await_report_of_job(f, "", 0);
	KUNIT_EXPECT_GE(test, fixture_log_count(f, "%s", waiter->figures), 1);

	count_up(&f->events);
	release_for_good(f);
	call_finish(call);
	if (!f->destroyed)
		AWAIT(f, stats(f)->health != KPOOL_HEALTH_STALLED);
}

static long nap_and_resubmit(struct job *job)
{
	schedule_timeout_idle(1);
	return op_submit(job);
}

/* Job 1 runs over and over, so that a hiccup of the machine does not pass for this stall. */
static void expect_stall_despite_job_one(struct fixture *f)
{
	unsigned int look;

	await_health(f, KPOOL_HEALTH_STALLED);
	for (look = 0; look < 10; look++) {
		int before = runs(f, 1);

		AWAIT(f, runs(f, 1) > before);
		KUNIT_ASSERT_EQ(f->test, stats(f)->health, KPOOL_HEALTH_STALLED);
	}
}

static void wait_for_one_stuck_run_stalls_a_pool_that_flows(struct kunit *test)
{
	struct fixture *f = start_stuck(test, 2, KPOOL_REJECT_ABORT);
	struct call *call = call_start(f, ROW(test, waiters_for_a_run)->op, 0);

	call_is_asleep(call);
	set_body(f, 1, nap_and_resubmit, 1);
	feed(f, 1, 1);
	expect_stall_despite_job_one(f);
	await_report_of_job(f, "", 0);
	release_for_good(f);
	call_finish(call);
	AWAIT(f, stats(f)->health != KPOOL_HEALTH_STALLED);
}

static void submitter_that_reruns_keep_out_stalls_a_pool_that_flows(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF),
				  .stall_timeout_ms = TIMEOUT_MS);
	struct call *submitter;

	set_body(f, 1, nap_and_resubmit, 1);
	feed(f, 1, 1);
	submitter = call_asleep(f, op_submit_wait, 2);
	expect_stall_despite_job_one(f);
	call(f, op_cancel_sync, 1);
	KUNIT_EXPECT_EQ(test, call_finish(submitter), 0);
}

static long join_waiting_there(struct job *job)
{
	return move_to(there) ?: op_group_submit_wait(job);
}

static void submitter_behind_a_stuck_run_of_the_first_shard_stalls_the_pool(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, KPOOL_HANDOFF),
					  .sharding = KPOOL_SHARD_PINNED,
					  .stall_timeout_ms = TIMEOUT_MS);
	struct call *submitter;

	limit_group(f, 0, 1, 0);
	occupy_as_member(f, 0);
	/* Until the monitor has had time to lose interest. */
	await_health(f, KPOOL_HEALTH_OK);
	await_ms(f, 8 * TIMEOUT_MS);
	submitter = block_in(f, join_waiting_there, 1);
	await_health(f, KPOOL_HEALTH_STALLED);
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, call_finish(submitter), 0);
}

/* Job 2 has expired and fills its group. Its drop waits for that of job 1, which is no member. */
static void submitter_behind_a_stuck_drop_stalls_the_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4), .on_drop = job_drop_and_act);
	struct call *submitter;

	limit_group(f, 0, 0, 1);
	occupy(f, 0, 0);
	feed_held(f, 1, 1);
	enlist(f, 0, 2, 2);
	SET_LIMIT(f, max_wait_ms, 1);
	AWAIT(f, drops(f, 1) && !stats(f)->queued);
	SET_LIMIT(f, max_wait_ms, 0);
	release(f, 0);
	AWAIT(f, !stats(f)->active);

	submitter = block_in(f, op_group_submit_wait, 3);
	SET_LIMIT(f, stall_timeout_ms, TIMEOUT_MS);
	await_health(f, KPOOL_HEALTH_STALLED);
	release_for_good(f);
	KUNIT_EXPECT_EQ(test, call_finish(submitter), 0);
	AWAIT(f, stats(f)->health != KPOOL_HEALTH_STALLED);
}

static void report_names_a_stuck_caller_run(struct kunit *test)
{
	struct fixture *f = start_stuck(test, 1, KPOOL_REJECT_CALLER_RUNS);

	hold(f, 1);
	call_asleep(f, op_submit_no_wait, 1);
	release(f, 0);
	AWAIT(f, !stats(f)->active && f->stats.health != KPOOL_HEALTH_STALLED);
	call_asleep(f, op_flush, 0);
	await_health(f, KPOOL_HEALTH_STALLED);
	await_report_of_job(f, "caller", 1);
}

static long create_with_a_core(struct job *job)
{
	struct kpool_config config = { KPOOL_PRESET_FIXED(1, 1), .stall_timeout_ms = TIMEOUT_MS };

	return fixture_create(job->f, &config);
}

static void create_that_gets_no_thread_is_reported(struct kunit *test)
{
	struct fixture *f = fixture_new(test);
	struct call *create;

	WRITE_ONCE(f->spawns_held, true);
	create = call_start(f, create_with_a_core, 0);
	AWAIT(f, stall_reports(f));
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "threads=1 starting=1 active=0"), 1);
	complete_all(&f->spawn_gate);
	KUNIT_ASSERT_EQ(test, call_finish(create), 0);
	await_health(f, KPOOL_HEALTH_OK);
}

static void wedge_with_nobody_waiting(struct fixture *f)
{
	occupy(f, 0, 1);
}

static void await_termination_before_any_shutdown(struct fixture *f)
{
	occupy(f, 0, 0);
	call_asleep(f, op_await_termination, 0);
}

static void wait_for_a_timer_that_is_not_due(struct fixture *f)
{
	KUNIT_ASSERT_EQ(f->test, kpool_group_schedule(&f->groups[0], timer_at(f, 0), ONE_HOUR), 0);
	call_asleep(f, op_group_wait, 0);
}

static void give_up_waiting(struct fixture *f)
{
	occupy_as_member(f, 0);
	KUNIT_EXPECT_EQ(f->test, kpool_group_wait(&f->groups[0], 2), -ETIMEDOUT);
}

static void shut_down_with_nobody_waiting(struct fixture *f)
{
	occupy(f, 0, 0);
	kpool_shutdown(f->pool);
}

static const struct {
	const char *name;
	void (*set)(struct fixture *f);
} calm_scenes[] = {
	{ "nobody waits", wedge_with_nobody_waiting },
	{ "await_termination of a running pool", await_termination_before_any_shutdown },
	{ "group_wait for a timer", wait_for_a_timer_that_is_not_due },
	{ "a wait that has ended", give_up_waiting },
	{ "shut down", shut_down_with_nobody_waiting },
};

PARAMS(every_calm_scene, AXIS(calm_scenes));

static void pool_that_keeps_nobody_waiting_is_not_stalled(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, KPOOL_HANDOFF),
				  .on_drop = job_dropped, .stall_timeout_ms = TIMEOUT_MS);
	u64 earlier;

	/* Setting the scene may have taken a slow machine long enough for a stall. */
	ROW(test, calm_scenes)->set(f);
	AWAIT(f, stats(f)->health != KPOOL_HEALTH_STALLED);
	earlier = counters(f)->stalls;
	await_ms(f, 8 * TIMEOUT_MS);
	KUNIT_EXPECT_EQ(test, counters(f)->stalls, earlier);
}

#define BACKLOG		24
#define PATIENT_MS	120

static const struct waiter waiters_for_a_backlog[] = {
	{ "flush", op_flush },
	{ "flush_task", op_flush_task, BACKLOG - 1 },
	{ "drain", op_drain },
	{ "group_wait", op_group_wait },
	{ "await_termination", shut_down_and_await },
	{ "refused callers", keep_being_rejected, BACKLOG },
};

PARAMS(every_waiter_for_a_backlog, AXIS(waiters_for_a_backlog));

/* The wait lasts for longer than the timeout, but a task ends every few ticks. */
static void long_wait_with_progress_is_no_stall(struct kunit *test)
{
	const struct waiter *waiter = ROW(test, waiters_for_a_backlog);
	unsigned long last = jiffies, earlier, longest = 0;
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, BACKLOG), .quiet_rejections = true,
				  .stall_timeout_ms = PATIENT_MS);
	unsigned int i;
	u64 stalls;

	for (i = 0; i < BACKLOG; i++) {
		hold(f, i);
		KUNIT_ASSERT_EQ(test, op_group_submit(&f->jobs[i]), 0);
	}
	SET_LIMIT(f, queue_capacity, KPOOL_HANDOFF);
	call_start(f, waiter->op, waiter->job);
	for (i = 1; i < BACKLOG; i++) {
		await_ms(f, 8);
		earlier = last;
		last = jiffies;
		release(f, i - 1);
		await_starts(f, i, i);
		longest = max(longest, jiffies - earlier);
	}
	stalls = counters(f)->stalls;
	longest = max(longest, jiffies - last);

	/* On a machine so slow that there really was such a gap, a stall is the truth. */
	KUNIT_EXPECT_TRUE(test, !stalls || jiffies_to_msecs(longest) >= PATIENT_MS);
}

static struct kunit_case stall_cases[] = {
	KUNIT_CASE_PARAM(whoever_waits_for_a_wedged_pool_makes_it_stalled, every_waiter),
	KUNIT_CASE_PARAM(wait_for_one_stuck_run_stalls_a_pool_that_flows, every_waiter_for_a_run),
	KUNIT_CASE(submitter_that_reruns_keep_out_stalls_a_pool_that_flows),
	KUNIT_CASE(submitter_behind_a_stuck_run_of_the_first_shard_stalls_the_pool),
	KUNIT_CASE(submitter_behind_a_stuck_drop_stalls_the_pool),
	KUNIT_CASE(report_names_a_stuck_caller_run),
	KUNIT_CASE(create_that_gets_no_thread_is_reported),
	KUNIT_CASE_PARAM(pool_that_keeps_nobody_waiting_is_not_stalled, every_calm_scene),
	KUNIT_CASE_PARAM(long_wait_with_progress_is_no_stall, every_waiter_for_a_backlog),
	{}
};

FIXTURE_SUITE(stall);
