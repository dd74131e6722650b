// SPDX-License-Identifier: GPL-2.0
/* The submits that give no errno. The ledger says what their true or false must mean. */
#include "program.h"

static bool call_queue(const struct offer *offer, bool moves)
{
	int cpu = offer->names_cpu ? offer->cpu : KPOOL_ANY_CPU;
	struct kpool_timer *timer = offer->job->timer;
	struct kpool *kpool = offer->pool->kpool;

	if (moves)
		return kpool_mod_timer_on(cpu, kpool, timer, offer->delay);
	if (offer->timed)
		return kpool_queue_timer_on(cpu, kpool, timer, offer->delay);
	/* The node may be none, or not exist. */
	if (offer->cpu < 0 && sim_one_in(2))
		return kpool_queue_node((int)sim_below(4) - 1, kpool, &timer->task);
	return kpool_queue_on(cpu, kpool, &timer->task);
}

static void check_nothing_queued(const struct frame *call)
{
	const struct job *job = call->job;

	/* Only a shutdown can keep a timer that was removed from being armed again. */
	if (!call->removed && (was_barred(call, job) || (!call->moves && was_pending(call, job))))
		return;
	sim_check(call->pool->closing, "job %u is not queued, for no reason", job->id);
	check_shut_down(call->pool);
}

static void queue(struct offer offer, bool moves)
{
	struct job *job = offer.job;
	struct frame call = {
		.kind = SUBMIT, .pool = offer.pool, .job = job, .offers = &offer, .nr_offers = 1,
		.moves = moves, .silent = moves,
	};
	struct ticket *ticket;
	bool result;

	offer.forced = true;
	offer.names_cpu = sim_one_in(2);
	offer.cpu = pick_cpu(offer.pool);
	enter(&call);
	begin_offer(&offer);
	result = call_queue(&offer, moves);
	ticket = offer.ticket;
	sim_check(call.removed <= 1 && result == (ticket && (call.removed || !moves)),
		  "job %u gets %d, and was removed %lu times and%s accepted", job->id, result,
		  call.removed, ticket ? "" : " not");
	if (!ticket)
		check_nothing_queued(&call);
	else if (offer.timed && ticket == job->waiting && !ticket->moved)
		ticket->due_by = sim_now + max(offer.delay, 0);
	if (offer.holds_job)
		put_job(job);
	leave(&call);
}

void op_queue(void)
{
	struct pool *pool = pick_pool();

	if (pool)
		queue((struct offer){ .pool = pool, .job = pick_job_for(pool) }, false);
}

void op_queue_timer(void)
{
	struct offer offer = { .pool = pick_pool(), .timed = true, .delay = pick_delay() };

	if (!offer.pool)
		return;
	offer.job = pick_job_for(offer.pool);
	queue(offer, false);
}

void op_mod_timer(void)
{
	struct offer offer = { .pool = pick_pool(), .timed = true, .delay = pick_delay() };

	offer.job = pick_shared_job();
	if (offer.pool && fits(offer.job, offer.pool))
		queue(offer, true);
}
