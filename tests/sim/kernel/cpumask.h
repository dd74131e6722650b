/* SPDX-License-Identifier: GPL-2.0 */
/* CPU masks of one word, hotplug and the topology. */
#ifndef SIM_KERNEL_CPUMASK_H
#define SIM_KERNEL_CPUMASK_H

#define SIM_MAX_CPUS	64
#define NR_CPUS		SIM_MAX_CPUS
#define MAX_NUMNODES	2
#define nr_node_ids	MAX_NUMNODES
#define NUMA_NO_NODE	(-1)

struct cpumask {
	u64 bits;
};

typedef struct cpumask cpumask_t;
typedef struct cpumask *cpumask_var_t;

extern unsigned int nr_cpu_ids;
extern struct cpumask sim_possible, sim_online, sim_active, sim_housekeeping;
extern struct cpumask sim_packages[SIM_MAX_CPUS], sim_cores[SIM_MAX_CPUS];

#define cpu_possible_mask		(&sim_possible)
#define cpu_online_mask			(sim_step("load"), &sim_online)
#define cpu_active_mask			(sim_step("load"), &sim_active)
#define housekeeping_cpumask(type)	(&sim_housekeeping)
#define cpu_to_node(cpu)		((int)(cpu) % MAX_NUMNODES)
#define cpumask_of_node(node)		(&(struct cpumask){ 0x5555555555555555ULL << (node) })
#define num_online_cpus()		((unsigned int)cpumask_weight(cpu_online_mask))
#define cpu_possible(cpu)		cpumask_test_cpu(cpu, cpu_possible_mask)
#define topology_core_cpumask(cpu)	(sim_step("load"), &sim_packages[cpu])
#define topology_sibling_cpumask(cpu)	(sim_step("load"), &sim_cores[cpu])
#define node_online(node)		((unsigned int)(node) < MAX_NUMNODES)

#define cpumask_empty(mask)		(!(mask)->bits)
#define cpumask_equal(a, b)		((a)->bits == (b)->bits)
#define cpumask_intersects(a, b)	(!!((a)->bits & (b)->bits))
#define cpumask_subset(a, b)		(!((a)->bits & ~(b)->bits))
#define cpumask_test_cpu(cpu, mask)	(!!((mask)->bits & BIT_ULL(cpu)))
#define cpumask_set_cpu(cpu, mask)	((void)((mask)->bits |= BIT_ULL(cpu)))
#define cpumask_clear_cpu(cpu, mask)	((void)((mask)->bits &= ~BIT_ULL(cpu)))
#define cpumask_clear(mask)		((void)((mask)->bits = 0))
#define cpumask_copy(to, from)		((void)(*(to) = *(from)))
#define cpumask_and(to, a, b)		({ !!((to)->bits = (a)->bits & (b)->bits); })
#define cpumask_andnot(to, a, b)	({ !!((to)->bits = (a)->bits & ~(b)->bits); })
#define cpumask_bits(mask)		((unsigned long *)&(mask)->bits)
#define cpumask_weight(mask)		__builtin_popcountll((mask)->bits)
#define cpumask_weight_and(a, b)	__builtin_popcountll((a)->bits & (b)->bits)
#define cpumask_any_and(a, b)		cpumask_next(-1, &(struct cpumask){ (a)->bits & (b)->bits })
#define cpumask_size()			sizeof(struct cpumask)
#define alloc_cpumask_var(mask, gfp)	({ !!(*(mask) = kmalloc(cpumask_size(), gfp)); })
#define zalloc_cpumask_var(mask, gfp)	({ !!(*(mask) = kzalloc(cpumask_size(), gfp)); })
#define zalloc_cpumask_var_node(mask, gfp, node) zalloc_cpumask_var(mask, gfp)
#define free_cpumask_var		kfree

static inline unsigned int cpumask_next(int cpu, const struct cpumask *mask)
{
	while (++cpu < SIM_MAX_CPUS && !cpumask_test_cpu(cpu, mask))
		;
	return cpu;
}

#define for_each_cpu(cpu, mask) \
	for (cpu = cpumask_next(-1, mask); cpu < SIM_MAX_CPUS; cpu = cpumask_next(cpu, mask))
#define for_each_possible_cpu(cpu)	for_each_cpu(cpu, cpu_possible_mask)

enum cpuhp_state {
	CPUHP_AP_ONLINE_DYN = 1,
};

int cpuhp_setup_state(enum cpuhp_state state, const char *name, int (*up)(unsigned int cpu),
		      int (*down)(unsigned int cpu));
void cpuhp_remove_state_nocalls(enum cpuhp_state state);
void cpus_read_lock(void);
void cpus_read_unlock(void);

#endif /* SIM_KERNEL_CPUMASK_H */
