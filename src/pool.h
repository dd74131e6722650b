/* SPDX-License-Identifier: GPL-2.0 */
/* Pools for the module's own use, which do not keep it loaded. */
#ifndef KPOOL_TOP_POOL_H
#define KPOOL_TOP_POOL_H

#include <linux/kpool.h>

struct kpool *kpool_build(const char *name, const struct kpool_config *config, bool may_rename);
void kpool_dismantle(struct kpool *pool);

#endif /* KPOOL_TOP_POOL_H */
