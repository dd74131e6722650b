// SPDX-License-Identifier: GPL-2.0
/*
 * Broken variants of kpool, to show that each check can fail. Each is a wrapper
 * around the real calls, and none corrupts memory. With no variant selected the
 * wrappers only pass the call on.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "torture.h"

enum flaw {
	LOSES,
	REPEATS,
	OVERLAPS,
	MERGES,
	REORDERS,
	OVERFILLS,
	OVERGROWS,
	OVERSLEEPS,
	FORGETS_ROOM,
	MISCOUNTS,
	SKIPS_FLUSH,
	SKIPS_SYNC,
	HURRIES,
	HAS_EXTRA_PLACE,
	FORCES_FROM_CALLER_RUN,
	FORCES_FROM_DROP,
	REFUSES_RUNNING,
	CALLER_RUNS_RUNNING,
	DROPS_RUNNING,
	DIES_IN_PLAIN_WAIT,
	WAKES_FOR_ANY_SIGNAL,
	IGNORES_SIGNALS,
	EATS_SIGNALS,
	DISOWNS_ON_SIGNAL,
	CANCELS_ONLY_NAMED,
	FLUSHES_ONLY_NAMED,
	DRAINS_ONCE,
	HIDES_TIMERS,
	SKIPS_NICE,
	SKIPS_CPUMASK,
	UNFIXES_LIMITS,
	IGNORES_CPU,
};

const struct variant variants[] = {
	[LOSES]		= { "loses a task", CHECK_OUTCOME },
	[REPEATS]	= { "runs a task twice", CHECK_OUTCOME },
	[OVERLAPS]	= { "runs a task beside itself", CHECK_OVERLAP },
	[MERGES]	= { "takes a running task for a waiting one", CHECK_VISIBILITY },
	[REORDERS]	= { "reorders an ordered queue", CHECK_ORDER },
	[OVERFILLS]	= { "queues past its capacity", CHECK_QUEUE_BOUND },
	[OVERGROWS]	= { "grows past its maximum", CHECK_THREAD_BOUND },
	[OVERSLEEPS]	= { "leaves a worker asleep until the next submit", CHECK_PROGRESS, true },
	[FORGETS_ROOM]	= { "forgets every other room callback", CHECK_ROOM, true },
	[MISCOUNTS]	= { "counts a submit that nobody made", CHECK_COUNTERS },
	[SKIPS_FLUSH]	= { "does not wait in a flush", CHECK_FLUSH },
	[SKIPS_SYNC]	= { "does not wait in a synchronous cancel", CHECK_CANCEL },
	[HURRIES]	= { "fires timers early", CHECK_EARLY },

	[HAS_EXTRA_PLACE]	= { "has one place too many", CHECK_PLACES },
	[FORCES_FROM_CALLER_RUN] = { "forces a resubmit from a caller-run", CHECK_PLACES },
	[FORCES_FROM_DROP]	= { "forces a resubmit from a drop", CHECK_PLACES },
	[REFUSES_RUNNING]	= { "refuses a resubmit from a worker", CHECK_PLACES },
	[CALLER_RUNS_RUNNING]	= { "caller-runs a running task", CHECK_BUSY_TASK },
	[DROPS_RUNNING]		= { "drops a running task", CHECK_BUSY_TASK },
	[DIES_IN_PLAIN_WAIT]	= { "ends a plain wait for a fatal signal", CHECK_SIGNAL },
	[WAKES_FOR_ANY_SIGNAL]	= { "ends a killable wait for any signal", CHECK_SIGNAL },
	[IGNORES_SIGNALS]	= { "ends no wait for a signal", CHECK_SIGNAL, true },
	[EATS_SIGNALS]		= { "uses up a waiter's signal", CHECK_SIGNAL },
	[DISOWNS_ON_SIGNAL]	= { "gives -EINTR for a task that it took", CHECK_OUTCOME },
	[CANCELS_ONLY_NAMED]	= { "cancels only where it is told to look", CHECK_CANCEL },
	[FLUSHES_ONLY_NAMED]	= { "flushes only where it is told to look", CHECK_FLUSH },
	[DRAINS_ONCE]		= { "only flushes in a drain", CHECK_DRAIN },
	[HIDES_TIMERS]		= { "calls no timer pending until it is due", CHECK_PENDING },
	[SKIPS_NICE]		= { "forgets every other nice value", CHECK_SETTING },
	[SKIPS_CPUMASK]		= { "forgets every other CPU mask", CHECK_SETTING },
	[UNFIXES_LIMITS]	= { "lets sysfs change fixed limits", CHECK_SETTING },
	[IGNORES_CPU]		= { "ignores the CPU that a timer is for", CHECK_SETTING },
};

const unsigned int nr_variants = ARRAY_SIZE(variants);

static const struct variant *selected;	/* changes only while no rig runs */

void variant_select(const struct variant *variant)
{
	selected = variant;
}

/* A flaw heals once it is caught, so that the rigs can end. */
static bool has(enum flaw flaw)
{
	return selected == &variants[flaw] && !has_failed(selected->caught_by);
}

static void oversleep(struct kpool *pool, struct kpool_task *task)
{
	struct rig *rig = kpool_data(pool);
	unsigned long submits = hits(rig, PATH_ACCEPTED);

	if (rig->config.before_task)
		rig->config.before_task(pool, task);
	while (has(OVERSLEEPS) && hits(rig, PATH_ACCEPTED) == submits && !READ_ONCE(rig->closing))
		usleep_range(1000, 2000);
}

static void forget_room(struct kpool *pool)
{
	struct rig *rig = kpool_data(pool);

	if (!has(FORGETS_ROOM) || roll_anywhere(2))
		rig->config.on_room(pool);
}

static void do_nothing(struct kpool_task *task)
{
}

static void miscount(struct kpool *pool)
{
	struct kpool_task task;

	kpool_task_init(&task, do_nothing);
	if (!kpool_submit_force(pool, &task))
		kpool_cancel_sync(pool, &task);
}

/* A flaw has little time to show, so it gets only the kind of pool that it was made for. */
enum kpool_sharding variant_sharding(enum kpool_sharding sharding)
{
	if (!selected)
		return sharding;
	return selected == &variants[IGNORES_CPU] ? KPOOL_SHARD_PINNED : KPOOL_SHARD_NONE;
}

struct kpool *variant_create(struct rig *rig)
{
	struct kpool_config config = rig->config;
	struct kpool *pool;

	if (has(REORDERS) && config.ordered) {
		config.ordered = false;
		config.priority_queue = true;
	}
	if (has(OVERGROWS) && !config.ordered && rig->strict)
		config.max_threads++;
	if (has(HAS_EXTRA_PLACE) && rig_places(rig))
		config.queue_capacity = rig_places(rig) - config.max_threads + 1;
	/* Probes would wait in vain if the limits of their pool changed. */
	if (has(UNFIXES_LIMITS) && config.freezable)
		config.fixed_limits = false;
	if (has(OVERSLEEPS))
		config.before_task = oversleep;
	if (has(FORGETS_ROOM) && config.on_room)
		config.on_room = forget_room;

	pool = kpool_create(rig->name, &config);
	if (has(MISCOUNTS) && !IS_ERR(pool))
		miscount(pool);
	return pool;
}

/* Returns true if the variant has dealt with the submit of a steady task. */
static bool break_steady(struct rig *rig, struct slot *slot, int *result)
{
	struct kpool_task *task = &slot->job.timer.task;

	*result = 0;
	if (has(OVERLAPS) && READ_ONCE(slot->runner) && in_task() &&
	    (current->flags & PF_WQ_WORKER)) {
		task->fn(task);
		return true;
	}
	*result = -EALREADY;
	if (has(REPEATS))
		return !kpool_submit_force(rig->pool, task);
	return has(MERGES) && READ_ONCE(slot->runner);
}

/* The same for a tenant. Its own run, caller-run or drop is where @runner is current. */
static bool break_tenant(struct rig *rig, struct slot *slot, int *result)
{
	struct task_struct *runner = READ_ONCE(slot->runner);
	struct kpool_task *task = &slot->job.timer.task;
	enum kpool_reject policy = rig->config.reject;
	bool own = runner == current && in_task();

	*result = 0;
	if (!runner || rig->config.on_reject)
		return false;
	if (own && !on_worker() &&
	    has(policy == KPOOL_REJECT_CALLER_RUNS ? FORCES_FROM_CALLER_RUN : FORCES_FROM_DROP))
		*result = kpool_submit_force(rig->pool, task);
	else if (has(REFUSES_RUNNING) && own)
		*result = -EAGAIN;
	else if (has(CALLER_RUNS_RUNNING) && !own && in_task() && !on_worker() && preemptible())
		task->fn(task);
	else if (has(DROPS_RUNNING) && !own && preemptible())
		rig->config.on_drop(rig->pool, task, KPOOL_DROP_DISCARDED, false);
	else
		return false;
	return true;
}

int variant_submit(struct rig *rig, struct job *job, const struct call *call)
{
	struct kpool_task *task = &job->timer.task;
	bool force = call->way == WAY_FORCE;
	int result;

	if (unlikely(selected)) {
		if (job->kind == JOB_STEADY && break_steady(rig, slot_of(task), &result))
			return result;
		if (job->kind == JOB_TENANT && break_tenant(rig, slot_of(task), &result))
			return result;
		if (has(LOSES) && job->kind == JOB_TICKET && READ_ONCE(rig->closing))
			return 0;
		force |= has(OVERFILLS);
	}
	if (force)
		return kpool_submit_force(rig->pool, task);
	if (!call->names_cpu)
		return kpool_submit(rig->pool, task);
	hit(rig, PATH_FOR_CPU);
	return kpool_submit_on(call->cpu, rig->pool, task);
}

int variant_schedule(struct rig *rig, struct job *job, const struct call *call)
{
	ktime_t delay = has(HURRIES) ? 0 : call->delay;

	if (!call->names_cpu || has(IGNORES_CPU))
		return kpool_schedule(rig->pool, &job->timer, delay);
	hit(rig, PATH_FOR_CPU);
	return kpool_schedule_on(call->cpu, rig->pool, &job->timer, delay);
}

unsigned int variant_wait_state(unsigned int state)
{
	if (has(DIES_IN_PLAIN_WAIT) && state == PLAIN_WAIT)
		return TASK_KILLABLE;
	if (has(WAKES_FOR_ANY_SIGNAL) && state == TASK_KILLABLE)
		return TASK_INTERRUPTIBLE;
	return has(IGNORES_SIGNALS) ? PLAIN_WAIT : state;
}

void variant_after_wait(void)
{
	if (has(EATS_SIGNALS))
		flush_signals(current);
}

int variant_submit_wait(struct rig *rig, struct job *job, const struct call *call)
{
	unsigned int state = variant_wait_state(call->state);
	struct kpool_task *task = &job->timer.task;
	bool tenant = job->kind == JOB_TENANT;
	int err;

	if (state == PLAIN_WAIT)
		return call->group ? kpool_group_submit_wait(call->group, task, call->timeout) :
				     kpool_submit_wait(rig->pool, task, call->timeout);

	err = call->group ? kpool_group_submit_wait_state(call->group, task, call->timeout, state) :
			    kpool_submit_wait_state(rig->pool, task, call->timeout, state);
	if (has(DISOWNS_ON_SIGNAL) && tenant && !err && signal_pending_state(state, current))
		return -EINTR;
	return err;
}

unsigned int variant_cancel(struct rig *rig, struct kpool *named, struct job *job, bool sync)
{
	/* Only tickets, since a periodic task that nobody can stop would hold its rig up. */
	if (has(CANCELS_ONLY_NAMED) && named != rig->pool && job->kind == JOB_TICKET)
		return 0;
	if (sync && !has(SKIPS_SYNC))
		return kpool_cancel_sync(named, &job->timer.task);
	return kpool_cancel(named, &job->timer.task);
}

int variant_flush_task(struct rig *rig, struct kpool *named, struct job *job)
{
	if (has(FLUSHES_ONLY_NAMED) && named != rig->pool)
		return 0;
	return kpool_flush_task(named, &job->timer.task);
}

int variant_flush(struct rig *rig)
{
	return has(SKIPS_FLUSH) ? 0 : kpool_flush(rig->pool);
}

int variant_drain(struct rig *rig)
{
	return has(DRAINS_ONCE) ? kpool_flush(rig->pool) : kpool_drain(rig->pool);
}

bool variant_pending(struct job *job)
{
	if (has(HIDES_TIMERS) && kpool_timer_remaining(NULL, &job->timer))
		return false;
	return kpool_task_pending(&job->timer.task);
}

int variant_set_nice(struct kpool *pool, int nice)
{
	return has(SKIPS_NICE) && roll_anywhere(2) ? 0 : kpool_set_nice(pool, nice);
}

int variant_set_cpumask(struct kpool *pool, const struct cpumask *mask)
{
	return has(SKIPS_CPUMASK) && roll_anywhere(2) ? 0 : kpool_set_cpumask(pool, mask);
}
