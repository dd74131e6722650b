/* SPDX-License-Identifier: GPL-2.0 */
/* Those who wait for room: blocked submitters, and the room callback. */
#ifndef KPOOL_ROOM_H
#define KPOOL_ROOM_H

#include "dispatch.h"
#include "signs.h"

/* How far kpool_rouse_blocked() has come. Starts as zeroes. */
struct kpool_blocked_key {
	unsigned long task, blocked;
};

int kpool_block(struct kpool_shard *shard, struct kpool_blocked *blocked);
void kpool_unblock(struct kpool_shard *shard, struct kpool_blocked *blocked);
bool kpool_admit_blocked(struct kpool_shard *shard);
bool kpool_refuse_blocked_task(struct kpool_shard *shard, struct kpool_task *task);
void kpool_refuse_blocked(struct kpool_shard *shard, struct kpool_blocked *blocked);
bool kpool_is_lent(struct kpool_shard *shard, const struct kpool_blocked *blocked);
struct kpool_blocked *kpool_lend_blocked(struct kpool_shard *shard);
void kpool_return_blocked(struct kpool_shard *shard, int result, bool routed_here);
bool kpool_rouse_blocked(struct kpool_shard *shard, struct kpool_blocked_key *key,
			 unsigned int spared);

/* Of a settled pool. */
static inline bool kpool_room_is_due(const struct kpool_shard *shard)
{
	return unlikely(shard->room.armed) &&
	       (shard->room.elsewhere || !kpool_refuses_newcomers(shard));
}

#endif /* KPOOL_ROOM_H */
