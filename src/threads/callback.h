/* SPDX-License-Identifier: GPL-2.0 */
/* Calling the owner's code on the current thread. */
#ifndef KPOOL_CALLBACK_H
#define KPOOL_CALLBACK_H

#include <trace/events/kpool.h>

#include "../core/commit.h"
#include "../core/room.h"
#include "deadlock.h"

void kpool_drop(struct kpool_shard *shard, struct kpool_task *task, enum kpool_drop_reason reason,
		bool may_sleep) __must_hold(&shard->lock);
void kpool_give_back(struct kpool_shard *shard, struct kpool_task *task, enum kpool_outcome outcome,
		     kpool_give_back_t give_back, void *arg) __must_hold(&shard->lock);
void kpool_call_room(struct kpool_shard *shard) __must_hold(&shard->lock);

static inline enum kpool_callback_kind kpool_callback_kind(bool may_sleep)
{
	return may_sleep ? KPOOL_CALLBACK_SLEEPING : KPOOL_CALLBACK_ATOMIC;
}

/* After a change that may have made room, of which blocked submitters get the first. */
static inline void kpool_offer_room(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	kpool_settle(shard);
	if (kpool_room_is_due(shard))
		kpool_call_room(shard);
}

/* Without the lock. The task may be gone afterwards. */
static __always_inline void kpool_call_task(struct kpool_shard *shard, struct kpool_run *run)
{
	kpool_dep_run_begin(shard->pool, run);
	if (trace_kpool_task_start_enabled())
		trace_kpool_task_start(shard->pool->name, run->task, run->fn);
	run->fn(run->task);
	if (trace_kpool_task_end_enabled())
		trace_kpool_task_end(shard->pool->name, run->task, run->fn);
	kpool_dep_run_end(shard->pool, run);
}

#endif /* KPOOL_CALLBACK_H */
