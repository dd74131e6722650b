// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/debug/kpool/NAME/: the tables. They never read a running task. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "../api/figures.h"
#include "../lib/names.h"
#include "files.h"
#include "report.h"

/* They are copied in one hold of the lock. */
#define KPOOL_WAITING_ROWS	256
#define KPOOL_GROUP_ROWS	32

static struct dentry *kpool_root;

static void kpool_print_workers_head(struct seq_file *seq)
{
	seq_puts(seq, "ID    PID      STATE     AGE_MS     FUNCTION\n");
}

static void kpool_print_worker(const struct kpool_worker_info *info, struct task_struct *thread,
			       void *seq)
{
	const char *state = info->preparing ? "preparing" : "idle";
	char name[KPOOL_FN_NAME_LEN];

	seq_printf(seq, "%-5d %-8d %-9s %-10u %s\n", info->id, info->pid,
		   info->fn ? "running" : state, info->age_ms,
		   info->fn ? kpool_fn_name(name, info->fn) : "-");
}

static int workers_show(struct seq_file *seq, void *unused)
{
	kpool_print_workers_head(seq);
	kpool_visit_workers(seq->private, kpool_print_worker, seq);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(workers);

static int waiting_show(struct seq_file *seq, void *unused)
{
	static const char *const places[] = {
		[KPOOL_QUEUED]		= "queued",
		[KPOOL_HELD]		= "held",
		[KPOOL_PROMISED]	= "promised",
		[KPOOL_PARKED]		= "parked",
		[KPOOL_BEHIND]		= "parked",
	};
	char name[KPOOL_FN_NAME_LEN];
	struct kpool_task_info *infos;
	unsigned int count, i;
	unsigned long total;

	infos = kmalloc_array(KPOOL_WAITING_ROWS, sizeof(*infos), GFP_KERNEL);
	if (!infos)
		return -ENOMEM;
	count = kpool_copy_waiting(seq->private, infos, KPOOL_WAITING_ROWS, &total);

	seq_puts(seq, "PLACE     PRIORITY AGE_MS     FUNCTION\n");
	for (i = 0; i < count; i++)
		seq_printf(seq, "%-9s %-8u %-10lld %s\n",
			   infos[i].due ? places[infos[i].place] : "timer", infos[i].priority,
			   div_s64(infos[i].age_ns, NSEC_PER_MSEC),
			   kpool_fn_name(name, infos[i].fn));
	if (total > count)
		seq_printf(seq, "... and %lu more\n", total - count);
	kfree(infos);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(waiting);

static int groups_show(struct seq_file *seq, void *unused)
{
	struct kpool_group_info *infos, *info;
	unsigned long total;
	int count;

	infos = kmalloc_array(KPOOL_GROUP_ROWS, sizeof(*infos), GFP_KERNEL);
	count = infos ? kpool_copy_fullest_groups(seq->private, infos, KPOOL_GROUP_ROWS, &total) :
			-ENOMEM;
	if (count < 0) {
		kfree(infos);
		return count;
	}

	seq_puts(seq, "WAITING    RUNNING MAX_RUNNING MAX_WAITING LABEL                GROUP\n");
	for (info = infos; info < infos + count; info++) {
		seq_printf(seq, "%-10lu %-7lu %-11u %-11u %-20lu ", info->waiting, info->running,
			   info->max_running, info->max_waiting, info->label);
		if (info->ungrouped)
			seq_puts(seq, "none\n");
		else
			seq_printf(seq, "%p\n", info->address);
	}
	if (total > count)
		seq_printf(seq, "... and %lu more\n", total - count);
	kfree(infos);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(groups);

static int histograms_show(struct seq_file *seq, void *unused)
{
	struct kpool_histogram *copy, *wait, *run;
	unsigned int i;

	copy = kmalloc_array(KPOOL_RUN_TIME + 1, sizeof(*copy), GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	wait = &copy[KPOOL_WAIT_TIME];
	run = &copy[KPOOL_RUN_TIME];
	kpool_sum_histograms(seq->private, KPOOL_WAIT_TIME, wait);
	kpool_sum_histograms(seq->private, KPOOL_RUN_TIME, run);

	seq_puts(seq, "FROM_NS        TO_NS          WAIT         RUN\n");
	for (i = 0; i < KPOOL_BUCKETS; i++)
		if (wait->counts[i] || run->counts[i])
			seq_printf(seq, "%-14llu %-14llu %-12llu %llu\n", kpool_bucket_start(i),
				   kpool_bucket_start(i + 1), wait->counts[i], run->counts[i]);
	seq_printf(seq, "%-14s %-14s %-12llu %llu\n", "sum_ns", "-", wait->sum_ns, run->sum_ns);
	kfree(copy);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(histograms);

static int shards_show(struct seq_file *seq, void *unused)
{
	struct kpool *pool = seq->private;
	struct kpool_shard_info info;

	seq_puts(seq, "ID    THREADS ACTIVE QUEUED     SUBMITTED    COMPLETED    PASSED       HELPED       CPUS\n");
	kpool_for_each_shard(shard, pool) {
		kpool_describe_shard(shard, &info);
		seq_printf(seq, "%-5u %-7u %-6u %-10lu %-12llu %-12llu %-12llu %-12llu %*pbl\n",
			   shard->index, info.stats.threads, info.stats.active, info.stats.queued,
			   info.stats.counters.submitted, info.stats.counters.completed,
			   info.passed, info.helped, cpumask_pr_args(shard->cpus));
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(shards);

static void kpool_print_report(struct seq_file *seq, const struct kpool_report *report)
{
	const struct kpool_limits *limits = &report->rejection.limits;
	const struct kpool_stats *stats = &report->rejection.stats;
	char capacity[KPOOL_CAPACITY_LEN];
	unsigned int i;

	seq_printf(seq, "age_ms: %llu\n",
		   jiffies64_to_msecs(get_jiffies_64() - report->rejection.when));
	seq_printf(seq, "core_threads: %u\nmax_threads: %u\nqueue_capacity: %s\ngrowth: %s\n",
		   limits->core_threads, limits->max_threads,
		   kpool_capacity_name(capacity, limits->queue_capacity),
		   kpool_growth_names[limits->growth]);
	seq_printf(seq, "threads: %u\nactive: %u\nqueued: %lu\nlargest: %u\n", stats->threads,
		   stats->active, stats->queued, stats->largest);
	seq_printf(seq, "submitted: %llu\ncompleted: %llu\nrejected: %llu\n\n",
		   stats->counters.submitted, stats->counters.completed, stats->counters.rejected);

	kpool_print_workers_head(seq);
	for (i = 0; i < report->nr_workers; i++)
		kpool_print_worker(&report->workers[i], NULL, seq);
}

static int last_rejection_show(struct seq_file *seq, void *unused)
{
	struct kpool *pool = seq->private;
	struct kpool_report *report;

	rcu_read_lock();
	report = rcu_dereference(pool->report);
	if (report)
		kpool_print_report(seq, report);
	rcu_read_unlock();
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(last_rejection);

void kpool_debugfs_add(struct kpool *pool)
{
	pool->debugfs = debugfs_create_dir(pool->name, kpool_root);
	debugfs_create_file("workers", 0400, pool->debugfs, pool, &workers_fops);
	debugfs_create_file("waiting", 0400, pool->debugfs, pool, &waiting_fops);
	debugfs_create_file("groups", 0400, pool->debugfs, pool, &groups_fops);
	debugfs_create_file("histograms", 0400, pool->debugfs, pool, &histograms_fops);
	debugfs_create_file("shards", 0400, pool->debugfs, pool, &shards_fops);
	debugfs_create_file("last_rejection", 0400, pool->debugfs, pool, &last_rejection_fops);
}

void kpool_debugfs_remove(struct kpool *pool)
{
	debugfs_remove(pool->debugfs);
}

void kpool_debugfs_module_init(void)
{
	kpool_root = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void kpool_debugfs_module_exit(void)
{
	debugfs_remove(kpool_root);
}
