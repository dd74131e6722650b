/* SPDX-License-Identifier: GPL-2.0 */
/* Growth on demand: threads for a queue whose workers leave their CPUs unused. */
#ifndef KPOOL_DEMAND_H
#define KPOOL_DEMAND_H

#include "shard.h"

void kpool_enrol(struct kpool_shard *shard, struct kpool_worker *worker);
void kpool_strike_off(struct kpool_shard *shard, struct kpool_worker *worker);
void kpool_count_waiter(struct kpool_shard *shard, int change);
void kpool_watch_demand(struct kpool_shard *shard);
unsigned int kpool_gauge_demand(struct kpool_shard *shard);
bool kpool_may_lend_on_demand(const struct kpool_shard *shard, const struct kpool_shard *host);

/* So does a queue-first shard whose workers all wait for tasks of their own pool. */
static inline bool kpool_grows_on_demand(const struct kpool_shard *shard)
{
	return shard->limits.growth == KPOOL_GROW_ON_DEMAND ||
	       (shard->limits.growth == KPOOL_GROW_QUEUE_FIRST && shard->demand.waiters &&
		shard->demand.waiters >= shard->crew.workers);
}

/* Could a thread be wanted, here or from another shard, if tasks were queued? */
static inline bool kpool_has_demand(const struct kpool_shard *shard)
{
	return kpool_grows_on_demand(shard) && !shard->load.paused && !shard->life.frozen &&
	       (shard->load.threads < shard->limits.max_threads || shard->pool->shared);
}

#endif /* KPOOL_DEMAND_H */
