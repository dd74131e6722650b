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
	if (sim_one_in(world.style.stick_odds)) {
		sim_note("the spawn of %s is stuck", name);
		world.stuck_spawns++;
		sim_sleep(sim_one_in(4) ? sim_time_up_to(10 * SEC) : pick_time());
		world.stuck_spawns--;
		pool->quiet_since = NEVER;
	}
	if (!sim_one_in(world.style.fail_odds))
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
	return false;
}

/* A process can be frozen in a caller-run, if the task sleeps freezably. */
static void check_nothing_runs(void)
{
	struct ticket *ticket;

	for (unsigned int i = 0; i < world.nr_pools; i++)
		list_for_each_entry(ticket, &world.pools[i]->tickets, in_pool)
			sim_check(!ticket->pool->config.freezable || ticket->stage != BEGUN ||
				  ticket->outcome > CALLER_RAN ||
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

static int suspend(void *unused)
{
	me()->impatient = true;
	/* User threads may be in waits that they did not ask to be frozen in. */
	if (sim_freeze(false, 4 * world.style.longest)) {
		world.frozen = sim_freeze(true, sim_one_in(4) ? pick_time() : FREEZER_PATIENCE);
		sim_check(world.frozen || sim_now - world.freezing_since < FREEZER_PATIENCE ||
			  freezer_is_excused(), "the system cannot be frozen");
	}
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

/* The pools have a tick to notice that a freeze was given up, so rest.c ends world.freezing. */
void op_freeze(void)
{
	if (world.freezing && !world.thawed)
		return;
	world.freezing = true;
	world.thawed = false;
	world.freezing_since = sim_now;
	world.nr_actors++;
	sim_wake(sim_thread(suspend, NULL, "suspend"), TASK_NORMAL);
}
