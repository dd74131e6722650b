/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a pool's threads, from the slot that a submit reserves to the join. */
#ifndef KPOOL_CREW_H
#define KPOOL_CREW_H

#include "shard.h"

void kpool_add_slots(struct kpool_shard *shard, unsigned int count);
unsigned int kpool_add_core(struct kpool_shard *shard, unsigned int count);
bool kpool_lend_slot(struct kpool_shard *shard, const struct kpool_shard *host);
void kpool_settle_slots(struct kpool_shard *shard);
bool kpool_spawn_begin(struct kpool_shard *shard);
bool kpool_spawn_end(struct kpool_shard *shard, struct kpool_worker *worker, int err);
void kpool_spawn_done(struct kpool_shard *shard);
void kpool_worker_ready(struct kpool_shard *shard, struct kpool_worker *worker);
void kpool_worker_dismissed(struct kpool_shard *shard, struct kpool_worker *worker);
void kpool_worker_exited(struct kpool_shard *shard, struct kpool_worker *worker, int err);
void kpool_take_exited(struct kpool_shard *shard, struct list_head *list);

static inline void kpool_set_worker_state(struct kpool_worker *worker,
					  enum kpool_worker_state state)
{
	WRITE_ONCE(worker->state, state);
}

#endif /* KPOOL_CREW_H */
