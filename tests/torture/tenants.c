// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks that are initialised once and compete for a pool's places, and the
 * census that counts those places with no help from the pool.
 *
 * A cancel or an eviction frees a place before the ledger can know, so a plain
 * count would need slack. A census notes who waits at one instant, and counts
 * only those that a worker goes on to run: they held a place all along.
 */
#include <linux/delay.h>

#include "torture.h"

#define MOST_AT_ONCE	8

static struct tenant *tenant_of(struct job *job)
{
	return container_of(job, struct tenant, slot.job);
}

static u64 tenant_bit(struct tenant *tenant)
{
	return BIT_ULL(tenant - tenant->slot.rig->tenants);
}

/* 0 if the pool has no bound, or forced submits and new limits may lift it. */
unsigned int rig_places(const struct rig *rig)
{
	unsigned int capacity = rig->config.queue_capacity;

	if (!rig->strict || capacity == KPOOL_UNBOUNDED)
		return 0;
	return rig->copies * (rig->config.max_threads + (capacity == KPOOL_HANDOFF ? 0 : capacity));
}

static void census_begin(struct rig *rig)
{
	struct census *census = &rig->census;
	struct tenant *tenant;

	census->open = true;
	census->counted = census->on_workers;
	for (tenant = rig->tenants; tenant < rig->tenants + NR_TENANTS; tenant++)
		if (tenant->waiting > 0 && !tenant->cancellers)
			census->undecided |= tenant_bit(tenant) & ~census->counted;
}

static void census_decide(struct tenant *tenant, bool had_place)
{
	struct rig *rig = tenant->slot.rig;
	struct census *census = &rig->census;
	unsigned int count;

	if (had_place)
		census->counted |= census->undecided & tenant_bit(tenant);
	census->undecided &= ~tenant_bit(tenant);
	if (!census->open || census->undecided)
		return;

	census->open = false;
	count = hweight64(census->counted);
	hit(rig, count == rig_places(rig) ? PATH_CENSUS_FULL : PATH_CENSUS);
	if (count > rig_places(rig) && !may_hold_forced_waiter(rig))
		fail(rig, CHECK_PLACES, "%u tasks held the %u places, under policy %d", count,
		     rig_places(rig), rig->config.on_reject ? -1 : rig->config.reject);
}

void tenant_note(struct job *job, enum tenant_event event)
{
	struct tenant *tenant = tenant_of(job);
	struct rig *rig = tenant->slot.rig;
	struct census *census = &rig->census;
	unsigned long flags;

	if (!rig_places(rig))
		return;
	raw_spin_lock_irqsave(&census->lock, flags);
	switch (event) {
	case TENANT_ACCEPTED:
		tenant->waiting++;
		if (!census->open)
			census_begin(rig);
		break;
	case TENANT_ON_WORKER:
		census->on_workers |= tenant_bit(tenant);
		fallthrough;
	case TENANT_OTHER_OUTCOME:
		tenant->waiting--;
		census_decide(tenant, event == TENANT_ON_WORKER);
		break;
	case TENANT_OFF_WORKER:
		census->on_workers &= ~tenant_bit(tenant);
		break;
	case TENANT_CANCEL_BEGINS:
		/* Its next run might be for a later submit. */
		tenant->cancellers++;
		census_decide(tenant, false);
		break;
	case TENANT_CANCEL_ENDS:
		tenant->cancellers--;
		break;
	}
	raw_spin_unlock_irqrestore(&census->lock, flags);
}

/* From the tenant's own run, caller-run or drop. Returns -EAGAIN if it finds no place. */
static int tenant_resubmit(struct slot *slot, bool may_sleep, enum torture_path path)
{
	struct call call = { .way = WAY_PLAIN, .inside = true };
	int err;

	if (!READ_ONCE(slot->rig->busy) || roll_anywhere(2))
		return 0;
	if (may_sleep && roll_anywhere(2)) {
		call.way = WAY_WAIT;
		call.timeout = roll_anywhere(2) * MAX_SCHEDULE_TIMEOUT;
	}
	err = call_submit(slot->rig, NULL, &slot->job, &call);
	if (!err)
		hit(slot->rig, path);
	else if (err == -EAGAIN)
		hit(slot->rig, PATH_NO_PLACE);
	return err;
}

static void tenant_run(struct kpool_task *task)
{
	struct slot *slot = slot_of(task);

	slot_enter(slot);
	tenant_note(&slot->job, on_worker() ? TENANT_ON_WORKER : TENANT_OTHER_OUTCOME);
	/* Slow enough that the pool fills, and that others submit it meanwhile. */
	if (!roll_anywhere(4))
		usleep_range(20, 200);

	if (!on_worker()) {
		tenant_resubmit(slot, true, PATH_RESUBMITTED_IN_CALLER);
	} else {
		if (tenant_resubmit(slot, true, PATH_RESUBMITTED) == -EAGAIN)
			fail(slot->rig, CHECK_PLACES, "a task on a worker lost its place");
		tenant_note(&slot->job, TENANT_OFF_WORKER);
	}
	slot_leave(slot);
	atomic_dec(&slot->balance);
}

void tenant_dropped(struct slot *slot, bool may_sleep)
{
	tenant_resubmit(slot, may_sleep, PATH_RESUBMITTED_IN_DROP);
}

static struct job *random_tenant(struct actor *actor)
{
	struct rig *rig = actor->rig;
	/* Few enough that each is often submitted while it runs or is dropped. */
	unsigned int count = min(2 * rig_places(rig) + 4, NR_TENANTS);

	return &rig->tenants[roll(&actor->dice, count)].slot.job;
}

static void submit_batch(struct actor *actor, unsigned int count)
{
	struct kpool_task *tasks[MOST_AT_ONCE];
	struct call call = { .way = WAY_PLAIN };
	struct before before = call_begin(actor->rig);
	unsigned int accepted, i;
	int results[MOST_AT_ONCE];

	for (i = 0; i < count; i++)
		tasks[i] = &random_tenant(actor)->timer.task;
	accepted = kpool_submit_batch(actor->rig->pool, tasks, count, results);
	for (i = 0; i < count; i++) {
		call_judge(actor->rig, actor, JOB_TENANT, &call, before, results[i]);
		if (!results[i]) {
			ledger_accept(job_of(tasks[i]));
			accepted--;
		}
	}
	if (accepted)
		fail(actor->rig, CHECK_RESULT, "a batch's count disagrees with its results");
}

void act_tenant(struct actor *actor)
{
	unsigned int pick = roll(&actor->dice, 32);
	struct job *job = random_tenant(actor);
	struct call call = call_random(actor);
	struct rig *rig = actor->rig;

	if (pick < 2) {
		tenant_note(job, TENANT_CANCEL_BEGINS);
		call_cancel(rig, job, pick && actor_may_sleep(actor));
		tenant_note(job, TENANT_CANCEL_ENDS);
	} else if (pick < 5) {
		submit_batch(actor, 1 + roll(&actor->dice, MOST_AT_ONCE));
	} else {
		/* The only submit that can end in a caller-run without a wait. */
		if (pick % 2 && actor_may_sleep(actor))
			call = (struct call){ .way = WAY_WAIT };
		if (pick < 8 && call.way <= WAY_WAIT)
			call.group = &rig->group;
		call_submit(rig, actor, job, &call);
	}
}

void tenants_init(struct rig *rig)
{
	struct tenant *tenant;

	raw_spin_lock_init(&rig->census.lock);
	for (tenant = rig->tenants; tenant < rig->tenants + NR_TENANTS; tenant++) {
		struct kpool_timer *timer = &tenant->slot.job.timer;

		tenant->slot = (struct slot){ .job.kind = JOB_TENANT, .rig = rig };
		kpool_timer_init(timer, tenant_run);
		if (kpool_task_set_priority(&timer->task, roll(&rig->dice, KPOOL_MAX_PRIORITY + 1)))
			fail(rig, CHECK_RESULT, "a good priority was refused");
	}
}
