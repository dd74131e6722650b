/* SPDX-License-Identifier: GPL-2.0 */
/* The setters as an operator uses them, on a shared pool too. */
#ifndef KPOOL_WORKERS_H
#define KPOOL_WORKERS_H

#include <linux/kpool.h>

int kpool_tune_nice(struct kpool *pool, int nice);
int kpool_tune_cpus(struct kpool *pool, const struct cpumask *mask);

#endif /* KPOOL_WORKERS_H */
