/* SPDX-License-Identifier: GPL-2.0 */
/* Saying so when a call is wrong, or a wait could never end. */
#ifndef KPOOL_MISUSE_H
#define KPOOL_MISUSE_H

#include "../core/shard.h"

/* Bits of pool->warned. */
enum kpool_warning {
	KPOOL_WARNED_RECLAIM,
	KPOOL_WARNED_CHAIN,
	KPOOL_WARNED_GROWTH,
	KPOOL_WARNED_LOST,
};

/* Without a lock. */
int kpool_bad(struct kpool *pool, const char *fault);
int kpool_check_state(struct kpool *pool, unsigned int *state);
struct kpool_shard *kpool_check_cpu(struct kpool *pool, int cpu);
void kpool_check_reclaim(struct kpool *pool);
void kpool_check_reclaim_if_busy(struct kpool *pool);
void kpool_check_chain(struct kpool *pool);
int kpool_check_wait(struct kpool *pool);
int kpool_check_owned(struct kpool *pool);
void kpool_note_own_wait(struct kpool *pool, int change);

/* With or without a shard's. */
bool kpool_is_inside(struct kpool *pool);
bool kpool_is_only_worker(struct kpool_shard *shard);

static inline int kpool_bad_task(struct kpool *pool)
{
	return kpool_bad(pool, "task: has no function");
}

static __always_inline int kpool_submit_result(struct kpool *pool, int err)
{
	if (unlikely(err == -ESHUTDOWN))
		kpool_check_chain(pool);
	return err;
}

#endif /* KPOOL_MISUSE_H */
