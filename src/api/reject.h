/* SPDX-License-Identifier: GPL-2.0 */
/* Rule 6: what happens to a task that finds the pool full. */
#ifndef KPOOL_REJECT_H
#define KPOOL_REJECT_H

#include <linux/preempt.h>

#include "../core/dispatch.h"

/* What a submitter's context allows. */
enum kpool_leeway {
	KPOOL_CANNOT_FREE,
	KPOOL_CANNOT_SLEEP,
	KPOOL_CAN_SLEEP,
};

int kpool_reject(struct kpool_shard *shard, struct kpool_bid *bid, enum kpool_leeway leeway)
	__must_hold(&shard->lock);

/* Of a call that is allowed in any context. Before the lock is taken. */
static __always_inline enum kpool_leeway kpool_atomic_leeway(void)
{
	/* There the allocator's locks sleep. */
	return IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible() ? KPOOL_CANNOT_FREE :
								 KPOOL_CANNOT_SLEEP;
}

#endif /* KPOOL_REJECT_H */
