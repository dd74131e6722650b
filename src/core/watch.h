/* SPDX-License-Identifier: GPL-2.0 */
/* Watches: how flush and cancel-sync learn that what they wait for is over. */
#ifndef KPOOL_WATCH_H
#define KPOOL_WATCH_H

#include "shard.h"

/* On the stack of its first sleeper, whom no signal or timeout takes away. */
struct kpool_watch {
	struct rb_node node;		/* L */
	u64 stamp;			/* I */
	unsigned long remaining;	/* L: of a flush, the submits that no earlier one covers */
	struct list_head sleepers;	/* L */
};

struct list_head *kpool_watch_all(struct kpool_shard *shard, struct kpool_watch *watch);
struct list_head *kpool_watch_one(struct kpool_shard *shard, struct kpool_watch *watch, u64 stamp);
void __kpool_notify_watches(struct kpool_shard *shard, u64 stamp);
bool kpool_end_flushes(struct kpool_shard *shard);
unsigned long kpool_flush_kept_waiting(struct kpool_shard *shard);
unsigned long kpool_watch_kept_waiting(struct kpool_shard *shard, const struct kpool_run *run);

/* The submit with this stamp is over, or no longer due. */
static inline void kpool_notify_watches(struct kpool_shard *shard, u64 stamp)
{
	if (unlikely(shard->watches.flushes.rb_node || shard->watches.singles.rb_node))
		__kpool_notify_watches(shard, stamp);
}

#endif /* KPOOL_WATCH_H */
