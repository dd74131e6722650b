/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPOOL_DEFERRED_H
#define KPOOL_DEFERRED_H

#include "../core/shard.h"

void kpool_deferred_init(struct kpool_shard *shard);

#endif /* KPOOL_DEFERRED_H */
