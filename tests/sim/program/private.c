// SPDX-License-Identifier: GPL-2.0
/* Set pieces, in pools that nobody else uses or changes, so that exact figures can be checked. */
#include "program.h"

#define BURST		100
#define BURST_TASK	(100 * USEC)
/* A pool whose workers are runnable and complete nothing adds a thread this often. */
#define HOG_PERIOD	(10 * MSEC)

static void make_private(struct kpool_config *config)
{
	config->fixed_limits = true;
	config->freezable = false;
	config->max_wait_ms = 0;
	config->reject = KPOOL_REJECT_ABORT;
	config->on_reject = NULL;
	config->on_room = NULL;
}

static void start_lazily(struct kpool_config *config)
{
	config->lazy_start = true;
	config->worker_setup = NULL;
	config->worker_teardown = NULL;
}

static void play(void (*adjust)(struct kpool_config *config),
		 void (*piece)(struct pool *pool, struct gate *gate))
{
	struct gate *gate;
	struct pool *pool;

	if (me()->callbacks || me()->impatient || world.nr_pools >= MAX_POOLS / 2)
		return;
	pool = create_pool(0, adjust);
	if (!pool)
		return;
	gate = sim_alloc(sizeof(*gate));
	piece(pool, gate);
	gate->open = true;
	destroy_pool(pool);
}

static struct job *new_part(void (*script)(struct job *job), struct gate *gate)
{
	struct job *job = new_job(LEAF);

	job->script = script;
	job->gate = gate;
	return job;
}

static void pass_gate(struct job *job)
{
	job->gate->arrived++;
}

/* Keeps its worker until the gate opens. */
static void wait_at_gate(struct job *job)
{
	pass_gate(job);
	for (ktime_t pause = MSEC; !job->gate->open; pause = min(2 * pause, SEC))
		sim_sleep(pause);
	sim_sleep_until(job->gate->leave_at);
	if (job->gate->leave_at)
		sim_sleep(sim_below(3 * MSEC));
}

static void await_arrivals(const struct gate *gate, unsigned int count)
{
	for (ktime_t pause = MSEC; gate->arrived < count; pause = min(2 * pause, SEC))
		sim_sleep(pause);
}

static void fill_from(int cpu, struct pool *pool, struct gate *gate)
{
	unsigned int threads = pool->config.max_threads, started = gate->arrived;
	unsigned long places = threads + capacity_of(pool->config.queue_capacity);
	unsigned long before = pool->nr_open;

	for (unsigned long count = 0; count <= places; count++) {
		submit_on(cpu, pool, new_part(wait_at_gate, gate));
		sim_check(pool->nr_open - before == min(count + 1, places),
			  "%s has %lu places, and takes %lu of %lu blocked tasks from one CPU",
			  pool->name, places, pool->nr_open - before, count + 1);
		if (count < threads && pool->config.growth != KPOOL_GROW_QUEUE_FIRST &&
		    sim_one_in(4))
			await_arrivals(gate, started + count + 1);
		else if (sim_one_in(8))
			sim_sleep(sim_time_up_to(4 * TICK_NSEC));
	}
}

/* The pool places its workers just as guests go home to their own tasks. */
static void open_beside_setter(struct pool *pool, struct gate *gate, ktime_t began)
{
	gate->open = true;
	gate->leave_at = sim_now + min(sim_now - began, SEC);
	sim_sleep_until(gate->leave_at);
	for (int count = 0; count < 4; count++)
		sim_check(!kpool_set_nice(pool->kpool, pool->config.nice), "a nice value fails");
}

/* A pinned pool is filled on each of its CPUs. Slow spawns send its workers to other shards. */
static void fill(struct pool *pool, struct gate *gate)
{
	unsigned int threads = 0;
	u64 cpus = pool->cpus.value ?: sim_housekeeping.bits;
	ktime_t began = sim_now;

	pool->slow_spawns = is_pinned(pool) && pool->config.reclaim_safe;
	for (unsigned int count = pool->scale; count; count--) {
		int cpu = sim_cpu_of(cpus);

		/* A shard with one task may have a guest, and no reason of its own to grow. */
		if (pool->slow_spawns && count > 1 && sim_one_in(2)) {
			submit_on(cpu, pool, new_part(wait_at_gate, gate));
			threads++;
		} else {
			fill_from(cpu, pool, gate);
			threads += pool->config.max_threads;
		}
		cpus &= ~BIT_ULL(cpu);
		if (sim_one_in(2))
			sim_sleep(2 * HELP_LAG);
	}
	await_arrivals(gate, threads);
	sim_sleep(2 * HELP_LAG);
	sim_check(gate->arrived == threads, "%s starts %u blocked tasks, and not %u", pool->name,
		  gate->arrived, threads);
	if (pool->slow_spawns && !pool->config.sched_fifo && !pool->setup_places)
		open_beside_setter(pool, gate, began);
}

static void configure_fill(struct kpool_config *config)
{
	make_private(config);
	config->queue_capacity = sim_pick(KPOOL_HANDOFF, 1, 3, 7, 20);
	if (nr_cpu_ids <= 4 && !config->ordered && config->max_threads < 10 && sim_one_in(2))
		config->sharding = KPOOL_SHARD_PINNED;
	if (config->sharding == KPOOL_SHARD_PINNED && !sim_one_in(4)) {
		config->reclaim_safe = true;
		config->core_threads = 0;
		start_lazily(config);
	}
}

/* A pool takes exactly max + capacity blocked tasks from one CPU, and max of them start. */
void op_fill(void)
{
	play(configure_fill, fill);
}

static void compute(struct job *job)
{
	sim_now += BURST_TASK;
	cpu_relax();
	pass_gate(job);
}

static bool is_still(const struct setting *setting, const struct pool *pool)
{
	return !setting->setters && setting->changed_at < pool->cpus.changed_at;
}

static void burst(struct pool *pool, struct gate *gate)
{
	unsigned int cpus = is_pinned(pool) ? 1 : nr_cpu_ids;
	ktime_t began = sim_now;
	struct kpool_stats stats;
	int cpu = pick_cpu(pool);

	for (int count = 0; count < BURST; count++)
		submit_on(cpu, pool, new_part(compute, gate));
	await_arrivals(gate, BURST);
	kpool_get_stats(pool->kpool, &stats);
	if (is_still(&world.online, pool) && is_still(&world.default_cpus, pool))
		cpus = min_t(unsigned int, cpus, __builtin_popcountll(cpus_of(pool)));
	sim_check(stats.largest <= cpus + (sim_now - began) / HOG_PERIOD,
		  "%s starts %u threads for short tasks on %u CPUs", pool->name, stats.largest,
		  cpus);
}

static void configure_burst(struct kpool_config *config)
{
	*config = (struct kpool_config){
		KPOOL_PRESET_ON_DEMAND(BURST, KPOOL_UNBOUNDED),
		.keep_alive_ms		= config->keep_alive_ms,
		.stall_timeout_ms	= config->stall_timeout_ms,
		.sharding		= sim_pick(KPOOL_SHARD_NONE, KPOOL_SHARD_CPU,
						   KPOOL_SHARD_PINNED),
		.cpumask		= config->cpumask,
	};
	make_private(config);
}

/* Tasks that never sleep get a thread for each CPU, and more only while none ends. */
void op_burst(void)
{
	play(configure_burst, burst);
}

static void await_child(struct job *job)
{
	struct pool *pool = me()->worker_of;
	struct job *child = get_job(new_part(pass_gate, job->gate));
	struct group *group = sim_one_in(2) ? new_group(pool) : NULL;

	submit(pool, child, group);
	if (!group)
		flush_task_alone(child);
	while (group && group_wait(group, true))
		sim_step("work");
	put_job(child);
	pass_gate(job);
}

static void nest(struct pool *pool, struct gate *gate)
{
	unsigned int parents = 1 + sim_below(pool->config.max_threads - 1);

	for (unsigned int count = 0; count < parents; count++)
		submit_on(pick_cpu(pool), pool, new_part(await_child, gate));
	await_arrivals(gate, 2 * parents);
}

static void configure_nest(struct kpool_config *config)
{
	make_private(config);
	config->ordered = false;
	config->max_threads = max(config->max_threads, 2);
	config->queue_capacity = 1000;
	config->growth = sim_one_in(4) ? KPOOL_GROW_ON_DEMAND : KPOOL_GROW_QUEUE_FIRST;
}

/* Fewer than max tasks that each wait for another all end, though the queue is far from full. */
void op_nest(void)
{
	play(configure_nest, nest);
}

static void ebb(struct pool *pool, struct gate *gate)
{
	unsigned int threads = pool->config.max_threads;
	struct gate *first = sim_alloc(sizeof(*first));
	int cpu = pick_cpu(pool);

	for (unsigned int count = 0; count <= threads; count++) {
		submit_on(cpu, pool, new_part(wait_at_gate, first));
		await_arrivals(first, min(count + 1, threads));
	}
	first->open = true;
	await_arrivals(first, threads + 1);
	sim_sleep(sim_time_up_to(100 * MSEC));
	for (unsigned int count = 0; count < threads; count++)
		submit_on(cpu, pool, new_part(wait_at_gate, gate));
	await_arrivals(gate, threads);
}

static void configure_ebb(struct kpool_config *config)
{
	make_private(config);
	config->max_threads = min(config->max_threads, 3);
	config->core_threads = min(config->core_threads, 1);
	config->queue_capacity = 1000;
	config->keep_alive_ms = 1;
	config->growth = KPOOL_GROW_ON_DEMAND;
}

/* A pool that has been at its maximum and has shrunk grows on demand again. */
void op_ebb(void)
{
	play(configure_ebb, ebb);
}

static int watch_job(void *job)
{
	me()->job = job;
	for (int count = 0; count < 10; count++)
		op_task_busy();
	put_job(job);
	world.nr_actors--;
	return 0;
}

static void rescue(struct pool *pool, struct gate *gate)
{
	struct job *job = get_job(new_part(pass_gate, gate));
	struct actor focus = *me();

	pool->slow_spawns = true;
	submit(pool, job, NULL);
	pool->open = true;
	me()->pool = pool;
	op_shutdown();
	me()->pool = focus.pool;
	start_actor(watch_job, get_job(job));
	me()->job = job;
	op_mod_timer();
	me()->job = focus.job;
	put_job(job);
}

static void configure_rescue(struct kpool_config *config)
{
	make_private(config);
	start_lazily(config);
	config->reclaim_safe = false;
}

/* A pool terminates as its last task is moved to another, and that task never stops waiting. */
void op_rescue(void)
{
	play(configure_rescue, rescue);
}

static void hold_up_sleep(struct pool *pool, struct gate *gate)
{
	sim.freezable_items++;
	op_freeze();
	while (!pm_nosig_freezing && world.freezer_done_at == NEVER)
		sim_sleep(world.style.longest);
	for (int count = 0; count < 6; count++)
		submit_wait(pool, new_part(pass_gate, gate), NULL);
	sim.freezable_items--;
}

static void configure_hold_up(struct kpool_config *config)
{
	make_private(config);
	config->freezable = true;
	config->core_threads = 0;
	config->max_threads = 1;
	config->queue_capacity = 1;
}

/* System sleep waits for a work item, which waits for room in a pool that is frozen. */
void op_hold_up_sleep(void)
{
	if (current->flags & PF_WQ_WORKER && !sim.freezable_items && !world.freezing)
		play(configure_hold_up, hold_up_sleep);
}

static void note_turn(struct job *job)
{
	sim_check(job->gate->arrived <= 1, "a quiet client's task comes after %u of a loud one's",
		  job->gate->arrived);
}

static void take_turns(struct pool *pool, struct gate *gate)
{
	struct group *clients[] = { new_group(pool), sim_one_in(2) ? new_group(pool) : NULL };
	struct gate *first = sim_alloc(sizeof(*first));
	unsigned int loud = sim_below(2);

	submit(pool, new_part(wait_at_gate, first), NULL);
	await_arrivals(first, 1);
	for (int count = 0; count < 20; count++)
		submit(pool, new_part(pass_gate, gate), clients[loud]);
	submit(pool, new_part(note_turn, gate), clients[!loud]);
	first->open = true;
}

static void configure_turns(struct kpool_config *config)
{
	make_private(config);
	config->fair = true;
	config->ordered = false;
	config->priority_queue = false;
	config->sharding = KPOOL_SHARD_NONE;
	config->core_threads = 0;
	config->max_threads = 1;
	config->queue_capacity = 100;
}

/* In a fair pool, a quiet client waits for one task of a loud one. */
void op_turns(void)
{
	play(configure_turns, take_turns);
}

static void overflow(struct pool *pool, struct gate *gate)
{
	struct group *group = new_group(pool);

	limit_group(group, 0, 1);
	for (int count = 0; count < 4 && !pool->refusals; count++)
		submit(pool, new_part(wait_at_gate, gate), group);
	sim_sleep(2 * HELP_LAG);
}

static void configure_pair(struct kpool_config *config)
{
	make_private(config);
	config->ordered = false;
	config->sharding = KPOOL_SHARD_CPU;
	config->lazy_start = false;
	config->core_threads = 2;
	config->max_threads = 2;
}

static void configure_overflow(struct kpool_config *config)
{
	configure_pair(config);
	config->queue_capacity = 10;
	config->on_room = on_room;
}

/* A full group gets room as a guest starts its task, and is told so though no task ends. */
void op_overflow(void)
{
	play(configure_overflow, overflow);
}

struct door {
	struct group *group;
	struct gate knocked, entered;
};

/* Its group runs one task at a time. */
static struct door *new_door(struct pool *pool)
{
	struct door *door = sim_alloc(sizeof(*door));

	door->group = new_group(pool);
	limit_group(door->group, 1, 0);
	return door;
}

static int keep_knocking(void *data)
{
	struct door *door = data;

	for (int count = 0; count < 10; count++)
		submit(door->group->pool, new_part(pass_gate, &door->entered), door->group);
	door->knocked.arrived++;
	world.nr_actors--;
	return 0;
}

static void knock(struct pool *pool, struct gate *gate)
{
	struct door *door = new_door(pool);

	submit(pool, new_part(wait_at_gate, gate), door->group);
	await_arrivals(gate, 1);
	for (unsigned int round = 1; round <= 5; round++) {
		start_actor(keep_knocking, door);
		for (int steps = sim_below(50); steps; steps--)
			sim_step("work");
		submit_on(pick_cpu(pool), pool, new_part(pass_gate, &door->entered));
		await_arrivals(&door->knocked, round);
	}
}

static void configure_knock(struct kpool_config *config)
{
	configure_pair(config);
	config->queue_capacity = KPOOL_HANDOFF;
}

/* The refusals of a group at max_running keep nobody else from a free thread. */
void op_knock(void)
{
	play(configure_knock, knock);
}

static int keep_flooding(void *data)
{
	struct door *door = data;
	struct pool *pool = door->group->pool;
	struct cpumask cpus = { BIT_ULL(sim_cpu_of(pool->cpus.value)) };

	/* System sleep must neither freeze it nor force it in. */
	current->flags = PF_KTHREAD | PF_NOFREEZE;
	set_cpus_allowed_ptr(current, &cpus);
	for (int count = 0; count < 100 && !door->knocked.open; count++)
		submit_wait(pool, new_part(pass_gate, &door->entered), door->group);
	door->knocked.arrived++;
	world.nr_actors--;
	return 0;
}

static void flood(struct pool *pool, struct gate *gate)
{
	unsigned int places = pool->scale * (1 + pool->config.queue_capacity), floods = 6;
	struct door *door = new_door(pool);
	struct group *group = door->group;

	for (unsigned int count = 0; count < floods; count++)
		start_actor(keep_flooding, door);
	for (int steps = sim_below(300); steps; steps--)
		sim_step("work");
	group->tuning_holds = 0;
	limit_group(group, 0, 0);
	sim_check(group->tuning_holds <= places + 2,
		  "new limits take %u holds of a lock, in a pool with %u places",
		  group->tuning_holds, places);
	door->knocked.open = true;
	await_arrivals(&door->knocked, floods);
}

static void configure_flood(struct kpool_config *config)
{
	make_private(config);
	config->ordered = false;
	config->sharding = KPOOL_SHARD_PINNED;
	config->lazy_start = false;
	config->core_threads = 1;
	config->max_threads = 1;
	config->queue_capacity = 3;
}

/* A group's limits can be lifted while it is flooded from several CPUs. */
void op_flood(void)
{
	if (nr_cpu_ids <= 8)
		play(configure_flood, flood);
}

static void submit_all_over(struct door *door, unsigned int count)
{
	struct pool *pool = door->group->pool;

	for (; count; count--) {
		struct cpumask cpus = { BIT_ULL(sim_cpu_of(pool->cpus.value)) };

		set_cpus_allowed_ptr(current, &cpus);
		submit(pool, new_part(wait_at_gate, &door->entered), door->group);
	}
	door->knocked.arrived++;
}

static int keep_piling(void *data)
{
	struct door *door = data;

	current->flags = PF_KTHREAD | PF_NOFREEZE;
	submit_all_over(door, 5);
	while (!door->knocked.open)
		sim_sleep(TICK_NSEC);
	sim_sleep(TICK_NSEC);
	submit_all_over(door, 95);
	world.nr_actors--;
	return 0;
}

static void pile_up(struct pool *pool, struct gate *gate)
{
	struct door *door = new_door(pool);

	start_actor(keep_piling, door);
	await_arrivals(&door->knocked, 1);
	door->knocked.open = true;
	me()->will_starve = true;
	limit_group(door->group, 0, 0);
	await_arrivals(&door->knocked, 2);
	door->entered.open = true;
}

static void configure_pile_up(struct kpool_config *config)
{
	configure_flood(config);
	config->queue_capacity = 100;
}

/* The line that grows while a group's setter is kept off its CPU takes no CPU over afterwards. */
void op_pile_up(void)
{
	if (nr_cpu_ids > 1 && nr_cpu_ids <= 8)
		play(configure_pile_up, pile_up);
}

static void submit_at(int priority, struct pool *pool, struct job *job, struct group *group)
{
	job->priority = priority;
	sim_check(!kpool_task_set_priority(&job->timer->task, priority), "a priority fails");
	submit(pool, job, group);
}

static void do_nothing(struct job *job)
{
}

static void freeze_and_stay(struct job *job)
{
	op_freeze();
	sim_sleep(SEC / 2);
}

static void leave_gap(struct pool *pool, struct gate *gate)
{
	struct job *first = get_job(new_step()), *second = new_step();
	struct gate *start = sim_alloc(sizeof(*start));
	struct group *sequence = new_sequence(pool);

	second->script = do_nothing;
	second->done_script = freeze_and_stay;
	submit(pool, new_part(wait_at_gate, start), NULL);
	await_arrivals(start, 1);
	submit_at(0, pool, first, sequence);
	submit_at(2, pool, second, sequence);
	submit_at(1, pool, new_part(wait_at_gate, gate), NULL);
	start->open = true;
	await_arrivals(gate, 1);
	cancel(pool, first);
	put_job(first);
}

static void configure_gap(struct kpool_config *config)
{
	configure_turns(config);
	config->fair = false;
	config->priority_queue = true;
	config->freezable = true;
	config->growth = KPOOL_GROW_EAGER;
}

/* System sleep waits for a done function that a kworker calls after a gap. */
void op_gap(void)
{
	if ((current->flags & (PF_NOFREEZE | PF_WQ_WORKER)) == PF_NOFREEZE)
		play(configure_gap, leave_gap);
}
