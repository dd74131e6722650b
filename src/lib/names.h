/* SPDX-License-Identifier: GPL-2.0 */
/* The words that sysfs, debugfs, traces and the log use for values. */
#ifndef KPOOL_NAMES_H
#define KPOOL_NAMES_H

#include <linux/kpool.h>

#define KPOOL_FN_NAME_LEN	128
#define KPOOL_CAPACITY_LEN	12

extern const char *const kpool_growth_names[KPOOL_GROW_ON_DEMAND + 1];
extern const char *const kpool_reject_names[KPOOL_REJECT_DISCARD_OLDEST + 1];
extern const char *const kpool_sharding_names[KPOOL_SHARD_PINNED + 1];
extern const char *const kpool_state_names[KPOOL_STATE_TERMINATED + 1];
extern const char *const kpool_health_names[KPOOL_HEALTH_STALLED + 1];

const char *kpool_fn_name(char buf[KPOOL_FN_NAME_LEN], kpool_fn_t fn);
const char *kpool_capacity_name(char buf[KPOOL_CAPACITY_LEN], unsigned int capacity);

#endif /* KPOOL_NAMES_H */
