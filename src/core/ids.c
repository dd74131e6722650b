// SPDX-License-Identifier: GPL-2.0
#include "../lib/claim.h"
#include "ids.h"

DEFINE_XARRAY_ALLOC1(kpool_ids);
static u32 kpool_next_id;	/* under the xarray's lock */

void kpool_withdraw_shards(struct kpool *pool)
{
	kpool_for_each_shard(shard, pool)
		if (shard->id)
			xa_erase(&kpool_ids, shard->id);
}

/* The pool must be whole: a task that remembers an id from an earlier pool leads here. */
int kpool_publish_shards(struct kpool *pool)
{
	u32 id;

	kpool_for_each_shard(shard, pool) {
		if (xa_alloc_cyclic(&kpool_ids, &id, NULL, XA_LIMIT(1, KPOOL_MAX_ID),
				    &kpool_next_id, GFP_KERNEL) < 0) {
			kpool_withdraw_shards(pool);
			return -ENOMEM;
		}
		shard->id = id;
	}
	/* Into entries that are reserved, so it allocates nothing. */
	kpool_for_each_shard(shard, pool)
		xa_store(&kpool_ids, shard->id, shard, GFP_NOWAIT);
	return 0;
}

/* NULL unless it is one of this pool's. Any context. */
struct kpool_shard *kpool_shard_with_id(const struct kpool *pool, u32 id)
{
	struct kpool_shard *shard;

	rcu_read_lock();
	shard = xa_load(&kpool_ids, id);
	if (shard && shard->pool != pool)
		shard = NULL;
	rcu_read_unlock();
	return shard;
}
