/* SPDX-License-Identifier: GPL-2.0 */
/* Creating and joining workers. Neither call is under the pool's lock. */
#ifndef KPOOL_SPAWN_H
#define KPOOL_SPAWN_H

#include "../core/shard.h"

void kpool_spawn_init(struct kpool_shard *shard);
void kpool_join_all(struct kpool_shard *shard);

#endif /* KPOOL_SPAWN_H */
