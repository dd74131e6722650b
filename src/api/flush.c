// SPDX-License-Identifier: GPL-2.0
/* Waiting for all of a pool's tasks. */
#include <linux/export.h>

#include "../core/commit.h"
#include "../core/expiry.h"
#include "../core/wait.h"
#include "misuse.h"

static int __kpool_flush(struct kpool *pool, bool until_idle)
{
	int err = kpool_check_wait(pool);

	if (err)
		return err;
	kpool_check_reclaim(pool);

	kpool_lock(pool->shard);
	do {
		kpool_catch_up(pool->shard);
		kpool_wait_for_all(pool->shard);
	} while (until_idle && kpool_nr_due(pool->shard));
	kpool_commit(pool->shard);
	return 0;
}

int kpool_flush(struct kpool *pool)
{
	return __kpool_flush(pool, false);
}
EXPORT_SYMBOL_GPL(kpool_flush);

int kpool_drain(struct kpool *pool)
{
	return __kpool_flush(pool, true);
}
EXPORT_SYMBOL_GPL(kpool_drain);
