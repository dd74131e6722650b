// SPDX-License-Identifier: GPL-2.0
/* Who calls a pool: two threads, a softirq and a hard interrupt, each making random calls. */
#include <linux/cpumask.h>
#include <linux/delay.h>
#include <linux/sched.h>

#include "compat.h"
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
	struct rig *rig = actor->rig;
	int err = kpool_renew_workers(rig->pool);

	if (!err)
		hit(rig, PATH_RENEWAL);
	else if (rig->config.worker_setup ? !READ_ONCE(rig->closing) : err != -EINVAL)
		fail(rig, CHECK_RESULT, "kpool_renew_workers() gave %d", err);
	if (kpool_prestart(rig->pool) > rig->thread_bound)
		fail(rig, CHECK_THREAD_BOUND, "kpool_prestart() added too many threads");
}

static void act_tune(struct actor *actor)
{
	struct rig *rig = actor->rig;
	struct kpool_limits limits;
	int err;

	rig_random_limits(rig, &actor->dice, &limits);
	if (roll(&actor->dice, 2))
		err = kpool_set_limits(rig->pool, &limits);
	else
		err = kpool_resize(rig->pool, limits.core_threads, limits.max_threads);
	/* Seldom, as each refusal is logged. */
	if (err || (!roll(&actor->dice, 64) && kpool_resize(rig->pool, 2, 1) != -EINVAL))
		fail(rig, CHECK_RESULT, "good limits gave %d, or bad ones were taken", err);
	hit(rig, PATH_TUNED);
}

static void act_place(struct actor *actor)
{
	struct rig *rig = actor->rig;
	unsigned int cpu = roll(&actor->dice, nr_cpu_ids);
	int err = kpool_set_nice(rig->pool, (int)roll(&actor->dice, 7) - 3);

	if (err != (rig->config.sched_fifo ? -EINVAL : 0))
		fail(rig, CHECK_RESULT, "kpool_set_nice() gave %d", err);
	/* One CPU may be refused, for it may be offline. */
	if ((roll(&actor->dice, 2) || kpool_set_cpumask(rig->pool, cpumask_of(cpu))) &&
	    kpool_set_cpumask(rig->pool, cpu_possible_mask))
		fail(rig, CHECK_RESULT, "a mask of all CPUs was refused");
	hit(rig, PATH_PLACED);
}

static void act_wait_for_shared_group(struct actor *actor)
{
	int err = kpool_group_wait(&actor->rig->group, roll(&actor->dice, 2));

	if (err && err != -ETIMEDOUT)
		fail(actor->rig, CHECK_RESULT, "kpool_group_wait() gave %d", err);
}

static const struct act {
	void (*fn)(struct actor *actor);
	unsigned int weight;
	bool sleeps;
	bool lifts_bounds;	/* so not in a strict rig */
} acts[] = {
	{ act_ticket,			300 },
	{ act_batch,			60 },
	{ act_churn,			200,	.lifts_bounds = true },
	{ act_steady,			80,	.lifts_bounds = true },
	{ act_recall,			40 },
	{ act_look,			40 },
	{ act_roam,			40,	.lifts_bounds = true },
	{ act_clock,			30,	.lifts_bounds = true },
	{ act_periodic_ticket,		8,	.lifts_bounds = true },
	{ act_renew,			4 },
	{ act_group,			12,	.sleeps = true },
	{ act_flush,			8,	.sleeps = true },
	{ act_wait_for_shared_group,	2,	.sleeps = true },
	{ act_tune,			6,	.sleeps = true, .lifts_bounds = true },
	{ act_place,			1,	.sleeps = true },
};

static void act(struct actor *actor)
{
	unsigned int total = 0, pick;
	const struct act *choice;

	hit(actor->rig, actor->context);
	if (actor->rig->flood && actor_may_sleep(actor) && roll(&actor->dice, 4)) {
		act_batch(actor);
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
	choice->fn(actor);
}

static void actor_thread(struct work_struct *work)
{
	struct actor *actor = container_of(work, struct actor, work);

	do {
		act(actor);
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
