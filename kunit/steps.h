/* SPDX-License-Identifier: GPL-2.0 */
/* The words that cases are written in. Jobs go by their numbers. */
#ifndef KPOOL_STEPS_H
#define KPOOL_STEPS_H

#include <linux/sched/signal.h>

#include "fixture.h"

static inline struct job *job_of(struct kpool_task *task)
{
	return container_of(task, struct job, timer.task);
}

static inline struct fixture *fixture_of(struct kpool *pool)
{
	return kpool_data(pool);
}

static inline struct kpool_timer *timer_at(struct fixture *f, unsigned int job)
{
	return &f->jobs[job].timer;
}

static inline struct kpool_task *task_at(struct fixture *f, unsigned int job)
{
	return &f->jobs[job].timer.task;
}

/* Looking */

static inline const struct kpool_stats *stats(struct fixture *f)
{
	return fixture_stats(f, f->pool);
}

static inline const struct kpool_counters *counters(struct fixture *f)
{
	return &stats(f)->counters;
}

/* Acquire: pairs with count_up(), so that what was recorded before it can be read. */
static inline int count_of(const atomic_t *counter)
{
	return atomic_read_acquire(counter);
}

static inline int count_up(atomic_t *counter)
{
	return atomic_inc_return(counter);
}

static inline int starts(struct fixture *f, unsigned int job)
{
	return count_of(&f->jobs[job].starts);
}

static inline int runs(struct fixture *f, unsigned int job)
{
	return count_of(&f->jobs[job].runs);
}

static inline int drops(struct fixture *f, unsigned int job)
{
	return count_of(&f->jobs[job].drops);
}

static inline int returns(struct fixture *f, unsigned int job)
{
	return count_of(&f->jobs[job].returns);
}

static inline bool dropped_once(struct fixture *f, unsigned int job, enum kpool_drop_reason reason)
{
	return drops(f, job) == 1 && READ_ONCE(f->jobs[job].reason) == reason;
}

static inline struct task_struct *thread_of(struct fixture *f, unsigned int job)
{
	return READ_ONCE(f->jobs[job].thread);
}

/* Waits for the job's first run to end, and gives what its body returned. */
static inline long result_of(struct fixture *f, unsigned int job)
{
	AWAIT(f, runs(f, job));
	return READ_ONCE(f->jobs[job].result);
}

static inline struct kpool_limits limits_of(struct fixture *f)
{
	struct kpool_limits limits;

	kpool_get_limits(f->pool, &limits);
	return limits;
}

static inline int stall_reports(struct fixture *f)
{
	return fixture_log_count(f, "kpool: %s: stalled:", f->name);
}

static inline void await_health(struct fixture *f, enum kpool_health health)
{
	AWAIT(f, stats(f)->health == health);
}

/*
 * A thread that was not joined has usually exited too, so this also looks for
 * the mark that kthread_stop() leaves on it.
 */
static inline bool was_joined(struct task_struct *thread)
{
	/* An exiting thread may still change its other flags. */
	return (data_race(thread->flags) & PF_EXITING) && signal_pending(thread);
}

/* Acting */

static inline void apply_limits(struct fixture *f, const struct kpool_limits *limits)
{
	KUNIT_ASSERT_EQ(f->test, kpool_set_limits(f->pool, limits), 0);
}

#define SET_LIMIT(f, field, value)					\
	do {								\
		struct fixture *__f = (f);				\
		struct kpool_limits __limits = limits_of(__f);		\
									\
		__limits.field = (value);				\
		apply_limits(__f, &__limits);				\
	} while (0)

static inline void set_body(struct fixture *f, unsigned int job, op_t body, unsigned int target)
{
	f->jobs[job].body = body;
	f->jobs[job].target = &f->jobs[target];
}

/* From now on, each run of the job waits for a release(). */
static inline void hold(struct fixture *f, unsigned int job)
{
	WRITE_ONCE(f->jobs[job].held, true);
}

static inline void release(struct fixture *f, unsigned int job)
{
	complete(&f->jobs[job].gate);
}

static inline void release_for_good(struct fixture *f)
{
	unsigned int job;

	for (job = 0; job < NR_JOBS; job++)
		complete_all(&f->jobs[job].gate);
}

static inline int submit(struct fixture *f, unsigned int job)
{
	return kpool_submit(f->pool, task_at(f, job));
}

/* Submits jobs @first to @last, which must be accepted. */
static inline void feed(struct fixture *f, unsigned int first, unsigned int last)
{
	for (; first <= last; first++)
		KUNIT_ASSERT_EQ_MSG(f->test, submit(f, first), 0, "job %u", first);
}

static inline void feed_held(struct fixture *f, unsigned int first, unsigned int last)
{
	unsigned int job;

	for (job = first; job <= last; job++)
		hold(f, job);
	feed(f, first, last);
}

static inline void await_starts(struct fixture *f, unsigned int first, unsigned int last)
{
	for (; first <= last; first++)
		AWAIT(f, count_of(&f->jobs[first].inside));
}

/* Returns with each of the jobs held on a worker. */
static inline void occupy(struct fixture *f, unsigned int first, unsigned int last)
{
	feed_held(f, first, last);
	await_starts(f, first, last);
}

/* The same for one job, as a member of the first group. */
static inline void occupy_as_member(struct fixture *f, unsigned int job)
{
	hold(f, job);
	KUNIT_ASSERT_EQ(f->test, kpool_group_submit(&f->groups[0], task_at(f, job)), 0);
	await_starts(f, job, job);
}

static inline void feed_other(struct fixture *f, unsigned int job)
{
	KUNIT_ASSERT_EQ_MSG(f->test, kpool_submit(f->other, task_at(f, job)), 0, "job %u", job);
}

static inline void await_idle(struct fixture *f)
{
	AWAIT(f, !stats(f)->in_flight);
}

static inline void drain(struct fixture *f)
{
	release_for_good(f);
	await_idle(f);
}

static inline void await_ms(struct fixture *f, unsigned int ms)
{
	ktime_t end = ktime_add_ms(ktime_get(), ms);

	AWAIT(f, ktime_after(ktime_get(), end));
}

static inline void count_room_call(struct kpool *pool)
{
	count_up(&fixture_of(pool)->room_calls);
}

/* A call that may sleep without limit, made so that the case survives if it does. */
static inline long call(struct fixture *f, op_t op, unsigned int job)
{
	return call_finish(call_start(f, op, job));
}

/* The API as operations. Those on a group use the first. */

static inline long op_submit(struct job *job)
{
	return kpool_submit(job->f->pool, &job->timer.task);
}

static inline long op_submit_wait(struct job *job)
{
	return kpool_submit_wait(job->f->pool, &job->timer.task, MAX_SCHEDULE_TIMEOUT);
}

static inline long op_submit_no_wait(struct job *job)
{
	return kpool_submit_wait(job->f->pool, &job->timer.task, 0);
}

static inline long op_force(struct job *job)
{
	return kpool_submit_force(job->f->pool, &job->timer.task);
}

static inline long op_queue(struct job *job)
{
	return kpool_queue(job->f->pool, &job->timer.task);
}

static inline long op_mod_timer(struct job *job)
{
	return kpool_mod_timer(job->f->pool, &job->timer, 0);
}

static inline long op_task_flush(struct job *job)
{
	return kpool_task_flush(&job->timer.task);
}

static inline long op_group_submit(struct job *job)
{
	return kpool_group_submit(&job->f->groups[0], &job->timer.task);
}

static inline long op_group_submit_wait(struct job *job)
{
	return kpool_group_submit_wait(&job->f->groups[0], &job->timer.task, MAX_SCHEDULE_TIMEOUT);
}

static inline long op_group_submit_no_wait(struct job *job)
{
	return kpool_group_submit_wait(&job->f->groups[0], &job->timer.task, 0);
}

static inline long op_group_wait(struct job *job)
{
	return kpool_group_wait(&job->f->groups[0], MAX_SCHEDULE_TIMEOUT);
}

static inline long op_group_cancel_sync(struct job *job)
{
	return kpool_group_cancel_sync(&job->f->groups[0], job_returned, NULL);
}

static inline long op_cancel(struct job *job)
{
	return kpool_cancel(job->f->pool, &job->timer.task);
}

static inline long op_cancel_sync(struct job *job)
{
	return kpool_cancel_sync(job->f->pool, &job->timer.task);
}

static inline long op_flush_task(struct job *job)
{
	return kpool_flush_task(job->f->pool, &job->timer.task);
}

static inline long op_flush(struct job *job)
{
	return kpool_flush(job->f->pool);
}

static inline long op_drain(struct job *job)
{
	return kpool_drain(job->f->pool);
}

static inline long op_shutdown(struct job *job)
{
	kpool_shutdown(job->f->pool);
	return 0;
}

static inline long op_should_stop(struct job *job)
{
	return kpool_should_stop(job->f->pool);
}

static inline long op_await_termination(struct job *job)
{
	return kpool_await_termination(job->f->pool, MAX_SCHEDULE_TIMEOUT);
}

static inline long op_destroy(struct job *job)
{
	kpool_destroy(job->f->pool);
	return 0;
}

static inline struct call *destroy_start(struct fixture *f)
{
	stats(f);
	f->destroyed = true;
	return call_start(f, op_destroy, 0);
}

/* Returns with kpool_destroy() waiting for something. */
static inline struct call *destroy_asleep(struct fixture *f)
{
	struct call *destroy = destroy_start(f);

	KUNIT_ASSERT_TRUE(f->test, call_is_asleep(destroy));
	return destroy;
}

#endif /* KPOOL_STEPS_H */
