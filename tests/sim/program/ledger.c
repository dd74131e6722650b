// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each accepted submit to its one outcome. The submit tracepoint opens
 * a ticket, the store that releases its claim takes it, and the
 * outcome tracepoint closes it. So each is seen at the instant when it happens.
 */
#include "program.h"

#include <trace/events/kpool.h>

struct pool *pool_named(const char *name)
{
	unsigned int index = 0;

	while (*++name >= '0' && *name <= '9')
		index = 10 * index + *name - '0';
	return world.pools[index];
}

/* A ticket of @job that is no longer waiting and not yet closed, in @pool or in any. */
struct ticket *outcome_under_way(const struct job *job, const struct pool *pool)
{
	struct ticket *ticket;

	list_for_each_entry(ticket, &job->tickets, in_job)
		if (ticket->stage != WAITING && (!pool || ticket->pool == pool))
			return ticket;
	return NULL;
}

void note_if_full(struct pool *pool)
{
	if (pool->nr_open + pool->nr_twice >= pool->max.low + pool->capacity.low)
		pool->full_at = next_moment();
}

void note_if_shard_full(struct shard *shard)
{
	if (shard->was_full || may_be_full(shard))
		shard->full_at = next_moment();
}

static void place(struct ticket *ticket)
{
	if (!ticket->pool->nr_placed)
		ticket->pool->empty_at = next_moment();
	ticket->pool->nr_placed += !ticket->placed;
	ticket->shard->nr_placed += !ticket->placed;
	ticket->placed = true;
}

void unplace(struct ticket *ticket)
{
	ticket->pool->nr_placed -= ticket->placed;
	ticket->shard->nr_placed -= ticket->placed;
	ticket->placed = false;
}

static void close_ticket(struct ticket *ticket)
{
	struct pool *pool = ticket->pool;

	note_if_full(pool);
	note_if_group_full(ticket->group);
	unplace(ticket);
	ticket->stage = CLOSED;
	ticket->job->closed_at = next_moment();
	list_del(&ticket->in_job);
	list_del(&ticket->in_pool);
	if (ticket->group)
		ticket->group->nr_open--;
	pool->nr_open--;
	/* The others hear of its room only at the end of this hold. */
	ticket->shard->was_full |= may_be_full(ticket->shard);
	ticket->shard->nr_open--;
	pool->quiet_since = NEVER;
	pool->longest_wait = max(pool->longest_wait, sim_now - ticket->since);
	/* It may be older than the last completed run, and the pool has still not served it. */
	if (!ticket->ran)
		pool->asked_since = min(pool->asked_since ?: sim_now,
					ticket->shard->unserved_since);
}

/* A step that lingers has a place beside its worker's, until that has ended the run. */
void count_twice(struct ticket *ticket, int change)
{
	note_if_full(ticket->pool);
	ticket->shard->was_full |= change < 0 && may_be_full(ticket->shard);
	ticket->pool->nr_twice += change;
	ticket->shard->nr_twice += change;
}

static void count_outcome(struct ticket *ticket)
{
	struct pool *pool = ticket->pool;

	if (ticket->ran && !ticket->released)
		count_twice(ticket, -1);
	ticket->counted = true;
	pool->outcomes[ticket->outcome]++;
	pool->quiet_since = NEVER;
	pool->longest_wait = max(pool->longest_wait, sim_now - ticket->shard->unserved_since);
	if (ticket->outcome == COMPLETED)
		ticket->shard->unserved_since = sim_now;
	if (ticket->outcome == COMPLETED && pool->asked_since) {
		pool->longest_wait = max(pool->longest_wait, sim_now - pool->asked_since);
		pool->asked_since = 0;
	}
}

bool is_plain(const struct ticket *ticket)
{
	return !ticket->timed && !ticket->moved && !ticket->doomed &&
	       !(ticket->group && ticket->group->cancelling);
}

/* Should @earlier, which is still waiting, have started before @ticket? */
static bool goes_first(const struct ticket *earlier, const struct ticket *ticket)
{
	const struct pool *pool = ticket->pool;

	if (pool->config.ordered)
		return is_plain(earlier);
	if ((earlier->group && earlier->group->limited) ||
	    (pool->config.fair && earlier->group != ticket->group))
		return false;
	/*
	 * A task that adds a thread passes the queue: unless growth is eager, and
	 * while a much higher maximum takes effect batch by batch.
	 */
	if (pool->ever_frugal || pool->most_threads > 32)
		return false;
	if (!is_plain(earlier) || earlier->resubmit || ticket->resubmit || ticket->timed ||
	    ticket->moved)
		return false;
	return !pool->config.priority_queue ||
	       (earlier->job->priority >= ticket->job->priority && ticket->job->priority >= 0);
}

static bool jumps_the_queue(const struct ticket *ticket)
{
	struct ticket *earlier;

	list_for_each_entry(earlier, &ticket->pool->tickets, in_pool) {
		if (earlier == ticket)
			break;
		if (earlier->stage == WAITING && earlier->shard == ticket->shard &&
		    goes_first(earlier, ticket))
			return true;
	}
	return false;
}

static const char *why_not_run(const struct ticket *ticket, bool by_worker)
{
	const struct pool *pool = ticket->pool;

	if (pool->stopped)
		return "after kpool_shutdown_now()";
	if (ticket->group && ticket->group->cancelled)
		return "in a cancelled group";
	if (pool->config.freezable && world.frozen)
		return "while the system is frozen";
	if (sim_now < ticket->not_before && (pool->config.on_drop || !pool->closing))
		return "before it is due";
	if (by_worker && !pool->drops_put_off && jumps_the_queue(ticket))
		return "out of turn";
	if (by_worker && passes_own_group(ticket))
		return "out of turn in a group that runs one at a time";
	if (by_worker && is_too_late(ticket))
		return "after max_wait_ms";
	return NULL;
}

static void take(struct ticket *ticket)
{
	struct actor *actor = me();
	struct frame *call = actor->top;
	struct job *job = ticket->job;
	struct ticket *other;

	sim_note("takes job %u from %s", job->id, ticket->pool->name);
	list_for_each_entry(other, &job->tickets, in_job)
		if (other->pool == ticket->pool && (other->stage == TAKEN || other->stage == BEGUN))
			ticket->beside = true;
	ticket->pool->quiet_since = NEVER;
	note_doomed(ticket->shard);
	ticket->must_not_run = why_not_run(ticket, !call);
	ticket->stage = TAKEN;
	ticket->taker = actor;
	ticket->taken_at = next_moment();
	job->left_at = ticket->taken_at;
	job->waiting = NULL;
	job->uprooted = call && call->silent && call->moves;
	if (!job->uprooted)
		job->waiting_since = 0;
	if (!call && actor->worker_of) {
		place(ticket);
		return;
	}

	unplace(ticket);
	if (call && (call->kind == SUBMIT || call->kind == SUBMIT_WAIT))
		actor->objection = NULL;
	if (!call || !call->silent)
		return;

	/* It is cancelled, and no callback will say so. */
	sim_check(call->job == job || (call->group && call->group == ticket->group),
		  "a cancel removes job %u, which it was not asked to", job->id);
	call->removed++;
	ticket->outcome = CANCELLED;
	list_del_init(&ticket->in_sequence);
	if (ticket->group)
		ticket->group->lost_one = true;
	end_outcome(ticket);
}

void program_stored(const void *address)
{
	struct job *job;

	if ((uintptr_t)address - SIM_CELLS >= NR_CELLS * CELL_SIZE)
		return;
	job = job_of((void *)address);
	if (job && job->waiting && !is_claimed(job)) {
		take(job->waiting);
	} else if (job && job->uprooted && !is_claimed(job) && !is_moving(job)) {
		job->uprooted = false;
		job->waiting_since = 0;
		job->left_at = next_moment();
	}
}

static struct ticket *open_ticket(struct pool *pool, struct job *job)
{
	struct ticket *ticket = sim_alloc(sizeof(*ticket));

	sim_note("%s accepts job %u in shard %ld", pool->name, job->id,
		 locked_shard() - pool->shards);
	ticket->job = job;
	ticket->pool = pool;
	ticket->shard = locked_shard();
	if (!ticket->shard->nr_open++)
		ticket->shard->unserved_since = sim_now;
	ticket->accepted_at = next_moment();
	ticket->since = sim_now;
	ticket->resubmit = outcome_under_way(job, pool);
	INIT_LIST_HEAD(&ticket->in_sequence);
	list_add_tail(&ticket->in_pool, &pool->tickets);
	list_add_tail(&ticket->in_job, &job->tickets);
	if (job->uprooted)
		job->left_at = ticket->accepted_at;
	job->uprooted = false;
	job->waiting_since = job->waiting_since ?: ticket->accepted_at;
	job->waiting = ticket;
	job->last_pool = pool;
	pool->asked_since = pool->asked_since ?: sim_now;
	pool->nr_open++;
	pool->submitted++;
	pool->quiet_since = NEVER;
	world.nr_tickets++;
	world.nr_sharded += pool->nr_shards > 1;
	return ticket;
}

static void lose_track_of_time(struct ticket *ticket)
{
	ticket->moved = true;
	ticket->in_chain = false;
	ticket->not_before = 0;
	ticket->due_by = NEVER;
	unplace(ticket);
}

/* A reschedule or a flush of the job may change when it is due, at any step until it returns. */
void begin_move(struct job *job)
{
	job->movers++;
	job->moved_at = next_moment();
	if (job->waiting)
		lose_track_of_time(job->waiting);
}

void end_move(struct job *job)
{
	job->movers--;
	job->moved_at = next_moment();
}

static void accept_next_period(struct pool *pool, struct ticket *last)
{
	struct ticket *ticket;

	sim_check(last->period && last->pool == pool && !me()->top,
		  "job %u is accepted while it is waiting", last->job->id);
	take(last);
	ticket = open_ticket(pool, last->job);
	ticket->timed = true;
	last->next_period = ticket;
	ticket->repeat = true;
	ticket->period = last->period;
	ticket->fixed_rate = last->fixed_rate;
	ticket->not_before = NEVER;
	ticket->due_by = NEVER;
	if (last->job->movers)
		lose_track_of_time(ticket);
}

/* Our own submit, or else that of a sleeper to whom we have given room. */
static struct offer *find_offer(struct pool *pool, struct job *job)
{
	struct frame *call = me()->top;
	struct offer *offer;

	if (current->admitting)
		call = NULL;
	for (unsigned int i = 0; call && call->pool == pool && i < call->nr_offers; i++)
		if (call->offers[i].job == job && !call->offers[i].ticket)
			return &call->offers[i];
	list_for_each_entry(offer, &job->offers, node)
		if (offer->pool == pool && !offer->ticket)
			return offer;
	sim_fail("%s accepts job %u, which nobody is submitting", pool->name, job->id);
}

static void check_may_accept(const struct pool *pool, const struct offer *offer)
{
	struct frame *call;

	sim_check(!pool->closed, "a task is accepted after shutdown");
	sim_check(!offer->group || !offer->group->cancelled, "a cancelled group takes a member");
	sim_check(!offer->job->disables, "job %u is accepted while it is disabled", offer->job->id);
	sim_check(!offer->job->uprooted || (me()->top && me()->top->removed),
		  "job %u is accepted while another call is moving it", offer->job->id);
	if (!offer->job->cancellers)
		return;
	list_for_each_entry(call, &world.calls, node)
		sim_check(call->kind != CANCEL_SYNC || call->job != offer->job || !is_asleep(call),
			  "job %u is accepted during its kpool_cancel_sync()", offer->job->id);
}

/* Only a waiter that can have had no other answer counts. */
static bool passes_a_waiter(const struct pool *pool, const struct offer *offer)
{
	bool own = me()->top && me()->top->offers == offer;
	/* The courier takes a waiter to other shards, and its turn counts in its own. */
	struct shard *line = own || list_empty(&offer->node) || pool->nr_shards == 1 ?
			     locked_shard() : offer->slept_in;
	struct frame *call;

	if (!pool->nr_waiters || pool->closing)
		return false;
	/* Its twin may be the one that is admitted, from another shard's line. */
	if (!own && pool->nr_shards > 1 && !list_is_singular(&offer->job->offers))
		return false;
	list_for_each_entry(call, &world.calls, node)
		if (call->kind == SUBMIT_WAIT && call->pool == pool && is_asleep(call) &&
		    call->offers->slept_in == line &&
		    call->slept_at < offer->began_at && !call->offers->ticket && !call->group &&
		    call->job->nr_offers == 1 && !call->job->cancelled_at && !call->job->cancellers)
			return true;
	return false;
}

/* Each shard answers for its own share, and across.c checks that the shares add up. */
static bool is_over_bound(const struct shard *shard)
{
	const struct pool *pool = shard->pool;

	if (pool->nr_shards > 1)
		return shard->nr_placed > most_places(shard);
	return pool->nr_placed > pool->max.high + pool->capacity.high;
}

static void count_against_bound(struct ticket *ticket, const struct offer *offer)
{
	struct pool *pool = ticket->pool;
	struct ticket *other;

	/* It has the place of its own run. */
	list_for_each_entry(other, &ticket->job->tickets, in_job)
		if (other->pool == pool && other->taker && other->taker->worker_of == pool &&
		    other->outcome == COMPLETED)
			return;
	if (!is_plain(ticket) || pool->drops_put_off)
		return;
	place(ticket);
	if (ticket->forced || may_be_forced_in(offer))
		return;
	note_doomed(ticket->shard);
	if (is_over_bound(ticket->shard))
		me()->objection = "a pool holds more than max_threads + queue_capacity tasks";
	else if (overfills_group(ticket))
		me()->objection = "a group has more than max_waiting tasks waiting";
	else if (passes_a_waiter(pool, offer))
		me()->objection = "a submit passes one that has been waiting for room";
}

/* Only its own outcome can keep a pinned task from the CPU that it is meant for. */
static void check_shard(const struct ticket *ticket, const struct offer *offer)
{
	const struct pool *pool = ticket->pool;

	if (ticket->resubmit)
		sim_check(outcome_under_way(ticket->job, pool)->shard == ticket->shard,
			  "job %u is accepted by one shard while it is in another",
			  ticket->job->id);
	else if (is_pinned(pool) && offer->cpu >= 0 && pool->cpus.value & BIT_ULL(offer->cpu) &&
		 (list_empty(&offer->node) || list_is_singular(&ticket->job->offers)) &&
		 (offer->names_cpu || (!world.online.setters &&
				       world.online.changed_at < offer->began_at)))
		sim_check(ticket->shard->cpus & BIT_ULL(offer->cpu),
			  "job %u is for CPU %d, and goes to another's shard", ticket->job->id,
			  offer->cpu);
}

/* Are we in an outcome that kpool_drain_and_destroy() must wait for before it shuts down? */
bool is_in_chain(const struct pool *pool)
{
	const struct frame *frame = inside(pool);

	return pool->draining && frame && frame->ticket && frame->ticket->in_chain;
}

void program_kpool_submit(const char *name, const void *task, kpool_fn_t fn)
{
	struct pool *pool = pool_named(name);
	struct job *job = job_of(task);
	struct ticket *ticket;
	struct offer *offer;

	if (job->waiting) {
		accept_next_period(pool, job->waiting);
		return;
	}
	offer = find_offer(pool, job);
	check_may_accept(pool, offer);
	ticket = open_ticket(pool, job);
	offer->ticket = ticket;
	job->accepted_at = ticket->accepted_at;
	ticket->group = offer->group;
	if (offer->group)
		offer->group->nr_open++;
	if (offer->group && job->is_step)
		list_add_tail(&ticket->in_sequence, &offer->group->steps);
	ticket->offered_at = offer->began_at;
	ticket->by_policy = offer->refuser;
	ticket->in_freeze = world.freezing;
	ticket->forced = offer->forced;
	ticket->timed = offer->timed;
	ticket->in_chain = !offer->timed && is_in_chain(pool);
	ticket->period = offer->period;
	ticket->fixed_rate = offer->fixed_rate;
	if (offer->timed) {
		ticket->not_before = offer->since + offer->delay;
		ticket->due_by = NEVER;
	}
	if (job->movers)
		lose_track_of_time(ticket);
	count_against_bound(ticket, offer);
	check_shard(ticket, offer);

	/* From here on the task may be freed, though its submit has yet to return. */
	if (list_empty(&job->offers) || (!job->shared && list_is_singular(&job->offers))) {
		offer->holds_job = false;
		put_job(job);
	}
}

struct ticket *begin_outcome(struct pool *pool, struct job *job, enum outcome outcome)
{
	struct ticket *ticket, *found = NULL;

	list_for_each_entry(ticket, &job->tickets, in_job)
		if (ticket->stage == TAKEN && ticket->pool == pool && ticket->taker == me())
			found = ticket;
	sim_check(found, "job %u has an outcome in %s that it is not owed", job->id, pool->name);
	sim_check(!found->beside || outcome == CANCELLED || outcome == RETURNED,
		  "job %u runs or is dropped beside itself", job->id);
	if (outcome == COMPLETED || outcome == CALLER_RAN)
		sim_check(!found->must_not_run, "job %u starts %s", job->id, found->must_not_run);
	else if (found->group)
		found->group->lost_one = true;
	found->stage = BEGUN;
	found->outcome = outcome;
	if (outcome <= CALLER_RAN)
		check_run_in_group(found);
	else
		list_del_init(&found->in_sequence);
	return found;
}

void end_outcome(struct ticket *ticket)
{
	struct ticket *next = ticket->next_period;

	/* A step's done function may still be to come. */
	if (!ticket->ran) {
		unplace(ticket);
		ticket->stage = ENDED;
	}
	sim_check(!me()->ended, "an outcome is never ended");
	me()->ended = ticket;
	if (next && next->not_before == NEVER)
		next->not_before = next->fixed_rate ?
			max(ticket->not_before + next->period, sim_now) : sim_now + next->period;
}

void program_kpool_outcome(const char *name, const void *task, kpool_fn_t fn, unsigned int outcome)
{
	struct ticket *ticket = me()->ended;

	sim_check(ticket && ticket->pool == pool_named(name) && ticket->outcome == outcome,
		  "%s ends a submit with outcome %u, which it has not had", name, outcome);
	me()->ended = NULL;
	count_outcome(ticket);
	if (!ticket->ran || ticket->released)
		close_ticket(ticket);
	else
		ticket->pool->nr_lingering++;
}

/* Its done function has returned. The pool gives its place up when the thread next locks. */
void end_step(struct ticket *ticket)
{
	ticket->stage = ENDED;
	me()->finished = ticket;
}

static void release_step(struct ticket *ticket)
{
	ticket->released = true;
	if (!ticket->counted) {
		count_twice(ticket, -1);
		return;
	}
	ticket->pool->nr_lingering--;
	close_ticket(ticket);
}

void program_locked(struct sim_lock *lock)
{
	struct frame *call = current->actor ? current->actor->top : NULL;
	struct ticket *finished = current->actor ? current->actor->finished : NULL;

	if (lock->shard) {
		lock->shard->was_full = may_be_full(lock->shard);
		lock->shard->locked_at = sim_now;
	}
	if (finished && finished->shard == lock->shard) {
		current->actor->finished = NULL;
		release_step(finished);
	}
	if (lock->shard && call && call->kind == GROUP_TUNE)
		call->group->tuning_holds++;
	if (!lock->shard || !call || call->kind != SUBMIT)
		return;
	if (call->last_shard && call->last_shard != lock->shard && !call->strayed) {
		call->strayed = true;
		call->pool->strays++;
	}
	call->last_shard = lock->shard;
}

void program_unlocked(void)
{
	struct actor *actor = current->actor;
	struct shard *shard = locked_shard();

	if (shard && shard->was_full) {
		note_if_shard_full(shard);
		shard->was_full = false;
	}
	if (actor && actor->objection)
		sim_fail("%s", actor->objection);
}
