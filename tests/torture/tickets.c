// SPDX-License-Identifier: GPL-2.0
/* Tasks that are submitted once, so that each submit is followed to its own outcome. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "torture.h"

#define SCRIBBLE	0x6b
#define MOST_IN_BATCH	24
#define MOST_IN_GROUP	12
#define MOST_NAPS	8

/* Acquire: pairs with ticket_close(). It orders a run before the next use, and no submit. */
bool ticket_is_open(struct ticket *ticket)
{
	return atomic_read_acquire(&ticket->state) == TICKET_OPEN;
}

/* Where @may_free is false, a job on the heap is left to ticket_release(). */
void ticket_close(struct ticket *ticket, enum torture_path outcome, bool may_free)
{
	bool may_be_running = ticket->periodic && outcome == PATH_RETURNED;
	struct rig *rig = ticket->actor->rig;

	ticket->outcome = outcome;
	if (ticket->patient && outcome == PATH_DISCARDED)
		fail(rig, CHECK_RESULT, "a wait for room that had no limit ended in a discard");
	if (!may_be_running && ticket->style == TICKET_SCRIBBLED) {
		memset(&ticket->body.timer, SCRIBBLE, sizeof(ticket->body.timer));
	} else if (may_free && ticket->style == TICKET_HEAP) {
		kfree(ticket->job);
		ticket->job = NULL;
	}
	if (atomic_xchg_release(&ticket->state, may_be_running ? TICKET_RETIRED : TICKET_FREE) !=
	    TICKET_OPEN)
		fail(rig, CHECK_OUTCOME, "a submit had a second outcome, or one after a refusal");
}

/* Ends the ticket's previous use. */
void ticket_release(struct ticket *ticket)
{
	if (ticket->style == TICKET_HEAP)
		kfree(ticket->job);
	else if (ticket->style == TICKET_SCRIBBLED && atomic_read(&ticket->state) == TICKET_FREE &&
		 memchr_inv(&ticket->body.timer, SCRIBBLE, sizeof(ticket->body.timer)))
		fail(ticket->actor->rig, CHECK_OUTCOME, "a task was written to after its outcome");
	ticket->style = TICKET_KEPT;
}

static void ticket_check_start(struct rig *rig, struct ticket *ticket, struct job *job)
{
	struct actor *actor = ticket->actor;

	if (job->payload != ticket->serial)
		fail(rig, CHECK_VISIBILITY, "a task read %u, not %u", job->payload, ticket->serial);
	if (!ticket->periodic) {
		job->payload = 0;
		if (variant_pending(job))
			fail(rig, CHECK_PENDING, "a task is pending in its only run");
	}
	if (ticket->patient && !on_worker())
		fail(rig, CHECK_RESULT, "a wait for room that had no limit ended in a caller-run");

	if (ticket->timed) {
		if (ktime_before(ktime_get(), READ_ONCE(ticket->not_before)))
			fail(rig, CHECK_EARLY, "a timer ran before its time");
	} else if (rig->config.ordered) {
		if (ticket->serial <= actor->last_run)
			fail(rig, CHECK_ORDER, "%u ran after %u", ticket->serial, actor->last_run);
		actor->last_run = ticket->serial;
	}
}

static void ticket_linger(struct rig *rig, struct ticket *ticket)
{
	unsigned int naps = MOST_NAPS;

	WRITE_ONCE(ticket->started, true);
	while (naps-- && !kpool_should_stop(rig->pool))
		usleep_range(100, 200);
}

static void ticket_check_limit(struct rig *rig, struct actor *actor)
{
	unsigned int running = atomic_inc_return_relaxed(&actor->in_group);

	if (running > actor->max_running)
		fail(rig, CHECK_THREAD_BOUND, "%u tasks run in a group that may run %u", running,
		     actor->max_running);
	usleep_range(20, 100);
	atomic_dec(&actor->in_group);
	hit(rig, PATH_LIMITED);
}

static void ticket_run(struct kpool_task *task)
{
	struct job *job = job_of(task);
	struct ticket *ticket = job->ticket;
	struct rig *rig = ticket->actor->rig;
	bool frees = ticket->style == TICKET_SCRIBBLED || ticket->style == TICKET_HEAP;
	int error = ticket->error;

	ticket_check_start(rig, ticket, job);
	task_enter(rig);
	hit(rig, PATH_RAN);
	if (ticket->style == TICKET_LINGERING)
		ticket_linger(rig, ticket);
	if (ticket->limited && on_worker())
		ticket_check_limit(rig, ticket->actor);

	if (!ticket->periodic) {
		ticket_close(ticket, PATH_RAN, true);
	} else {
		hit(rig, PATH_PERIOD);
		/* If the cancel finds nothing, the task has been handed back meanwhile. */
		frees = !--ticket->laps && kpool_task_cancel(task);
		if (frees) {
			hit(rig, PATH_CANCELLED);
			ticket_close(ticket, PATH_CANCELLED, true);
		}
	}
	if (frees)
		hit(rig, PATH_FREED_ITSELF);
	if (error)
		kpool_report_error(rig->pool, error);
	task_leave(rig);
}

static struct ticket *ticket_find_free(struct actor *actor)
{
	struct ticket *ticket;
	unsigned int i;

	/* From the start, so that an address is reused while its last task still runs. */
	if (!actor->rig->flood)
		actor->cursor = 0;
	for (i = 0; i < NR_TICKETS; i++) {
		ticket = &actor->tickets[actor->cursor++ % NR_TICKETS];
		if (atomic_read_acquire(&ticket->state) == TICKET_FREE)
			return ticket;
	}
	return NULL;
}

/* Makes @ticket, which is free, ready for @call. */
static void ticket_fill(struct ticket *ticket, const struct call *call, enum ticket_style style)
{
	struct actor *actor = ticket->actor;
	struct job *job = NULL;

	ticket_release(ticket);
	if (style == TICKET_HEAP && actor_may_sleep(actor))
		job = kmalloc(sizeof(*job), GFP_KERNEL);
	ticket->style = style == TICKET_HEAP && !job ? TICKET_SCRIBBLED : style;
	job = job ?: &ticket->body;

	ticket->job = job;
	ticket->serial = ++actor->serial;
	ticket->timed = call->way >= WAY_SCHEDULE;
	ticket->periodic = call->way >= WAY_FIXED_RATE;
	ticket->patient = call->timeout == MAX_SCHEDULE_TIMEOUT;
	ticket->limited = call->group && actor->max_running;
	ticket->laps = 1 + roll(&actor->dice, 3);
	ticket->error = roll(&actor->dice, 16) ? 0 : -EIO;
	if (ticket->timed)
		WRITE_ONCE(ticket->not_before, ktime_add(ktime_get(), call->delay));
	WRITE_ONCE(ticket->started, false);
	atomic_set(&ticket->state, TICKET_OPEN);

	kpool_timer_init(&job->timer, ticket_run);
	if (kpool_task_set_priority(&job->timer.task, roll(&actor->dice, KPOOL_MAX_PRIORITY + 1)))
		fail(actor->rig, CHECK_RESULT, "a good priority was refused");
	job->kind = JOB_TICKET;
	job->ticket = ticket;
	job->payload = ticket->serial;
}

static enum ticket_style random_style(struct actor *actor)
{
	return roll(&actor->dice, TICKET_HEAP + 1);
}

static bool ticket_submit(struct ticket *ticket, const struct call *call, enum ticket_style style)
{
	struct actor *actor = ticket->actor;

	ticket_fill(ticket, call, style);
	if (!call_submit(actor->rig, actor, ticket->job, call))
		return true;
	ticket_close(ticket, PATH_FULL, false);
	return false;
}

static bool can_join_group(const struct call *call)
{
	return call->way != WAY_FORCE && call->way != WAY_RESCHEDULE;
}

void act_ticket(struct actor *actor)
{
	struct ticket *ticket = ticket_find_free(actor);
	struct call call = call_random(actor);

	if (can_join_group(&call) && !roll(&actor->dice, 8))
		call.group = &actor->rig->group;
	if (ticket)
		ticket_submit(ticket, &call, random_style(actor));
	else if (actor_may_sleep(actor))
		act_flush(actor);
}

/* It cancels itself after a few runs, and then frees itself. */
void act_periodic_ticket(struct actor *actor)
{
	struct ticket *ticket = ticket_find_free(actor);
	struct call call = {
		.way = WAY_FIXED_RATE + roll(&actor->dice, 2),
		.delay = roll(&actor->dice, 2) * 100 * NSEC_PER_USEC,
		.period = KPOOL_MIN_PERIOD << roll(&actor->dice, 6),
	};

	if (ticket)
		ticket_submit(ticket, &call, TICKET_SCRIBBLED + roll(&actor->dice, 2));
}

void act_batch(struct actor *actor)
{
	unsigned int size = 1 + roll(&actor->dice, MOST_IN_BATCH), count, accepted, i;
	struct kpool_task *tasks[MOST_IN_BATCH];
	struct ticket *tickets[MOST_IN_BATCH];
	struct call call = { .way = WAY_PLAIN };
	struct rig *rig = actor->rig;
	int results[MOST_IN_BATCH];
	struct before before;

	for (count = 0; count < size; count++) {
		tickets[count] = ticket_find_free(actor);
		if (!tickets[count])
			break;
		ticket_fill(tickets[count], &call, random_style(actor));
		tasks[count] = &tickets[count]->job->timer.task;
	}

	before = call_begin(rig);
	accepted = kpool_submit_batch(rig->pool, tasks, count, results);
	for (i = 0; i < count; i++) {
		call_judge(rig, actor, JOB_TICKET, &call, before, results[i]);
		if (results[i])
			ticket_close(tickets[i], PATH_FULL, false);
		else
			accepted--;
	}
	if (accepted)
		fail(rig, CHECK_RESULT, "a batch's count disagrees with its results");
	hit(rig, PATH_BATCH);
	if (count < size && actor_may_sleep(actor))
		act_flush(actor);
}

/* Submits a task, and then cancels or flushes it as it starts. */
void act_recall(struct actor *actor)
{
	struct ticket *ticket = ticket_find_free(actor);
	unsigned int how = actor_may_sleep(actor) ? roll(&actor->dice, 4) : 0;
	unsigned int naps = how == 2 && !actor->rig->flood ? roll(&actor->dice, 2) * MOST_NAPS : 0;
	struct call call = call_random(actor);
	struct rig *rig = actor->rig;
	unsigned int found;
	bool pending;

	if (!ticket || !ticket_submit(ticket, &call, naps ? TICKET_LINGERING : TICKET_KEPT))
		return;
	udelay(roll(&actor->dice, 8));
	while (naps-- && !READ_ONCE(ticket->started))
		usleep_range(50, 100);

	if (how == 3) {
		WRITE_ONCE(ticket->not_before, 0);
		call_flush_task(rig, &ticket->body);
		if (ticket_is_open(ticket))
			fail(rig, CHECK_FLUSH, "kpool_flush_task() returned before the outcome");
		return;
	}

	pending = variant_pending(&ticket->body);
	found = call_cancel(rig, &ticket->body, how == 2);
	if ((!(found & KPOOL_RUNNING) || how == 2) && ticket_is_open(ticket))
		fail(rig, CHECK_CANCEL, "a cancel left the task without an outcome");
	else if (found & KPOOL_REMOVED && (!pending || variant_pending(&ticket->body)))
		fail(rig, CHECK_PENDING, "a task was not pending before its removal, or is after");
}

/* Is any of the actor's tasks without an outcome, timers apart? */
bool tickets_are_due(struct actor *actor)
{
	struct ticket *ticket;

	for (ticket = actor->tickets; ticket < actor->tickets + NR_TICKETS; ticket++)
		if (!ticket->timed && ticket_is_open(ticket))
			return true;
	return false;
}

void act_flush(struct actor *actor)
{
	struct rig *rig = actor->rig;
	int err = variant_flush(rig);

	if (err)
		fail(rig, CHECK_RESULT, "kpool_flush() gave %d", err);
	if (tickets_are_due(actor))
		fail(rig, CHECK_FLUSH, "kpool_flush() returned before an earlier task");
	hit(rig, PATH_FLUSH);
}

static void group_end(struct actor *actor, struct kpool_group *group)
{
	unsigned int how = roll(&actor->dice, 4);
	struct rig *rig = actor->rig;

	hit(rig, how < 2 ? PATH_GROUP_CANCEL : PATH_GROUP_WAIT);
	if (how == 0)
		kpool_group_cancel_sync(group, give_back_cancelled, rig);
	if (how == 1)
		kpool_group_cancel(group, give_back_cancelled, rig);
	if (how == 0 ||
	    !wait_for_group(rig, group, MAX_SCHEDULE_TIMEOUT, wait_random_state(&actor->dice)))
		return;

	/* A signal ended the wait, which must have left the members as they were. */
	if (kpool_group_wait_state(group, MAX_SCHEDULE_TIMEOUT, TASK_UNINTERRUPTIBLE)) {
		fail(rig, CHECK_SIGNAL, "an uninterruptible wait for a group failed");
		kpool_group_cancel_sync(group, give_back_cancelled, rig);
	}
}

static void group_check(struct rig *rig, struct kpool_group *group, struct ticket **members,
			unsigned int count)
{
	int error = kpool_group_error(group);
	bool any_error = false, explained = false;

	while (count--) {
		struct ticket *ticket = members[count];
		int own;

		if (ticket_is_open(ticket)) {
			fail(rig, CHECK_FLUSH, "a wait for a group returned before a member");
			return;
		}
		own = ticket->outcome == PATH_RAN ? ticket->error : -ECANCELED;
		any_error |= own;
		explained |= own == error;
	}
	if (error ? !explained : any_error)
		fail(rig, CHECK_RESULT, "a group's error is %d, against its members'", error);
}

static void group_limit(struct actor *actor, struct kpool_group *group)
{
	const struct kpool_config *config = &actor->rig->config;
	unsigned int least = config->reject == KPOOL_REJECT_CALLER_RUNS ? 2 : 1;

	/* A refusal at max_running can get two room callbacks, and the ledger allows one. */
	actor->max_running = config->on_room ? 0 : least + roll(&actor->dice, 2);
	if (kpool_group_set_limits(group, actor->max_running, roll(&actor->dice, 4)))
		fail(actor->rig, CHECK_RESULT, "good limits for a group were refused");
}

/* A group on the heap, which is freed the moment that it is found empty. */
void act_group(struct actor *actor)
{
	unsigned int size = 1 + roll(&actor->dice, MOST_IN_GROUP), count = 0;
	struct kpool_group *group = kmalloc(sizeof(*group), GFP_KERNEL);
	struct ticket *members[MOST_IN_GROUP], *ticket;

	if (!group)
		return;
	kpool_group_init(group, actor->rig->pool);
	if (roll(&actor->dice, 2))
		group_limit(actor, group);

	/* No ticket is used twice, so that each still has its outcome at the end. */
	for (ticket = actor->tickets; ticket < actor->tickets + NR_TICKETS && size; ticket++) {
		struct call call = call_random(actor);

		if (atomic_read_acquire(&ticket->state) != TICKET_FREE || !can_join_group(&call))
			continue;
		call.group = group;
		if (ticket_submit(ticket, &call, random_style(actor)))
			members[count++] = ticket;
		size--;
	}
	group_end(actor, group);
	group_check(actor->rig, group, members, count);
	kfree(group);
	actor->max_running = 0;
}
