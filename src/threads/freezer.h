/* SPDX-License-Identifier: GPL-2.0 */
/* System sleep. */
#ifndef KPOOL_FREEZER_H
#define KPOOL_FREEZER_H

#include "../core/shard.h"

int kpool_freezer_main(void *ready);
void kpool_follow_freezer(struct kpool_shard *shard);
bool kpool_holds_up_freezer(struct kpool_shard *shard, unsigned int state)
	__must_hold(&shard->lock);

#endif /* KPOOL_FREEZER_H */
