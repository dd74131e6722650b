/* SPDX-License-Identifier: GPL-2.0 */
/* Pinning a shard whose pool the caller does not know to be alive. */
#ifndef KPOOL_HOLD_H
#define KPOOL_HOLD_H

#include "shard.h"

struct kpool_shard *kpool_hold_last(const struct kpool_task *task);
struct kpool_shard *kpool_hold_next(struct kpool_shard *previous);

/* Holds each shard of every pool in turn, unless it has terminated. It must not be left early. */
#define kpool_for_every_shard(shard) \
	for (struct kpool_shard *shard = kpool_hold_next(NULL); shard; \
	     shard = kpool_hold_next(shard))

#endif /* KPOOL_HOLD_H */
