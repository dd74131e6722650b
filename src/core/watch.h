/* SPDX-License-Identifier: GPL-2.0 */
/* Watches: how flush and cancel-sync learn that what they wait for is over. */
#ifndef KPOOL_WATCH_H
#define KPOOL_WATCH_H

#include "shard.h"

/* It belongs to its first sleeper, whom no signal or timeout takes away. */
struct kpool_watch {
	struct rb_node node;		/* L: empty once it is over */
	u64 stamp;			/* I */
	unsigned long remaining;	/* L: of a flush, the submits that no earlier one covers */
	unsigned long seen;		/* L: @remaining at the monitor's last look */
	struct list_head sleepers;	/* L */
};

void kpool_watch_all(struct kpool_shard *shard, struct kpool_watch *watch);
struct list_head *kpool_watch_one(struct kpool_shard *shard, struct kpool_watch *watch, u64 stamp);
void kpool_notify_single(struct kpool_shard *shard, u64 stamp);
bool kpool_end_flushes(struct kpool_shard *shard);
unsigned long kpool_flush_kept_waiting(struct kpool_shard *shard);
unsigned long kpool_watch_kept_waiting(struct kpool_shard *shard, const struct kpool_run *run);

static inline struct kpool_watch *kpool_watch_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct kpool_watch, node);
}

/* The first watch with this stamp or a later one. */
static inline struct kpool_watch *kpool_watch_from(struct rb_root *tree, u64 stamp)
{
	struct rb_node *node = tree->rb_node, *found = NULL;

	while (node) {
		if (kpool_watch_at(node)->stamp >= stamp) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return kpool_watch_at(found);
}

/* The submit with this stamp is over, or no longer due. */
static __always_inline void kpool_notify_watches(struct kpool_shard *shard, u64 stamp)
{
	struct kpool_watch *flush = kpool_watch_from(&shard->watches.flushes, stamp);

	if (flush) {
		shard->watches.covered--;
		if (unlikely(!--flush->remaining))
			kpool_unsettle(shard);
	}
	if (unlikely(!RB_EMPTY_ROOT(&shard->watches.singles)))
		kpool_notify_single(shard, stamp);
}

#endif /* KPOOL_WATCH_H */
