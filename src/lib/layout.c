// SPDX-License-Identifier: GPL-2.0
/*
 * The topology is read without cpus_read_lock(), which the caller may hold. A CPU
 * that comes or goes meanwhile can land in an odd shard, and nothing worse.
 */
#include <linux/topology.h>

#include "layout.h"

#define KPOOL_CLUSTER_CORES	8
#define KPOOL_UNASSIGNED	UINT_MAX

struct kpool_map {
	const struct cpumask *cpus;	/* those that count */
	unsigned int *index;		/* by CPU */
};

static bool kpool_is_left(const struct kpool_map *map, unsigned int cpu)
{
	return cpumask_test_cpu(cpu, map->cpus) && map->index[cpu] == KPOOL_UNASSIGNED;
}

/* Is @cpu the first left of its core, in the package and the node of @first? */
static bool kpool_begins_core(const struct kpool_map *map, unsigned int first, unsigned int cpu)
{
	unsigned int sibling;

	if (!kpool_is_left(map, cpu) || cpu_to_node(cpu) != cpu_to_node(first))
		return false;
	for_each_cpu(sibling, topology_sibling_cpumask(cpu))
		if (sibling < cpu && kpool_is_left(map, sibling))
			return false;
	return true;
}

/* Clusters of even size: 12 cores make two of 6. */
static void kpool_assign_cluster(struct kpool_map *map, unsigned int first, unsigned int domain)
{
	unsigned int cores = 0, cpu, sibling;

	for_each_cpu(cpu, topology_core_cpumask(first))
		cores += kpool_begins_core(map, first, cpu);
	if (cores)
		cores = DIV_ROUND_UP(cores, DIV_ROUND_UP(cores, KPOOL_CLUSTER_CORES));

	for_each_cpu(cpu, topology_core_cpumask(first)) {
		if (!cores || !kpool_begins_core(map, first, cpu))
			continue;
		for_each_cpu(sibling, topology_sibling_cpumask(cpu))
			map->index[sibling] = domain;
		cores--;
	}
}

static void kpool_assign(struct kpool_map *map, enum kpool_sharding sharding, unsigned int first,
			 unsigned int domain)
{
	unsigned int cpu;

	if (sharding == KPOOL_SHARD_CLUSTER)
		kpool_assign_cluster(map, first, domain);
	if (sharding <= KPOOL_SHARD_NODE)
		for_each_possible_cpu(cpu)
			if (sharding == KPOOL_SHARD_NONE || cpu_to_node(cpu) == cpu_to_node(first))
				map->index[cpu] = domain;
	map->index[first] = domain;
}

/*
 * Divides @cpus among shards, gives every other possible CPU one of those too,
 * and returns how many there are. @index gets each CPU's.
 */
unsigned int kpool_lay_out(const struct kpool_config *config, const struct cpumask *cpus,
			   unsigned int *index)
{
	struct kpool_map map = { cpus, index };
	unsigned int domains = 0, count, cpu;

	for_each_possible_cpu(cpu)
		index[cpu] = KPOOL_UNASSIGNED;
	for_each_cpu(cpu, cpus)
		if (kpool_is_left(&map, cpu))
			kpool_assign(&map, config->sharding, cpu, domains++);

	count = max(domains, 1U);
	if (config->sharding != KPOOL_SHARD_PINNED)
		count = min(count, config->max_threads);
	for_each_possible_cpu(cpu)
		index[cpu] = index[cpu] == KPOOL_UNASSIGNED ? cpu % count :
							      index[cpu] * count / domains;
	return count;
}

static unsigned int kpool_part(unsigned int total, unsigned int index, unsigned int count)
{
	return index < count ? total / count + (index < total % count) : 0;
}

/* The limits of shard @index when the first @count divide them. Hand-off becomes capacity 0. */
struct kpool_limits kpool_share_of(const struct kpool_limits *limits, unsigned int index,
				   unsigned int count)
{
	struct kpool_limits share = *limits;

	share.core_threads = kpool_part(limits->core_threads, index, count);
	share.max_threads = kpool_part(limits->max_threads, index, count);
	if (limits->queue_capacity == KPOOL_HANDOFF || index >= count)
		share.queue_capacity = 0;
	else if (limits->queue_capacity != KPOOL_UNBOUNDED)
		share.queue_capacity = kpool_part(limits->queue_capacity, index, count);
	return share;
}
