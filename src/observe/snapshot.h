/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of a pool's state, for the files and the reports. Each call takes the lock itself. */
#ifndef KPOOL_SNAPSHOT_H
#define KPOOL_SNAPSHOT_H

#include "../core/move.h"

struct kpool_worker_info {
	int id;			/* negative for a thread that is no worker */
	pid_t pid;
	unsigned int age_ms;
	bool preparing;		/* in a set-up or tear-down hook */
	kpool_fn_t fn;		/* NULL unless it is running a task */
};

struct kpool_task_info {
	enum kpool_place place;
	bool due;
	unsigned int priority;
	s64 age_ns;		/* negative for a timer */
	kpool_fn_t fn;
};

struct kpool_group_info {
	const void *address;	/* only to tell groups apart */
	bool ungrouped;		/* it stands for the tasks with no group, in a fair pool */
	unsigned long label, waiting, running;
	unsigned int max_running, max_waiting;
};

struct kpool_shard_info {
	struct kpool_stats stats;
	u64 passed, helped;
};

/* @thread stays alive across the call. */
typedef void (*kpool_visit_t)(const struct kpool_worker_info *info, struct task_struct *thread,
			      void *arg);

void kpool_visit_workers(struct kpool *pool, kpool_visit_t visit, void *arg);
void kpool_visit_callers(struct kpool *pool, kpool_visit_t visit, void *arg);
unsigned int kpool_oldest_run_ms(struct kpool *pool);
unsigned long kpool_longest_holdup(struct kpool_shard *shard);
unsigned int kpool_copy_waiting(struct kpool *pool, struct kpool_task_info *infos,
				unsigned int room, unsigned long *total);
int kpool_copy_fullest_groups(struct kpool *pool, struct kpool_group_info *infos, unsigned int room,
			      unsigned long *total);
void kpool_describe_shard(struct kpool_shard *shard, struct kpool_shard_info *info);

#endif /* KPOOL_SNAPSHOT_H */
