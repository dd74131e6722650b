// SPDX-License-Identifier: GPL-2.0
/* In place of a random program: the same load on each CPU, and a count of what the CPUs share. */
#include <stdio.h>

#include "program.h"

#define WINDOW	16
#define ROUNDS	32

static void configure(struct kpool_config *config)
{
	*config = (struct kpool_config){
		.core_threads		= 2 * nr_cpu_ids,
		.max_threads		= 2 * nr_cpu_ids,
		.queue_capacity		= WINDOW * nr_cpu_ids,
		.keep_alive_ms		= 1000,
		.stall_timeout_ms	= 30000,
		.sharding		= sim.scaling == SIM_SCALING_SHARDED ? KPOOL_SHARD_CPU :
									       KPOOL_SHARD_NONE,
	};
}

void leave_window(struct window *window)
{
	if (!--window->left)
		wake_up_process(window->producer);
}

static int produce(void *cpu)
{
	struct window *window = sim_alloc(sizeof(*window));

	/* The last task may wake it late. */
	window->producer = get_task_struct(current);
	set_cpus_allowed_ptr(current, &(struct cpumask){ BIT_ULL((uintptr_t)cpu) });
	for (int round = 0; round < ROUNDS; round++) {
		window->left = WINDOW;
		for (int i = 0; i < WINDOW; i++) {
			struct job *job = new_job(LEAF);

			job->window = window;
			submit(world.places[0], job, NULL);
			sim_check(job->accepted_at, "an even load is refused");
		}
		while (window->left) {
			__set_current_state(TASK_IDLE);
			schedule();
		}
	}
	world.nr_actors--;
	return 0;
}

/* An untroubled machine, on which a step takes each CPU 64 ns however many there are. */
void count_scaling(void)
{
	struct view view = {};
	struct pool *pool;
	u64 helped = 0;

	sim.habits = (struct sim_habits){
		.run_length = 4, .step_ns = SIM_MAX_CPUS / nr_cpu_ids, .hash_mask = UINT_MAX,
	};
	sim_housekeeping = sim_possible;
	world.style = (struct style){ .nr_places = 1 };
	world.calm = true;
	pool = create_pool(0, configure);
	world.places[0] = pool;

	sim.counting = true;
	for (uintptr_t cpu = 0; cpu < nr_cpu_ids; cpu++)
		start_actor(produce, (void *)cpu);
	while (world.nr_actors)
		sim_sleep(MSEC);
	sim.counting = false;

	for (unsigned int i = 0; i < pool->nr_shards; i++) {
		view_shard(&view, &pool->shards[i]);
		helped += view.helped;
	}
	printf("%-8s %4u %6u %7llu %7.2f%% %7.2f%% %12lu\n",
	       pool->config.sharding ? "cpu" : "none", nr_cpu_ids, pool->nr_shards, pool->submitted,
	       100.0 * pool->strays / pool->submitted, 100.0 * helped / pool->submitted,
	       sim.most_acquisitions);
}
