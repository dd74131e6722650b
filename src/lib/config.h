/* SPDX-License-Identifier: GPL-2.0 */
/* Checking a pool's configuration and its limits. */
#ifndef KPOOL_CONFIG_H
#define KPOOL_CONFIG_H

#include <linux/kpool.h>

/* The fields of struct kpool_limits. */
enum kpool_limit {
	KPOOL_LIMIT_CORE_THREADS,
	KPOOL_LIMIT_MAX_THREADS,
	KPOOL_LIMIT_QUEUE_CAPACITY,
	KPOOL_LIMIT_KEEP_ALIVE_MS,
	KPOOL_LIMIT_STALL_TIMEOUT_MS,
	KPOOL_LIMIT_MAX_WAIT_MS,
	KPOOL_LIMIT_GROWTH,
	KPOOL_LIMIT_CORE_TIMEOUT,
	KPOOL_NR_LIMITS,
};

static_assert(sizeof_field(struct kpool_limits, seen.values) == KPOOL_NR_LIMITS * sizeof(int));

void kpool_mend_name(char name[KPOOL_MAX_NAME + 1]);
int kpool_check_config(const char *name, const struct kpool_config *config);
const char *kpool_limits_fault(const struct kpool_limits *limits,
			       const struct kpool_config *config);
void kpool_fill_defaults(struct kpool_config *config);
void kpool_fill_default_limits(struct kpool_limits *limits);
struct kpool_limits kpool_limits_of(const struct kpool_config *config);

static inline int kpool_node(const struct kpool_config *config)
{
	return config->node - KPOOL_NODE(0);
}

#endif /* KPOOL_CONFIG_H */
