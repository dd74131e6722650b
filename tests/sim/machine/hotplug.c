// SPDX-License-Identifier: GPL-2.0
/* CPUs that go offline and come back, with one registered pair of callbacks. */
#include "machine.h"

unsigned int nr_cpu_ids;
struct cpumask sim_possible, sim_online, sim_active, sim_housekeeping;
struct cpumask sim_packages[SIM_MAX_CPUS], sim_cores[SIM_MAX_CPUS];

static int (*cpu_up)(unsigned int cpu), (*cpu_down)(unsigned int cpu);

/* The hotplug lock. Its owner is the writer, who keeps new readers out while it waits. */
static struct sim_lock lock;
static unsigned int readers;

void cpus_read_lock(void)
{
	might_sleep();
	sim_step("lock out hotplug");
	while (lock.owner)
		sim_block(&lock);
	readers++;
}

void cpus_read_unlock(void)
{
	if (!--readers)
		sim_unblock_all(&lock);
	sim_step("let in hotplug");
}

int cpuhp_setup_state(enum cpuhp_state state, const char *name, int (*up)(unsigned int cpu),
		      int (*down)(unsigned int cpu))
{
	unsigned int cpu;

	cpus_read_lock();
	cpu_up = up;
	cpu_down = down;
	for_each_cpu(cpu, &sim_online)
		sim_check(!up || !up(cpu), "a hotplug callback fails");
	cpus_read_unlock();
	return state;
}

void cpuhp_remove_state_nocalls(enum cpuhp_state state)
{
	cpus_read_lock();
	cpu_up = NULL;
	cpu_down = NULL;
	cpus_read_unlock();
}

/* As on x86, these masks have only online CPUs, and an offline CPU's are empty. */
void sim_update_topology(void)
{
	unsigned int cpu, other;

	memset(sim_packages, 0, sizeof(sim_packages));
	memset(sim_cores, 0, sizeof(sim_cores));
	for_each_cpu(cpu, &sim_online) {
		for_each_cpu(other, &sim_online) {
			if (!((cpu ^ other) & sim.package_bits))
				cpumask_set_cpu(other, &sim_packages[cpu]);
			if (!((cpu ^ other) & ~sim.sibling_bits))
				cpumask_set_cpu(other, &sim_cores[cpu]);
		}
	}
}

static void take_down(unsigned int cpu)
{
	struct task_struct *thread;

	cpumask_clear_cpu(cpu, &sim_active);
	while ((thread = sim.cpus[cpu].thread) && !sim_preemptible(thread))
		cpu_relax();
	if (thread)
		sim_leave_cpu(thread);
	if (thread == current)
		sim_yield();
	sim_check(!cpu_down || !cpu_down(cpu), "a hotplug callback fails");
	sim.emptied = BIT_ULL(cpu);
	for (int steps = sim_below(20); steps >= 0; steps--)
		sim_step("stop a CPU");
	sim.emptied = 0;
	cpumask_clear_cpu(cpu, &sim_online);
	sim_update_topology();
}

static void bring_up(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &sim_online);
	sim_update_topology();
	cpumask_set_cpu(cpu, &sim_active);
	sim_step("start a CPU");
	sim_check(!cpu_up || !cpu_up(cpu), "a hotplug callback fails");
}

void sim_toggle_cpu(unsigned int cpu)
{
	while (lock.owner)
		sim_block(&lock);
	lock.owner = current;
	while (readers)
		sim_block(&lock);

	sim_note("CPU %u goes %sline", cpu, cpumask_test_cpu(cpu, &sim_online) ? "off" : "on");
	if (cpumask_test_cpu(cpu, &sim_online))
		take_down(cpu);
	else
		bring_up(cpu);
	lock.owner = NULL;
	sim_unblock_all(&lock);
}
