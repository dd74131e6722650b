/* SPDX-License-Identifier: GPL-2.0 */
/* Every pool by name, and every shard by id. */
#ifndef KPOOL_REGISTRY_H
#define KPOOL_REGISTRY_H

#include "../core/shard.h"

int kpool_register(struct kpool *pool);
void kpool_unregister(struct kpool *pool);
void kpool_put_memory(struct kpool *pool);
struct kpool *kpool_lookup(const char *name);
void kpool_hold(struct kpool_shard *shard);
struct kpool_shard *kpool_hold_last(const struct kpool_task *task);
struct kpool_shard *kpool_hold_next(struct kpool_shard *previous);
void kpool_let_go(struct kpool_shard *shard);

/* Holds each shard that has not terminated in turn. To leave early, call kpool_let_go(). */
#define kpool_for_each_shard(shard) \
	for (struct kpool_shard *shard = kpool_hold_next(NULL); shard; \
	     shard = kpool_hold_next(shard))

#endif /* KPOOL_REGISTRY_H */
