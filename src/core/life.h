/* SPDX-License-Identifier: GPL-2.0 */
/* What is set from outside: a shard's limits, and its way from creation to termination. */
#ifndef KPOOL_LIFE_H
#define KPOOL_LIFE_H

#include "shard.h"

void kpool_set_creating(struct kpool_shard *shard, bool creating);
void kpool_set_frozen(struct kpool_shard *shard, bool frozen);
void kpool_take_share(struct kpool_shard *shard);
void kpool_advance(struct kpool_shard *shard, enum kpool_state state);
bool kpool_settle_life(struct kpool_shard *shard);

#endif /* KPOOL_LIFE_H */
