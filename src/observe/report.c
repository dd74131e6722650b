// SPDX-License-Identifier: GPL-2.0
/* The rejection and stall reports. Neither waits for memory: it may be what is short. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sched/debug.h>
#include <linux/slab.h>

#include "../lib/names.h"
#include "report.h"

#define KPOOL_STALL_FUNCTIONS	16
#define KPOOL_STALL_STACKS	3

static void kpool_keep_worker(const struct kpool_worker_info *info, struct task_struct *thread,
			      void *arg)
{
	struct kpool_report *report = arg;

	if (report->nr_workers < report->room)
		report->workers[report->nr_workers++] = *info;
}

static void kpool_keep_report(struct kpool *pool, const struct kpool_rejection *rejection)
{
	unsigned int room = rejection->stats.threads;
	struct kpool_report *report;

	report = kzalloc(struct_size(report, workers, room), GFP_NOWAIT | __GFP_NOWARN);
	if (!report)
		return;
	report->rejection = *rejection;
	report->room = room;
	kpool_visit_workers(pool, kpool_keep_worker, report);

	/* This thread is the only writer. */
	report = rcu_replace_pointer(pool->report, report, true);
	if (report)
		kfree_rcu(report, rcu);
}

void kpool_report_rejection(struct kpool *pool, const struct kpool_rejection *rejection)
{
	const struct kpool_limits *limits = &rejection->limits;
	const struct kpool_stats *stats = &rejection->stats;
	char capacity[KPOOL_CAPACITY_LEN];

	/* First, because the workers move on while a slow console prints. */
	kpool_keep_report(pool, rejection);
	if (pool->config.quiet_rejections)
		return;
	pr_warn("%s: rejecting tasks: core_threads=%u max_threads=%u queue_capacity=%s growth=%s threads=%u active=%u queued=%lu largest=%u submitted=%llu completed=%llu rejected=%llu\n",
		pool->name, limits->core_threads, limits->max_threads,
		kpool_capacity_name(capacity, limits->queue_capacity),
		kpool_growth_names[limits->growth], stats->threads, stats->active, stats->queued,
		stats->largest, stats->counters.submitted, stats->counters.completed,
		stats->counters.rejected);
}

struct kpool_suspects {
	unsigned int count;
	struct kpool_worker_info oldest[KPOOL_STALL_FUNCTIONS];
};

/* Keeps the threads that have been in the owner's code longest, in that order. */
static void kpool_rank_suspect(const struct kpool_worker_info *info, struct task_struct *thread,
			       void *arg)
{
	struct kpool_suspects *suspects = arg;
	unsigned int i;

	if (!info->fn && !info->preparing && info->id >= 0)
		return;
	if (suspects->count < KPOOL_STALL_FUNCTIONS)
		suspects->count++;
	else if (info->age_ms <= suspects->oldest[KPOOL_STALL_FUNCTIONS - 1].age_ms)
		return;

	for (i = suspects->count - 1; i && suspects->oldest[i - 1].age_ms < info->age_ms; i--)
		suspects->oldest[i] = suspects->oldest[i - 1];
	suspects->oldest[i] = *info;
}

static void kpool_show_suspect(const struct kpool_worker_info *info, struct task_struct *thread,
			       void *arg)
{
	struct kpool_suspects *suspects = arg;
	unsigned int i;

	/* A preempted thread's stack holds registers, which would put addresses in the log. */
	if (task_is_running(thread))
		return;
	for (i = 0; i < min_t(unsigned int, suspects->count, KPOOL_STALL_STACKS); i++)
		if (suspects->oldest[i].pid == info->pid && suspects->oldest[i].id == info->id)
			sched_show_task(thread);
}

static void kpool_name_suspect(struct kpool *pool, const struct kpool_worker_info *info)
{
	char name[KPOOL_FN_NAME_LEN];

	if (info->id < 0)
		pr_warn("%s:   caller (pid %d) has been in %s for %u ms\n", pool->name, info->pid,
			info->fn ? kpool_fn_name(name, info->fn) : "a callback", info->age_ms);
	else
		pr_warn("%s:   worker %d (pid %d) has been in %s for %u ms\n", pool->name, info->id,
			info->pid, info->fn ? kpool_fn_name(name, info->fn) : "a worker hook",
			info->age_ms);
}

void kpool_report_stall(struct kpool *pool, const struct kpool_stall *stall)
{
	const struct kpool_stats *stats = &stall->stats;
	struct kpool_suspects suspects = {};
	unsigned int i;

	kpool_visit_workers(pool, kpool_rank_suspect, &suspects);
	kpool_visit_callers(pool, kpool_rank_suspect, &suspects);
	pr_warn("%s: stalled: no progress for %u ms: waiting=%lu blocked_submitters=%u sleepers=%u threads=%u starting=%u active=%u threads_failed=%llu\n",
		pool->name, stall->ms, stats->promised + stats->queued, stats->blocked_submitters,
		stall->sleepers, stats->threads, stats->starting, stats->active,
		stats->counters.threads_failed);

	for (i = 0; i < suspects.count; i++)
		kpool_name_suspect(pool, &suspects.oldest[i]);
	kpool_visit_workers(pool, kpool_show_suspect, &suspects);
	kpool_visit_callers(pool, kpool_show_suspect, &suspects);
}
