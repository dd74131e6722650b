// SPDX-License-Identifier: GPL-2.0
/* Tasks that are used again and again, so that calls on one task race each other and its runs. */
#include <linux/delay.h>
#include <linux/sched.h>

#include "torture.h"

static struct slot roamers[NR_ROAMERS];

void slot_enter(struct slot *slot)
{
	bool busy = READ_ONCE(slot->runner);

	if (busy && on_worker())
		fail(slot->rig, CHECK_OVERLAP, "a task started beside its own run or drop");
	else if (busy)
		fail(slot->rig, CHECK_BUSY_TASK, "a task was caller-run during its run or drop");
	WRITE_ONCE(slot->runner, current);
	slot->runs++;
	hit(slot->rig, PATH_RAN);
	task_enter(slot->rig);
}

void slot_leave(struct slot *slot)
{
	task_leave(slot->rig);
	if (READ_ONCE(slot->runner) != current)
		fail(slot->rig, CHECK_OVERLAP, "a task was started again during its run");
	WRITE_ONCE(slot->runner, NULL);
}

/* The part of the drop callback that comes before the outcome is recorded. */
void slot_dropped(struct slot *slot, bool may_sleep)
{
	/* A roamer may be running in another pool. */
	if (!slot->rig)
		return;
	if (READ_ONCE(slot->runner)) {
		fail(slot->rig, CHECK_BUSY_TASK, "a task was dropped during its run or drop");
		return;
	}
	WRITE_ONCE(slot->runner, current);
	if (slot->job.kind == JOB_TENANT)
		tenant_dropped(slot, may_sleep);
	dawdle(may_sleep);
	WRITE_ONCE(slot->runner, NULL);
}

static void steady_run(struct kpool_task *task)
{
	struct slot *slot = slot_of(task);
	unsigned int id;

	for (id = 0; id < NR_ACTORS; id++)
		WRITE_ONCE(slot->seen[id], READ_ONCE(slot->posted[id]));
	slot_enter(slot);
	/* So that the last submit before a flush often meets a run. */
	if (on_worker() && !roll_anywhere(4))
		usleep_range(50, 200);
	slot_leave(slot);
	atomic_dec(&slot->balance);
}

void slot_check_seen(struct slot *slot, struct actor *actor)
{
	u32 seen = READ_ONCE(slot->seen[actor->id]);

	/* Shutdown may hand the run back. */
	if (seen < slot->owed[actor->id] && !READ_ONCE(actor->rig->closing))
		fail(actor->rig, CHECK_VISIBILITY, "the last run read %u, before the write of %u",
		     seen, slot->owed[actor->id]);
}

void act_steady(struct actor *actor)
{
	struct slot *slot = &actor->rig->steady[roll(&actor->dice, NR_STEADY)];
	u32 value = slot->posted[actor->id] + 1;
	struct call call = { .way = WAY_FORCE };
	int err;

	WRITE_ONCE(slot->posted[actor->id], value);
	err = call_submit(actor->rig, actor, &slot->job, &call);
	if (!err || err == -EALREADY)
		slot->owed[actor->id] = value;

	if (actor_may_sleep(actor) && !roll(&actor->dice, 8)) {
		call_flush_task(actor->rig, &slot->job);
		slot_check_seen(slot, actor);
	}
}

static void wait_for_oneself(struct rig *rig, struct slot *slot)
{
	if (kpool_flush(rig->pool) != -EDEADLK || kpool_drain(rig->pool) != -EDEADLK ||
	    kpool_flush_task(call_name_pool(rig), &slot->job.timer.task) != -EDEADLK ||
	    kpool_await_termination(rig->pool, 1) != -EDEADLK ||
	    !(call_cancel(rig, &slot->job, true) & KPOOL_RUNNING))
		fail(rig, CHECK_RESULT, "a task's wait for itself was not refused");
	hit(rig, PATH_OWN_WAIT);
}

static void churned_run(struct kpool_task *task)
{
	static const enum way ways[] = { WAY_PLAIN, WAY_PLAIN, WAY_WAIT, WAY_RESCHEDULE };
	unsigned int pick = roll_anywhere(20);
	struct slot *slot = slot_of(task);
	struct rig *rig = slot->rig;

	slot_enter(slot);
	if (pick < ARRAY_SIZE(ways)) {
		struct call call = { .way = ways[pick], .delay = roll_anywhere(2) * NSEC_PER_USEC };
		int err = call_submit(rig, NULL, &slot->job, &call);

		if (!err)
			hit(rig, PATH_RESUBMITTED);
		else if (err == -EAGAIN && on_worker())
			fail(rig, CHECK_RESULT, "a task on a worker was refused for lack of room");
	} else if (pick == ARRAY_SIZE(ways)) {
		wait_for_oneself(rig, slot);
	} else if (!roll_anywhere(64)) {
		setters_from_task(rig);
	}
	slot_leave(slot);
	atomic_dec(&slot->balance);
}

static void churn(struct actor *actor, struct slot *slot, struct call call)
{
	unsigned int pick = roll(&actor->dice, 32);
	struct rig *rig = actor->rig;

	if (pick < 2 && actor_may_sleep(actor)) {
		if (pick)
			call_cancel(rig, &slot->job, true);
		else
			call_flush_task(rig, &slot->job);
	} else if (pick < 6) {
		call_cancel(rig, &slot->job, false);
	} else if (pick < 8) {
		if (kpool_task_set_priority(&slot->job.timer.task,
					    roll(&actor->dice, KPOOL_MAX_PRIORITY + 1)))
			fail(rig, CHECK_RESULT, "a good priority was refused");
	} else {
		if (pick < 12 && (call.way <= WAY_WAIT || call.way == WAY_SCHEDULE))
			call.group = &rig->group;
		call_submit(rig, actor, &slot->job, &call);
	}
}

void act_churn(struct actor *actor)
{
	churn(actor, &actor->rig->churned[roll(&actor->dice, NR_CHURNED)], call_random(actor));
}

/* From a callback, but not once a quiet point has begun. */
void slot_submit_nested(struct rig *rig)
{
	struct slot *slot = rig->strict ? &rig->tenants[roll_anywhere(NR_TENANTS)].slot :
					  &rig->churned[roll_anywhere(NR_CHURNED)];
	struct call call = { .way = WAY_PLAIN };

	atomic_inc(&rig->nested);
	/* Pairs with actors_stop(): either we see the stop, or the quiet point sees us. */
	smp_mb__after_atomic();
	if (READ_ONCE(rig->busy)) {
		call_submit(rig, NULL, &slot->job, &call);
		hit(rig, PATH_NESTED);
	}
	atomic_dec_return_release(&rig->nested);
}

/* A whole series of periods is one submit in the ledger, and no run ends it. */
static void clock_run(struct kpool_task *task)
{
	struct slot *slot = slot_of(task);

	slot_enter(slot);
	hit(slot->rig, PATH_PERIOD);
	if (READ_ONCE(slot->forbidden))
		fail(slot->rig, CHECK_CANCEL, "a periodic task ran after its cancel");
	slot_leave(slot);
}

void clock_stop(struct actor *actor, bool sync)
{
	struct slot *slot = &actor->clock;
	struct rig *rig = actor->rig;
	unsigned int found;

	if (!slot->ticking)
		return;
	slot->ticking = false;
	found = call_cancel(rig, &slot->job, sync);
	if (!(found & KPOOL_REMOVED) && !READ_ONCE(rig->closing))
		fail(rig, CHECK_CANCEL, "a periodic task had stopped by itself");
	if (sync || !(found & KPOOL_RUNNING)) {
		WRITE_ONCE(slot->forbidden, true);
		if (READ_ONCE(slot->runner))
			fail(rig, CHECK_CANCEL, "a task is running after its cancel");
	}
}

/* Disables the clock twice, so that it must stay so until the second enable. */
static void clock_disable(struct actor *actor)
{
	struct kpool_task *task = &actor->clock.job.timer.task;
	bool sync = actor_may_sleep(actor);
	struct rig *rig = actor->rig;

	actor->clock.ticking = false;
	if (sync ? kpool_task_disable_sync(task) : kpool_task_disable(task))
		ledger_outcome(rig, &actor->clock.job, PATH_CANCELLED);
	else if (!READ_ONCE(rig->closing))
		fail(rig, CHECK_CANCEL, "a periodic task had stopped by itself");
	if (sync && READ_ONCE(actor->clock.runner))
		fail(rig, CHECK_CANCEL, "a task is running after its disable");
	if (kpool_task_disable(task) || kpool_task_enable(task) || kpool_queue(rig->pool, task) ||
	    kpool_submit(rig->pool, task) != -ECANCELED || !kpool_task_enable(task))
		fail(rig, CHECK_CANCEL, "a disable did not last exactly until its enable");
	hit(rig, PATH_DISABLED);
}

void act_clock(struct actor *actor)
{
	static const ktime_t delays[] = { 0, 0, 50 * NSEC_PER_USEC, KPOOL_MAX_DELAY };
	unsigned int pick = roll(&actor->dice, actor_may_sleep(actor) ? 6 : 4);
	struct slot *slot = &actor->clock;
	struct rig *rig = actor->rig;
	struct call call = {
		.way = slot->ticking ? WAY_RESCHEDULE : WAY_FIXED_RATE + roll(&actor->dice, 2),
		.delay = delays[roll(&actor->dice, ARRAY_SIZE(delays))],
		/* Long enough that real-time workers leave a slow machine some time. */
		.period = (3 + roll(&actor->dice, 4)) * NSEC_PER_MSEC,
	};

	if (kpool_timer_remaining(call_name_pool(rig), &slot->job.timer) >
	    slot->ticking * KPOOL_MAX_DELAY)
		fail(rig, CHECK_RESULT, "a timer has more time to go than it was given");
	/* Shutdown ends it. Until then it waits, even while it runs. */
	if (variant_pending(&slot->job) != slot->ticking &&
	    !(slot->ticking && READ_ONCE(rig->closing)))
		fail(rig, CHECK_PENDING, "a periodic task is %spending",
		     slot->ticking ? "not " : "");

	if (!slot->ticking) {
		WRITE_ONCE(slot->forbidden, false);
		slot->ticking = !call_submit(rig, actor, &slot->job, &call);
	} else if (!roll(&actor->dice, 8)) {
		clock_disable(actor);
	} else if (pick < 3) {
		if (!call_submit(rig, actor, &slot->job, &call))
			fail(rig, CHECK_CANCEL, "a periodic task had stopped by itself");
	} else if (pick < 5) {
		clock_stop(actor, pick == 4);
	} else {
		call_flush_task(rig, &slot->job);
	}
}

/* It may run in two pools at once. On a worker, only the before-task hook can tell in which. */
static void roamer_run(struct kpool_task *task)
{
	if (!on_worker())
		hit(container_of(current_work(), struct actor, work)->rig, PATH_ROAMER_ENDED);
	atomic_dec(&slot_of(task)->balance);
}

void roamer_note_start(struct rig *rig, struct kpool_task *task)
{
	if (task->fn == roamer_run)
		hit(rig, PATH_ROAMER_ENDED);
}

void act_roam(struct actor *actor)
{
	struct call call = call_random(actor);

	/* A quiet point does not know of roamers, so it could not wait for their timers. */
	call.delay = 0;
	if (actor->rig->config.before_task)
		churn(actor, &roamers[roll(&actor->dice, NR_ROAMERS)], call);
}

void roamers_init(void)
{
	struct slot *slot;

	for (slot = roamers; slot < roamers + NR_ROAMERS; slot++) {
		*slot = (struct slot){ .job.kind = JOB_ROAMER };
		kpool_timer_init(&slot->job.timer, roamer_run);
	}
}

/* Every pool is gone. */
void roamers_check(void)
{
	struct slot *slot;

	for (slot = roamers; slot < roamers + NR_ROAMERS; slot++)
		if (atomic_read(&slot->balance))
			fail(NULL, CHECK_OUTCOME, "a task had %d more submits than outcomes",
			     atomic_read(&slot->balance));
}

void slots_init(struct rig *rig)
{
	unsigned int i;

	for (i = 0; i < NR_STEADY; i++) {
		rig->steady[i] = (struct slot){ .job.kind = JOB_STEADY, .rig = rig };
		kpool_timer_init(&rig->steady[i].job.timer, steady_run);
	}
	for (i = 0; i < NR_CHURNED; i++) {
		rig->churned[i] = (struct slot){ .job.kind = JOB_CHURNED, .rig = rig };
		kpool_timer_init(&rig->churned[i].job.timer, churned_run);
	}
	for (i = 0; i < NR_QUEUED; i++) {
		rig->queued[i] = (struct slot){ .job.kind = JOB_QUEUED, .rig = rig };
		kpool_timer_init(&rig->queued[i].job.timer, queued_run);
	}
	for (i = 0; i < NR_ACTORS; i++) {
		rig->actors[i].clock = (struct slot){ .job.kind = JOB_CLOCK, .rig = rig };
		kpool_timer_init(&rig->actors[i].clock.job.timer, clock_run);
	}
}
