// SPDX-License-Identifier: GPL-2.0
/* What the rest of the system does to a pool: interrupts, signals, hotplug, sleep, no threads. */
#include "program.h"

/* Far longer than tasks can keep each other waiting. */
#define FREEZER_PATIENCE	(600 * SEC)

static void interrupt(struct sim_event *event)
{
	do
		act();
	while (sim_one_in(2));
	world.nr_actors--;
}

void op_interrupt(void)
{
	struct sim_event *event = sim_alloc(sizeof(*event));

	event->level = sim_pick(SIM_HARD, SIM_HARD, SIM_SOFT);
	event->fire = interrupt;
	world.nr_actors++;
	sim_event_start(event, sim_now + (sim_one_in(4) ? pick_time() :
					  sim_below(50) * sim.habits.step_ns));
}

void op_signal(void)
{
	struct task_struct *thread;

	for_each_thread(thread)
		if (!(thread->flags & PF_KTHREAD) && sim_one_in(2))
			sim_signal(thread, sim_one_in(2));
}

void op_hotplug(void)
{
	if (nr_cpu_ids == 1 || me()->callbacks)
		return;
	begin_setting(&world.online);
	sim_toggle_cpu(1 + sim_below(min(nr_cpu_ids - 1, 4)));
	end_setting(&world.online, NULL, 0);
}

/* Ties an actor to one CPU, or lets it go. */
void op_migrate(void)
{
	u64 cpus = sim_one_in(4) ? sim_possible.bits : BIT_ULL(sim_below(nr_cpu_ids));

	if (!me()->callbacks)
		set_cpus_allowed_ptr(current, &(struct cpumask){ cpus });
}

int trouble_at_load(void)
{
	if (!sim_one_in(1000))
		return 0;
	world.load_failed = true;
	return -ENOMEM;
}

int program_spawns(const char *name)
{
	struct pool *pool = strchr(name, '/') ? pool_named(name) : NULL;

	if (!pool)
		return trouble_at_load();
	if (world.calm)
		return 0;
	if (sim_one_in(pool->slow_spawns ? 2 : world.style.stick_odds)) {
		sim_note("the spawn of %s is stuck", name);
		world.stuck_spawns++;
		if (pool->slow_spawns)
			sim_sleep(HELP_LAG);
		else
			sim_sleep(sim_one_in(4) ? sim_time_up_to(10 * SEC) : pick_time());
		world.stuck_spawns--;
		pool->quiet_since = NEVER;
	}
	if (!sim_one_in(pool->slow_spawns ? 3 : world.style.fail_odds))
		return 0;
	sim_note("the spawn of %s fails", name);
	pool->spawn_failed = true;
	return -EAGAIN;
}

/* A wait for a pool that has closed holds up the freezer, unless it is a wait for room. */
static bool freezer_is_excused(void)
{
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call->kind > SUBMIT_WAIT)
			return true;
	/* A work item may be about to destroy a pool, once a thread that is frozen has left it. */
	return world.destroys_put_off && sim.freezable_items;
}

/*
 * A process can be frozen in a caller-run, if the task sleeps freezably. A cancel
 * or an eviction can bring a done call on at any time.
 */
static void check_nothing_runs(void)
{
	struct ticket *ticket;

	for (unsigned int i = 0; i < world.nr_pools; i++)
		list_for_each_entry(ticket, &world.pools[i]->tickets, in_pool)
			sim_check(!ticket->pool->config.freezable || ticket->stage != BEGUN ||
				  ticket->outcome > CALLER_RAN ||
				  (ticket->ran && !ticket->done_early) ||
				  !(ticket->taker->thread->flags & PF_KTHREAD),
				  "the system is frozen while job %u runs", ticket->job->id);
}

static void make_freezable(struct kpool_config *config)
{
	config->freezable = true;
}

/* As a driver does while it resumes. */
static void work_while_frozen(void)
{
	struct pool *pool = sim_one_in(3) ? create_pool(0, make_freezable) : NULL;

	for (int count = sim_below(20); count; count--)
		act();
	sim_sleep(pick_time());
	if (pool)
		destroy_pool(pool);
}

/* An attempt that is excused is given up early, or the pools' timers would be most of the run. */
static bool freeze_kernel_threads(void)
{
	if (sim_one_in(4))
		return sim_freeze(true, pick_time());
	while (!sim_freeze(true, 4 * SEC)) {
		if (freezer_is_excused())
			return false;
		sim_check(sim_now - world.freezing_since < FREEZER_PATIENCE,
			  "the system cannot be frozen");
	}
	return true;
}

static int suspend(void *unused)
{
	me()->impatient = true;
	/* User threads may be in waits that they did not ask to be frozen in. */
	world.frozen = sim_freeze(false, 4 * world.style.longest) && freeze_kernel_threads();
	world.freezer_done_at = sim_now;
	if (world.frozen) {
		check_nothing_runs();
		work_while_frozen();
	}
	world.frozen = false;
	sim_thaw();
	world.thawed = true;
	world.nr_actors--;
	return 0;
}

/* A work item is, only once the freezer has been at work for a second. */
bool may_be_forced_in(const struct offer *offer)
{
	const struct frame *call = me()->top;
	/* A stray wake-up looks like one of the freezer's. */
	ktime_t until = sim.habits.stray_wake_odds ? sim_now : min(sim_now, world.freezer_done_at);

	if (!world.freezing)
		return false;
	return !(current->flags & PF_WQ_WORKER) || !call || call->offers != offer ||
	       me()->callbacks || until - world.unsettled_since >= SEC - TICK_NSEC;
}

/* The pools have a tick to notice that a freeze was given up, so rest.c ends world.freezing. */
void op_freeze(void)
{
	if (world.freezing && !world.thawed)
		return;
	if (!world.freezing)
		world.unsettled_since = sim_now;
	world.freezer_done_at = NEVER;
	world.freezing = true;
	world.thawed = false;
	world.freezing_since = sim_now;
	world.nr_actors++;
	sim_wake(sim_thread(suspend, NULL, "suspend"), TASK_NORMAL);
}
