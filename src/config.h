/* SPDX-License-Identifier: GPL-2.0 */
/* Checking a pool's configuration, and changing its limits. */
#ifndef KPOOL_CONFIG_H
#define KPOOL_CONFIG_H

#include "pool.h"

/* The fields of struct kpool_limits. */
enum kpool_limit {
	KPOOL_LIMIT_CORE_THREADS,
	KPOOL_LIMIT_MAX_THREADS,
	KPOOL_LIMIT_QUEUE_CAPACITY,
	KPOOL_LIMIT_KEEP_ALIVE_MS,
	KPOOL_LIMIT_STALL_TIMEOUT_MS,
	KPOOL_LIMIT_GROWTH,
	KPOOL_LIMIT_CORE_TIMEOUT,
};

/* config.c */
int kpool_check_config(const char *name, const struct kpool_config *config);
const char *kpool_limits_fault(const struct kpool_limits *limits, bool ordered);
void kpool_fill_defaults(struct kpool_config *config);
void kpool_fill_default_limits(struct kpool_limits *limits);
struct kpool_limits kpool_limits_of(const struct kpool_config *config);

/* limits.c */
void kpool_check_growth(struct kpool *pool, const struct kpool_limits *limits);
bool kpool_limit_is_fixed(struct kpool *pool, enum kpool_limit limit);
int kpool_tune(struct kpool *pool, enum kpool_limit limit, unsigned int value);

#endif /* KPOOL_CONFIG_H */
