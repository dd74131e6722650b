/* SPDX-License-Identifier: GPL-2.0 */
/* Every pool, by name. */
#ifndef KPOOL_REGISTRY_H
#define KPOOL_REGISTRY_H

#include "../core/shard.h"

int kpool_register(struct kpool *pool, bool may_rename);
void kpool_unregister(struct kpool *pool);
void kpool_put_memory(struct kpool *pool);
struct kpool *kpool_lookup(const char *name);

#endif /* KPOOL_REGISTRY_H */
