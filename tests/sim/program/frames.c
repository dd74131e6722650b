// SPDX-License-Identifier: GPL-2.0
/* Who is in which call, and what that allows them to wait for. */
#include "program.h"

struct actor *me(void)
{
	if (!current->actor) {
		current->actor = sim_alloc(sizeof(*current->actor));
		current->actor->thread = current;
	}
	return current->actor;
}

static void note_frame(const char *verb, const struct frame *frame)
{
	static const char *const names[] = {
		"a call", "submit", "cancel", "group cancel", "shutdown", "submit_wait",
		"cancel_sync", "flush_task", "flush", "drain", "group wait", "group cancel_sync",
		"group set_limits", "await_termination", "create", "destroy", "a run", "a drop",
		"a hand-back", "a callback",
	};
	char job[20] = "";

	static_assert(ARRAY_SIZE(names) == IN_CALLBACK + 1);
	if (!sim_tracing())
		return;
	if (frame->job)
		snprintf(job, sizeof(job), ", job %u", frame->job->id);
	sim_print_note("%s %s: %s%s%s", verb, names[frame->kind],
		       frame->pool ? frame->pool->name : "no pool", job,
		       frame->group ? ", a group" : "");
}

static bool is_deferred(const struct frame *frame)
{
	return frame->kind >= IN_RUN && !frame->outer && current->flags & PF_WQ_WORKER && in_task();
}

void enter(struct frame *frame)
{
	struct actor *actor = me();

	note_frame("enters", frame);
	frame->actor = actor;
	frame->atomic |= !preemptible();
	frame->outer = actor->top;
	frame->began_at = next_moment();
	frame->began = sim_now;
	frame->first_jiffy = jiffies;
	actor->top = frame;
	if (frame->kind >= IN_RUN)
		actor->callbacks++;
	else
		list_add_tail(&frame->node, &world.calls);
	if (is_deferred(frame))
		frame->pool->deferrers++;
	if (frame->pool)
		frame->pool->quiet_since = NEVER;
}

void leave(struct frame *frame)
{
	struct pool *pool = frame->pool;

	note_frame("leaves", frame);
	frame->actor->top = frame->outer;
	if (frame->kind >= IN_RUN)
		frame->actor->callbacks--;
	else
		list_del(&frame->node);
	if (is_deferred(frame))
		pool->deferrers--;
	if (pool) {
		pool->quiet_since = NEVER;
		pool->longest_wait = max(pool->longest_wait, sim_now - frame->began);
	}
}

/* The innermost run or callback of @pool that we are in. */
struct frame *inside(const struct pool *pool)
{
	for (struct frame *frame = me()->top; frame; frame = frame->outer)
		if (frame->kind >= IN_RUN && frame->pool == pool)
			return frame;
	return NULL;
}

/* The innermost run, drop or hand-back of @job that we are in. */
struct frame *own_outcome(const struct job *job)
{
	for (struct frame *frame = me()->top; frame; frame = frame->outer)
		if (frame->kind >= IN_RUN && frame->job == job)
			return frame;
	return NULL;
}

bool is_asleep(const struct frame *call)
{
	return call->slept_at && call->actor->top == call && call->actor->thread->asleep;
}

bool may_sleep(void)
{
	if (!preemptible() || !in_task() || rcu_preempt_depth() || softirq_count())
		return false;
	for (struct frame *frame = me()->top; frame; frame = frame->outer)
		if (frame->atomic)
			return false;
	return true;
}

/* May we wait for @pool without a limit? NULL stands for the runs of leaves. */
bool may_wait_for(const struct pool *pool)
{
	struct actor *actor = me();
	struct frame *run = actor->top;

	if (actor->impatient)
		return false;
	if (!actor->callbacks)
		return true;
	while (run->kind < IN_RUN)
		run = run->outer;
	return actor->callbacks == 1 && run->kind == IN_RUN && run->job->role == WAITER &&
	       (!pool || pool->place);
}

void choose_wait(struct frame *call, bool may_be_endless)
{
	if (may_be_endless && sim_one_in(2))
		call->timeout = MAX_SCHEDULE_TIMEOUT;
	else
		call->timeout = sim_one_in(3) ? sim_pick(0, 0, -1) : 1 + pick_time() / TICK_NSEC;
	call->state = sim_pick(TASK_UNINTERRUPTIBLE, TASK_UNINTERRUPTIBLE, TASK_KILLABLE,
			       TASK_INTERRUPTIBLE);
	if (!me()->callbacks && sim_one_in(3))
		call->state |= TASK_FREEZABLE;
	if (call->state == (TASK_UNINTERRUPTIBLE | TASK_FREEZABLE) && sim_one_in(2))
		call->state = TASK_FREEZABLE;
}

/* Returns true if @err is a timeout or a signal, which must then have happened. */
bool check_wait_error(const struct frame *call, int err)
{
	if (err == -ETIMEDOUT)
		sim_check((long)(jiffies - call->first_jiffy) >= call->timeout,
			  "a wait times out early");
	if (err == -EINTR)
		sim_check(signal_pending_state(call->state, current),
			  "a wait ends with no signal that its state lets in");
	return err == -ETIMEDOUT || err == -EINTR;
}

void program_sleeps(void)
{
	struct frame *call = current->actor ? current->actor->top : NULL;

	program_yields();
	if (!call && current->of_module && sim_event_pending(&current->timeout)) {
		if (current->flags & PF_NOFREEZE)
			world.polling_until = current->timeout.when;
		else
			world.freezer_polls_until = current->timeout.when;
	}
	if (!call)
		return;
	sim_check(call->kind >= SUBMIT_WAIT && call->kind <= DESTROY,
		  "a call that waits for no task goes to sleep");
	sim_check(current->__state & (TASK_NOLOAD | TASK_INTERRUPTIBLE) || task_is_running(current),
		  "a wait adds to the load average");
	if (call->kind == SUBMIT_WAIT)
		call->offers->slept_in = locked_shard();
	if (!call->slept_at || call->kind == FLUSH_TASK) {
		call->slept_at = next_moment();
		call->slept = sim_now;
	}
}

void program_yields(void)
{
	struct actor *actor = current->actor;

	sim_check(!actor || !actor->ended || actor->ended->outcome != COMPLETED,
		  "a worker yields while it still counts as busy");
	if (actor && actor->will_starve) {
		actor->will_starve = false;
		sim_starve(current, 20 * TICK_NSEC);
	}
}

void program_allocates(void)
{
	struct frame *call = current->actor ? current->actor->top : NULL;

	sim_check(!call || (call->kind != SUBMIT && call->kind != SUBMIT_WAIT),
		  "a submit allocates");
}
