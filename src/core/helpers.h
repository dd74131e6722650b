/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that work for every pool. */
#ifndef KPOOL_HELPERS_H
#define KPOOL_HELPERS_H

#include <linux/kthread.h>
#include <linux/workqueue.h>

#include "shard.h"

/* Creates workers. That can block for ever under reclaim, so it does nothing else. */
extern struct kthread_worker kpool_spawner;

/* Follows health, reports and joins workers. It waits for no pool and no memory. */
extern struct kthread_worker kpool_monitor;

/* For deferred callbacks and for moving workers, where one pool's wait must not hold up another. */
extern struct workqueue_struct *kpool_wq;

/* The same with no rescuer, whose items the kernel lets wait for any other workqueue. */
extern struct workqueue_struct *kpool_plain_wq;

static inline void kpool_defer(struct kpool_shard *shard)
{
	queue_work(shard->pool->config.reclaim_safe ? kpool_wq : kpool_plain_wq, &shard->deferred);
}

#endif /* KPOOL_HELPERS_H */
