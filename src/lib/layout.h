/* SPDX-License-Identifier: GPL-2.0 */
/* Dividing the CPUs and the limits among shards. */
#ifndef KPOOL_LAYOUT_H
#define KPOOL_LAYOUT_H

#include <linux/cpumask.h>
#include <linux/kpool.h>

unsigned int kpool_lay_out(const struct kpool_config *config, const struct cpumask *cpus,
			   unsigned int *index);
struct kpool_limits kpool_share_of(const struct kpool_limits *limits, unsigned int index,
				   unsigned int count);

#endif /* KPOOL_LAYOUT_H */
