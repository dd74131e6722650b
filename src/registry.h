/* SPDX-License-Identifier: GPL-2.0 */
/* Every pool, by name and by id. */
#ifndef KPOOL_REGISTRY_H
#define KPOOL_REGISTRY_H

#include "pool.h"

int kpool_register(struct kpool *pool);
void kpool_unregister(struct kpool *pool);
void kpool_put_memory(struct kpool *pool);
struct kpool *kpool_lookup(const char *name);
void kpool_hold(struct kpool *pool);
struct kpool *kpool_hold_last(const struct kpool_task *task);
struct kpool *kpool_hold_next(struct kpool *previous);
void kpool_let_go(struct kpool *pool);

/* Holds each pool that has not terminated in turn. To leave early, call kpool_let_go(). */
#define kpool_for_each_pool(pool) \
	for (struct kpool *pool = kpool_hold_next(NULL); pool; pool = kpool_hold_next(pool))

#endif /* KPOOL_REGISTRY_H */
