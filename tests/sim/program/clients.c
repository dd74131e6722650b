// SPDX-License-Identifier: GPL-2.0
/* What groups with limits, and the tasks of a fair pool, are owed. */
#include "program.h"

/* Of one group's tickets. */
struct tally {
	unsigned int running;		/* on workers */
	unsigned int lingering;
	unsigned int unsure;		/* may or may not count as waiting */
	unsigned int at[NR_SPOTS];
};

static struct tally count_members(const struct group *group)
{
	struct tally tally = {};
	struct ticket *ticket;

	list_for_each_entry(ticket, &group->pool->tickets, in_pool) {
		if (ticket->group != group)
			continue;
		/* An ordered pool lines up neither earlier tasks nor ones behind a run. */
		if (ticket->stage == WAITING && group->pool->config.ordered &&
		    (ticket->resubmit || ticket->timed || ticket->moved ||
		     ticket->accepted_at < group->tuned_at) && spot_of(ticket) == SPOT_QUEUED)
			tally.unsure++;
		else if (ticket->stage == WAITING)
			tally.at[spot_of(ticket)]++;
		tally.lingering += ticket->counted && !ticket->in_done;
		/* Its room is its done function's first, and is offered to others afterwards. */
		tally.unsure += ticket->counted && ticket->in_done;
		tally.running += !ticket->counted && ticket->stage >= BEGUN &&
				 ticket->outcome == COMPLETED;
	}
	return tally;
}

static bool is_full(const struct group *group, const struct tally *tally, unsigned int others)
{
	unsigned int waiting = tally->at[SPOT_HELD] + tally->at[SPOT_QUEUED] +
			       tally->at[SPOT_EXPIRED];

	return group->max_waiting && waiting + others >= group->max_waiting;
}

static unsigned int nr_active(const struct tally *tally)
{
	return tally->running + tally->at[SPOT_QUEUED] + tally->at[SPOT_PROMISED];
}

/* Have the limits been as they are since this moment? */
bool is_steady(const struct group *group, u64 moment)
{
	return group && group->limited && !group->tuners && group->tuned_at < moment;
}

void limit_group(struct group *group, unsigned int running, unsigned int waiting)
{
	struct frame call = { .kind = GROUP_TUNE, .pool = group->pool, .group = group };
	const struct kpool_config *config = &group->pool->config;
	bool bad = running == 1 && config->reject == KPOOL_REJECT_CALLER_RUNS && !config->on_reject;
	int err;

	enter(&call);
	group->tuners++;
	group->had_line = group->limited || config->fair;
	group->limited = true;
	group->least_limit = min3(group->least_limit, running ?: UINT_MAX, waiting ?: UINT_MAX);
	err = kpool_group_set_limits(group->kgroup, running, waiting);
	sim_check(err == (bad ? -EINVAL : 0), "kpool_group_set_limits() gives %d", err);
	if (!err && group->tuners == 1 && group->tuned_at < call.began_at) {
		group->max_running = config->ordered ? 0 : running;
		group->max_waiting = waiting;
	} else if (!err) {
		read_group_limits(group);
	}
	sim_note("the group has the limits %u and %u", group->max_running, group->max_waiting);
	group->tuners--;
	group->tuned_at = next_moment();
	leave(&call);
}

void set_group_limits(struct group *group)
{
	unsigned int running = sim_pick(0, 1, 1, 2, 3, 50);

	limit_group(group, running, sim_pick(0, 0, 1, 2, 5, 40));
}

void op_group_set_limits(void)
{
	struct group *group = pick_group(pick_pool());

	if (group && world.style.limit_odds)
		set_group_limits(group);
}

/* At an acceptance that the bound applies to. */
bool overfills_group(const struct ticket *ticket)
{
	struct tally tally;

	if (!is_steady(ticket->group, ticket->accepted_at))
		return false;
	tally = count_members(ticket->group);
	/* One of them may be on its way to its done function. */
	return is_full(ticket->group, &tally, tally.lingering - !!tally.lingering);
}

/* As a worker takes it. */
bool passes_own_group(const struct ticket *ticket)
{
	struct ticket *earlier;

	if (!is_steady(ticket->group, world.moment) || ticket->group->max_running != 1 ||
	    !is_plain(ticket))
		return false;
	list_for_each_entry(earlier, &ticket->pool->tickets, in_pool) {
		if (earlier == ticket)
			break;
		/* Submits that overlap have no order, and an evictor joins the line late. */
		if (earlier->by_policy && earlier->shard != ticket->shard &&
		    ticket->offered_at < earlier->accepted_at)
			continue;
		if (earlier->group == ticket->group && earlier->stage == WAITING &&
		    is_plain(earlier) && spot_of(earlier) < SPOT_EXPIRED &&
		    (!ticket->group->had_line || earlier->accepted_at > ticket->group->tuned_at))
			return true;
	}
	return false;
}

void check_run_in_group(const struct ticket *ticket)
{
	const struct group *group = ticket->group;
	unsigned int running = 0;
	struct ticket *other;

	if (!is_steady(group, ticket->accepted_at) &&
	    (ticket->outcome == CALLER_RAN || !is_steady(group, ticket->taken_at)))
		return;
	if (ticket->outcome == CALLER_RAN) {
		sim_check(group->max_running != 1 || !is_steady(group, me()->top->began_at),
			  "job %u is caller-run in a group with max_running 1", ticket->job->id);
		return;
	}
	list_for_each_entry(other, &ticket->pool->tickets, in_pool)
		running += other->group == group && other->stage == BEGUN && !other->ran &&
			   other->outcome == COMPLETED;
	sim_check(!group->max_running || running <= group->max_running,
		  "job %u is one of %u that run, in a group that may run %u", ticket->job->id,
		  running, group->max_running);
}

/* Whenever a member is about to leave. */
void note_if_group_full(struct group *group)
{
	if (group && group->nr_open >= group->least_limit)
		group->full_at = next_moment();
}

/* Can the group's own limits have been the reason for a refusal in this call? */
bool group_may_have_refused(const struct frame *call, struct group *group)
{
	unsigned int own = call->kind == SUBMIT_WAIT;

	if (!group || !group->limited)
		return false;
	note_if_group_full(group);
	if (group->full_at < call->began_at && group->waiter_left_at < call->began_at &&
	    group->nr_waiters <= own)
		return false;
	group->refused_at = max(group->refused_at, call->began_at);
	return true;
}

/* A shard's or a pool's submitters, but for those that check_group() answers for. */
unsigned int count_plain_waiters(const struct view *view)
{
	unsigned int count = 0;
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		count += call->kind == SUBMIT_WAIT && call->pool == view->pool && is_asleep(call) &&
			 call->group && call->group->limited &&
			 (!view->shard || call->offers->slept_in == view->shard);
	return view->stats.blocked_submitters - min(count, view->stats.blocked_submitters);
}

/* A look at a full shard would find that its group has filled up in another, which can wait. */
bool may_be_passed_over(const struct frame *call)
{
	struct group *group = call->group;
	struct tally tally;

	if (!group || !group->limited || group->pool->nr_shards == 1 || !is_asleep(call) ||
	    !is_oldest_waiter(call))
		return false;
	tally = count_members(group);
	return is_full(group, &tally, tally.lingering) || group->nr_waiters > 1;
}

static bool has_queued_task(const struct shard *shard)
{
	struct ticket *ticket;

	list_for_each_entry(ticket, &shard->pool->tickets, in_pool)
		if (ticket->shard == shard && ticket->stage == WAITING &&
		    spot_of(ticket) == SPOT_QUEUED)
			return true;
	return false;
}

/* A task is held for its group's limit, or for a turn while its shard has others to serve. */
static void check_held(const struct ticket *ticket)
{
	const struct group *group = ticket->group;
	struct tally tally;

	if (ticket->pool->config.fair && has_queued_task(ticket->shard))
		return;
	sim_check(group, "job %u is held back, and has no group", ticket->job->id);
	if (group->tuners || group->cancelling)
		return;
	tally = count_members(group);
	/* One that has found its group at the limit waits for the group's turn, in any shard. */
	if (ticket->pool->config.fair && tally.at[SPOT_QUEUED] && group->limited)
		return;
	sim_check((group->max_running && nr_active(&tally) >= group->max_running) ||
		  (group->max_running == 1 && tally.at[SPOT_BEHIND]),
		  "job %u is held back for no reason", ticket->job->id);
}

static bool has_sleeping_submitter(const struct group *group)
{
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call->kind == SUBMIT_WAIT && call->group == group && is_asleep(call) &&
		    call->actor->thread->__state != TASK_FROZEN)
			return true;
	return false;
}

static bool would_take_a_task(const struct group *group, const struct view *whole)
{
	struct tally tally = count_members(group);

	if (group->pool->closed)
		return true;
	if (is_full(group, &tally, tally.lingering + tally.unsure) || !whole->all_have_room)
		return false;
	/* At its limit, a free thread is of no use to it. */
	return whole->all_can_queue || !group->max_running ||
	       nr_active(&tally) + tally.at[SPOT_HELD] < group->max_running;
}

static void check_group(const struct group *group, const struct view *whole)
{
	if (group->tuners || !would_take_a_task(group, whole))
		return;
	sim_check(!has_sleeping_submitter(group), "a submitter waits in %s for a group with room",
		  group->pool->name);
	if (!group->nr_waiters && !group->cancelling && !group->pool->deferrers)
		check_room_is_told(group->pool, group->refused_at);
}

void check_clients(const struct view *whole)
{
	const struct group *checked = NULL;
	struct pool *pool = whole->pool;
	struct ticket *ticket;
	struct group *group;

	list_for_each_entry(ticket, &pool->tickets, in_pool) {
		if (ticket->stage != WAITING || spot_of(ticket) != SPOT_HELD || pool->stopping ||
		    (ticket->group && ticket->group == checked && !sim_one_in(16)))
			continue;
		check_held(ticket);
		checked = ticket->group;
	}
	list_for_each_entry(group, &pool->all_groups, node) {
		if (group->limited && (group->nr_waiters || group->refused_at > pool->room_at))
			check_group(group, whole);
		check_sequence(group);
	}
}
