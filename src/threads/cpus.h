/* SPDX-License-Identifier: GPL-2.0 */
/* Which CPUs the system lets kpool's threads use. */
#ifndef KPOOL_CPUS_H
#define KPOOL_CPUS_H

#include <linux/cpumask.h>
#include <linux/kpool.h>
#include <linux/kthread.h>

void kpool_confine_helper(struct task_struct *thread);
void kpool_place_helper(struct kthread_worker *helper);
void kpool_send_helpers(void);
void kpool_set_usable(unsigned int cpu, bool usable);
void kpool_narrow(struct cpumask *mask, const struct cpumask *to);
void kpool_set_default_list(const struct cpumask *list);
void kpool_get_default_list(struct cpumask *list);
void kpool_unisolated_cpus(struct cpumask *mask);
void kpool_default_cpus(struct cpumask *mask, const struct cpumask *preferred);
void kpool_wished_cpus(struct cpumask *mask, const struct kpool_config *config,
		       const struct cpumask *given);
void kpool_first_cpus(struct cpumask *mask, const struct kpool_config *config);
void kpool_usable_cpus(struct cpumask *mask, const struct cpumask *wish, bool given);
bool kpool_is_kernels_choice(const struct cpumask *mask);

#endif /* KPOOL_CPUS_H */
