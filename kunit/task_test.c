// SPDX-License-Identifier: GPL-2.0
/* What a task may do to itself, and the order in which tasks start. */
#include <linux/slab.h>

#include "core/shard.h"
#include "steps.h"

struct request {
	struct kpool_task task;
	struct fixture *f;
};

static void free_request(struct kpool_task *task)
{
	struct request *request = container_of(task, struct request, task);
	struct fixture *f = request->f;

	kfree(request);
	kpool_report_error(f->pool, -EIO);
	count_up(&f->runs);
}

static void drop_request(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
			 bool may_sleep)
{
	kfree(container_of(task, struct request, task));
	count_up(&fixture_of(pool)->drops);
}

static void count_failure(struct kpool *pool, kpool_fn_t fn, int error)
{
	if (fn == free_request && error == -EIO)
		count_up(&fixture_of(pool)->events);
}

static int submit_request(struct fixture *f)
{
	struct request *request = kmalloc(sizeof(*request), GFP_KERNEL | __GFP_NOFAIL);
	int err;

	request->f = f;
	kpool_task_init(&request->task, free_request);
	err = kpool_group_submit_wait(&f->groups[0], &request->task, 0);
	if (err)
		kfree(request);
	return err;
}

static long submit_requests(struct job *job)
{
	unsigned int i, accepted = 0;

	for (i = 0; i < 100; i++)
		accepted += !submit_request(job->f);
	return accepted;
}

/* KASAN is the judge of what the pool touches. */
static const enum kpool_reject policies[] = {
	KPOOL_REJECT_CALLER_RUNS, KPOOL_REJECT_DISCARD, KPOOL_REJECT_DISCARD_OLDEST,
};

KUNIT_ARRAY_PARAM(policies, policies, NULL);

static void task_may_free_itself_under_every_policy(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4), .reject = ELEMENT(test, policies),
				  .on_drop = drop_request, .after_task = count_failure);
	long accepted;

	occupy(f, 0, 1);
	accepted = call(f, submit_requests, 0);
	release_for_good(f);
	race_start(f, submit_requests);
	accepted += race_finish(f);
	await_idle(f);

	KUNIT_EXPECT_EQ(test, accepted, 500);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs) + count_of(&f->drops), 502);
	KUNIT_EXPECT_EQ(test, count_of(&f->events), counters(f)->completed - 2);
	KUNIT_EXPECT_EQ(test, kpool_group_wait(&f->groups[0], 0), 0);
}

/* Returns with job 0 running, and its second run set aside by another worker. */
static void run_and_resubmit(struct fixture *f)
{
	occupy(f, 0, 0);
	feed(f, 0, 0);
	feed(f, 1, 1);
	AWAIT(f, runs(f, 1));
}

static void submit_of_a_running_task_gives_one_more_run_afterwards(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));

	run_and_resubmit(f);
	KUNIT_EXPECT_EQ(test, submit(f, 0), -EALREADY);
	KUNIT_EXPECT_EQ(test, starts(f, 0), 1);
	KUNIT_EXPECT_EQ(test, stats(f)->promised, 1);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 2);
}

static void submit_of_a_running_task_is_forced(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, KPOOL_HANDOFF));

	occupy(f, 0, 0);
	KUNIT_EXPECT_EQ(test, submit(f, 1), -EAGAIN);
	KUNIT_EXPECT_EQ(test, submit(f, 0), 0);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "00");
}

static void rerun_can_be_cancelled(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));

	run_and_resubmit(f);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), KPOOL_REMOVED | KPOOL_RUNNING);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), KPOOL_RUNNING);
	drain(f);
	KUNIT_EXPECT_EQ(test, runs(f, 0), 1);
}

static void rerun_keeps_its_turn(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 4));

	run_and_resubmit(f);
	occupy(f, 2, 2);
	feed(f, 3, 4);
	release(f, 0);
	release(f, 0);
	AWAIT(f, runs(f, 4));
	KUNIT_EXPECT_STREQ(test, f->order, "012034");
}

static void task_that_resubmits_itself_starves_nobody(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4));

	set_body(f, 0, op_submit, 0);
	occupy(f, 0, 0);
	feed(f, 1, 2);
	release(f, 0);
	AWAIT(f, starts(f, 0) == 2);
	KUNIT_EXPECT_STREQ(test, f->order, "0120");
}

static long yield_the_cpu(struct job *job)
{
	schedule();
	return 0;
}

static long submit_job_nine_often(struct job *job)
{
	unsigned int i, accepted = 0;

	for (i = 0; i < 1000; i++) {
		accepted += !submit(job->f, 9);
		count_up(&job->f->events);
		cond_resched();
	}
	return accepted;
}

static void task_never_runs_beside_itself_under_racing_submits(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(4, 1));
	long accepted;
	int submits;

	set_body(f, 9, yield_the_cpu, 9);
	race_start(f, submit_job_nine_often);
	/* A slow race is not a stuck one, so the time limit is on each submit. */
	for (submits = 0; submits < 1000 * NR_RACERS; submits++)
		AWAIT(f, count_of(&f->events) > submits);
	accepted = race_finish(f);
	await_idle(f);
	KUNIT_EXPECT_EQ(test, runs(f, 9), accepted);
	KUNIT_EXPECT_EQ(test, count_of(&f->overlaps), 0);
}

static void second_life(struct kpool_task *task)
{
	count_up(&job_of(task)->f->runs);
}

static void reinitialised_task_is_a_new_task(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, KPOOL_HANDOFF));

	occupy(f, 0, 0);
	kpool_task_init(task_at(f, 0), second_life);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), 0);
	feed(f, 0, 0);
	KUNIT_EXPECT_EQ(test, call(f, op_flush_task, 0), 0);
	KUNIT_EXPECT_EQ(test, count_of(&f->runs), 1);
	KUNIT_EXPECT_EQ(test, call(f, op_cancel_sync, 0), 0);

	/* It is not running, so its submit is not forced. */
	occupy(f, 1, 1);
	KUNIT_EXPECT_EQ(test, submit(f, 0), -EAGAIN);
}

/* The pool numbers its tasks' lives, and the numbers come round again. */
static void task_is_new_however_often_it_is_reinitialised(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));
	unsigned int life;

	occupy(f, 0, 0);
	/* Skips the 65,000 lives in between. */
	raw_spin_lock_irq(&f->pool->shards[0]->lock);
	f->pool->shards[0]->runs.births -= 4;
	raw_spin_unlock_irq(&f->pool->shards[0]->lock);

	for (life = 0; life < 8; life++) {
		kpool_task_init(task_at(f, 0), second_life);
		feed(f, 0, 0);
		KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 0)), KPOOL_REMOVED);
	}
}

static void idle_task_outlives_its_pool(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 1));

	feed(f, 0, 0);
	call_finish(destroy_start(f));
	START_OTHER(f, KPOOL_PRESET_FIXED(1, 1));
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->other, task_at(f, 0)), 0);
	KUNIT_EXPECT_EQ(test, kpool_submit(f->other, task_at(f, 0)), 0);
	AWAIT(f, runs(f, 0) == 2);
}

static int mailbox;

static long read_the_mailbox(struct job *job)
{
	return READ_ONCE(mailbox);
}

static void run_sees_writes_made_before_any_submit(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(2, 1));
	int round, letter = 0, i;

	set_body(f, 0, read_the_mailbox, 0);
	for (round = 0; round < 100; round++) {
		/* The last submit of a round may well get -EALREADY. */
		for (i = 0; i <= round % 7; i++) {
			int err;

			WRITE_ONCE(mailbox, ++letter);
			err = submit(f, 0);
			KUNIT_ASSERT_TRUE(test, !err || err == -EALREADY);
		}
		await_idle(f);
		KUNIT_ASSERT_EQ(test, result_of(f, 0), letter);
	}
}

static void ordered_pool_keeps_submission_order(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SINGLE(8));

	occupy(f, 0, 0);
	feed(f, 1, 2);
	feed(f, 0, 0);
	KUNIT_ASSERT_EQ(test, kpool_submit_force(f->pool, task_at(f, 3)), 0);
	feed(f, 4, 4);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "012034");
}

static void held_drop(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		      bool may_sleep)
{
	job_dropped(pool, task, reason, may_sleep);
	wait_for_completion(&job_of(task)->gate);
}

static void ordered_pool_lets_nothing_pass_a_task_that_waits_for_its_drop(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_SINGLE(1), .reject = KPOOL_REJECT_DISCARD,
				  .on_drop = held_drop);

	feed_held(f, 0, 0);
	feed(f, 1, 1);
	call_asleep(f, op_submit_no_wait, 2);
	KUNIT_ASSERT_EQ(test, kpool_submit_force(f->pool, task_at(f, 2)), 0);
	KUNIT_ASSERT_EQ(test, kpool_submit_force(f->pool, task_at(f, 3)), 0);
	release(f, 0);
	AWAIT(f, counters(f)->completed >= 2 && is_asleep(thread_of(f, 1)));
	KUNIT_EXPECT_EQ(test, starts(f, 3), 0);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "0123");
}

/* Submits a job for each digit, from job @first on, with the digit as its priority. */
static void feed_by_priority(struct fixture *f, unsigned int first, const char *priorities)
{
	for (; *priorities; priorities++, first++) {
		KUNIT_ASSERT_EQ(f->test,
				kpool_task_set_priority(task_at(f, first), *priorities - '0'), 0);
		feed(f, first, first);
	}
}

static void priority_queue_serves_the_most_urgent_then_the_oldest(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 8), .priority_queue = true);

	occupy(f, 0, 0);
	feed_by_priority(f, 1, "02130312");
	KUNIT_EXPECT_EQ(test, submit(f, 9), -EAGAIN);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "046283715");
}

static void new_priority_counts_from_the_next_submit(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 8), .priority_queue = true);

	occupy(f, 0, 0);
	feed_by_priority(f, 1, "012");
	KUNIT_EXPECT_EQ(test, kpool_task_set_priority(task_at(f, 1), 3), 0);
	KUNIT_EXPECT_EQ(test, kpool_task_set_priority(task_at(f, 2), 3), 0);
	KUNIT_EXPECT_EQ(test, kpool_task_set_priority(task_at(f, 2), KPOOL_MAX_PRIORITY + 1),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, kpool_cancel(f->pool, task_at(f, 2)), KPOOL_REMOVED);
	feed(f, 2, 2);
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "0231");
}

static void most_urgent_task_gets_the_new_thread(struct kunit *test)
{
	struct fixture *f = START(test, .core_threads = 1, .max_threads = 2, .queue_capacity = 2,
				  .priority_queue = true, .growth = KPOOL_GROW_QUEUE_FIRST);

	occupy(f, 0, 0);
	feed_by_priority(f, 1, "130");
	AWAIT(f, runs(f, 3));
	KUNIT_EXPECT_STREQ(test, f->order, "0213");
}

static void discard_oldest_evicts_the_least_urgent(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 3), .priority_queue = true,
				  .reject = KPOOL_REJECT_DISCARD_OLDEST, .on_drop = job_dropped);

	occupy(f, 0, 0);
	feed_by_priority(f, 1, "311021");
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 4, KPOOL_DROP_DISCARDED));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 2, KPOOL_DROP_EVICTED));
	KUNIT_EXPECT_TRUE(test, dropped_once(f, 3, KPOOL_DROP_EVICTED));
	drain(f);
	KUNIT_EXPECT_STREQ(test, f->order, "0156");
}

static void rerun_starves_no_task_of_equal_or_higher_priority(struct kunit *test)
{
	struct fixture *f = START(test, KPOOL_PRESET_FIXED(1, 4), .priority_queue = true);

	set_body(f, 0, op_submit, 0);
	hold(f, 0);
	feed_by_priority(f, 0, "1012");
	release(f, 0);
	AWAIT(f, starts(f, 0) == 2);
	KUNIT_EXPECT_STREQ(test, f->order, "0320");
}

static struct kunit_case task_cases[] = {
	KUNIT_CASE_PARAM(task_may_free_itself_under_every_policy, policies_gen_params),
	KUNIT_CASE(submit_of_a_running_task_gives_one_more_run_afterwards),
	KUNIT_CASE(submit_of_a_running_task_is_forced),
	KUNIT_CASE(rerun_can_be_cancelled),
	KUNIT_CASE(rerun_keeps_its_turn),
	KUNIT_CASE(task_that_resubmits_itself_starves_nobody),
	KUNIT_CASE(task_never_runs_beside_itself_under_racing_submits),
	KUNIT_CASE(reinitialised_task_is_a_new_task),
	KUNIT_CASE(task_is_new_however_often_it_is_reinitialised),
	KUNIT_CASE(idle_task_outlives_its_pool),
	KUNIT_CASE(run_sees_writes_made_before_any_submit),
	KUNIT_CASE(ordered_pool_keeps_submission_order),
	KUNIT_CASE(ordered_pool_lets_nothing_pass_a_task_that_waits_for_its_drop),
	KUNIT_CASE(priority_queue_serves_the_most_urgent_then_the_oldest),
	KUNIT_CASE(new_priority_counts_from_the_next_submit),
	KUNIT_CASE(most_urgent_task_gets_the_new_thread),
	KUNIT_CASE(discard_oldest_evicts_the_least_urgent),
	KUNIT_CASE(rerun_starves_no_task_of_equal_or_higher_priority),
	{}
};

FIXTURE_SUITE(task);
