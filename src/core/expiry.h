/* SPDX-License-Identifier: GPL-2.0 */
/* What makes timers fire: the hrtimer, and callers that cannot wait for it. */
#ifndef KPOOL_EXPIRY_H
#define KPOOL_EXPIRY_H

#include "shard.h"

void kpool_expiry_init(struct kpool_shard *shard);
void kpool_catch_up(struct kpool_shard *shard) __must_hold(&shard->lock);

#endif /* KPOOL_EXPIRY_H */
