/* SPDX-License-Identifier: GPL-2.0 */
/* The two threads that work for every pool. */
#ifndef KPOOL_HELPERS_H
#define KPOOL_HELPERS_H

#include <linux/kthread.h>

/* Creates workers. That can block for ever under reclaim, so it does nothing else. */
extern struct kthread_worker kpool_spawner;

/* Follows health, reports, joins workers and moves them. It waits for no pool and no memory. */
extern struct kthread_worker kpool_monitor;

#endif /* KPOOL_HELPERS_H */
