// SPDX-License-Identifier: GPL-2.0
/* A worker's life: set-up, the loop that runs tasks, and tear-down. */
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/sched/stat.h>

#include "callback.h"
#include "idle.h"
#include "outcome.h"
#include "placement.h"
#include "renewal.h"
#include "worker.h"

static __always_inline void kpool_execute(struct kpool *pool, struct kpool_thread *thread,
					  struct kpool_task *task)
	__must_hold(&pool->lock)
{
	struct kpool_run *run = &thread->worker.run;
	bool sample = kpool_time_start(pool, task);
	u64 start = pool->times.clock, end = 0;

	kpool_start(pool, &thread->worker, task);
	kpool_commit(pool);

	if (unlikely(pool->config.before_task))
		pool->config.before_task(pool, task);
	kpool_call_task(pool, run);
	if (unlikely(pool->config.after_task))
		pool->config.after_task(pool, run->fn, run->error);
	kpool_check_leaks(pool, run->fn, &thread->clean);
	kpool_check_seat(thread);

	/* Read here, so that a wait for the lock is no run time. */
	if (unlikely(sample || run->started != jiffies))
		end = ktime_get_mono_fast_ns();

	kpool_lock(pool);
	if (unlikely(end))
		kpool_record(pool, KPOOL_RUN_TIME, end - min(end, start), sample);
	kpool_finish(pool, &thread->worker);
}

/* Returns true if a promised task has been dealt with, and is not to run. */
static bool kpool_divert(struct kpool *pool, struct kpool_task *task)
	__must_hold(&pool->lock)
{
	if (task->flags & KPOOL_TASK_FATE) {
		kpool_withdraw(pool, task);
		kpool_drop(pool, task, kpool_fate_of(task), true);
	} else if (task->group->cancelled) {
		/* Its canceller is on the way. There can be many, so break the hold. */
		kpool_move(pool, task, KPOOL_PROMISED, KPOOL_PARKED);
		kpool_relax(pool);
	} else {
		return false;
	}
	return true;
}

/* Once a tick at least, or a worker that never sleeps would keep tracers from detaching. */
static __always_inline bool kpool_needs_rest(const struct kpool_thread *thread)
{
	return unlikely(need_resched() || thread->rested_at != jiffies);
}

/* Without the lock. The worker counts as free, so no task is refused or waits for it. */
static void kpool_rest(struct kpool_thread *thread)
{
	cond_resched_tasks_rcu_qs();
	kpool_place_self(thread);
	thread->rested_at = jiffies;
}

/* Spins for a while in the hope of saving a wake-up, unless the CPU is wanted. */
static void kpool_poll(struct kpool *pool, struct kpool_worker *worker)
	__must_hold(&pool->lock)
{
	u64 end = local_clock() + pool->config.idle_poll_us * NSEC_PER_USEC;

	kpool_set_poller(pool, worker);
	kpool_commit(pool);
	while (READ_ONCE(worker->state) == KPOOL_WORKER_IDLE && single_task_running() &&
	       local_clock() < end)
		cpu_relax();
	kpool_lock(pool);
	kpool_set_poller(pool, NULL);
}

/* Returns with the worker awake or dismissed, and says whether it has slept. */
static bool kpool_idle(struct kpool *pool, struct kpool_thread *thread)
	__must_hold(&pool->lock)
{
	struct kpool_worker *worker = &thread->worker;
	bool slept = false;

	kpool_enter_idle(pool, worker);
	if (pool->config.idle_poll_us && !pool->idle.poller)
		kpool_poll(pool, worker);

	while (worker->state == KPOOL_WORKER_IDLE) {
		/* No barrier: the waker takes the lock. */
		__set_current_state(TASK_IDLE);
		kpool_commit(pool);
		schedule();
		kpool_rest(thread);
		slept = true;
		kpool_lock(pool);
	}
	kpool_left_idle(pool, worker);
	return slept;
}

static int kpool_rebuild(struct kpool *pool, struct kpool_thread *thread)
{
	/* This may be the one worker that reclaim is waiting for. */
	unsigned int scope = pool->config.reclaim_safe ? memalloc_noio_save() : 0;
	void *data = NULL;
	int err;

	err = kpool_call_setup(thread, &data);
	if (!err) {
		swap(data, thread->data);
		if (pool->config.worker_teardown)
			pool->config.worker_teardown(pool, data);
	}
	if (pool->config.reclaim_safe)
		memalloc_noio_restore(scope);
	return err;
}

static void kpool_renew(struct kpool *pool, struct kpool_thread *thread)
	__must_hold(&pool->lock)
{
	unsigned int generation = pool->renewal.generation;
	int err;

	kpool_commit(pool);
	err = kpool_rebuild(pool, thread);
	kpool_lock(pool);
	kpool_end_renewal_turn(pool, &thread->worker, generation, err);
}

/* Sees to everything but tasks, and sleeps, until one can start. False if dismissed. */
static __always_inline bool kpool_await_task(struct kpool *pool, struct kpool_thread *thread)
	__must_hold(&pool->lock)
{
	bool rested = false;

	do {
		kpool_settle(pool);
		if (kpool_room_is_due(pool)) {
			kpool_call_room(pool);
		} else if (unlikely(pool->renewal.nr_stale) &&
			   kpool_take_renewal_turn(pool, &thread->worker)) {
			kpool_renew(pool, thread);
		} else if (unlikely(!kpool_can_start(pool))) {
			rested = kpool_idle(pool, thread);
		} else if (kpool_needs_rest(thread) && !rested) {
			kpool_commit(pool);
			kpool_rest(thread);
			kpool_lock(pool);
			rested = true;
		} else {
			return true;
		}
	} while (thread->worker.state != KPOOL_WORKER_DISMISSED);
	return false;
}

static void kpool_serve(struct kpool *pool, struct kpool_thread *thread)
{
	struct kpool_task *task;

	kpool_save_context(&thread->clean);
	trace_kpool_worker_start(pool->name, thread->id);

	/* One task ends and the next begins in a single hold of the lock. */
	kpool_lock(pool);
	kpool_worker_ready(pool, &thread->worker);
	while (kpool_await_task(pool, thread)) {
		task = list_first_entry(&pool->tasks.promised, struct kpool_task, node);
		if (likely(!(task->flags & KPOOL_TASK_FATE) && !task->group) ||
		    !kpool_divert(pool, task))
			kpool_execute(pool, thread, task);
	}
	kpool_commit(pool);

	if (pool->config.worker_teardown)
		pool->config.worker_teardown(pool, thread->data);
	trace_kpool_worker_exit(pool->name, thread->id);
}

int kpool_worker_main(void *arg)
{
	struct kpool_thread *thread = arg;
	struct kpool *pool = thread->pool;
	int err = 0;

	current->flags |= kpool_task_flags(pool);
	/* A setter may have come between the spawner's placing and its listing of us. */
	kpool_rest(thread);
	if (pool->config.worker_setup)
		err = kpool_call_setup(thread, &thread->data);
	if (!err)
		kpool_serve(pool, thread);

	/* The pool outlives this thread, because destroy joins it. */
	kpool_lock(pool);
	kpool_worker_exited(pool, &thread->worker, err);
	kpool_commit(pool);
	return 0;
}
