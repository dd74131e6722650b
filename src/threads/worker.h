/* SPDX-License-Identifier: GPL-2.0 */
/* The function that workers run, and how to tell that we are in it. */
#ifndef KPOOL_WORKER_H
#define KPOOL_WORKER_H

#include "thread.h"

int kpool_worker_main(void *arg);

/* The worker that we are, of whichever pool; NULL if we are none. */
static inline struct kpool_thread *kpool_current_thread(void)
{
	return in_task() && kthread_func(current) == kpool_worker_main ?
	       kthread_data(current) : NULL;
}

static inline struct kpool_thread *kpool_own_thread(const struct kpool *pool)
{
	struct kpool_thread *thread = kpool_current_thread();

	return thread && thread->pool == pool ? thread : NULL;
}

#endif /* KPOOL_WORKER_H */
