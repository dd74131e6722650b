/* SPDX-License-Identifier: GPL-2.0 */
/* Sleeping in a pool, in a way that kpool_destroy() waits for. */
#ifndef KPOOL_WAIT_H
#define KPOOL_WAIT_H

#include "sleeper.h"

int kpool_sleep(struct kpool *pool, struct kpool_sleeper *sleeper, unsigned int state,
		long *timeout) __must_hold(&pool->lock);
int kpool_wait_state(struct kpool *pool, struct list_head *list, unsigned int state, long timeout)
	__must_hold(&pool->lock);
void kpool_wait(struct kpool *pool, struct list_head *list) __must_hold(&pool->lock);
void kpool_wait_for_all(struct kpool *pool) __must_hold(&pool->lock);
void kpool_wait_for_submit(struct kpool *pool, u64 stamp) __must_hold(&pool->lock);

#endif /* KPOOL_WAIT_H */
