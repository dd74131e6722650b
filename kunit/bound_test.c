// SPDX-License-Identifier: GPL-2.0
/* A pool holds max + capacity tasks, also when tasks are submitted while they run. */
#include "steps.h"

static const struct {
	const char *name;
	enum kpool_reject policy;
} policies[] = {
	{ "abort", KPOOL_REJECT_ABORT },
	{ "caller-runs", KPOOL_REJECT_CALLER_RUNS },
	{ "discard", KPOOL_REJECT_DISCARD },
	{ "discard-oldest", KPOOL_REJECT_DISCARD_OLDEST },
};

/* Each has this many places, and jobs 0 to PLACES - 1 fill them. */
#define PLACES 3

static const struct {
	const char *name;
	struct kpool_config config;
} shapes[] = {
	{ "fifo", { KPOOL_PRESET_FIXED(1, 2) } },
	{ "priority", { KPOOL_PRESET_FIXED(1, 2), .priority_queue = true } },
	{ "ordered", { KPOOL_PRESET_SINGLE(2) } },
	{ "handoff", { KPOOL_PRESET_CACHED(3) } },
	{ "queue-first", { .core_threads = 1, .max_threads = 2, .queue_capacity = 1,
			   .growth = KPOOL_GROW_QUEUE_FIRST } },
};

PARAMS(every_policy_and_shape, AXIS(policies), AXIS(shapes));

static enum kpool_reject ask_for_caller_runs(struct kpool *pool, struct kpool_task *task,
					     bool may_sleep)
{
	return KPOOL_REJECT_CALLER_RUNS;
}

static struct fixture *start_shaped(struct kunit *test)
{
	struct kpool_config config = ROW(test, shapes)->config;

	config.on_drop = job_dropped;
	config.quiet_rejections = true;
	config.reject = ROW(test, policies)->policy;
	/* The only way for an ordered pool to meet this policy. */
	if (config.ordered && config.reject == KPOOL_REJECT_CALLER_RUNS) {
		config.reject = KPOOL_REJECT_ABORT;
		config.on_reject = ask_for_caller_runs;
	}
	return fixture_start(test, &config);
}

static void fill(struct fixture *f)
{
	occupy(f, 0, 0);
	feed_held(f, 1, PLACES - 1);
	AWAIT(f, stats(f)->active == limits_of(f).max_threads);
}

static unsigned long waiting(struct fixture *f)
{
	stats(f);
	return f->stats.promised + f->stats.queued;
}

static long submit_as_batch(struct job *job)
{
	struct kpool_task *task = &job->timer.task;
	int result;

	return kpool_submit_batch(job->f->pool, &task, 1, &result) ? 0 : result;
}

static long submit_in_hardirq(struct job *job)
{
	return call_in_hardirq(job->f, op_submit, job->index);
}

static long submit_as_member(struct job *job)
{
	return kpool_group_submit(&job->f->groups[1], &job->timer.task);
}

static long submit_as_member_no_wait(struct job *job)
{
	return kpool_group_submit_wait(&job->f->groups[1], &job->timer.task, 0);
}

/* Every submit that neither waits nor forces. */
static const op_t submits[] = {
	op_submit, op_submit_no_wait, submit_as_batch, submit_in_hardirq, submit_as_member,
	submit_as_member_no_wait,
};

static void task_on_a_worker_keeps_its_place(struct kunit *test)
{
	struct fixture *f = start_shaped(test);
	unsigned long queued;
	unsigned int i;

	fill(f);
	queued = stats(f)->queued;
	for (i = 0; i < ARRAY_SIZE(submits); i++) {
		KUNIT_EXPECT_EQ_MSG(test, submits[i](&f->jobs[0]), 0, "%ps", submits[i]);
		KUNIT_EXPECT_EQ(test, stats(f)->queued, queued);
		KUNIT_EXPECT_EQ(test, stats(f)->promised, 1);
		KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[0]), KPOOL_REMOVED | KPOOL_RUNNING);
	}

	/* Its rerun takes nobody's place, */
	feed(f, 0, 0);
	if (op_cancel(&f->jobs[1]) == KPOOL_REMOVED)
		feed(f, 1, 1);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);

	/* and nobody takes its own. */
	for (i = PLACES; i < 3 * PLACES; i++)
		op_submit_no_wait(&f->jobs[i]);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 2 * PLACES);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, PLACES + 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
}

static long resubmit_every_other_time(struct job *job)
{
	return count_of(&job->starts) % 2 ? op_submit(job) : 0;
}

/* Returns how often more tasks waited than the pool has places. */
static long reuse_jobs(struct job *job)
{
	struct kpool_stats now;
	long excesses = 0;
	unsigned int i;

	for (i = 0; i < 60; i++) {
		op_submit_no_wait(&job->f->jobs[(i + 3 * job->index) % 16]);
		kpool_get_stats(job->f->pool, &now);
		excesses += now.promised + now.queued > PLACES;
		cond_resched();
	}
	return excesses;
}

/* No job is initialised again, and the fixture notices a drop or a run beside a run. */
static void bound_holds_for_reused_tasks_that_resubmit_themselves(struct kunit *test)
{
	struct fixture *f = start_shaped(test);
	unsigned int i;

	for (i = 0; i < 16; i++)
		set_body(f, i, resubmit_every_other_time, i);
	race_start(f, reuse_jobs);
	KUNIT_EXPECT_EQ(test, race_finish(f), 0);
	await_idle(f);
	KUNIT_EXPECT_LE(test, stats(f)->largest, limits_of(f).max_threads);
}

static const struct {
	const char *name;
	struct kpool_config config;
} growing[] = {
	{ "eager", { .max_threads = 4, .queue_capacity = 1 } },
	{ "handoff", { KPOOL_PRESET_CACHED(4) } },
	{ "below the core", { KPOOL_PRESET_FIXED(4, 1), .lazy_start = true } },
};

PARAMS(every_growing_pool, AXIS(growing));

static void rerun_starts_no_thread(struct kunit *test)
{
	struct fixture *f = fixture_start(test, &ROW(test, growing)->config);

	occupy(f, 0, 0);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, stats(f)->threads, 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
	KUNIT_EXPECT_EQ(test, stats(f)->largest, 1);
}

static const struct {
	const char *name;
	struct kpool_config config;
} queues[] = {
	{ "fifo", { KPOOL_PRESET_FIXED(1, 2) } },
	{ "priority", { KPOOL_PRESET_FIXED(1, 2), .priority_queue = true } },
	{ "ordered", { KPOOL_PRESET_SINGLE(2) } },
};

/* The jobs that are submitted while job 0 runs. */
static const struct {
	const char *name;
} sequences[] = { { "012" }, { "102" }, { "120" } };

PARAMS(every_queue_and_sequence, AXIS(sequences), AXIS(queues));

static void rerun_starts_in_its_turn(struct kunit *test)
{
	struct fixture *f = fixture_start(test, &ROW(test, queues)->config);
	const char *sequence = ROW(test, sequences)->name, *digit;

	occupy(f, 0, 0);
	for (digit = sequence; *digit; digit++)
		feed(f, *digit - '0', *digit - '0');
	drain(f);
	KUNIT_EXPECT_STREQ(test, &f->order[1], sequence);
}

/* The job that is in a caller's hands, and so has no place. */
#define PLACELESS 5

static struct call *reject_it(struct fixture *f)
{
	fill(f);
	return call_asleep(f, op_submit_no_wait, PLACELESS);
}

static struct call *evict_it(struct fixture *f)
{
	occupy(f, 0, 0);
	feed(f, PLACELESS, PLACELESS);
	feed(f, 1, 1);
	return call_asleep(f, op_submit_no_wait, 2);
}

static long cancel_group_slowly(struct job *job)
{
	return kpool_group_cancel(&job->f->groups[0], job_return_and_act, NULL) != 1;
}

static struct call *hand_it_back(struct fixture *f)
{
	struct call *cancel;

	occupy(f, 0, 0);
	KUNIT_ASSERT_EQ(f->test, op_group_submit(&f->jobs[PLACELESS]), 0);
	cancel = call_asleep(f, cancel_group_slowly, 0);
	feed(f, 1, 2);
	return cancel;
}

static const struct errand {
	const char *name;
	enum kpool_reject policy;
	struct call *(*begin)(struct fixture *f);
} errands[] = {
	{ "caller-run", KPOOL_REJECT_CALLER_RUNS, reject_it },
	{ "discard", KPOOL_REJECT_DISCARD, reject_it },
	{ "eviction", KPOOL_REJECT_DISCARD_OLDEST, evict_it },
	{ "hand-back with abort", KPOOL_REJECT_ABORT, hand_it_back },
	{ "hand-back with caller-runs", KPOOL_REJECT_CALLER_RUNS, hand_it_back },
	{ "hand-back with discard", KPOOL_REJECT_DISCARD, hand_it_back },
	{ "hand-back with discard-oldest", KPOOL_REJECT_DISCARD_OLDEST, hand_it_back },
};

static const struct {
	const char *name;
	bool by_priority;
} orders[] = { { "fifo" }, { "priority", true } };

PARAMS(every_errand, AXIS(errands));
PARAMS(every_errand_and_order, AXIS(errands), AXIS(orders));

/* Leaves the pool full, with jobs 1 and 2 queued, and a caller holding the placeless job. */
static struct fixture *start_errand(struct kunit *test, bool by_priority, struct call **caller)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 2), .priority_queue = by_priority,
				  .reject = ROW(test, errands)->policy,
				  .on_drop = job_drop_and_act, .quiet_rejections = true);

	hold(f, PLACELESS);
	*caller = ROW(test, errands)->begin(f);
	return f;
}

static long submit_within_two_ticks(struct job *job)
{
	return kpool_submit_wait(job->f->pool, &job->timer.task, 2);
}

static void task_in_a_callers_hands_needs_a_place(struct kunit *test)
{
	struct call *caller, *waiter;
	struct fixture *f = start_errand(test, ROW(test, orders)->by_priority, &caller);
	int started = starts(f, PLACELESS), dropped = count_of(&f->drops);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(submits); i++)
		KUNIT_ASSERT_EQ_MSG(test, call(f, submits[i], PLACELESS), -EAGAIN, "%ps",
				    submits[i]);
	KUNIT_EXPECT_EQ(test, call(f, submit_within_two_ticks, PLACELESS), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, count_of(&f->drops), dropped);

	waiter = call_asleep(f, op_submit_wait, PLACELESS);
	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[1]), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);

	/* It has that place now, and cannot be evicted from it. */
	for (i = 10; i < 10 + PLACES; i++) {
		submit(f, i);
		KUNIT_EXPECT_EQ(test, waiting(f), PLACES - 1);
	}
	release(f, 0);
	release(f, 2);
	AWAIT(f, !stats(f)->active && waiting(f) == 1);
	KUNIT_EXPECT_EQ(test, starts(f, PLACELESS), started);

	drain(f);
	KUNIT_EXPECT_EQ(test, call_finish(caller), 0);
	KUNIT_EXPECT_EQ(test, runs(f, PLACELESS), started + 1);
}

/* Gives the number of submits that got anything but -EAGAIN. */
static long resubmit_in_every_way(struct job *job)
{
	long others = op_submit_wait(job) != -EAGAIN;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(submits); i++)
		others += submits[i](job) != -EAGAIN;
	job->body = NULL;
	return others;
}

static void task_in_a_callers_hands_cannot_push_itself_in(struct kunit *test)
{
	struct call *caller;
	struct fixture *f = start_errand(test, false, &caller);

	set_body(f, PLACELESS, resubmit_in_every_way, PLACELESS);
	release(f, PLACELESS);
	KUNIT_EXPECT_EQ(test, call_finish(caller), 0);
	KUNIT_EXPECT_NULL(test, f->jobs[PLACELESS].body);
	KUNIT_EXPECT_EQ(test, f->jobs[PLACELESS].result, 0);
	KUNIT_EXPECT_EQ(test, stats(f)->in_flight, PLACES);
}

/* The workers are idle, yet none of these tasks can start. */
static void tasks_behind_their_own_caller_runs_fill_the_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 2), .quiet_rejections = true,
				  .reject = KPOOL_REJECT_CALLER_RUNS);
	unsigned int i;

	fill(f);
	for (i = 10; i < 10 + 2 * PLACES; i++) {
		hold(f, i);
		call_asleep(f, op_submit_no_wait, i);
	}
	for (i = 0; i < PLACES; i++)
		release(f, i);
	AWAIT(f, counters(f)->completed == PLACES);

	for (i = 0; i < 2 * PLACES; i++) {
		KUNIT_EXPECT_EQ(test, submit(f, 10 + i), i < PLACES ? 0 : -EAGAIN);
		AWAIT(f, is_asleep(thread_of(f, 0)));
	}
	KUNIT_EXPECT_EQ(test, submit(f, 0), -EAGAIN);
	KUNIT_EXPECT_EQ(test, waiting(f), PLACES);
	drain(f);
	KUNIT_EXPECT_EQ(test, counters(f)->completed, 2 * PLACES);
}

static struct kunit_case bound_cases[] = {
	KUNIT_CASE_PARAM(task_on_a_worker_keeps_its_place, every_policy_and_shape),
	KUNIT_CASE_PARAM(bound_holds_for_reused_tasks_that_resubmit_themselves,
			 every_policy_and_shape),
	KUNIT_CASE_PARAM(rerun_starts_no_thread, every_growing_pool),
	KUNIT_CASE_PARAM(rerun_starts_in_its_turn, every_queue_and_sequence),
	KUNIT_CASE_PARAM(task_in_a_callers_hands_needs_a_place, every_errand_and_order),
	KUNIT_CASE_PARAM(task_in_a_callers_hands_cannot_push_itself_in, every_errand),
	KUNIT_CASE(tasks_behind_their_own_caller_runs_fill_the_pool),
	{}
};

FIXTURE_SUITE(bound);
