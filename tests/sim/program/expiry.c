// SPDX-License-Identifier: GPL-2.0
/* Which tasks may expire, and which must. */
#include "program.h"

/* A sweep looks past fewer forced tasks than this. */
#define SWEEP_DEPTH	8

static bool must_expire(const struct ticket *ticket)
{
	return !ticket->forced && !ticket->resubmit && !ticket->in_freeze && is_plain(ticket);
}

void check_expired(const struct ticket *ticket, bool sleep)
{
	const struct pool *pool = ticket->pool;
	/* While expiry was off, the pool knew when a task came only to a tick. */
	ktime_t slack = pool->tuned ? TICK_NSEC : 0;

	sim_check(sleep, "the drop of an expired task may not sleep");
	sim_check(!ticket->forced, "a forced task expires");
	sim_check(sim_now - ticket->since + slack >= pool->least_wait_ms * MSEC,
		  "job %u expires after %lld us", ticket->job->id,
		  (sim_now - ticket->since) / USEC);
}

/* As a worker takes it, in a hold that began before the pool looked at the clock. */
bool is_too_late(const struct ticket *ticket)
{
	const struct pool *pool = ticket->pool;

	return pool->max_wait_ms && !pool->tuners && pool->tuned_at < pool->stock_at &&
	       pool->tuned_at < ticket->accepted_at && must_expire(ticket) && ticket->seen &&
	       ticket->shard->locked_at - ticket->seen > pool->max_wait_ms * MSEC + USEC;
}

/* Even if every thread is stuck. */
void check_stale_tasks_go(const struct view *view)
{
	const struct pool *pool = view->pool;
	struct ticket *ticket, *stale = NULL;
	unsigned int others = 0;

	if (!view->limits.max_wait_ms || pool->tuners || pool->stopping || view->closed_for_sleep ||
	    view->quiet <= view->limits.max_wait_ms * MSEC + 3 * TICK_NSEC)
		return;
	list_for_each_entry(ticket, &pool->tickets, in_pool) {
		if (ticket->stage != WAITING || ticket->doomed)
			continue;
		if (must_expire(ticket))
			stale = ticket;
		else
			others++;
	}
	sim_check(!stale || others >= SWEEP_DEPTH, "job %u waits in %s past max_wait_ms",
		  stale->job->id, pool->name);
}
