/* SPDX-License-Identifier: GPL-2.0 */
/* The limits, as create and the files see them. */
#ifndef KPOOL_LIMITS_H
#define KPOOL_LIMITS_H

#include "../core/pool.h"

void kpool_map_cpus(struct kpool *pool);
void kpool_check_growth(struct kpool *pool, const struct kpool_limits *limits);
bool kpool_limit_is_fixed(struct kpool *pool, enum kpool_limit limit);
int kpool_check_tunable(struct kpool *pool, enum kpool_limit limit);
int kpool_tune(struct kpool *pool, enum kpool_limit limit, unsigned int value);

#endif /* KPOOL_LIMITS_H */
