// SPDX-License-Identifier: GPL-2.0
/* The submit calls, and what each of their results must mean. */
#include "program.h"

#define MAX_BATCH	150

/* The monitor may move a worker at any time. */
static bool stays_put(void)
{
	return !preemptible() || (!current->of_module && current->nr_cpus_allowed == 1);
}

void begin_offer(struct offer *offer)
{
	get_job(offer->job);
	offer->holds_job = true;
	offer->since = sim_now;
	offer->began_at = next_moment();
	offer->job->nr_offers++;
	offer->earlier = offer->job->waiting;
	INIT_LIST_HEAD(&offer->node);
	if (!offer->names_cpu)
		offer->cpu = stays_put() ? current->cpu : -1;
}

/* Of two sleepers with the same task, the ledger cannot know which one was admitted. */
static void sort_out_twins(struct offer *offer, int result)
{
	struct offer *twin;

	list_for_each_entry(twin, &offer->job->offers, node)
		if (twin->pool == offer->pool && !offer->ticket == !result &&
		    !twin->ticket != !result)
			swap(offer->ticket, twin->ticket);
}

static bool ran_on_worker_throughout(const struct frame *call, const struct job *job)
{
	struct ticket *ticket;

	list_for_each_entry(ticket, &job->tickets, in_job)
		if (ticket->pool == call->pool && ticket->stage == BEGUN &&
		    ticket->outcome == COMPLETED && ticket->taken_at < call->began_at)
			return true;
	return false;
}

static void check_refusal(const struct frame *call, const struct offer *offer)
{
	struct pool *pool = offer->pool;

	sim_check(!offer->forced, "a forced submit is refused");
	sim_check(!ran_on_worker_throughout(call, offer->job),
		  "job %u is refused while it runs on a worker", offer->job->id);
	if (group_may_have_refused(call, offer->group))
		return;
	if (pool->nr_shards > 1) {
		check_shards_were_full(call, offer);
		return;
	}
	note_if_full(pool);
	sim_check(pool->full_at > call->began_at, "%s refuses a task though it is not full",
		  pool->name);
	pool->refused_at = max(pool->refused_at, call->began_at);
}

/* At some time in the call. */
bool was_pending(const struct frame *call, const struct job *job)
{
	return job->left_at > call->began_at || job->uprooted ||
	       quietly(kpool_task_pending(&job->timer->task));
}

/* Throughout the call, though it may have been moved. */
bool has_kept_waiting(const struct frame *call, const struct job *job)
{
	return job->waiting_since && job->waiting_since < call->began_at;
}

bool was_barred(const struct frame *call, const struct job *job)
{
	return job->cancellers || job->cancelled_at > call->began_at;
}

void check_shut_down(const struct pool *pool)
{
	sim_check(pool->closing, "a running pool is said to be shut down");
	sim_check(!is_in_chain(pool), "kpool_drain_and_destroy() cuts a chain short");
}

static void check_error(const struct frame *call, const struct offer *offer, int err)
{
	const struct job *job = offer->job;
	bool unchanged = offer->earlier && offer->earlier == job->waiting;

	if (err == -ECANCELED) {
		sim_check(was_barred(call, job) || (offer->group && offer->group->cancelling),
			  "job %u gets -ECANCELED with no cancel", job->id);
	} else if (err == -ESHUTDOWN) {
		check_shut_down(offer->pool);
	} else if (err == -EALREADY || err == -EBUSY || (err == KPOOL_MOVED && call->moves)) {
		sim_check(was_pending(call, job), "job %u gets %d, and was not waiting", job->id,
			  err);
		sim_check(!unchanged || (job->waiting->pool == offer->pool) == (err != -EBUSY),
			  "job %u is said to wait in the wrong pool", job->id);
	} else {
		sim_check(err == -EAGAIN ||
			  (call->kind == SUBMIT_WAIT && check_wait_error(call, err)),
			  "a submit gives %d", err);
		sim_check(!unchanged, "job %u gets %d, and was waiting", job->id, err);
		if (err != -EINTR)
			check_refusal(call, offer);
	}
}

void end_offer(struct frame *call, struct offer *offer, int result)
{
	sim_note("the submit of job %u gives %d", offer->job->id, result);
	if (!list_empty(&offer->node))
		list_del(&offer->node);
	sort_out_twins(offer, result);
	sim_check(!offer->ticket == !!result, "job %u gets %d, and was%s accepted", offer->job->id,
		  result, offer->ticket ? "" : " not");
	if (result)
		check_error(call, offer, result);
	if (offer->holds_job)
		put_job(offer->job);
}

static void submit_now(struct offer offer)
{
	struct kpool_task *task = &offer.job->timer->task;
	struct frame call = {
		.kind = SUBMIT, .pool = offer.pool, .job = offer.job, .group = offer.group,
		.offers = &offer, .nr_offers = 1,
	};
	int err;

	enter(&call);
	begin_offer(&offer);
	if (offer.group)
		err = kpool_group_submit(offer.group->kgroup, task);
	else if (offer.names_cpu)
		err = kpool_submit_on(offer.cpu, offer.pool->kpool, task);
	else if (offer.forced)
		err = kpool_submit_force(offer.pool->kpool, task);
	else
		err = kpool_submit(offer.pool->kpool, task);
	end_offer(&call, &offer, err);
	leave(&call);
}

void submit(struct pool *pool, struct job *job, struct group *group)
{
	submit_now((struct offer){ .pool = pool, .job = job, .group = group });
}

void submit_on(int cpu, struct pool *pool, struct job *job)
{
	submit_now((struct offer){ .pool = pool, .job = job, .cpu = cpu, .names_cpu = true });
}

/* One that the pool takes, online or not. */
int pick_cpu(const struct pool *pool)
{
	return sim_cpu_of(is_pinned(pool) ? pool->cpus.value : sim_possible.bits);
}

static int call_submit_wait(const struct frame *call, struct kpool_task *task)
{
	struct kpool_group *group = call->group ? call->group->kgroup : NULL;
	struct kpool *kpool = call->pool->kpool;

	if (call->state == TASK_UNINTERRUPTIBLE)
		return group ? kpool_group_submit_wait(group, task, call->timeout) :
			       kpool_submit_wait(kpool, task, call->timeout);
	return group ? kpool_group_submit_wait_state(group, task, call->timeout, call->state) :
		       kpool_submit_wait_state(kpool, task, call->timeout, call->state);
}

void submit_wait(struct pool *pool, struct job *job, struct group *group)
{
	struct offer offer = { .pool = pool, .job = job, .group = group };
	struct offer *twin = list_first_entry_or_null(&job->offers, struct offer, node);
	struct frame call = {
		.kind = SUBMIT_WAIT, .pool = pool, .job = job, .group = group,
		.offers = &offer, .nr_offers = 1,
	};

	/* Twins must be alike, so that it does not matter which is which. */
	if (twin && (twin->group != group || !twin->holds_job))
		return;
	choose_wait(&call, may_wait_for(pool) || inside(pool));
	enter(&call);
	begin_offer(&offer);
	list_add_tail(&offer.node, &job->offers);
	pool->nr_waiters++;
	if (group)
		group->nr_waiters++;
	end_offer(&call, &offer, call_submit_wait(&call, &job->timer->task));
	pool->nr_waiters--;
	if (group) {
		group->nr_waiters--;
		group->waiter_left_at = next_moment();
	}
	sim_check(!call.slept_at || !inside(pool), "a pool's own task waits for room in it");
	leave(&call);
}

void op_submit(void)
{
	struct pool *pool = pick_pool();

	if (pool)
		submit(pool, pick_job_for(pool), NULL);
}

void op_submit_on(void)
{
	struct pool *pool = pick_pool();

	if (pool)
		submit_on(pick_cpu(pool), pool, pick_job_for(pool));
}

void op_submit_force(void)
{
	struct offer offer = { .pool = pick_pool(), .forced = true };

	if (!offer.pool)
		return;
	offer.job = pick_job_for(offer.pool);
	submit_now(offer);
}

void op_submit_wait(void)
{
	struct pool *pool = pick_pool();

	if (pool)
		submit_wait(pool, pick_job_for(pool), NULL);
}

void op_submit_batch(void)
{
	unsigned int count = sim_below(sim_one_in(20) ? MAX_BATCH : 8), accepted;
	struct frame call = { .kind = SUBMIT, .pool = pick_pool(), .nr_offers = count };
	struct kpool_task *tasks[MAX_BATCH];
	int results[MAX_BATCH];

	if (!call.pool)
		return;
	world.fuel -= count;
	call.offers = sim_alloc(count * sizeof(*call.offers));
	enter(&call);
	for (unsigned int i = 0; i < count; i++) {
		call.offers[i].pool = call.pool;
		call.offers[i].job = i == count / 2 ? pick_job_for(call.pool) : new_job(LEAF);
		begin_offer(&call.offers[i]);
		tasks[i] = &call.offers[i].job->timer->task;
	}
	accepted = kpool_submit_batch(call.pool->kpool, tasks, count, results);
	for (unsigned int i = 0; i < count; i++) {
		end_offer(&call, &call.offers[i], results[i]);
		accepted -= !results[i];
	}
	sim_check(!accepted, "a batch miscounts what it accepted");
	leave(&call);
}
