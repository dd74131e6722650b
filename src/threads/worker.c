// SPDX-License-Identifier: GPL-2.0
/* A worker's life: set-up, the loop that runs tasks, and tear-down. */
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/sched/stat.h>

#include "../core/guest.h"
#include "../core/idle.h"
#include "../core/outcome.h"
#include "../core/renewal.h"
#include "../core/shed.h"
#include "callback.h"
#include "placement.h"
#include "worker.h"

/* Not time_after(), which is false again once half the range has passed. */
static __always_inline bool kpool_has_ticked(unsigned long since)
{
	unsigned long now = jiffies;

	return now != since;
}

static noinline void kpool_note_run(struct kpool_shard *shard, u64 ns, bool sample)
{
	if (kpool_record_run(shard, ns, sample))
		kpool_weigh_run(shard, ns);
}

static noinline void kpool_call_hooked(struct kpool_shard *shard, struct kpool_run *run)
{
	struct kpool *pool = shard->pool;

	if (pool->config.before_task)
		pool->config.before_task(pool, run->task);
	kpool_call_task(shard, run);
	if (pool->config.after_task)
		pool->config.after_task(pool, run->fn, run->error);
}

/* Keeps the next task from inheriting what @callback has left on the worker. */
static void kpool_tidy(struct kpool_shard *shard, struct kpool_thread *thread, void *callback)
	__must_hold(&shard->lock)
{
	kpool_commit(shard);
	if (kpool_has_leaked(&thread->clean))
		kpool_report_leaks(shard->pool, callback, &thread->clean);
	kpool_check_seat(thread);
	kpool_lock(shard);
}

static noinline void kpool_tell_of_room(struct kpool_shard *shard, struct kpool_thread *thread)
	__must_hold(&shard->lock)
{
	kpool_settle(shard);
	if (!kpool_room_is_due(shard))
		return;
	kpool_call_room(shard);
	kpool_tidy(shard, thread, shard->pool->config.on_room);
}

static __always_inline void kpool_conclude(struct kpool_shard *shard, struct kpool_thread *thread,
					   bool guest, bool sample, u64 start)
	__acquires(&shard->lock)
{
	u64 end = 0;

	/* Read here, so that a wait for the lock is no run time. */
	if (unlikely(sample || kpool_has_ticked(thread->worker.run.started)))
		end = ktime_get_mono_fast_ns();

	kpool_give_way(shard);
	kpool_lock_irq(shard, thread->irq_flags);
	if (unlikely(end))
		kpool_note_run(shard, end - min(end, start), sample);
	kpool_finish(shard, &thread->worker, guest);
}

/* The way back to its seat can end behind a hog, so the worker first sees to all that it owes. */
static noinline void kpool_conclude_reseat(struct kpool_shard *shard, struct kpool_thread *thread,
					   bool guest, bool sample, u64 start)
	__acquires(&shard->lock)
{
	kpool_conclude(shard, thread, guest, sample, start);
	kpool_tell_of_room(shard, thread);
	kpool_commit(shard);
	kpool_check_seat(thread);
	kpool_lock(shard);
}

static __always_inline void kpool_execute(struct kpool_shard *shard, struct kpool_thread *thread,
					  struct kpool_task *task, bool guest, bool plain)
	__must_hold(&shard->lock)
{
	struct kpool_run *run = &thread->worker.run;
	bool sample = kpool_time_start(shard, task, plain);
	u64 start = shard->times.clock;

	kpool_start(shard, &thread->worker, task, guest, plain);
	kpool_commit(shard);

	if (unlikely(thread->hooked))
		kpool_call_hooked(shard, run);
	else
		kpool_call_task(shard, run);
	if (kpool_has_leaked(&thread->clean))
		kpool_report_leaks(shard->pool, run->fn, &thread->clean);

	if (kpool_off_seat(thread))
		kpool_conclude_reseat(shard, thread, guest, sample, start);
	else
		kpool_conclude(shard, thread, guest, sample, start);
}

/* Takes any promised task, and runs it unless it is not to run. */
static noinline void kpool_keep_promise(struct kpool_shard *shard, struct kpool_thread *thread,
					struct kpool_task *task, bool guest)
	__must_hold(&shard->lock)
{
	bool doomed = task->flags & KPOOL_TASK_DOOMED;

	if (doomed || kpool_has_expired(shard, task)) {
		kpool_withdraw(shard, task);
		kpool_count_dropper(shard, guest, 1);
		kpool_drop(shard, task, doomed ? KPOOL_DROP_SHUTDOWN : KPOOL_DROP_EXPIRED, true);
		kpool_count_dropper(shard, guest, -1);
		kpool_tidy(shard, thread, shard->pool->config.on_drop);
	} else if (task->group && READ_ONCE(task->group->cancelled)) {
		/* Its canceller is on the way. There can be many, so break the hold. */
		kpool_move_any(shard, task, KPOOL_PARKED);
		kpool_relax(shard);
	} else {
		kpool_execute(shard, thread, task, guest, false);
	}
}

/* Once a tick at least, or a worker that never sleeps would keep tracers from detaching. */
static __always_inline bool kpool_needs_rest(const struct kpool_thread *thread)
{
	return unlikely(need_resched() || kpool_has_ticked(thread->rested_at));
}

/* Without the lock. The worker counts as free, so no task is refused or waits for it. */
static void kpool_rest(struct kpool_thread *thread)
{
	cond_resched_tasks_rcu_qs();
	if (kpool_has_ticked(thread->rested_at))
		kpool_review_seat(thread);
	else
		kpool_check_seat(thread);
	thread->rested_at = jiffies;
}

/* Runs another shard's tasks until ours needs us. Returns false if no shard wants help. */
static noinline bool kpool_visit(struct kpool_shard *home, struct kpool_thread *thread)
	__must_hold(&home->lock)
{
	struct kpool_shard *host = kpool_leave_home(home, &thread->worker);
	bool pinned = kpool_is_pinned(home->pool), first = true;
	struct kpool_task *task;

	if (!host)
		return false;
	kpool_commit(home);
	if (pinned)
		kpool_change_seat(thread);

	kpool_lock(host);
	while ((task = kpool_task_for_guest(host))) {
		/* Each helper calls the next, as each woken worker wakes the next. */
		if (first && host->load.promised + host->load.queued > 1)
			kpool_ask_for_help(host);
		first = false;
		kpool_keep_promise(host, thread, task, true);
		kpool_tell_of_room(host, thread);
		if (kpool_is_missed(home) || kpool_needs_rest(thread))
			break;
	}
	kpool_leave_host(host, &thread->worker, home);
	kpool_commit(host);

	if (pinned)
		kpool_change_seat(thread);
	kpool_rest(thread);
	kpool_lock(home);
	kpool_count_away(home, -1);
	return true;
}

/* Spins for a while in the hope of saving a wake-up, unless the CPU is wanted. */
static void kpool_poll(struct kpool_shard *shard, struct kpool_worker *worker)
	__must_hold(&shard->lock)
{
	u64 end = local_clock() + shard->pool->config.idle_poll_us * NSEC_PER_USEC;

	kpool_set_poller(shard, worker);
	kpool_commit(shard);
	while (READ_ONCE(worker->state) == KPOOL_WORKER_IDLE && single_task_running() &&
	       local_clock() < end)
		cpu_relax();
	kpool_lock(shard);
	kpool_set_poller(shard, NULL);
}

/* Returns with the worker awake or dismissed, and says whether it has slept. */
static bool kpool_idle(struct kpool_shard *shard, struct kpool_thread *thread)
	__must_hold(&shard->lock)
{
	struct kpool_worker *worker = &thread->worker;
	bool slept = false;

	kpool_enter_idle(shard, worker);
	if (shard->pool->config.idle_poll_us && !shard->idle.poller)
		kpool_poll(shard, worker);

	while (worker->state == KPOOL_WORKER_IDLE) {
		/* No barrier: the waker takes the lock. */
		__set_current_state(TASK_IDLE);
		kpool_commit(shard);
		schedule();
		kpool_rest(thread);
		slept = true;
		kpool_lock(shard);
	}
	kpool_left_idle(shard, worker);
	return slept;
}

static int kpool_rebuild(struct kpool_shard *shard, struct kpool_thread *thread)
{
	/* This may be the one worker that reclaim is waiting for. */
	unsigned int scope = shard->pool->config.reclaim_safe ? memalloc_noio_save() : 0;
	void *data = NULL;
	int err;

	err = kpool_call_setup(thread, &data);
	if (!err) {
		swap(data, thread->data);
		if (shard->pool->config.worker_teardown)
			shard->pool->config.worker_teardown(shard->pool, data);
	}
	if (shard->pool->config.reclaim_safe)
		memalloc_noio_restore(scope);
	return err;
}

static void kpool_renew(struct kpool_shard *shard, struct kpool_thread *thread)
	__must_hold(&shard->lock)
{
	unsigned int generation = shard->renewal.generation;
	int err;

	kpool_commit(shard);
	err = kpool_rebuild(shard, thread);
	kpool_lock(shard);
	kpool_end_renewal_turn(shard, &thread->worker, generation, err);
}

/* Sees to everything but tasks, and sleeps, until one can start. False if dismissed. */
static __always_inline bool kpool_await_task(struct kpool_shard *shard, struct kpool_thread *thread)
	__must_hold(&shard->lock)
{
	bool rested = false;

	do {
		kpool_settle(shard);
		if (unlikely(shard->chores) && kpool_room_is_due(shard)) {
			kpool_tell_of_room(shard, thread);
		} else if (unlikely(shard->chores) &&
			   kpool_take_renewal_turn(shard, &thread->worker)) {
			kpool_renew(shard, thread);
		} else if (unlikely(!kpool_can_start(shard))) {
			rested = (kpool_any_backlog(shard->pool) && kpool_visit(shard, thread)) ||
				 kpool_idle(shard, thread);
		} else if (kpool_needs_rest(thread) && !rested) {
			kpool_commit(shard);
			kpool_rest(thread);
			kpool_lock(shard);
			kpool_visit(shard, thread);
			rested = true;
		} else {
			return true;
		}
	} while (thread->worker.state != KPOOL_WORKER_DISMISSED);
	return false;
}

static void kpool_serve(struct kpool_shard *shard, struct kpool_thread *thread)
{
	struct kpool_task *task;

	thread->hooked = thread->pool->config.before_task || thread->pool->config.after_task;
	kpool_save_context(&thread->clean);
	trace_kpool_worker_start(shard->pool->name, thread->id);

	/* One task ends and the next begins in a single hold of the lock. */
	kpool_lock(shard);
	thread->irq_flags = shard->irq_flags;
	kpool_worker_ready(shard, &thread->worker);
	while (kpool_await_task(shard, thread)) {
		task = list_first_entry(&shard->tasks.promised, struct kpool_task, node);
		if (likely(kpool_is_plain(task)))
			kpool_execute(shard, thread, task, false, true);
		else
			kpool_keep_promise(shard, thread, task, false);
	}
	kpool_commit(shard);

	if (shard->pool->config.worker_teardown)
		shard->pool->config.worker_teardown(shard->pool, thread->data);
	trace_kpool_worker_exit(shard->pool->name, thread->id);
}

int kpool_worker_main(void *arg)
{
	struct kpool_thread *thread = arg;
	struct kpool_shard *shard = thread->shard;
	int err = 0;

	current->flags |= kpool_task_flags(shard->pool);
	/* A setter may have come between the spawner's placing and its listing of us. */
	kpool_place_self(thread);
	if (shard->pool->config.worker_setup)
		err = kpool_call_setup(thread, &thread->data);
	if (!err)
		kpool_serve(shard, thread);

	kpool_leave_seat(thread);
	/* The pool outlives this thread, because destroy joins it. */
	kpool_lock(shard);
	kpool_worker_exited(shard, &thread->worker, err);
	kpool_commit(shard);
	return 0;
}
