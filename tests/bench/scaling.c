// SPDX-License-Identifier: GPL-2.0
/*
 * Counts what would limit a pool on many CPUs, for a host that has too few to
 * time it. Each CPU has the same load, and their number doubles from 2.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpu.h>

#include "../../src/core/shard.h"
#include "bench.h"

static const struct bench_work load = { .threads_per_cpu = 2, .window = 16, .tasks = 16 * 64 };

static int count_once(enum bench_kind kind)
{
	struct bench_sample sample = {};
	struct bench_executor executor;
	struct bench_locks locks;
	struct kpool_stats stats;
	u64 passed = 0, helped = 0;
	int err;

	err = bench_create(&executor, kind, &load);
	if (err)
		return err;
	bench_locks_start(executor.pool);
	err = bench_windows(&executor, &load, &sample);
	err = bench_locks_stop(&locks) ?: err;
	kpool_get_stats(executor.pool, &stats);
	/* The sums of PASSED and HELPED in debugfs. The pool is idle. */
	kpool_for_each_shard(shard, executor.pool) {
		passed += shard->signs.passed;
		helped += shard->runs.helped;
	}
	bench_destroy(&executor);
	if (err)
		return err;

	/* A kernel that inlines its spinlocks would seem to take none. */
	if (locks.all < stats.counters.submitted) {
		pr_err("ftrace saw only %llu acquisitions in %llu submits\n", locks.all,
		       stats.counters.submitted);
		return -ENODATA;
	}
	pr_info("%s,%u,%llu,%llu,%llu,%llu,%llu,%llu\n", bench_kind_names[kind], num_online_cpus(),
		stats.counters.submitted, passed, helped, locks.most, locks.all, locks.remote);
	return 0;
}

/* Leaves the first @count CPUs online. */
static int use_cpus(unsigned int count)
{
	unsigned int cpu, seen = 0;
	int err;

	for_each_present_cpu(cpu) {
		err = seen++ < count ? add_cpu(cpu) : remove_cpu(cpu);
		/* 1 means that it was so already. */
		if (err < 0) {
			pr_err("cannot switch CPU %u: %pe\n", cpu, ERR_PTR(err));
			return err;
		}
	}
	return 0;
}

int bench_scaling(unsigned int rounds)
{
	unsigned int cpus, round;
	int err;

	/* ftrace patches code, which QEMU 7.2 gets wrong while another CPU runs it. */
	err = use_cpus(1) ?: bench_locks_init();
	if (err)
		goto restore;

	pr_info("executor,cpus,submits,passed,helped,busiest_lock,all_locks,remote_locks\n");
	for (cpus = 2; cpus <= num_present_cpus() && !err; cpus *= 2) {
		err = use_cpus(cpus);
		for (round = 0; round < rounds && !err; round++)
			err = count_once(BENCH_KPOOL) ?: count_once(BENCH_KPOOL_CPU);
	}

	err = use_cpus(1) ?: err;
	bench_locks_exit();
restore:
	return use_cpus(num_present_cpus()) ?: err;
}
