// SPDX-License-Identifier: GPL-2.0
/* At rest, every call that is asleep must still have something to wait for. */
#include "program.h"

/* Of a crowd, so many are checked at each rest, and a few of the others. */
#define SLEEPERS_PER_REST	12

static bool may_be_due_by(const struct ticket *ticket, ktime_t time)
{
	return ticket->stage != WAITING || ticket->not_before <= time || ticket->pool->closing;
}

static bool awaits_ticket(const struct frame *call, const struct ticket *ticket)
{
	switch (call->kind) {
	case CANCEL_SYNC:
		return ticket->stage != WAITING && ticket->taker != call->actor;
	case FLUSH_TASK:
		return ticket->accepted_at < call->slept_at;
	case FLUSH:
		return ticket->accepted_at < call->slept_at && may_be_due_by(ticket, call->slept);
	case DRAIN:
		return may_be_due_by(ticket, sim_now);
	case GROUP_WAIT:
	case GROUP_CANCEL_SYNC:
		return ticket->group == call->group;
	default:
		return true;
	}
}

static bool awaits_a_ticket(const struct frame *call)
{
	struct ticket *ticket;

	if (call->kind == CANCEL_SYNC || call->kind == FLUSH_TASK) {
		list_for_each_entry(ticket, &call->job->tickets, in_job)
			if (awaits_ticket(call, ticket))
				return true;
		return false;
	}
	list_for_each_entry(ticket, &call->pool->tickets, in_pool)
		if (awaits_ticket(call, ticket))
			return true;
	return false;
}

/* A call that names a task may be in any pool that the task has been in. */
static bool is_in_use(const struct pool *pool, const struct frame *destroy)
{
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call != destroy && (call->pool == pool || (call->job && !call->nr_offers)))
			return true;
	return pool->in_hooks;
}

static bool has_a_reason(const struct frame *call, ktime_t until)
{
	const struct pool *pool = call->pool;

	switch (call->kind) {
	case SUBMIT_WAIT:
		return !call->offers->ticket || !list_is_singular(&call->job->offers);
	case AWAIT:
		return !pool->closed || pool->nr_open || pool->in_hooks;
	case GROUP_TUNE:
		return sim_event_pending(&call->actor->thread->timeout);
	case CREATE:
		return spawns_are_excused(pool, until);
	case DESTROY:
		return pool->nr_open || is_in_use(pool, call);
	default:
		return awaits_a_ticket(call) || (call->group && call->group->tuners) ||
		       (call->job && call->job->is_step && call->job->last_pool->nr_lingering);
	}
}

static bool is_being_cancelled(const struct frame *submit)
{
	struct frame *call;

	if (submit->group && submit->group->cancelled)
		return true;
	list_for_each_entry(call, &world.calls, node)
		if (call->kind == CANCEL_SYNC && call->job == submit->job && is_asleep(call) &&
		    call->pool == submit->pool && has_one_pool(call))
			return true;
	return false;
}

static bool holds_up_freezer(const struct frame *submit)
{
	if (!pm_nosig_freezing)
		return false;
	for (struct frame *frame = submit->outer; frame; frame = frame->outer)
		if (frame->kind == IN_RUN && frame->pool->config.freezable)
			return true;
	/* Once a second the module looks if the freezer is at work, which starving can hide. */
	if (submit->actor->thread->flags & PF_WQ_WORKER)
		return !sim.habits.starve_odds && !sim.habits.late_wake_odds &&
		       sim.freezer_pass_at - max(submit->slept, sim.freezer_began_at) > 2 * SEC;
	/* The freezer itself wakes such a thread, at each of its passes. */
	return !(submit->actor->thread->flags & PF_NOFREEZE) && !(submit->state & TASK_FREEZABLE) &&
	       submit->slept < sim.freezer_pass_at;
}

static void check_sleeper(const struct frame *call, ktime_t until)
{
	struct task_struct *thread = call->actor->thread;

	if (thread->__state == TASK_FROZEN)
		return;
	/* A drain has no timeout, so this one waits for memory between two rounds. */
	if (call->kind == DRAIN && sim_event_pending(&thread->timeout))
		return;
	sim_check(has_a_reason(call, until), "%s sleeps with nothing to wait for", thread->comm);
	sim_check(call->kind != SUBMIT_WAIT || !is_being_cancelled(call),
		  "%s waits for room for a task that is being cancelled", thread->comm);
	sim_check(call->kind != SUBMIT_WAIT || !holds_up_freezer(call),
		  "%s waits for room while the freezer waits for it", thread->comm);
	sim_check(!signal_pending_state(call->state, thread), "%s sleeps through a signal",
		  thread->comm);
	if (call->state && call->timeout != MAX_SCHEDULE_TIMEOUT)
		sim_check(sim_event_pending(&thread->timeout) && call->timeout > 0,
			  "%s sleeps past its timeout", thread->comm);
}

static void check_joins(ktime_t until)
{
	static ktime_t since;
	static u64 last_exit;

	if (last_exit != sim.last_exit || world.was_starved)
		since = sim_now;
	last_exit = sim.last_exit;
	sim_check(!sim.nr_unjoined || until - since <= 3 * TICK_NSEC,
		  "a worker that has left is not joined");
}

void check_sleepers(ktime_t until)
{
	unsigned int budget = SLEEPERS_PER_REST;
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (is_asleep(call) && (budget ? budget-- : sim_one_in(16)))
			check_sleeper(call, until);
	check_joins(until);
	/* Only the unloading of the module may have to wait for the spawner. */
	sim_check(!sim.nr_blocked || (world.unloading && world.stuck_spawns),
		  "a thread waits for a lock or a helper, and nothing runs");
}
