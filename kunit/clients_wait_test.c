// SPDX-License-Identifier: GPL-2.0
/* What a submit gets when it is its group that keeps it out. */
#include "clients.h"

/* In both, threads are idle, job 0 runs, 1 and 2 are held, and the group takes no more. */
static const struct squeeze {
	const char *name;
	unsigned int capacity, max_waiting;
} squeezes[] = {
	{ "group full", 16, 2 },
	{ "queue full", 2, 0 },
};

/* Each makes one place: in round 0 with jobs 0 to 2 in the group, and in round 1 with 3 too. */
static void end_the_run(struct fixture *f, unsigned int round)
{
	release(f, round);
}

static void cancel_the_newest(struct fixture *f, unsigned int round)
{
	KUNIT_EXPECT_EQ(f->test, op_cancel(&f->jobs[2 + round]), KPOOL_REMOVED);
}

static void raise_max_running(struct fixture *f, unsigned int round)
{
	limit_group(f, 0, 2 + round, ROW(f->test, squeezes)->max_waiting);
}

static const struct relief {
	const char *name;
	void (*make_room)(struct fixture *f, unsigned int round);
} reliefs[] = {
	{ "a run ends", end_the_run },
	{ "a cancel", cancel_the_newest },
	{ "a higher limit", raise_max_running },
};

PARAMS(every_layout, AXIS(layouts));
PARAMS(unpinned, AXIS(unpinned_layouts));
PARAMS(every_squeeze, AXIS(layouts), AXIS(squeezes));
PARAMS(unpinned_squeeze, AXIS(unpinned_layouts), AXIS(squeezes));
PARAMS(every_relief, AXIS(unpinned_layouts), AXIS(squeezes), AXIS(reliefs));

static struct fixture *start_squeezed(struct kunit *test, struct kpool_config *config)
{
	struct fixture *f;

	config->core_threads = 6;
	config->max_threads = 6;
	config->queue_capacity = ROW(test, squeezes)->capacity;
	f = start_clients(test, config);
	limit_group(f, 0, 1, ROW(test, squeezes)->max_waiting);
	hold_all(f, 1, 2);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 2);
	return f;
}

#define START_SQUEEZED(test, ...) start_squeezed(test, &(struct kpool_config){ __VA_ARGS__ })

static void expect_room_calls(struct fixture *f, int count)
{
	AWAIT(f, count_of(&f->room_calls) >= count);
	await_ticks(f);
	KUNIT_EXPECT_EQ(f->test, count_of(&f->room_calls), count);
}

static void room_goes_to_a_waiter_and_then_to_the_callback(struct kunit *test)
{
	struct fixture *f = START_SQUEEZED(test, .on_room = count_room_call);
	struct call *waiter;

	/* A shard with room in its queue may tell of it before another's waiter has taken it. */
	if (!is_sharing(test) || ROW(test, squeezes)->max_waiting)
		KUNIT_EXPECT_EQ(test, join(f, 0, 4), -EAGAIN);
	waiter = block_in(f, op_join_waiting, 3);
	ROW(test, reliefs)->make_room(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	expect_room_calls(f, 0);

	if (is_sharing(test))
		KUNIT_EXPECT_EQ(test, join(f, 0, 4), -EAGAIN);
	ROW(test, reliefs)->make_room(f, 1);
	expect_room_calls(f, 1);
	KUNIT_EXPECT_EQ(test, join(f, 0, 4), 0);
	drain(f);
	kpool_shutdown(f->pool);
	expect_room_calls(f, 1);
}

static void waiters_keep_their_order_and_hold_up_no_other_client(struct kunit *test)
{
	struct fixture *f = START_SQUEEZED(test, .on_room = count_room_call);
	struct call *first = block_in(f, op_join_waiting, 3);
	struct call *second = block_in(f, op_join_waiting, 4);

	enlist(f, 1, 5, 5);
	AWAIT(f, runs(f, 5));
	feed(f, 6, 6);
	AWAIT(f, runs(f, 6));

	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(first), 0);
	expect_waiting(f, second);
	release(f, 1);
	KUNIT_EXPECT_EQ(test, call_finish(second), 0);
	expect_order(f, "0561234");
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 0);
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 0);
}

static long op_join_briefly(struct job *job)
{
	return move_to(here) ?: kpool_group_submit_wait(&job->f->groups[0], &job->timer.task, 2);
}

static long op_join_interruptibly(struct job *job)
{
	return move_to(here) ?:
	       kpool_group_submit_wait_state(&job->f->groups[0], &job->timer.task,
					     MAX_SCHEDULE_TIMEOUT, TASK_INTERRUPTIBLE);
}

static void waiter_leaves_for_its_own_reasons_and_the_next_moves_up(struct kunit *test)
{
	struct fixture *f = START_SQUEEZED(test);
	struct call *signalled, *cancelled, *patient;

	KUNIT_EXPECT_EQ(test, op_group_submit_no_wait(&f->jobs[3]), -EAGAIN);
	KUNIT_EXPECT_EQ(test, call(f, op_join_briefly, 3), -ETIMEDOUT);
	signalled = block_in(f, op_join_interruptibly, 3);
	cancelled = block_in(f, op_join_waiting, 4);
	patient = block_in(f, op_join_waiting, 5);

	call_signal(patient, SIGKILL);
	call_signal(signalled, SIGUSR1);
	KUNIT_EXPECT_EQ(test, call_finish(signalled), -EINTR);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 4), 0);
	KUNIT_EXPECT_EQ(test, call_finish(cancelled), -ECANCELED);
	expect_waiting(f, patient);
	release(f, 0);
	KUNIT_EXPECT_EQ(test, call_finish(patient), 0);
	expect_order(f, "0125");
}

static void removing_the_limits_admits_every_waiter(struct kunit *test)
{
	struct fixture *f = START_SQUEEZED(test);
	struct call *first = block_in(f, op_join_waiting, 3);
	struct call *second = block_in(f, op_join_waiting, 4);

	limit_group(f, 0, 0, 0);
	KUNIT_EXPECT_EQ(test, call_finish(first), 0);
	KUNIT_EXPECT_EQ(test, call_finish(second), 0);
	AWAIT(f, runs(f, 3) && runs(f, 4));
}

static enum kpool_reject policy_of_case(struct kpool *pool, struct kpool_task *task, bool may_sleep)
{
	return count_of(&fixture_of(pool)->events);
}

static void each_policy_applies(struct kunit *test)
{
	struct fixture *f = START_SQUEEZED(test, .on_reject = policy_of_case,
					   .on_drop = job_dropped, .on_room = count_room_call);

	atomic_set(&f->events, KPOOL_REJECT_ABORT);
	KUNIT_EXPECT_EQ(test, join(f, 0, 3), -EAGAIN);

	/* It would pass those that are held. */
	atomic_set(&f->events, KPOOL_REJECT_CALLER_RUNS);
	KUNIT_EXPECT_EQ(test, op_group_submit_no_wait(&f->jobs[3]), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kpool_group_error(&f->groups[0]), 0);

	atomic_set(&f->events, KPOOL_REJECT_DISCARD);
	KUNIT_EXPECT_EQ(test, join(f, 0, 3), 0);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 3, KPOOL_DROP_DISCARDED));
	KUNIT_EXPECT_EQ(test, kpool_group_error(&f->groups[0]), -ECANCELED);

	atomic_set(&f->events, KPOOL_REJECT_DISCARD_OLDEST);
	KUNIT_EXPECT_EQ(test, join(f, 0, 4), 0);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 1, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 2);
	KUNIT_EXPECT_EQ(test, counters(f)->rejected, 4);
	expect_room_calls(f, 0);
	expect_order(f, "024");
}

static void caller_runs_what_a_group_with_several_threads_refuses(struct kunit *test)
{
	const struct squeeze *squeeze = ROW(test, squeezes);
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(6, squeeze->capacity),
					  .reject = KPOOL_REJECT_CALLER_RUNS);

	limit_group(f, 0, 2, squeeze->max_waiting);
	occupy_as_member(f, 0);
	occupy_as_member(f, 1);
	enlist(f, 0, 2, 3);
	KUNIT_EXPECT_EQ(test, join(f, 0, 4), -EAGAIN);
	KUNIT_EXPECT_EQ(test, op_group_submit_no_wait(&f->jobs[4]), 0);
	KUNIT_EXPECT_PTR_EQ(test, thread_of(f, 4), current);
	KUNIT_EXPECT_EQ(test, counters(f)->caller_ran, 1);
	expect_unstarted(f, 2, 3);
}

static void discard_oldest_evicts_from_the_group_that_is_over_its_limit(struct kunit *test)
{
	struct fixture *f = START_ONE_THREAD(test, .queue_capacity = 16, .on_drop = job_dropped,
					     .reject = KPOOL_REJECT_DISCARD_OLDEST);

	limit_group(f, 0, 1, 2);
	limit_group(f, 1, 1, 0);
	occupy(f, 0, 0);
	feed(f, 1, 1);
	enlist(f, 1, 2, 3);
	enlist(f, 0, 4, 7);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 4, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 5, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_EQ(test, kpool_group_error(&f->groups[1]), 0);
	expect_order(f, "012637");
}

static void discard_oldest_spares_a_forced_member(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 8), .on_drop = job_dropped,
					  .reject = KPOOL_REJECT_DISCARD_OLDEST);

	limit_group(f, 0, 1, 1);
	occupy_as_member(f, 0);
	KUNIT_ASSERT_EQ(test, kpool_group_schedule(&f->groups[0], timer_at(f, 1), 0), 0);
	enlist(f, 0, 2, 2);
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 2, KPOOL_DROP_DISCARDED));
	expect_order(f, "01");
}

static void group_cancel_answers_waiters_and_hands_back_in_order(struct kunit *test)
{
	struct fixture *f = START_SQUEEZED(test);
	struct call *first = block_in(f, op_join_waiting, 3);
	struct call *second = block_in(f, op_join_waiting, 4);

	KUNIT_EXPECT_EQ(test, kpool_group_cancel(&f->groups[0], job_returned, NULL), 2);
	KUNIT_EXPECT_EQ(test, call_finish(first), -ECANCELED);
	KUNIT_EXPECT_EQ(test, call_finish(second), -ECANCELED);
	KUNIT_EXPECT_EQ(test, stats(f)->queued, 0);
	expect_order(f, "012");
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 1);
}

static void shutdown_answers_everybody_and_runs_what_is_held(struct kunit *test)
{
	struct fixture *f = START_SQUEEZED(test, .on_room = count_room_call);
	struct call *first, *second;

	KUNIT_EXPECT_EQ(test, join(f, 0, 3), -EAGAIN);
	first = block_in(f, op_join_waiting, 3);
	second = block_in(f, op_join_waiting, 4);
	kpool_shutdown(f->pool);
	KUNIT_EXPECT_EQ(test, call_finish(first), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, call_finish(second), -ESHUTDOWN);
	expect_room_calls(f, 1);
	expect_unstarted(f, 1, 2);
	expect_order(f, "012");
	KUNIT_EXPECT_EQ(test, count_of(&f->room_calls), 1);
}

static void shutdown_now_answers_everybody_and_hands_back_what_is_held(struct kunit *test)
{
	struct fixture *f = START_SQUEEZED(test, .on_room = count_room_call);
	struct call *waiter;

	KUNIT_EXPECT_EQ(test, join(f, 0, 3), -EAGAIN);
	waiter = block_in(f, op_join_waiting, 3);
	enlist(f, 0, 0, 0);
	KUNIT_EXPECT_EQ(test, kpool_shutdown_now(f->pool, job_returned, NULL), 3);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), -ESHUTDOWN);
	expect_room_calls(f, 1);
	expect_order(f, "0120");
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 1);
}

/* The queue stays full of the second group's tasks, so only a thread can take the first's. */
static void group_that_falls_below_its_limit_passes_a_full_queue(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(4, 2),
					  .on_room = count_room_call);
	struct call *waiter;

	limit_group(f, 0, 1, 0);
	limit_group(f, 1, 1, 0);
	hold_all(f, 0, 4);
	enlist(f, 1, 0, 2);
	occupy_as_member(f, 3);
	KUNIT_EXPECT_EQ(test, join(f, 0, 5), -EAGAIN);
	waiter = block_in(f, op_join_waiting, 4);

	release(f, 3);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	expect_room_calls(f, 0);
	release(f, 4);
	expect_room_calls(f, 1);
	KUNIT_EXPECT_EQ(test, join(f, 0, 5), 0);
	drain(f);
	expect_room_calls(f, 1);
}

static long op_join_here(struct job *job)
{
	return move_to(here) ?: op_group_submit(job);
}

/* Here the shard is full. There a thread is idle, which is of no use to the group. */
static void group_is_refused_beside_another_shards_idle_thread(struct kunit *test)
{
	struct fixture *f = START_CLIENTS(test, KPOOL_PRESET_FIXED(2, 2),
					  .sharding = KPOOL_SHARD_CPU, .on_room = count_room_call);
	struct call *waiter;

	limit_group(f, 0, 1, 0);
	occupy_as_member(f, 0);
	enlist(f, 0, 1, 2);
	KUNIT_ASSERT_EQ(test, call(f, op_join_here, 3), -EAGAIN);
	waiter = block_in(f, op_join_waiting, 3);
	feed(f, 4, 4);
	AWAIT(f, runs(f, 4));
	expect_room_calls(f, 0);

	KUNIT_EXPECT_EQ(test, op_cancel(&f->jobs[2]), KPOOL_REMOVED);
	KUNIT_EXPECT_EQ(test, call_finish(waiter), 0);
	expect_order(f, "0413");
	expect_room_calls(f, 1);
}

static struct kunit_case clients_wait_cases[] = {
	KUNIT_CASE_PARAM(room_goes_to_a_waiter_and_then_to_the_callback, every_relief),
	KUNIT_CASE_PARAM(waiters_keep_their_order_and_hold_up_no_other_client, every_squeeze),
	KUNIT_CASE_PARAM(waiter_leaves_for_its_own_reasons_and_the_next_moves_up, unpinned_squeeze),
	KUNIT_CASE_PARAM(removing_the_limits_admits_every_waiter, unpinned_squeeze),
	KUNIT_CASE_PARAM(each_policy_applies, every_squeeze),
	KUNIT_CASE_PARAM(caller_runs_what_a_group_with_several_threads_refuses, unpinned_squeeze),
	KUNIT_CASE_PARAM(discard_oldest_evicts_from_the_group_that_is_over_its_limit, unpinned),
	KUNIT_CASE(discard_oldest_spares_a_forced_member),
	KUNIT_CASE_PARAM(group_cancel_answers_waiters_and_hands_back_in_order, unpinned_squeeze),
	KUNIT_CASE_PARAM(shutdown_answers_everybody_and_runs_what_is_held, every_squeeze),
	KUNIT_CASE_PARAM(shutdown_now_answers_everybody_and_hands_back_what_is_held,
			 unpinned_squeeze),
	KUNIT_CASE_PARAM(group_that_falls_below_its_limit_passes_a_full_queue, every_layout),
	KUNIT_CASE(group_is_refused_beside_another_shards_idle_thread),
	{}
};

FIXTURE_SUITE(clients_wait);
