// SPDX-License-Identifier: GPL-2.0
/* What a module can read of a pool. */
#include <linux/export.h>

#include "../core/commit.h"
#include "../core/sample.h"
#include "../core/stats.h"
#include "misuse.h"

const char *kpool_name(const struct kpool *pool)
{
	return pool->name;
}
EXPORT_SYMBOL_GPL(kpool_name);

void *kpool_data(const struct kpool *pool)
{
	return pool->config.data;
}
EXPORT_SYMBOL_GPL(kpool_data);

void kpool_get_stats(struct kpool *pool, struct kpool_stats *stats)
{
	struct kpool_shard *shard = pool->shard;

	kpool_lock(shard);
	kpool_load_stats(shard, stats);
	kpool_commit(shard);
}
EXPORT_SYMBOL_GPL(kpool_get_stats);

u64 kpool_percentile(struct kpool *pool, enum kpool_interval interval, unsigned int percent)
{
	struct kpool_shard *shard = pool->shard;
	u64 ns;

	if ((unsigned int)interval > KPOOL_RUN_TIME || !percent || percent > 100) {
		kpool_bad(pool, "percentile: must be 1 to 100, of the wait or run time");
		return 0;
	}
	kpool_lock(shard);
	ns = kpool_histogram_percentile(kpool_histogram_of(shard, interval), percent);
	kpool_commit(shard);
	return ns;
}
EXPORT_SYMBOL_GPL(kpool_percentile);
