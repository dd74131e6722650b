// SPDX-License-Identifier: GPL-2.0
/* Builds the machine that a seed stands for, and runs the program on it. */
#include <sys/mman.h>

#include "machine.h"

struct sim_machine sim = { .trace_from = U64_MAX };
bool sim_preempt_rt;
int sim_module_users;

void sim_map(uintptr_t address, size_t size)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;

	if (mmap((void *)address, size, PROT_READ | PROT_WRITE, flags, -1, 0) != (void *)address)
		sim_fail("cannot map %zu bytes at %#lx", size, address);
}

/* Most kinds of trouble are off in most seeds, because one can hide what another shows. */
static void choose_habits(struct sim_habits *habits)
{
	habits->by_rank = sim_one_in(2);
	habits->run_length = habits->by_rank ? sim_pick(10, 40, 200, 1000) :
					       sim_pick(1, 2, 4, 10, 40, 300);
	habits->step_ns = sim_pick(10, 30, 100, 100, 500, 3000);
	habits->leap_odds = sim_pick(0, 0, 300, 5000) / habits->run_length;
	habits->linger_odds = sim_pick(0, 2, 10);
	habits->stumble_odds = sim_pick(0, 0, 300, 3000) / habits->run_length;
	habits->race_odds = sim_pick(0, 1, 4);
	habits->starve_odds = sim_pick(0, 0, 0, 2000, 20000) / habits->run_length;
	habits->late_wake_odds = sim_pick(0, 0, 0, 5, 50);
	habits->stray_wake_odds = sim_pick(0, 0, 0, 2000) / habits->run_length;
	habits->resched_odds = sim_pick(0, 2, 10, 100);
	habits->no_memory_odds = sim_pick(0, 0, 0, 0, 10, 50);
	habits->hash_mask = sim_pick(UINT_MAX, UINT_MAX, 1);
	habits->reuse_ids = sim_one_in(2);
	habits->thaw_wakes = sim_one_in(2);
}

static void choose_cpus(unsigned int cpus)
{
	unsigned int by_seed = sim_pick(1, 2, 2, 3, 4, 4, 8, 16, 33, 64);

	nr_cpu_ids = cpus ?: by_seed;
	sim_possible.bits = U64_MAX >> (SIM_MAX_CPUS - nr_cpu_ids);
	sim_online = sim_possible;
	sim_active = sim_possible;
	sim_host.cpus_mask = sim_possible;
	sim_housekeeping = sim_possible;
	/* CPU 0 is never isolated, and never goes offline. */
	if (sim_one_in(4))
		sim_housekeeping.bits &= sim_random() | 1;
	/* Bit 0 tells the node, so a package has both nodes, or one, or a part of one. */
	sim.package_bits = sim_pick(0, 1, 1, 5);
	sim.sibling_bits = sim_pick(0, 2, 8);
	sim_update_topology();
}

/* With @cpus 0, the seed chooses how many. */
void sim_run(u64 seed, unsigned int cpus)
{
	sim.seed = seed;
	sim.random = seed;
	sim.random = sim_random();
	choose_habits(&sim.habits);
	choose_cpus(cpus);
	sim_preempt_rt = sim_one_in(4);
	sim_now = SEC + sim_below(TICK_NSEC);
	sim_note("%u CPUs%s, choosing %s every %u steps of %u ns", nr_cpu_ids,
		 sim_preempt_rt ? ", PREEMPT_RT" : "", sim.habits.by_rank ? "by rank" : "at random",
		 sim.habits.run_length, sim.habits.step_ns);

	sim.paused++;
	sim_events_init();
	sim_rcu_init();
	sim_wake_new(sim_thread(program_main, NULL, "main"));
	sim.paused--;
	sim_schedule_all();

	for (unsigned int slot = 0; slot < sim.nr_slots; slot++)
		if (sim.threads[slot])
			sim_stack_clean(sim.threads[slot]);
	sim_heap_reset();
}
