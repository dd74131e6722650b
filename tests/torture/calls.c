// SPDX-License-Identifier: GPL-2.0
/* Submits, cancels and flushes in all their forms, and which results each may give. */
#include <linux/sched.h>

#include "torture.h"

#define MOST_DELAY_NS	(2 * NSEC_PER_MSEC)

/* Online or not. */
int random_cpu(struct rnd_state *dice)
{
	return cpumask_nth(roll(dice, num_possible_cpus()), cpu_possible_mask);
}

/* A submit that runs once, of a form that suits the actor and its rig. */
struct call call_random(struct actor *actor)
{
	static const long timeouts[] = { 0, 1, MAX_SCHEDULE_TIMEOUT, MAX_SCHEDULE_TIMEOUT };
	struct rnd_state *dice = &actor->dice;
	unsigned int pick = roll(dice, actor->rig->strict ? 12 : 16);
	struct call call = { .way = WAY_PLAIN };

	call.names_cpu = roll(dice, 2);
	call.cpu = random_cpu(dice);
	if (pick >= 14) {
		call.way = pick == 14 ? WAY_SCHEDULE : WAY_RESCHEDULE;
		call.delay = roll(dice, 4) ? roll(dice, MOST_DELAY_NS) >> roll(dice, 8) : 0;
	} else if (pick >= 12) {
		call.way = WAY_FORCE;
	} else if (pick >= 7 && actor_may_sleep(actor)) {
		call.way = WAY_WAIT;
		call.timeout = timeouts[roll(dice, ARRAY_SIZE(timeouts))];
		call.state = wait_random_state(dice);
	}
	return call;
}

struct before call_begin(struct rig *rig)
{
	return (struct before){
		/* Acquire: pairs with rig_shut_down(). It orders none of the caller's writes. */
		.closed = smp_load_acquire(&rig->closed),
		.rooms = atomic_read(&rig->rooms),
	};
}

/* Counts a submit's result, and fails one that it had no reason to give. */
void call_judge(struct rig *rig, struct actor *actor, enum job_kind kind, const struct call *call,
		struct before before, int result)
{
	bool cancelled = kind == JOB_CHURNED || kind == JOB_ROAMER || kind == JOB_TENANT;
	bool shared = cancelled || kind == JOB_STEADY;
	long timeout = call->inside ? 0 : call->timeout;
	bool fair;

	switch (result) {
	case 0:
		hit(rig, PATH_ACCEPTED);
		if (call->way >= WAY_SCHEDULE)
			hit(rig, PATH_TIMER);
		if (kind == JOB_ROAMER)
			hit(rig, PATH_ROAMER_CAME);
		fair = !before.closed;
		break;
	case KPOOL_MOVED:
		hit(rig, PATH_MOVED);
		fair = call->way == WAY_RESCHEDULE && kind != JOB_TICKET && !before.closed;
		break;
	case -EAGAIN:
	case -ETIMEDOUT:
		hit(rig, result == -EAGAIN ? PATH_FULL : PATH_TIMED_OUT);
		if (actor && rig->config.on_room)
			actor->rooms_owed = before.rooms + 1;
		fair = call->way < WAY_FORCE && !before.closed && timeout != MAX_SCHEDULE_TIMEOUT &&
		       (result == -EAGAIN || timeout);
		break;
	case -EINTR:
		wait_judge_interrupted(rig, call->state);
		fair = call->way == WAY_WAIT;
		break;
	case -EALREADY:
		hit(rig, PATH_ALREADY);
		fair = shared && call->way != WAY_RESCHEDULE;
		break;
	case -EBUSY:
		hit(rig, PATH_ELSEWHERE);
		fair = kind == JOB_ROAMER;
		break;
	case -ECANCELED:
		hit(rig, PATH_CANCELLING);
		fair = cancelled || call->group == &rig->group;
		break;
	case -ESHUTDOWN:
		hit(rig, PATH_SHUT_DOWN);
		fair = READ_ONCE(rig->closing);
		break;
	default:
		fair = false;
	}
	if (!fair)
		fail(rig, CHECK_RESULT, "way %d of submitting a job of kind %d gave %d", call->way,
		     kind, result);
}

static int call_make(struct rig *rig, struct job *job, const struct call *call)
{
	struct kpool_timer *timer = &job->timer;
	struct kpool_group *group = call->group;

	switch (call->way) {
	case WAY_PLAIN:
		return group ? kpool_group_submit(group, &timer->task) :
			       variant_submit(rig, job, call);
	case WAY_WAIT:
		return variant_submit_wait(rig, job, call);
	case WAY_FORCE:
		return variant_submit(rig, job, call);
	case WAY_SCHEDULE:
		return group ? kpool_group_schedule(group, timer, call->delay) :
			       variant_schedule(rig, job, call);
	case WAY_RESCHEDULE:
		return kpool_reschedule(rig->pool, timer, call->delay);
	case WAY_FIXED_RATE:
		return kpool_schedule_at_fixed_rate(rig->pool, timer, call->delay, call->period);
	default:
		return kpool_schedule_with_fixed_delay(rig->pool, timer, call->delay, call->period);
	}
}

/* @actor is NULL in a task or a callback. A ticket's job may be gone afterwards. */
int call_submit(struct rig *rig, struct actor *actor, struct job *job, const struct call *call)
{
	struct before before = call_begin(rig);
	enum job_kind kind = job->kind;
	int result = call_make(rig, job, call);

	call_judge(rig, actor, kind, call, before, result);
	if (!result && kind != JOB_TICKET)
		ledger_accept(job);
	return result;
}

/* For the calls that have to find a task whichever pool they are given. */
struct kpool *call_name_pool(struct rig *rig)
{
	if (roll_anywhere(2))
		return rig->pool;
	hit(rig, PATH_MISNAMED);
	return roll_anywhere(2) ? bystander : NULL;
}

unsigned int call_cancel(struct rig *rig, struct job *job, bool sync)
{
	unsigned int found = variant_cancel(rig, call_name_pool(rig), job, sync);

	if (found & KPOOL_RUNNING)
		hit(rig, PATH_CANCEL_RUNNING);
	if (!(found & KPOOL_REMOVED))
		return found;
	if (job->kind == JOB_ROAMER) {
		hit(rig, PATH_ROAMER_RECALLED);
		atomic_dec(&slot_of(&job->timer.task)->balance);
	} else {
		ledger_outcome(rig, job, PATH_CANCELLED);
	}
	return found;
}

void call_flush_task(struct rig *rig, struct job *job)
{
	int err = variant_flush_task(rig, call_name_pool(rig), job);

	if (err)
		fail(rig, CHECK_RESULT, "kpool_flush_task() gave %d", err);
	hit(rig, PATH_FLUSH_TASK);
}
