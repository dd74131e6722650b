// SPDX-License-Identifier: GPL-2.0
/* Cancel, flush and drain, and what must be over when each returns. */
#include "program.h"

/* Can this call on a task concern only the pool that last accepted it? */
bool has_one_pool(const struct frame *call)
{
	return call->job->accepted_at < call->began_at &&
	       (!call->pool || call->pool == call->job->last_pool);
}

/* Was the ticket accepted before the call, by a pool that the call must look at? */
static bool is_covered(const struct frame *call, const struct ticket *ticket)
{
	const struct job *job = call->job;

	return ticket->accepted_at < call->began_at &&
	       (ticket->pool == call->pool ||
		(ticket->pool == job->last_pool && job->accepted_at < call->began_at));
}

static bool was_taken_before(const struct ticket *ticket, const struct frame *call)
{
	return ticket->stage != WAITING && ticket->taken_at < call->began_at;
}

static struct kpool *kpool_or_null(const struct pool *pool)
{
	return pool ? pool->kpool : NULL;
}

static void check_cancel(const struct frame *call, unsigned int found, bool knows_running)
{
	const struct job *job = call->job;
	struct ticket *ticket;

	sim_check(!!(found & KPOOL_REMOVED) == call->removed,
		  "a cancel of job %u gives %u, and removed %lu", job->id, found, call->removed);
	sim_check(!job->waiting || job->accepted_at > call->began_at,
		  "job %u is still waiting after a cancel", job->id);
	if (found & KPOOL_RUNNING)
		sim_check(outcome_under_way(job, NULL) || job->closed_at > call->began_at,
			  "job %u is said to be running", job->id);
	else if (knows_running)
		list_for_each_entry(ticket, &job->tickets, in_job)
			sim_check(ticket->stage != BEGUN || !was_taken_before(ticket, call) ||
				  !is_covered(call, ticket),
				  "a cancel misses job %u's run", job->id);
}

void cancel(struct pool *named, struct job *job)
{
	struct frame call = { .kind = CANCEL, .pool = named, .job = get_job(job), .silent = true };
	bool brief = !named && sim_one_in(2);
	struct kpool_task *task = &job->timer->task;
	unsigned int found;

	enter(&call);
	found = brief ? kpool_task_cancel(task) : kpool_cancel(kpool_or_null(named), task);
	check_cancel(&call, found, !brief);
	leave(&call);
	put_job(job);
}

void cancel_sync(struct pool *named, struct job *job)
{
	struct frame call = { .kind = CANCEL_SYNC, .pool = named, .job = job, .silent = true };
	struct kpool_task *task = &job->timer->task;
	struct frame *own = own_outcome(job);
	bool brief = !named && sim_one_in(2);
	struct ticket *ticket;
	unsigned int found;

	get_job(job);
	job->cancellers++;
	enter(&call);
	found = brief ? kpool_task_cancel_sync(task) :
			kpool_cancel_sync(kpool_or_null(named), task);
	check_cancel(&call, found, !brief);
	list_for_each_entry(ticket, &job->tickets, in_job) {
		bool is_run = ticket->stage == BEGUN && ticket->outcome <= CALLER_RAN;

		if (ticket->stage >= ENDED || ticket->taker == me() || !is_covered(&call, ticket))
			continue;
		sim_check(own && (own->kind == IN_RUN || !is_run),
			  "job %u is still busy after kpool_cancel_sync()", job->id);
	}
	leave(&call);
	job->cancellers--;
	job->cancelled_at = next_moment();
	put_job(job);
}

static struct pool *pick_named(const struct job *job)
{
	struct pool *last = job->last_pool;

	if (sim_one_in(3))
		return NULL;
	return last && last->open && sim_one_in(2) ? last : pick_pool();
}

void op_cancel(void)
{
	struct job *job = pick_shared_job();

	cancel(pick_named(job), job);
}

void op_cancel_sync(void)
{
	struct job *job = pick_shared_job();
	struct frame *own = own_outcome(job);

	if (own && own->kind == IN_RUN)
		cancel_sync(own->pool, job);
	else if (may_wait_for(NULL) && (job->role != WAITER || !me()->callbacks))
		cancel_sync(pick_named(job), job);
}

static int flush_task(struct pool *named, struct job *job)
{
	struct frame call = { .kind = FLUSH_TASK, .pool = named, .job = get_job(job) };
	bool alone = !job->movers;
	struct ticket *ticket;
	u64 moved_at;
	int err;

	enter(&call);
	begin_move(job);
	moved_at = job->moved_at;
	/* Of a periodic task, the period that waits for the present run is not awaited. */
	call.ticket = job->waiting;
	if (call.ticket && call.ticket->period && outcome_under_way(job, call.ticket->pool))
		call.ticket = NULL;
	err = kpool_flush_task(kpool_or_null(named), &job->timer->task);

	alone &= job->moved_at == moved_at;
	list_for_each_entry(ticket, &job->tickets, in_job)
		if (!err && ticket->stage < ENDED && is_covered(&call, ticket))
			sim_check(!was_taken_before(ticket, &call) &&
				  (ticket != call.ticket || !alone),
				  "job %u is not over after kpool_flush_task()", job->id);
	end_move(job);
	leave(&call);
	put_job(job);
	return err;
}

void op_flush_task(void)
{
	struct job *job = pick_shared_job();
	struct frame *own = own_outcome(job);

	if (own)
		sim_check(flush_task(own->pool, job) == -EDEADLK, "a task flushes itself");
	else if (may_wait_for(NULL) && (!me()->callbacks || job->role == INNER_LEAF))
		sim_check(!flush_task(pick_named(job), job), "kpool_flush_task() fails");
}

static void wait_for_pool(enum kind kind, int (*wait)(struct kpool *kpool))
{
	struct frame call = { .kind = kind, .pool = pick_pool() };
	struct ticket *ticket;
	int err;

	if (!call.pool || !(inside(call.pool) || may_wait_for(call.pool)))
		return;
	enter(&call);
	err = wait(call.pool->kpool);
	sim_check(err == (inside(call.pool) ? -EDEADLK : 0), "a flush or drain gives %d", err);
	list_for_each_entry(ticket, &call.pool->tickets, in_pool)
		sim_check(err || ticket->stage >= ENDED || ticket->accepted_at > call.began_at ||
			  (ticket->due_by > call.began && !was_taken_before(ticket, &call)),
			  "job %u is not over after a flush or drain", ticket->job->id);
	if (kind == DRAIN && !err)
		sim_check(!call.pool->nr_placed || call.pool->empty_at > call.began_at,
			  "a drain returns though the pool was never idle");
	leave(&call);
}

void op_flush(void)
{
	wait_for_pool(FLUSH, kpool_flush);
}

void op_drain(void)
{
	wait_for_pool(DRAIN, kpool_drain);
}
