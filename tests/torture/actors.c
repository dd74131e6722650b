// SPDX-License-Identifier: GPL-2.0
/* Who calls a pool: two threads, a softirq and a hard interrupt, each making random calls. */
#include <linux/delay.h>
#include <linux/sched.h>

#include "lib/compat.h"
#include "torture.h"

#define ACTS_PER_INTERRUPT	6

static void act_look(struct actor *actor)
{
	struct rig *rig = actor->rig;
	struct kpool_stats stats;

	ledger_check_stats(rig, &stats);
	if (stats.state < actor->state)
		fail(rig, CHECK_RESULT, "the state went from %d to %d", actor->state, stats.state);
	actor->state = stats.state;

	if (!roll(&actor->dice, 16) &&
	    kpool_percentile(rig->pool, roll(&actor->dice, 2), 99) > ktime_get_ns() * 2)
		fail(rig, CHECK_COUNTERS, "a percentile is longer than the machine has been up");
}

static void act_renew(struct actor *actor)
{
	setters_renew(actor->rig, actor->rig->pool);
}

static void act_wait_for_shared_group(struct actor *actor)
{
	wait_for_group(actor->rig, &actor->rig->group, roll(&actor->dice, 2),
		       wait_random_state(&actor->dice));
}

static const struct act {
	void (*fn)(struct actor *actor);
	unsigned int weight;
	bool sleeps;
	bool lifts_bounds;	/* so not in a strict rig */
} acts[] = {
	{ act_ticket,			300 },
	{ act_batch,			60 },
	{ act_tenant,			80 },
	{ act_churn,			200,	.lifts_bounds = true },
	{ act_steady,			80,	.lifts_bounds = true },
	{ act_queue,			80,	.lifts_bounds = true },
	{ act_recall,			40 },
	{ act_look,			40 },
	{ act_roam,			40,	.lifts_bounds = true },
	{ act_clock,			30,	.lifts_bounds = true },
	{ act_periodic_ticket,		8,	.lifts_bounds = true },
	{ act_renew,			4 },
	{ act_group,			12,	.sleeps = true },
	{ act_flush,			8,	.sleeps = true },
	{ act_drain,			2,	.sleeps = true },
	{ act_wait_for_shared_group,	2,	.sleeps = true },
	{ act_set,			12,	.sleeps = true },
};

/* Some acts of a thread meet a signal. No setter does, since opening a file may be killable. */
static void perform(struct actor *actor, void (*fn)(struct actor *actor))
{
	bool signalled = actor_may_sleep(actor) && fn != act_set && !roll(&actor->dice, 8);

	if (signalled)
		signal_begin(&actor->signaller, &actor->dice);
	fn(actor);
	if (signalled)
		signal_end(actor->rig, &actor->signaller);
}

static void act(struct actor *actor)
{
	unsigned int total = 0, pick;
	const struct act *choice;

	hit(actor->rig, actor->context);
	if (actor->rig->flood && actor_may_sleep(actor) && roll(&actor->dice, 4)) {
		act_batch(actor);
		return;
	}
	if (actor->rig->packed && roll(&actor->dice, 32)) {
		perform(actor, act_tenant);
		return;
	}

	for (choice = acts; choice < acts + ARRAY_SIZE(acts); choice++)
		total += choice->weight;
	do {
		pick = roll(&actor->dice, total);
		for (choice = acts; pick >= choice->weight; choice++)
			pick -= choice->weight;
	} while ((choice->sleeps && !actor_may_sleep(actor)) ||
		 (choice->lifts_bounds && actor->rig->strict));
	perform(actor, choice->fn);
}

static void actor_thread(struct work_struct *work)
{
	struct actor *actor = container_of(work, struct actor, work);

	do {
		act(actor);
		if (!actor->id)
			setters_race_hotplug(actor);
		cond_resched();
		/* Nothing blocks any more, and the workers need the time. */
		if (READ_ONCE(actor->rig->closed))
			usleep_range(100, 200);
	} while (READ_ONCE(actor->rig->busy));
}

static enum hrtimer_restart actor_interrupt(struct hrtimer *hrtimer)
{
	struct actor *actor = container_of(hrtimer, struct actor, hrtimer);
	ktime_t start = ktime_get(), spent;
	unsigned int i;

	for (i = 0; i < ACTS_PER_INTERRUPT; i++)
		act(actor);

	/* However slow the machine, interrupts leave most of it to the threads. */
	spent = min_t(ktime_t, ktime_sub(ktime_get(), start), 5 * NSEC_PER_MSEC);
	hrtimer_set_expires(hrtimer, ktime_get() + 8 * spent + roll(&actor->dice, NSEC_PER_MSEC));
	return HRTIMER_RESTART;
}

static enum hrtimer_mode actor_timer_mode(const struct actor *actor)
{
	return actor->context == PATH_HARDIRQ ? HRTIMER_MODE_ABS_HARD : HRTIMER_MODE_ABS_SOFT;
}

void actors_init(struct rig *rig)
{
	unsigned int id, i;

	for (id = 0; id < NR_ACTORS; id++) {
		struct actor *actor = &rig->actors[id];

		actor->rig = rig;
		actor->id = id;
		prandom_seed_state(&actor->dice, prandom_u32_state(&rig->dice));
		for (i = 0; i < NR_TICKETS; i++)
			actor->tickets[i].actor = actor;
		chain_init(actor);

		if (id < NR_THREAD_ACTORS) {
			actor->context = PATH_THREAD;
			INIT_WORK(&actor->work, actor_thread);
		} else {
			actor->context = id == NR_THREAD_ACTORS ? PATH_SOFTIRQ : PATH_HARDIRQ;
			kpool_hrtimer_setup(&actor->hrtimer, actor_interrupt, CLOCK_MONOTONIC,
					    actor_timer_mode(actor));
		}
	}
}

/* Some sit a burst out, so that the pool also runs dry and its workers come and go. */
void actors_start(struct rig *rig)
{
	struct actor *actor;

	WRITE_ONCE(rig->busy, true);
	for (actor = rig->actors; actor < rig->actors + NR_ACTORS; actor++) {
		if (!roll(&rig->dice, 4))
			continue;
		if (actor_may_sleep(actor))
			queue_work(actor_queue, &actor->work);
		else
			hrtimer_start(&actor->hrtimer, ktime_get(), actor_timer_mode(actor));
	}
}

/* Interrupts stop first, so that a sleeping thread has to be woken by the pool alone. */
void actors_stop(struct rig *rig)
{
	int id;

	/* The barrier pairs with the one in slot_submit_nested(). */
	smp_store_mb(rig->busy, false);
	for (id = NR_ACTORS - 1; id >= 0; id--) {
		struct actor *actor = &rig->actors[id];

		if (actor_may_sleep(actor))
			flush_work(&actor->work);
		else
			hrtimer_cancel(&actor->hrtimer);
	}
	atomic_inc(rig->pulse);
}
