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

static void check_running(const struct frame *call, bool running)
{
	const struct job *job = call->job;
	struct ticket *ticket;

	if (running)
		sim_check(outcome_under_way(job, NULL) || job->closed_at > call->began_at,
			  "job %u is said to be running", job->id);
	else
		list_for_each_entry(ticket, &job->tickets, in_job)
			sim_check(ticket->stage != BEGUN || !was_taken_before(ticket, call) ||
				  !is_covered(call, ticket), "a call misses job %u's run", job->id);
}

static void check_cancel(const struct frame *call, unsigned int found, bool knows_running)
{
	const struct job *job = call->job;

	sim_check(!!(found & KPOOL_REMOVED) == call->removed,
		  "a cancel of job %u gives %u, and removed %lu", job->id, found, call->removed);
	sim_check(!has_kept_waiting(call, job), "job %u is still waiting after a cancel", job->id);
	if (knows_running)
		check_running(call, found & KPOOL_RUNNING);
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

static void check_runs_are_over(const struct frame *call)
{
	struct frame *own = own_outcome(call->job);
	struct ticket *ticket;

	list_for_each_entry(ticket, &call->job->tickets, in_job) {
		bool is_run = ticket->stage == BEGUN && ticket->outcome <= CALLER_RAN;

		if (ticket->stage >= ENDED || ticket->taker == me() || !is_covered(call, ticket))
			continue;
		sim_check(own && (own->kind == IN_RUN || !is_run),
			  "job %u is still busy after kpool_cancel_sync()", call->job->id);
	}
}

static void end_cancel(struct job *job)
{
	job->cancellers--;
	job->cancelled_at = next_moment();
	put_job(job);
}

void cancel_sync(struct pool *named, struct job *job)
{
	struct frame call = { .kind = CANCEL_SYNC, .pool = named, .job = job, .silent = true };
	struct kpool_task *task = &job->timer->task;
	bool brief = !named && sim_one_in(2);
	unsigned int found;

	get_job(job)->cancellers++;
	enter(&call);
	found = brief ? kpool_task_cancel_sync(task) :
			kpool_cancel_sync(kpool_or_null(named), task);
	check_cancel(&call, found, !brief);
	check_runs_are_over(&call);
	leave(&call);
	end_cancel(job);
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

static bool may_wait_for_runs(const struct job *job)
{
	return may_wait_for(NULL) && (job->role != WAITER || !me()->callbacks);
}

void op_cancel_sync(void)
{
	struct job *job = pick_shared_job();
	struct frame *own = own_outcome(job);

	if (own && own->kind == IN_RUN)
		cancel_sync(own->pool, job);
	else if (may_wait_for_runs(job))
		cancel_sync(pick_named(job), job);
}

static void disable(struct job *job)
{
	bool sync = may_sleep() && !own_outcome(job) && may_wait_for_runs(job) && sim_one_in(2);
	struct frame call = { .kind = sync ? CANCEL_SYNC : CANCEL, .job = job, .silent = true };
	struct kpool_task *task = &job->timer->task;

	get_job(job)->cancellers++;
	enter(&call);
	check_cancel(&call, sync ? kpool_task_disable_sync(task) : kpool_task_disable(task), false);
	sim_check(!job->waiting_since, "job %u is waiting, and disabled", job->id);
	if (sync)
		check_runs_are_over(&call);
	leave(&call);
	job->disables++;
}

static void enable(struct job *job)
{
	u64 began_at = next_moment();
	unsigned int others = --job->disables;

	if (kpool_task_enable(&job->timer->task))
		sim_check(!others || job->cancellers > job->disables + 1 ||
			  job->cancelled_at > began_at, "job %u is said to be enabled", job->id);
	else
		sim_check(job->cancellers > 1 || job->cancelled_at > began_at,
			  "job %u is said to be disabled still", job->id);
	end_cancel(job);
}

void op_disable(void)
{
	static void (*const attempts[])(void) = { op_submit, op_queue, op_mod_timer, op_disable };
	struct job *job = pick_shared_job(), *focus = me()->job;

	disable(job);
	me()->job = job;
	while (world.fuel-- > 0 && sim_one_in(2))
		attempts[sim_below(ARRAY_SIZE(attempts))]();
	me()->job = focus;
	if (may_sleep() && sim_one_in(4))
		sim_sleep(pick_time());
	enable(job);
}

void op_task_busy(void)
{
	struct frame call = { .kind = HOLD, .job = get_job(pick_shared_job()) };
	unsigned int busy;

	enter(&call);
	sim_check(kpool_task_pending(&call.job->timer->task) || !has_kept_waiting(&call, call.job),
		  "job %u is not pending", call.job->id);
	busy = kpool_task_busy(&call.job->timer->task);
	sim_check(busy & KPOOL_PENDING ? was_pending(&call, call.job) :
		  !has_kept_waiting(&call, call.job),
		  "kpool_task_busy() gives %u for job %u", busy, call.job->id);
	check_running(&call, busy & KPOOL_RUNNING);
	leave(&call);
	put_job(call.job);
}

/* What the flush must await beside runs, if nobody moves it. */
static struct ticket *ticket_to_flush(const struct job *job, bool hastens)
{
	struct ticket *ticket = job->waiting;

	/* Of a periodic task, the period that waits for the present run is not awaited. */
	if (!ticket || (ticket->period && outcome_under_way(job, ticket->pool)))
		return NULL;
	return hastens || (!ticket->timed && !ticket->moved) ? ticket : NULL;
}

static void check_flushed(const struct frame *call, bool alone)
{
	struct ticket *ticket;

	list_for_each_entry(ticket, &call->job->tickets, in_job)
		if (ticket->stage < ENDED && is_covered(call, ticket))
			sim_check(!was_taken_before(ticket, call) &&
				  (ticket != call->ticket || !alone),
				  "job %u is not over after its flush", call->job->id);
}

static int flush_task(struct pool *named, struct job *job)
{
	struct frame call = { .kind = FLUSH_TASK, .pool = named, .job = get_job(job) };
	bool alone = !job->movers;
	u64 moved_at;
	int err = 0;

	enter(&call);
	begin_move(job);
	moved_at = job->moved_at;
	call.ticket = ticket_to_flush(job, true);
	if (named || sim_one_in(2))
		err = kpool_flush_task(kpool_or_null(named), &job->timer->task);
	else
		sim_check(kpool_timer_flush(job->timer) == !!call.slept_at,
			  "kpool_timer_flush() is wrong about having waited");
	if (!err)
		check_flushed(&call, alone && job->moved_at == moved_at);
	end_move(job);
	leave(&call);
	put_job(job);
	return err;
}

/* The ledger expects no move, so a timer that this hastens starts before it is due. */
void flush_task_alone(struct job *job)
{
	struct frame call = { .kind = FLUSH_TASK, .job = get_job(job) };

	enter(&call);
	call.ticket = ticket_to_flush(job, false);
	sim_check(kpool_task_flush(&job->timer->task) == !!call.slept_at,
		  "kpool_task_flush() is wrong about having waited");
	check_flushed(&call, !job->movers && job->moved_at < call.began_at);
	leave(&call);
	put_job(job);
}

void op_flush_task(void)
{
	struct job *job = pick_shared_job();
	struct frame *own = own_outcome(job);

	if (own)
		sim_check(flush_task(own->pool, job) == -EDEADLK, "a task flushes itself");
	else if (!may_wait_for(NULL) || (me()->callbacks && job->role != INNER_LEAF))
		return;
	else if (sim_one_in(3))
		flush_task_alone(job);
	else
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
