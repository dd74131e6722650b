// SPDX-License-Identifier: GPL-2.0
/* Groups. Like a task, a group is freed at the first moment that allows it. */
#include "program.h"

static struct group *make_group(struct pool *pool, bool is_sequence)
{
	struct group *group = sim_alloc(sizeof(*group));

	group->pool = pool;
	group->least_limit = UINT_MAX;
	group->is_sequence = is_sequence;
	INIT_LIST_HEAD(&group->steps);
	list_add(&group->node, &pool->all_groups);
	if (group->is_sequence) {
		struct kpool_sequence *sequence = sim_alloc(sizeof(*sequence));

		kpool_sequence_init(sequence, pool->kpool);
		group->kgroup = &sequence->group;
	} else {
		group->kgroup = sim_alloc(sizeof(*group->kgroup));
		kpool_group_init(group->kgroup, pool->kpool);
	}
	return group;
}

struct group *new_group(struct pool *pool)
{
	return make_group(pool, sim_one_in(world.style.sequence_odds));
}

struct group *new_sequence(struct pool *pool)
{
	return make_group(pool, true);
}

struct group *pick_group(struct pool *pool)
{
	struct group **slot;

	if (!pool)
		return NULL;
	if (me()->group && me()->group->pool == pool)
		return me()->group;
	slot = &pool->groups[sim_below(NR_GROUPS)];
	/* A cancelled one stays for a while, to refuse submits. */
	if (!*slot || ((*slot)->cancelled && sim_one_in(3)))
		*slot = new_group(pool);
	return *slot;
}

static bool is_member(const struct group *group)
{
	for (struct frame *frame = me()->top; frame; frame = frame->outer)
		if (frame->kind >= IN_RUN && frame->ticket && frame->ticket->group == group)
			return true;
	return false;
}

static void check_emptied(const struct frame *call)
{
	struct ticket *ticket;

	list_for_each_entry(ticket, &call->pool->tickets, in_pool)
		sim_check(ticket->group != call->group || ticket->stage >= ENDED ||
			  ticket->accepted_at > call->began_at,
			  "job %u is not over after a wait for its group", ticket->job->id);
}

int group_wait(struct group *group, bool may_be_endless)
{
	struct frame call = { .kind = GROUP_WAIT, .pool = group->pool, .group = group };
	int err;

	choose_wait(&call, may_be_endless);
	enter(&call);
	err = call.state == TASK_UNINTERRUPTIBLE ? kpool_group_wait(group->kgroup, call.timeout) :
	      kpool_group_wait_state(group->kgroup, call.timeout, call.state);
	if (is_member(group))
		sim_check(err == -EDEADLK, "a member's wait for its group gives %d", err);
	else if (err == -EDEADLK)
		sim_check(me()->worker_of == group->pool, "an outsider's wait gives -EDEADLK");
	else if (err)
		sim_check(check_wait_error(&call, err), "a wait for a group gives %d", err);
	else
		check_emptied(&call);
	leave(&call);
	return err;
}

static void group_cancel(struct group *group, bool sync)
{
	struct frame call = {
		.kind = sync ? GROUP_CANCEL_SYNC : GROUP_CANCEL, .pool = group->pool,
		.group = group, .silent = sim_one_in(2),
	};
	kpool_give_back_t callback = call.silent ? NULL : give_back;
	struct ticket *ticket;
	unsigned long removed;

	group->cancelling = true;
	list_for_each_entry(ticket, &group->pool->tickets, in_pool)
		if (ticket->group == group && ticket->stage == WAITING)
			unplace(ticket);
	enter(&call);
	removed = (sync ? kpool_group_cancel_sync : kpool_group_cancel)(group->kgroup, callback,
									&call);
	group->cancelled = true;
	sim_check(removed == call.removed, "a group's cancel gives %lu, and removed %lu", removed,
		  call.removed);
	list_for_each_entry(ticket, &group->pool->tickets, in_pool)
		sim_check(ticket->group != group || ticket->stage != WAITING,
			  "job %u still waits after its group's cancel", ticket->job->id);
	if (sync && !is_member(group))
		check_emptied(&call);
	leave(&call);
}

static void check_error(const struct group *group)
{
	int error = kpool_group_error(group->kgroup);

	if (!error)
		sim_check(!group->errors && !group->lost_one, "a group has lost its error");
	else
		sim_check(error == -ECANCELED ? group->lost_one :
			  error > -64 && error < 0 && group->errors & BIT_ULL(-error),
			  "a group has the error %d, which no member gave it", error);
}

static void add_member(struct group *group)
{
	struct job *job;

	if (group->is_sequence && !sim_one_in(8)) {
		add_step(group);
		return;
	}
	job = pick_job_for(group->pool);
	if (may_sleep() && sim_one_in(3))
		submit_wait(group->pool, job, group);
	else if (sim_one_in(5))
		schedule_once(group->pool, job, group, pick_delay());
	else
		submit(group->pool, job, group);
}

void op_group_submit(void)
{
	struct group *group = pick_group(pick_pool());

	if (group && !group->limited && may_sleep() && sim_one_in(world.style.limit_odds))
		set_group_limits(group);
	else if (group)
		add_member(group);
}

void op_group_submit_wait(void)
{
	struct group *group = pick_group(pick_pool());

	if (group)
		submit_wait(group->pool, pick_job_for(group->pool), group);
}

void op_group_wait(void)
{
	struct group *group = pick_group(pick_pool());

	if (group)
		group_wait(group, may_wait_for(group->pool) || is_member(group));
}

void op_group_cancel(void)
{
	struct group *group = pick_group(pick_pool());

	if (group)
		group_cancel(group,
			     (may_wait_for(group->pool) || is_member(group)) && sim_one_in(2));
}

/* A group of our own: fill it, wait for it and free it. */
void op_scatter(void)
{
	struct frame hold = { .kind = HOLD, .pool = pick_pool() };
	struct group *group;

	if (!hold.pool || !may_wait_for(hold.pool))
		return;
	enter(&hold);
	group = new_group(hold.pool);
	if (sim_one_in(world.style.limit_odds))
		set_group_limits(group);
	for (int count = sim_pick(1, 2, 3, 5, 8, 40); count && world.fuel-- > 0; count--)
		add_member(group);
	if (sim_one_in(2 * world.style.limit_odds))
		set_group_limits(group);
	if (sim_one_in(4) || group_wait(group, true))
		group_cancel(group, true);
	if (sim_one_in(2))
		check_error(group);
	sim_free(group->kgroup);
	list_del(&group->node);
	leave(&hold);
}
