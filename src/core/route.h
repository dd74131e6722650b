/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the shard for a submit. Two shards' locks are never held together, so
 * these are entered with one locked, and return with it or another locked instead.
 */
#ifndef KPOOL_ROUTE_H
#define KPOOL_ROUTE_H

#include "dispatch.h"

struct kpool_shard *kpool_find_running(struct kpool *pool, const struct kpool_task *task);
struct kpool_shard *kpool_route(struct kpool_shard *shard, struct kpool_shard *wanted,
				struct kpool_bid *bid) __must_hold(&shard->lock);
struct kpool_shard *kpool_tender(struct kpool_shard *shard, struct kpool_bid *bid, int *result)
	__must_hold(&shard->lock);

#endif /* KPOOL_ROUTE_H */
