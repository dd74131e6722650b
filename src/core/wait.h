/* SPDX-License-Identifier: GPL-2.0 */
/* Sleeping in a pool. kpool_destroy() waits until every sleeper has been answered. */
#ifndef KPOOL_WAIT_H
#define KPOOL_WAIT_H

#include "sleeper.h"
#include "watch.h"

int kpool_sleep(struct kpool_shard *shard, struct kpool_sleeper *sleeper, unsigned int state,
		long *timeout) __must_hold(&shard->lock);
int kpool_wait_state(struct kpool_shard *shard, struct list_head *list, unsigned int state,
		     long *timeout)
	__must_hold(&shard->lock);
void kpool_wait(struct kpool_shard *shard, struct list_head *list) __must_hold(&shard->lock);
void kpool_wait_for_watch(struct kpool_shard *shard, struct kpool_watch *watch)
	__must_hold(&shard->lock);
void kpool_wait_for_submit(struct kpool_shard *shard, u64 stamp) __must_hold(&shard->lock);

#endif /* KPOOL_WAIT_H */
