// SPDX-License-Identifier: GPL-2.0
/*
 * These masks change with no lock that a module could take, so they are read
 * racily. Every worker works its mask out again before it next runs a task.
 */
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/sched/isolation.h>
#include <linux/topology.h>

#include "../core/helpers.h"
#include "../lib/config.h"
#include "cpus.h"

/*
 * The online CPUs, less one that is going down. set_cpus_allowed_ptr() would
 * put a kthread on that one even after the scheduler has emptied it.
 */
static struct cpumask kpool_usable;

/*
 * A module cannot ask which CPUs cpusets have set aside, but they are kept out
 * of the mask of every plain kthread, such as kthreadd. Set once, at init.
 */
static const struct cpumask *kpool_unpartitioned = cpu_possible_mask;

/* What the operator has left to the threads that were given no CPUs. Empty until then. */
static struct cpumask kpool_default_list;

void kpool_set_usable(unsigned int cpu, bool usable)
{
	assign_bit(cpu, cpumask_bits(&kpool_usable), usable);
}

/* Leaves @mask as it is, rather than empty. */
void kpool_narrow(struct cpumask *mask, const struct cpumask *to)
{
	/* @to may be changing, and the next look corrects a torn result. */
	if (data_race(cpumask_intersects(mask, to)))
		/* As above. */
		data_race(cpumask_and(mask, mask, to));
}

static void kpool_avoid_isolated(struct cpumask *mask)
{
	/* Newer kernels replace these masks at run time. */
	rcu_read_lock();
	kpool_narrow(mask, housekeeping_cpumask(HK_TYPE_DOMAIN));
	kpool_narrow(mask, housekeeping_cpumask(HK_TYPE_WQ));
	rcu_read_unlock();
	kpool_narrow(mask, kpool_unpartitioned);
}

static void kpool_keep_to_default(struct cpumask *mask)
{
	kpool_avoid_isolated(mask);
	kpool_narrow(mask, &kpool_default_list);
}

/* One caller at a time, who goes on to place every thread again. */
void kpool_set_default_list(const struct cpumask *list)
{
	cpumask_copy(&kpool_default_list, list);
}

void kpool_get_default_list(struct cpumask *list)
{
	cpumask_copy(list, cpu_possible_mask);
	kpool_narrow(list, &kpool_default_list);
}

void kpool_unisolated_cpus(struct cpumask *mask)
{
	/* The answer can be stale at once, which the workers survive. */
	data_race(cpumask_and(mask, cpu_possible_mask, cpu_online_mask));
	kpool_avoid_isolated(mask);
}

/* The CPUs of a pool that was given none, whether they are online or not. */
void kpool_default_cpus(struct cpumask *mask, const struct cpumask *preferred)
{
	cpumask_copy(mask, cpu_possible_mask);
	kpool_keep_to_default(mask);
	kpool_narrow(mask, preferred);
}

/* The CPUs that a pool was @given, or else those of its node, or else all. */
void kpool_wished_cpus(struct cpumask *mask, const struct kpool_config *config,
		       const struct cpumask *given)
{
	unsigned int cpu;

	cpumask_and(mask, cpu_possible_mask, given ?: cpu_possible_mask);
	if (given || !config->node)
		return;
	/* Not cpumask_of_node(), which leaves out the CPUs that are offline now. */
	for_each_possible_cpu(cpu)
		if (cpu_to_node(cpu) != kpool_node(config))
			cpumask_clear_cpu(cpu, mask);
	if (cpumask_empty(mask))
		cpumask_copy(mask, cpu_possible_mask);
}

/* The CPUs that a new pool's shards are made for. Far more may be possible than ever come. */
void kpool_first_cpus(struct cpumask *mask, const struct kpool_config *config)
{
	kpool_wished_cpus(mask, config, config->cpumask);
	if (config->sharding == KPOOL_SHARD_PINNED)
		return;
	kpool_narrow(mask, &kpool_usable);
	if (!config->cpumask)
		kpool_keep_to_default(mask);
}

/* Where a thread is to run now. A @wish that was not @given yields to the default. */
void kpool_usable_cpus(struct cpumask *mask, const struct cpumask *wish, bool given)
{
	/* Hotplug places every thread again after it has changed the usable CPUs. */
	if (given && data_race(cpumask_and(mask, wish, &kpool_usable)))
		return;
	/* As above. */
	data_race(cpumask_and(mask, cpu_possible_mask, &kpool_usable));
	kpool_keep_to_default(mask);
	kpool_narrow(mask, wish);
}

/* Is this what a thread gets from a cpuset, or when its last CPU goes offline? */
bool kpool_is_kernels_choice(const struct cpumask *mask)
{
	/* A cpuset may be changing either mask, under a lock that is not exported. */
	return data_race(cpumask_equal(mask, kpool_unpartitioned) ||
			 cpumask_equal(mask, cpu_possible_mask));
}

/*
 * A cpuset gives a plain kthread every CPU outside its partitions, also those that
 * were isolated at boot. So the spawner and the monitor call this when they work.
 */
void kpool_place_helper(struct kthread_worker *helper)
{
	static struct cpumask masks[2];	/* one for each thread that comes here */
	struct cpumask *mask = &masks[helper == &kpool_spawner];

	/* With the offline CPUs, as it could not get past a hog to take them when they are back. */
	kpool_default_cpus(mask, cpu_possible_mask);
	/* Hotplug may be changing the usable ones, and the next call corrects that. */
	if (!data_race(cpumask_intersects(mask, &kpool_usable))) {
		cpumask_copy(mask, cpu_possible_mask);
		kpool_avoid_isolated(mask);
	}
	/* A stale answer lasts until the next call. */
	if (!data_race(cpumask_equal(&current->cpus_mask, mask)))
		set_cpus_allowed_ptr(current, mask);
}

static void kpool_place_helper_fn(struct kthread_work *work)
{
	kpool_place_helper(current == kpool_spawner.task ? &kpool_spawner : &kpool_monitor);
}

/* Now, before a hog takes their old CPUs. The caller holds a pool, so that they exist. */
void kpool_send_helpers(void)
{
	static DEFINE_KTHREAD_WORK(spawners, kpool_place_helper_fn);
	static DEFINE_KTHREAD_WORK(monitors, kpool_place_helper_fn);

	kthread_queue_work(&kpool_spawner, &spawners);
	kthread_queue_work(&kpool_monitor, &monitors);
}

/* For one of the module's own threads, once it has started. */
void kpool_confine_helper(struct task_struct *thread)
{
	static struct cpumask mask;	/* only module init comes here */

	rcu_read_lock();
	kpool_unpartitioned = &rcu_dereference(thread->real_parent)->cpus_mask;
	rcu_read_unlock();
	kpool_default_cpus(&mask, cpu_possible_mask);
	set_cpus_allowed_ptr(thread, &mask);
}
