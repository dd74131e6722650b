/* SPDX-License-Identifier: GPL-2.0 */
/* Calling the done functions of a sequence's steps. */
#ifndef KPOOL_STEPS_H
#define KPOOL_STEPS_H

#include "../core/shard.h"

void kpool_finish_step(struct kpool_shard *shard, struct kpool_run *run, struct kpool_step *step);
void kpool_adopt_orphan(struct kpool_shard *shard) __must_hold(&shard->lock);

#endif /* KPOOL_STEPS_H */
