/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Submits that a group's limits refuse. Such a submitter waits aside, where it
 * holds up nobody else, and goes back among the others once it could be admitted.
 */
#ifndef KPOOL_ASIDE_H
#define KPOOL_ASIDE_H

#include "bid.h"

/* Under the group's lock. */
bool kpool_is_capped(const struct kpool_group *group);
bool kpool_group_refuses(struct kpool_group *group, const struct kpool_bid *bid);
struct kpool_shard *kpool_offer_group_room(struct kpool_shard *shard, struct kpool_group *group);

/* Without it. */
bool kpool_set_aside(struct kpool_shard *shard, struct kpool_blocked *blocked);
void kpool_recall_aside(struct kpool_shard *shard);
bool kpool_arm_group_room(struct kpool_shard *shard, const struct kpool_bid *bid);
void kpool_arm_for_groups(struct kpool_shard *shard);

#endif /* KPOOL_ASIDE_H */
