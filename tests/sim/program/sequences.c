// SPDX-License-Identifier: GPL-2.0
/* Steps. The ledger keeps the ticket of one that has run open until its done function returns. */
#include <sanitizer/asan_interface.h>

#include "program.h"

static struct kpool_step *step_of(const struct job *job)
{
	return to_kpool_step(&job->timer->task);
}

static void step_function(struct kpool_step *step)
{
	task_function(&step->task);
}

/* Whoever is before it in the sequence can no longer run. */
static void check_turn(struct ticket *ticket)
{
	struct ticket *earlier;

	sim_check(!ticket->group->in_done, "two done functions of a sequence run at once");
	list_for_each_entry(earlier, &ticket->group->steps, in_sequence) {
		if (earlier == ticket)
			break;
		sim_check(earlier->stage == TAKEN, "job %u is done before job %u", ticket->job->id,
			  earlier->job->id);
		earlier->must_not_run = "after a later step is done";
	}
}

/* For a step that is used again. */
static struct group *next_sequence(struct group *last)
{
	struct group *other = last && sim_one_in(2) ? pick_group(last->pool) : NULL;

	return other && other->is_sequence ? other : last;
}

static void done_function(struct kpool_step *step)
{
	struct job *job = job_of(&step->task);
	struct ticket *ticket = job->undone;
	struct frame frame = { .kind = IN_CALLBACK, .ticket = ticket };
	bool scripted = job->done_script;
	struct group *group;

	sim_check(ticket && ticket->ran, "job %u is done twice, or before it has run", job->id);
	sim_note("job %u is done", job->id);
	might_sleep();
	job->undone = NULL;
	frame.pool = ticket->pool;
	group = ticket->group;
	if (group) {
		check_turn(ticket);
		list_del_init(&ticket->in_sequence);
		group->in_done = true;
	}
	ticket->in_done = true;
	ticket->done_early = !world.freezing;
	unplace(ticket);
	enter(&frame);
	if (scripted)
		job->done_script(job);
	else if (world.fuel-- > 0 && sim_one_in(2 * world.style.self_odds))
		submit(frame.pool, job, next_sequence(group));
	put_job(job);
	if (!scripted)
		dawdle();
	leave(&frame);
	if (group)
		group->in_done = false;
	end_step(ticket);
}

struct job *new_step(void)
{
	struct job *job = new_job(LEAF);

	static_assert(sizeof(struct kpool_step) <= CELL_SIZE);
	__asan_unpoison_memory_region(step_of(job), sizeof(struct kpool_step));
	kpool_step_init(step_of(job), step_function, done_function);
	job->is_step = true;
	job->priority = 0;
	return job;
}

/* In its first function. */
void begin_step(struct ticket *ticket)
{
	struct frame call = { .kind = HOLD, .pool = ticket->pool };
	struct group *group = ticket->group;
	int err;

	get_job(ticket->job)->undone = ticket;
	ticket->outer_step = me()->step;
	me()->step = ticket;
	if (!group || ticket->outcome != COMPLETED || !sim_one_in(8))
		return;
	enter(&call);
	err = kpool_group_submit(group->kgroup, &ticket->job->timer->task);
	sim_check(err == -EBUSY || err == -ECANCELED || err == -ESHUTDOWN,
		  "the submit of a step that is not done gives %d", err);
	leave(&call);
}

/* The run of a step ends only here, after any done functions that its thread has called. */
void program_kpool_task_end(const char *name, const void *task, kpool_fn_t fn)
{
	struct ticket *ticket = me()->step;

	if (fn != __kpool_step_run)
		return;
	me()->step = ticket->outer_step;
	if (ticket->outcome == COMPLETED && ticket->pool->config.after_task)
		me()->hooked = ticket;
	else
		end_outcome(ticket);
}

void add_step(struct group *group)
{
	struct job *job = get_job(new_step());

	if (may_sleep() && sim_one_in(3))
		submit_wait(group->pool, job, group);
	else
		submit(group->pool, job, group);
	if (sim_one_in(8)) {
		if (may_sleep() && !me()->callbacks && !me()->impatient && sim_one_in(2))
			cancel_sync(NULL, job);
		else
			cancel(NULL, job);
	}
	put_job(job);
}

/* At rest. The module's workqueue makes a shard's callbacks one after another. */
void check_sequence(const struct group *group)
{
	struct ticket *first = list_first_entry_or_null(&group->steps, struct ticket, in_sequence);

	sim_check(!first || !first->ran || group->in_done || group->pool->deferrers,
		  "job %u has its turn, and is not done", first->job->id);
}
