// SPDX-License-Identifier: GPL-2.0
/* Sequences: steps that run in parallel, and are done in order. */
#include <linux/slab.h>

#include "clients.h"

#define NR_STAGES	10
#define LAPS		5
#define STREAM		200

/* A step that runs as the job with its number. Its done function can be held as job DONE(). */
#define DONE(stage)	(NR_STAGES + (stage))
#define BLOCKER		DONE(NR_STAGES)

struct stage {
	struct kpool_step step;
	struct job *job;
	op_t on_done;
	long result;		/* once: of that */
	atomic_t dones;		/* counted as each begins */
};

/* Cases run one at a time. */
static struct line {
	struct kpool_sequence sequence, other;
	struct stage stages[NR_STAGES];
	atomic_t inside, length;
	char order[32];		/* of the done calls, as digits */
} line;

static struct stage *stage_of(struct kpool_step *step)
{
	return container_of(step, struct stage, step);
}

static struct kpool_task *task_of_stage(unsigned int stage)
{
	return &line.stages[stage].step.task;
}

static void stage_run(struct kpool_step *step)
{
	job_run(&stage_of(step)->job->timer.task);
}

static void stage_done(struct kpool_step *step)
{
	struct stage *stage = stage_of(step);
	struct fixture *f = stage->job->f;
	struct job *gate = &f->jobs[DONE(stage->job->index)];

	might_sleep();
	if (count_up(&line.inside) > 1 || count_of(&stage->job->inside))
		count_up(&f->overlaps);
	line.order[atomic_fetch_inc(&line.length) % (sizeof(line.order) - 1)] =
		'0' + stage->job->index;
	count_up(&stage->dones);
	if (READ_ONCE(gate->held))
		wait_for_completion(&gate->gate);
	if (stage->on_done)
		WRITE_ONCE(stage->result, stage->on_done(stage->job));
	atomic_dec(&line.inside);
}

static void stage_dropped(struct kpool *pool, struct kpool_task *task,
			  enum kpool_drop_reason reason, bool may_sleep)
{
	job_dropped(pool, &stage_of(to_kpool_step(task))->job->timer.task, reason, may_sleep);
}

static void stage_returned(struct kpool_task *task, void *arg)
{
	job_returned(&stage_of(to_kpool_step(task))->job->timer.task, arg);
}

static struct fixture *with_line(struct fixture *f)
{
	unsigned int i;

	memset(&line, 0, sizeof(line));
	kpool_sequence_init(&line.sequence, f->pool);
	kpool_sequence_init(&line.other, f->pool);
	for (i = 0; i < NR_STAGES; i++) {
		line.stages[i].job = &f->jobs[i];
		kpool_step_init(&line.stages[i].step, stage_run, stage_done);
	}
	return f;
}

#define START_LINE(test, ...) with_line(START_CLIENTS(test, __VA_ARGS__))

static int append(unsigned int stage)
{
	return kpool_sequence_submit(&line.sequence, &line.stages[stage].step);
}

static int dones(unsigned int stage)
{
	return count_of(&line.stages[stage].dones);
}

static void start_stage(struct fixture *f, unsigned int stage)
{
	hold(f, stage);
	KUNIT_ASSERT_EQ_MSG(f->test, append(stage), 0, "step %u", stage);
	await_starts(f, stage, stage);
}

/* Returns with the steps between their two functions. */
static void finish_early(struct fixture *f, unsigned int first, unsigned int last)
{
	unsigned int active = stats(f)->active;

	for (; first <= last; first++) {
		KUNIT_ASSERT_EQ_MSG(f->test, append(first), 0, "step %u", first);
		AWAIT(f, runs(f, first) && stats(f)->active == active);
	}
}

static long op_append(struct job *job)
{
	return append(job->index);
}

static long op_append_waiting(struct job *job)
{
	return move_to(here) ?: kpool_group_submit_wait(&line.sequence.group,
							task_of_stage(job->index),
							MAX_SCHEDULE_TIMEOUT);
}

static long op_await_line(struct job *job)
{
	return kpool_group_wait(&line.sequence.group, MAX_SCHEDULE_TIMEOUT);
}

static long op_cancel_stage(struct job *job)
{
	return kpool_cancel(job->f->pool, task_of_stage(job->index));
}

static void expect_done(struct fixture *f, const char *order)
{
	release_for_good(f);
	KUNIT_EXPECT_EQ(f->test, call(f, op_await_line, 0), 0);
	KUNIT_EXPECT_STREQ(f->test, line.order, order);
}

/* Step 0 is queued, and its one thread is stuck. The more urgent 1 and 2 have run. */
static struct fixture *start_overtaken(struct kunit *test)
{
	struct fixture *f = with_line(START_ONE_THREAD(test, .queue_capacity = 16,
						       .priority_queue = true,
						       .reject = KPOOL_REJECT_DISCARD_OLDEST,
						       .on_drop = stage_dropped));
	unsigned int stage;

	occupy(f, BLOCKER, BLOCKER);
	for (stage = 0; stage < 3; stage++) {
		KUNIT_ASSERT_EQ(test, kpool_task_set_priority(task_of_stage(stage), 2 * !!stage),
				0);
		KUNIT_ASSERT_EQ(test, append(stage), 0);
	}
	KUNIT_ASSERT_EQ(test, kpool_task_set_priority(task_at(f, BLOCKER + 1), 1), 0);
	feed_held(f, BLOCKER + 1, BLOCKER + 1);
	release(f, BLOCKER);
	await_starts(f, BLOCKER + 1, BLOCKER + 1);
	KUNIT_EXPECT_EQ(test, count_of(&line.length), 0);
	return f;
}

static void by_cancel(struct fixture *f)
{
	KUNIT_EXPECT_EQ(f->test, op_cancel_stage(&f->jobs[0]), KPOOL_REMOVED);
}

static void by_interrupt(struct fixture *f)
{
	KUNIT_EXPECT_EQ(f->test, call_in_hardirq(f, op_cancel_stage, 0), KPOOL_REMOVED);
}

static void by_expiry(struct fixture *f)
{
	SET_LIMIT(f, max_wait_ms, 1);
	AWAIT(f, dropped_once(f, 0, KPOOL_DROP_EXPIRED));
}

static void by_eviction(struct fixture *f)
{
	KUNIT_ASSERT_EQ(f->test, kpool_group_set_limits(&line.sequence.group, 0, 3), 0);
	KUNIT_EXPECT_EQ(f->test, append(3), 0);
	KUNIT_EXPECT_TRUE(f->test, dropped_once(f, 0, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_EQ(f->test, op_cancel_stage(&f->jobs[3]), KPOOL_REMOVED);
}

static void by_group_cancel(struct fixture *f)
{
	KUNIT_EXPECT_EQ(f->test, kpool_group_cancel(&line.sequence.group, stage_returned, NULL), 1);
}

static void by_shutdown_now(struct fixture *f)
{
	KUNIT_EXPECT_EQ(f->test, kpool_shutdown_now(f->pool, stage_returned, NULL), 1);
}

static const struct removal {
	const char *name;
	void (*remove)(struct fixture *f);
} removals[] = {
	{ "cancel", by_cancel },
	{ "cancel in a hard interrupt", by_interrupt },
	{ "expiry", by_expiry },
	{ "eviction", by_eviction },
	{ "group cancel", by_group_cancel },
	{ "shutdown_now", by_shutdown_now },
};

PARAMS(every_layout, AXIS(layouts));
PARAMS(unpinned, AXIS(unpinned_layouts));
PARAMS(every_removal, AXIS(unpinned_layouts), AXIS(removals));

static void steps_that_finish_in_reverse_are_done_in_order(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(4, 8));
	unsigned int stage;

	for (stage = 0; stage < 4; stage++) {
		KUNIT_ASSERT_EQ(test, move_to(stage % 2 ? there : here), 0);
		start_stage(f, stage);
	}
	for (stage = 3; stage; stage--) {
		release(f, stage);
		AWAIT(f, stats(f)->active == stage);
	}
	KUNIT_EXPECT_EQ(test, count_of(&line.length), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 3);
	expect_done(f, "0123");
	KUNIT_EXPECT_EQ(test, kpool_group_error(&line.sequence.group), 0);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 0);
}

static void done_call_waits_for_the_one_before_to_return(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(4, 8));

	hold(f, DONE(0));
	KUNIT_ASSERT_EQ(test, append(0), 0);
	AWAIT(f, dones(0));
	finish_early(f, 1, 2);
	KUNIT_EXPECT_EQ(test, count_of(&line.length), 1);
	expect_done(f, "012");
}

static void first_step_leaves_no_gap_though_no_worker_comes(struct kunit *test)
{
	struct fixture *f = start_overtaken(test);

	ROW(test, removals)->remove(f);
	KUNIT_EXPECT_EQ(test, call(f, op_await_line, 0), 0);
	KUNIT_EXPECT_STREQ(test, line.order, "12");
	KUNIT_EXPECT_EQ(test, kpool_group_error(&line.sequence.group), -ECANCELED);
	drain(f);
	KUNIT_EXPECT_EQ(test, starts(f, 0), 0);
}

static void steps_in_the_middle_leave_no_gap_and_can_come_again(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(2, 16), .on_drop = stage_dropped,
				       .reject = KPOOL_REJECT_DISCARD);
	unsigned int stage;

	KUNIT_ASSERT_EQ(test, kpool_group_set_limits(&line.sequence.group, 0, 3), 0);
	start_stage(f, 0);
	start_stage(f, 1);
	for (stage = 2; stage <= 5; stage++)
		KUNIT_EXPECT_EQ(test, append(stage), 0);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 5, KPOOL_DROP_DISCARDED));
	for (stage = 2; stage <= 3; stage++)
		KUNIT_EXPECT_EQ(test, op_cancel_stage(&f->jobs[stage]), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, append(5), 0);
	KUNIT_EXPECT_EQ(test, append(2), 0);
	expect_done(f, "01452");
}

static void step_that_has_started_is_done_whatever_is_cancelled(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(4, 8));

	start_stage(f, 0);
	finish_early(f, 1, 1);
	KUNIT_EXPECT_EQ(test, op_cancel_stage(&f->jobs[0]), KPOOL_RUNNING);
	KUNIT_EXPECT_FALSE(test, op_cancel_stage(&f->jobs[1]) & KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, kpool_group_cancel(&line.sequence.group, stage_returned, NULL), 0);
	KUNIT_EXPECT_EQ(test, append(2), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, stage_returned, NULL), 0);
	expect_done(f, "01");
}

static long op_another_lap(struct job *job)
{
	return dones(job->index) < LAPS ? op_append(job) : 0;
}

static void done_function_may_submit_its_step_again(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(4, 16));
	unsigned int stage;

	for (stage = 0; stage < 3; stage++)
		line.stages[stage].on_done = op_another_lap;
	start_stage(f, 0);
	finish_early(f, 1, 2);
	expect_done(f, "012012012012012");
}

struct parcel {
	struct kpool_step step;
	struct fixture *f;
	int number;
};

static void parcel_run(struct kpool_step *step)
{
	struct parcel *parcel = container_of(step, struct parcel, step);

	if (parcel->number % 7 == 0)
		schedule_timeout_uninterruptible(1);
	count_up(&parcel->f->runs);
}

/* The count stops at the first that is out of turn. */
static void parcel_done(struct kpool_step *step)
{
	struct parcel *parcel = container_of(step, struct parcel, step);

	atomic_cmpxchg(&parcel->f->events, parcel->number, parcel->number + 1);
	kfree(parcel);
}

static void send_parcel(struct fixture *f, struct kpool_sequence *sequence, int number)
{
	struct parcel *parcel = kmalloc(sizeof(*parcel), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(f->test, parcel);
	parcel->f = f;
	parcel->number = number;
	kpool_step_init(&parcel->step, parcel_run, parcel_done);
	KUNIT_ASSERT_EQ(f->test, kpool_group_submit_wait(&sequence->group, &parcel->step.task,
							 fixture_patience()), 0);
}

/* KASAN sees any later touch. */
static void steps_are_freed_when_done_and_the_sequence_when_empty(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 4));
	struct kpool_sequence *sequence;
	int number = 0;

	while (number < STREAM) {
		sequence = kmalloc(sizeof(*sequence), GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, sequence);
		kpool_sequence_init(sequence, f->pool);
		do {
			if (number % 10 == 0)
				KUNIT_ASSERT_EQ(test, move_to(number % 20 ? there : here), 0);
			send_parcel(f, sequence, number);
		} while (++number % 20);
		KUNIT_ASSERT_EQ(test, kpool_group_wait(&sequence->group, fixture_patience()), 0);
		kfree(sequence);
		KUNIT_ASSERT_EQ(test, count_of(&f->events), number);
	}
}

/* Done call 1 is held. Destroy may begin once the others are asleep in the pool. */
static void expect_waits_to_cover(struct fixture *f, void (*bring_its_turn)(struct fixture *f))
{
	struct call *waits[4];
	unsigned int i;

	hold(f, DONE(1));
	waits[0] = call_asleep(f, op_flush, 0);
	waits[1] = call_asleep(f, op_drain, 0);
	waits[2] = call_asleep(f, op_await_line, 0);
	bring_its_turn(f);
	AWAIT(f, dones(1));
	release(f, BLOCKER + 1);
	release(f, BYSTANDER);
	for (i = 0; i < 3; i++)
		expect_waiting(f, waits[i]);

	waits[3] = destroy_asleep(f);
	expect_waiting(f, waits[3]);
	release(f, DONE(1));
	for (i = 0; i < ARRAY_SIZE(waits); i++)
		KUNIT_EXPECT_EQ(f->test, call_finish(waits[i]), 0);
}

static void by_its_end(struct fixture *f)
{
	release(f, 0);
}

static void waits_and_destroy_cover_a_workers_done_calls(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(4, 8));

	start_stage(f, 0);
	KUNIT_ASSERT_EQ(test, move_to(there), 0);
	finish_early(f, 1, 1);
	expect_waits_to_cover(f, by_its_end);
	KUNIT_EXPECT_STREQ(test, line.order, "01");
}

static void waits_and_destroy_cover_the_done_calls_after_a_cancel(struct kunit *test)
{
	expect_waits_to_cover(start_overtaken(test), by_cancel);
	KUNIT_EXPECT_STREQ(test, line.order, "12");
}

static void flush_awaits_its_own_steps_done_calls_and_no_later_ones(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(4, 8));
	struct call *first, *second;

	hold_all(f, DONE(1), DONE(2));
	start_stage(f, 0);
	first = call_asleep(f, op_flush, 0);
	start_stage(f, 1);
	second = call_asleep(f, op_flush, 0);
	release(f, 1);
	AWAIT(f, stats(f)->active == 1);
	finish_early(f, 2, 2);

	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(first), 0);
	expect_waiting(f, second);
	release(f, DONE(1));
	KUNIT_EXPECT_EQ(test, call_finish(second), 0);
	expect_done(f, "012");
}

static void pools_bound_covers_the_results_that_pile_up(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(2, 4), .on_room = count_room_call);
	struct call *waiter;

	start_stage(f, 0);
	finish_early(f, 1, 5);
	KUNIT_EXPECT_EQ(test, append(6), -EAGAIN);
	KUNIT_EXPECT_EQ(test, submit(f, BLOCKER), -EAGAIN);
	waiter = block_in(f, op_append_waiting, 6);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	expect_done(f, "0123456");
	AWAIT(f, count_of(&f->room_calls));
}

static void max_waiting_covers_the_results_that_pile_up(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(4, 16), .on_room = count_room_call);
	struct call *waiter;

	KUNIT_ASSERT_EQ(test, kpool_group_set_limits(&line.sequence.group, 0, 2), 0);
	start_stage(f, 0);
	finish_early(f, 1, 2);
	KUNIT_EXPECT_EQ(test, append(3), -EAGAIN);
	KUNIT_EXPECT_EQ(test, submit(f, BLOCKER), 0);
	waiter = block_in(f, op_append_waiting, 3);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	expect_done(f, "0123");
	AWAIT(f, count_of(&f->room_calls));
}

/* Its result would stay in the pool, which has no place for it. */
static void caller_runs_no_step(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(2, 2),
				       .reject = KPOOL_REJECT_CALLER_RUNS);

	start_stage(f, 0);
	finish_early(f, 1, 3);
	KUNIT_EXPECT_EQ(test, kpool_group_submit_wait(&line.sequence.group, task_of_stage(4), 0),
			-EAGAIN);
	KUNIT_EXPECT_EQ(test, kpool_group_submit_wait(&line.sequence.group, task_at(f, BLOCKER), 0),
			0);
	KUNIT_EXPECT_PTR_EQ(test, thread_of(f, BLOCKER), current);
	expect_done(f, "0123");
}

static void step_that_is_not_done_is_refused(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(2, 16));

	start_stage(f, 0);
	finish_early(f, 1, 1);
	start_stage(f, 2);
	KUNIT_ASSERT_EQ(test, append(3), 0);
	KUNIT_ASSERT_EQ(test, append(3), -EALREADY);
	KUNIT_ASSERT_EQ(test, append(1), -EBUSY);
	KUNIT_ASSERT_EQ(test, append(0), -EBUSY);
	expect_done(f, "0123");
}

static void append_on_room(struct kpool *pool)
{
	WRITE_ONCE(line.stages[2].result, append(2));
	count_room_call(pool);
}

/* The room that step 1 leaves is told of just before step 2's done call. */
static void step_is_refused_until_its_done_call_begins(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(2, 1), .on_room = append_on_room);

	start_stage(f, 0);
	finish_early(f, 1, 2);
	KUNIT_EXPECT_EQ(test, append(3), -EAGAIN);
	expect_done(f, "012");
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 1);
	KUNIT_EXPECT_EQ(test, READ_ONCE(line.stages[2].result), -EBUSY);
}

static void done_function_cannot_wait_for_its_sequence(struct kunit *test)
{
	struct fixture *f = start_overtaken(test);

	line.stages[1].on_done = op_await_line;
	line.stages[3].on_done = op_await_line;
	by_cancel(f);
	KUNIT_EXPECT_EQ(test, call(f, op_await_line, 0), 0);
	KUNIT_EXPECT_EQ(test, READ_ONCE(line.stages[1].result), -EDEADLK);

	KUNIT_ASSERT_EQ(test, append(3), 0);
	expect_done(f, "123");
	KUNIT_EXPECT_EQ(test, READ_ONCE(line.stages[3].result), -EDEADLK);
}

static void step_that_is_submitted_alone_is_done_at_once(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(2, 4));

	start_stage(f, 0);
	KUNIT_ASSERT_EQ(test, kpool_submit(f->pool, task_of_stage(1)), 0);
	AWAIT(f, stats(f)->in_flight == 1);
	expect_done(f, "10");
}

static void run_of_its_own_leaves_a_steps_turn_alone(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(2, 4));

	start_stage(f, 0);
	finish_early(f, 1, 1);
	KUNIT_ASSERT_EQ(test, kpool_submit(f->pool, task_of_stage(1)), 0);
	AWAIT(f, stats(f)->in_flight == 1);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 1);
	expect_done(f, "101");
}

static long op_cancel_stage_sync(struct job *job)
{
	return kpool_cancel_sync(NULL, task_of_stage(job->index));
}

static long op_flush_stage(struct job *job)
{
	return kpool_flush_task(NULL, task_of_stage(job->index));
}

static const struct {
	const char *name;
	op_t op;
	long result, from_inside;
} step_waits[] = {
	{ "cancel_sync", op_cancel_stage_sync, KPOOL_RUNNING, KPOOL_RUNNING },
	{ "flush_task", op_flush_stage, 0, -EDEADLK },
};

PARAMS(every_step_wait, AXIS(step_waits));

static void wait_for_a_step_lasts_until_it_is_done(struct kunit *test)
{
	struct fixture *f = with_line(START(test, KPOOL_PRESET_FIXED(2, 8)));
	struct call *early, *late;

	start_stage(f, 0);
	finish_early(f, 1, 1);
	KUNIT_EXPECT_EQ(test, kpool_task_busy(task_of_stage(1)), KPOOL_RUNNING);
	early = call_asleep(f, ROW(test, step_waits)->op, 1);

	hold(f, DONE(1));
	release(f, 0);
	AWAIT(f, dones(1));
	late = call_asleep(f, ROW(test, step_waits)->op, 1);
	KUNIT_EXPECT_FALSE(test, call_has_returned(early));

	release(f, DONE(1));
	KUNIT_EXPECT_EQ(test, call_finish(early), ROW(test, step_waits)->result);
	KUNIT_EXPECT_EQ(test, call_finish(late), ROW(test, step_waits)->result);
	expect_done(f, "01");
}

static void sequence_does_not_wait_for_its_own_steps(struct kunit *test)
{
	struct fixture *f = with_line(START(test, KPOOL_PRESET_FIXED(2, 8)));

	/* The first function of step 0, and the done function of step 1, both name step 1. */
	set_body(f, 0, ROW(test, step_waits)->op, 1);
	line.stages[1].on_done = ROW(test, step_waits)->op;
	start_stage(f, 0);
	finish_early(f, 1, 1);
	expect_done(f, "01");
	KUNIT_EXPECT_EQ(test, result_of(f, 0), ROW(test, step_waits)->from_inside);
	KUNIT_EXPECT_EQ(test, READ_ONCE(line.stages[1].result), ROW(test, step_waits)->from_inside);
}

static void refused_step_is_still_found_where_it_lingers(struct kunit *test)
{
	struct fixture *f = with_line(START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 8)));

	need_two_cpus(test);
	KUNIT_ASSERT_EQ(test, move_to(here), 0);
	start_stage(f, 0);
	finish_early(f, 1, 1);
	KUNIT_ASSERT_EQ(test, move_to(there), 0);
	KUNIT_EXPECT_EQ(test, append(1), -EBUSY);
	KUNIT_EXPECT_EQ(test, kpool_task_busy(task_of_stage(1)), KPOOL_RUNNING);
	expect_done(f, "01");
}

static void cancel_of_a_step_that_is_done_awaits_no_later_one(struct kunit *test)
{
	struct fixture *f = with_line(START(test, KPOOL_PRESET_FIXED(2, 8)));

	start_stage(f, 0);
	finish_early(f, 1, 1);
	hold(f, DONE(1));
	release(f, 0);
	AWAIT(f, dones(1));
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_stage_sync, 0), 0);
	expect_done(f, "01");
}

static long append_and_stay(struct job *job)
{
	int err = append(job->index);

	count_up(&job->f->events);
	wait_for_completion(&job->f->jobs[BLOCKER].gate);
	return err;
}

static void await_and_take_back(struct kpool_task *task, void *arg)
{
	kpool_cancel_sync(NULL, task);
	stage_returned(task, arg);
}

static long op_cancel_line(struct job *job)
{
	return kpool_group_cancel(&line.sequence.group, await_and_take_back, job->f);
}

static void hand_back_can_wait_for_the_done_call_that_resubmitted(struct kunit *test)
{
	struct fixture *f = with_line(START(test, KPOOL_PRESET_FIXED(2, 8)));
	struct call *canceller;

	hold(f, BLOCKER);
	line.stages[0].on_done = append_and_stay;
	KUNIT_ASSERT_EQ(test, append(0), 0);
	AWAIT(f, count_of(&f->events));
	canceller = call_asleep(f, op_cancel_line, 0);
	KUNIT_EXPECT_EQ(test, returns(f, 0), 0);
	release(f, BLOCKER);
	KUNIT_EXPECT_EQ(test, call_finish(canceller), 1);
	expect_done(f, "0");
}

static long op_append_to_other(struct job *job)
{
	return kpool_sequence_submit(&line.other, &line.stages[job->index].step);
}

/* Its worker goes on to the later done calls, of which there may be no end. */
static void step_that_joins_another_sequence_awaits_no_later_one(struct kunit *test)
{
	struct fixture *f = START_LINE(test, KPOOL_PRESET_FIXED(4, 8));

	line.stages[0].on_done = op_append_to_other;
	start_stage(f, 0);
	finish_early(f, 1, 1);
	hold(f, DONE(1));
	release(f, 0);
	AWAIT(f, dones(1) && starts(f, 0) == 2);

	line.stages[0].on_done = NULL;
	release(f, DONE(1));
	KUNIT_EXPECT_EQ(test, call(f, op_await_line, 0), 0);
	drain(f);
	KUNIT_EXPECT_STREQ(test, line.order, "010");
}

/* The kworker is kept in done call 1 until the others are due. */
static void done_calls_after_a_gap_take_turns_with_others_and_with_drops(struct kunit *test)
{
	struct fixture *f = start_overtaken(test);

	KUNIT_ASSERT_EQ(test, kpool_task_set_priority(task_of_stage(4), 2), 0);
	KUNIT_ASSERT_EQ(test, op_append_to_other(&f->jobs[3]), 0);
	KUNIT_ASSERT_EQ(test, op_append_to_other(&f->jobs[4]), 0);
	KUNIT_ASSERT_EQ(test, kpool_task_set_priority(task_at(f, BLOCKER + 2), 1), 0);
	feed_held(f, BLOCKER + 2, BLOCKER + 2);
	release(f, BLOCKER + 1);
	await_starts(f, BLOCKER + 2, BLOCKER + 2);

	hold_all(f, DONE(1), DONE(2));
	by_cancel(f);
	AWAIT(f, dones(1));
	KUNIT_ASSERT_EQ(test, op_cancel_stage(&f->jobs[3]), KPOOL_REMOVED);
	KUNIT_ASSERT_EQ(test, kpool_submit(f->pool, task_of_stage(5)), 0);
	SET_LIMIT(f, max_wait_ms, 1);
	AWAIT(f, stats(f)->queued == 3);

	release(f, DONE(1));
	AWAIT(f, dones(2));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 5, KPOOL_DROP_EXPIRED));
	expect_done(f, "142");
}

static struct kunit_case sequence_cases[] = {
	KUNIT_CASE_PARAM(step_that_joins_another_sequence_awaits_no_later_one, every_layout),
	KUNIT_CASE(done_calls_after_a_gap_take_turns_with_others_and_with_drops),
	KUNIT_CASE_PARAM(refused_step_is_still_found_where_it_lingers, every_layout),
	KUNIT_CASE(cancel_of_a_step_that_is_done_awaits_no_later_one),
	KUNIT_CASE(hand_back_can_wait_for_the_done_call_that_resubmitted),
	KUNIT_CASE_PARAM(wait_for_a_step_lasts_until_it_is_done, every_step_wait),
	KUNIT_CASE_PARAM(sequence_does_not_wait_for_its_own_steps, every_step_wait),
	KUNIT_CASE_PARAM(steps_that_finish_in_reverse_are_done_in_order, every_layout),
	KUNIT_CASE_PARAM(done_call_waits_for_the_one_before_to_return, unpinned),
	KUNIT_CASE_PARAM(first_step_leaves_no_gap_though_no_worker_comes, every_removal),
	KUNIT_CASE_PARAM(steps_in_the_middle_leave_no_gap_and_can_come_again, unpinned),
	KUNIT_CASE_PARAM(step_that_has_started_is_done_whatever_is_cancelled, unpinned),
	KUNIT_CASE_PARAM(done_function_may_submit_its_step_again, unpinned),
	KUNIT_CASE_PARAM(steps_are_freed_when_done_and_the_sequence_when_empty, every_layout),
	KUNIT_CASE_PARAM(waits_and_destroy_cover_a_workers_done_calls, every_layout),
	KUNIT_CASE_PARAM(waits_and_destroy_cover_the_done_calls_after_a_cancel, unpinned),
	KUNIT_CASE_PARAM(flush_awaits_its_own_steps_done_calls_and_no_later_ones, unpinned),
	KUNIT_CASE_PARAM(pools_bound_covers_the_results_that_pile_up, every_layout),
	KUNIT_CASE_PARAM(max_waiting_covers_the_results_that_pile_up, unpinned),
	KUNIT_CASE_PARAM(caller_runs_no_step, unpinned),
	KUNIT_CASE_PARAM(step_that_is_not_done_is_refused, unpinned),
	KUNIT_CASE(step_is_refused_until_its_done_call_begins),
	KUNIT_CASE(done_function_cannot_wait_for_its_sequence),
	KUNIT_CASE(step_that_is_submitted_alone_is_done_at_once),
	KUNIT_CASE(run_of_its_own_leaves_a_steps_turn_alone),
	{}
};

FIXTURE_SUITE(sequence);
