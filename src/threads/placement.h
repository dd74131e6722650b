/* SPDX-License-Identifier: GPL-2.0 */
/* Where and how urgently threads run. None of these is under the pool's lock. */
#ifndef KPOOL_PLACEMENT_H
#define KPOOL_PLACEMENT_H

#include <linux/sched/prio.h>

#include "thread.h"

int kpool_placement_module_init(void);
void kpool_placement_module_exit(void);

int kpool_placement_init(struct kpool *pool, const struct cpumask *mask);
void kpool_placement_exit(struct kpool *pool);
void kpool_change_nice(struct kpool *pool, int nice);
void kpool_change_cpus(struct kpool *pool, const struct cpumask *mask);
void kpool_change_default_cpus(const struct cpumask *list);
int kpool_get_nice(struct kpool *pool);
void kpool_get_cpumask(struct kpool *pool, struct cpumask *mask);

int kpool_seat_init(struct kpool_seat *seat);
void kpool_seat_exit(struct kpool_seat *seat);
void kpool_place_new(struct kpool_thread *thread);
void kpool_place_self(struct kpool_thread *thread);
void kpool_review_seat(struct kpool_thread *thread);
void kpool_change_seat(struct kpool_thread *thread);
void kpool_leave_seat(struct kpool_thread *thread);
int kpool_call_setup(struct kpool_thread *thread, void **data);

/* After each task. A mere swap among CPUs past the first word is noticed within a tick. */
static __always_inline bool kpool_off_seat(struct kpool_thread *thread)
{
	struct kpool_seat *seat = &thread->seat;

	/* Others change these under the scheduler's locks; a stale answer costs one more look. */
	return unlikely(data_race(current->static_prio != READ_ONCE(seat->prio) ||
				  current->policy != seat->attr.sched_policy ||
				  current->rt_priority != seat->attr.sched_priority ||
				  current->nr_cpus_allowed != READ_ONCE(seat->nr_cpus) ||
				  cpumask_bits(&current->cpus_mask)[0] != seat->first_cpus));
}

/* This can end behind a hog, so the worker must count as free. */
static inline void kpool_check_seat(struct kpool_thread *thread)
{
	if (kpool_off_seat(thread))
		kpool_place_self(thread);
}

#endif /* KPOOL_PLACEMENT_H */
