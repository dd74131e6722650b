// SPDX-License-Identifier: GPL-2.0
/* Draws a program from the seed, and sees it through from loading to unloading. */
#include "program.h"

#define MAX_NESTING	3

struct world world;

/* Each seed leaves out about half of the operations, and stresses a few. */
static struct operation {
	void (*run)(void);
	unsigned int weight;
	bool sleeps;
} operations[] = {
	{ op_submit,		 2000 },
	{ op_submit_on,		 1000 },
	{ op_submit_force,	  200 },
	{ op_submit_wait,	 1000, true },
	{ op_submit_batch,	  100 },
	{ op_schedule,		  200 },
	{ op_schedule_on,	  100 },
	{ op_schedule_periodic,	   60 },
	{ op_reschedule,	  150 },
	{ op_timer_remaining,	   40 },
	{ op_timer_storm,	    1 },
	{ op_queue,		  300 },
	{ op_queue_timer,	  100 },
	{ op_mod_timer,		  400 },
	{ op_disable,		  100 },
	{ op_task_busy,		  150 },
	{ op_cancel,		  300 },
	{ op_cancel_sync,	  200, true },
	{ op_flush_task,	  150, true },
	{ op_flush,		   80, true },
	{ op_drain,		   30, true },
	{ op_group_submit,	  500 },
	{ op_group_submit_wait,	  200, true },
	{ op_group_wait,	   80, true },
	{ op_group_cancel,	   40, true },
	{ op_group_set_limits,	   40, true },
	{ op_scatter,		   80, true },
	{ op_replace_job,	  100 },
	{ op_set_priority,	   20 },
	{ op_set_limits,	   30, true },
	{ op_resize,		   40, true },
	{ op_prestart,		   20 },
	{ op_renew,		   20 },
	{ op_set_nice,		   15, true },
	{ op_set_cpumask,	   15, true },
	{ op_get_stats,		   30 },
	{ op_read_files,	   15, true },
	{ op_write_file,	   30, true },
	{ op_write_default_cpus,    8, true },
	{ op_replace_pool,	   15, true },
	{ op_shutdown,		    8, true },
	{ op_await,		   10, true },
	{ op_misuse,		    3, true },
	{ op_interrupt,		  300 },
	{ op_signal,		   60 },
	{ op_hotplug,		   15, true },
	{ op_migrate,		   40, true },
	{ op_freeze,		    6 },
	{ op_fill,		    4, true },
	{ op_burst,		    2, true },
	{ op_nest,		    2, true },
	{ op_ebb,		    2, true },
	{ op_turns,		    2, true },
	{ op_overflow,		    2, true },
	{ op_knock,		    2, true },
	{ op_flood,		    2, true },
	{ op_pile_up,		    2, true },
	{ op_gap,		    4, true },
	{ op_rescue,		    3, true },
	{ op_hold_up_sleep,	    6, true },
	{ op_crowd,		    2, true },
};

static unsigned int total_weight;

ktime_t pick_time(void)
{
	return sim_time_up_to(world.style.longest);
}

static const struct operation *pick_operation(void)
{
	unsigned int rest = sim_below(total_weight);
	const struct operation *operation = operations;

	for (; rest >= operation->weight; operation++)
		rest -= operation->weight;
	return operation;
}

/* An operation for any context, in one of the atomic ones. */
static void run_atomically(const struct operation *operation)
{
	unsigned long flags;

	if (in_hardirq() || sim_one_in(2)) {
		local_irq_save(flags);
		operation->run();
		local_irq_restore(flags);
	} else {
		preempt_disable();
		operation->run();
		preempt_enable();
	}
}

void act(void)
{
	const struct operation *operation = pick_operation();

	if (world.fuel-- <= 0 || me()->callbacks > MAX_NESTING)
		return;
	if (!operation->sleeps && sim_one_in(10))
		run_atomically(operation);
	else if (!operation->sleeps || may_sleep())
		operation->run();
}

void maybe_act(void)
{
	while (world.fuel > 0 && sim_one_in(world.style.act_odds))
		act();
}

/* An actor is a user's process, a kernel thread, one that asks to be frozen, or a kworker. */
void start_actor(int (*function)(void *data), void *data)
{
	struct task_struct *thread;
	char name[16];

	snprintf(name, sizeof(name), "actor%u", ++world.nr_started);
	thread = sim_thread(function, data, name);
	thread->flags = sim_pick(0, 0, PF_KTHREAD, PF_KTHREAD | PF_NOFREEZE,
				 PF_KTHREAD | PF_NOFREEZE | PF_WQ_WORKER);
	world.nr_actors++;
	sim_wake(thread, TASK_NORMAL);
}

static bool lacks_a_pool(void)
{
	struct pool *pool = world.places[sim_below(world.style.nr_places)];

	return !pool || pool->closed;
}

/* A freezable workqueue starts no item in system sleep, which waits for those that run. */
static void act_as_freezable_item(void)
{
	for (ktime_t pause = MSEC; pm_nosig_freezing; pause = min(2 * pause, SEC))
		sim_sleep(pause);
	sim.freezable_items++;
	act();
	sim.freezable_items--;
}

static int actor_main(void *unused)
{
	bool freezable = current->flags & PF_WQ_WORKER && sim_one_in(2);

	while (world.fuel > 0) {
		(freezable ? act_as_freezable_item : act)();
		if (lacks_a_pool() && sim_one_in(10))
			op_replace_pool();
		if (sim_one_in(world.style.pause_odds))
			sim_sleep(pick_time());
		/* As on the way back to user space. */
		if (pm_freezing)
			try_to_freeze();
		current->signalled = false;
		current->killed = false;
	}
	world.nr_actors--;
	return 0;
}

static void choose_style(struct style *style)
{
	for (struct operation *at = operations; at < operations + ARRAY_SIZE(operations); at++) {
		at->weight *= at == operations ? 1 : sim_pick(0, 0, 0, 0, 1, 1, 1, 1, 6);
		total_weight += at->weight;
	}
	style->nr_places = 1 + sim_below(NR_PLACES);
	style->plain_odds = sim_pick(1, 0, 0, 3);
	style->fair_odds = sim_pick(0, 0, 2);
	style->expiry_odds = sim_pick(0, 0, 2);
	style->limit_odds = sim_pick(0, 0, 1, 3);
	style->sequence_odds = sim_pick(0, 0, 1, 2);
	style->nr_shared = sim_pick(1, 2, 4, 8, MAX_SHARED);
	style->fresh_odds = sim_pick(1, 2, 2, 2, 8);
	style->nap_odds = sim_pick(0, 2, 8, 40);
	style->act_odds = sim_pick(0, 3, 10);
	style->self_odds = sim_pick(0, 3, 10);
	style->spoil_odds = sim_pick(0, 0, 30);
	style->pause_odds = sim_pick(2, 5, 20, 100);
	style->fail_odds = sim_pick(0, 0, 0, 3, 10);
	style->stick_odds = sim_pick(0, 0, 0, 3, 20);
	style->longest = sim_pick(300 * USEC, 3 * MSEC, 40 * MSEC, 40 * MSEC, 4 * SEC);
	world.fuel = sim_pick(100, 1000, 2000, 3000, 6000);
}

static bool is_busy(void)
{
	for (unsigned int i = 0; i < world.nr_pools; i++)
		if (world.pools[i]->nr_open || world.pools[i]->in_hooks)
			return true;
	return world.stuck_spawns;
}

static void check_times(struct pool *pool, enum kpool_interval interval)
{
	sim_check(!kpool_percentile(pool->kpool, interval, 100),
		  "a percentile of %s shows a task from minutes ago", pool->name);
	sim_check(histogram_total(pool, interval) == pool->outcomes[COMPLETED],
		  "a histogram of %s counts %llu of %llu tasks", pool->name,
		  histogram_total(pool, interval), pool->outcomes[COMPLETED]);
}

/* Once the work is done and the keep-alive is over, the pools must leave the CPUs alone. */
static void check_idle(void)
{
	world.calm = true;
	sim.habits.no_memory_odds = 0;
	for (ktime_t pause = MSEC; is_busy(); pause = min(2 * pause, 10 * SEC))
		sim_sleep(pause);
	sim_sleep(200 * SEC);
	sim.habits = (struct sim_habits){ .run_length = 1, .hash_mask = sim.habits.hash_mask };
	sim_sleep(SEC);
	sim_check(sim.next_event == NEVER, "an idle pool has a timer running");

	for (unsigned int place = 0; place < NR_PLACES; place++) {
		struct pool *pool = world.places[place];

		if (pool) {
			check_times(pool, KPOOL_WAIT_TIME);
			check_times(pool, KPOOL_RUN_TIME);
		}
	}
}

/* Whether it was unloaded or could not be loaded, nothing of the module may be left. */
static void finish(void)
{
	struct task_struct *thread;

	for_each_thread(thread)
		sim_check(!thread->of_module, "%s outlives the module", thread->comm);
	sim_check(sim_next_interrupt() == NEVER, "a timer outlives the module");
	rcu_barrier();
	sim_check_leaks();
	free_cells();
	sim_halt();
}

static void unload_module(void)
{
	world.unloading = true;
	sim_check(!sim_module_users, "the module stays in use");
	sim_module_exit();
}

static void run_script(void)
{
	for (unsigned int place = 0; place < world.style.nr_places; place++) {
		world.places[place] = create_pool(place, NULL);
		if (world.places[place])
			world.places[place]->open = true;
	}
	for (int count = sim_pick(1, 2, 3, 4, 8) + nr_cpu_ids / 4; count; count--)
		start_actor(actor_main, NULL);
	for (ktime_t pause = MSEC; world.nr_actors; pause = min(2 * pause, 10 * SEC))
		sim_sleep(pause);

	if (sim_one_in(2))
		check_idle();
}

int program_main(void *unused)
{
	INIT_LIST_HEAD(&world.calls);
	world.online.known = true;
	world.default_cpus.known = true;
	choose_style(&world.style);
	if (sim_module_init()) {
		sim_check(world.load_failed, "the module cannot be loaded");
		finish();
	}
	if (sim.scaling)
		count_scaling();
	else
		run_script();
	for (unsigned int place = 0; place < NR_PLACES; place++)
		if (world.places[place])
			destroy_pool(world.places[place]);
	unload_module();
	finish();
	return 0;
}
