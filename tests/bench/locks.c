// SPDX-License-Identifier: GPL-2.0
/*
 * Counts acquisitions of kpool's locks from outside, with an ftrace callback on
 * the spinlock functions. A lock is kpool's if kpool.ko's code takes it, or it
 * lies in kpool.ko's data or in the pool. So a new lock needs no change here.
 */
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/percpu.h>

#include "../../src/core/pool.h"
#include "bench.h"

#if defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) && defined(CONFIG_MODULE_UNLOAD)

#define BENCH_LOCK_BITS	10
#define BENCH_MAX_LOCKS	BIT(BENCH_LOCK_BITS)

struct lock_counts {
	unsigned int of[BENCH_MAX_LOCKS];
};

static struct module *kpool_module;
static struct kpool *watched;			/* NULL while nothing is counted */
static unsigned long locks[BENCH_MAX_LOCKS];	/* their addresses, hashed; 0 is free */
static struct lock_counts __percpu *counts;
static bool overflowed;

static void count_lock(unsigned long lock)
{
	unsigned int i, slot;

	for (i = 0; i < BENCH_MAX_LOCKS; i++) {
		slot = (hash_long(lock, BENCH_LOCK_BITS) + i) % BENCH_MAX_LOCKS;
		if ((READ_ONCE(locks[slot]) ?: cmpxchg(&locks[slot], 0, lock) ?: lock) == lock) {
			this_cpu_inc(counts->of[slot]);
			return;
		}
	}
	WRITE_ONCE(overflowed, true);
}

static void on_lock(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
		    struct ftrace_regs *regs)
{
	unsigned long lock = regs_get_kernel_argument(ftrace_get_regs(regs), 0);
	struct kpool *pool;

	preempt_disable_notrace();
	/* Acquire: pairs with bench_locks_start(), which has cleared the counts. */
	pool = smp_load_acquire(&watched);
	if (pool && (within_module(caller, kpool_module) || within_module(lock, kpool_module) ||
		     lock - (unsigned long)pool < sizeof(*pool)))
		count_lock(lock);
	preempt_enable_notrace();
}

static struct ftrace_ops ops = {
	.func	= on_lock,
	.flags	= FTRACE_OPS_FL_SAVE_REGS,
};

static struct module *find_kpool_module(void)
{
	struct module_use *use;

	list_for_each_entry(use, &THIS_MODULE->target_list, target_list)
		if (within_module((unsigned long)kpool_submit, use->target))
			return use->target;
	return NULL;
}

int bench_locks_init(void)
{
	/* Not const: ftrace parses them in place. */
	char takers[] = "_raw_spin_lock*", triers[] = "_raw_spin_trylock*";
	int err;

	kpool_module = find_kpool_module();
	if (!kpool_module)
		return -ENOENT;
	counts = alloc_percpu(struct lock_counts);
	if (!counts)
		return -ENOMEM;
	err = ftrace_set_filter(&ops, takers, strlen(takers), 0) ?:
	      ftrace_set_filter(&ops, triers, strlen(triers), 0) ?:
	      register_ftrace_function(&ops);
	if (err) {
		ftrace_free_filter(&ops);
		free_percpu(counts);
	}
	return err;
}

void bench_locks_exit(void)
{
	unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
	free_percpu(counts);
}

void bench_locks_start(struct kpool *pool)
{
	unsigned int cpu;

	memset(locks, 0, sizeof(locks));
	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(counts, cpu), 0, sizeof(*counts));
	/* Release: pairs with on_lock(). */
	smp_store_release(&watched, pool);
}

int bench_locks_stop(struct bench_locks *result)
{
	unsigned int slot, cpu;

	WRITE_ONCE(watched, NULL);
	synchronize_rcu();

	*result = (struct bench_locks){};
	for (slot = 0; slot < BENCH_MAX_LOCKS; slot++) {
		u64 all = 0, home = 0;

		for_each_possible_cpu(cpu) {
			u64 count = per_cpu_ptr(counts, cpu)->of[slot];

			all += count;
			home = max(home, count);
		}
		result->all += all;
		result->remote += all - home;
		result->most = max(result->most, all);
	}
	return overflowed ? -ENOSPC : 0;
}

#else

int bench_locks_init(void)
{
	pr_err(KBUILD_MODNAME ": counting locks needs DYNAMIC_FTRACE_WITH_REGS and MODULE_UNLOAD\n");
	return -EOPNOTSUPP;
}

void bench_locks_exit(void)
{
}

void bench_locks_start(struct kpool *pool)
{
}

int bench_locks_stop(struct bench_locks *result)
{
	return -EOPNOTSUPP;
}

#endif
