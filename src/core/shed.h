/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks that have waited too long, and drops that have to wait for a thread. */
#ifndef KPOOL_SHED_H
#define KPOOL_SHED_H

#include "shard.h"

void kpool_drop_later(struct kpool_shard *shard, struct kpool_task *task,
		      enum kpool_drop_reason reason);
bool kpool_has_expired(struct kpool_shard *shard, const struct kpool_task *task);
bool kpool_shed(struct kpool_shard *shard);
void kpool_watch_expiry(struct kpool_shard *shard);

#endif /* KPOOL_SHED_H */
