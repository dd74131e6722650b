/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the kernel versions that kpool builds for. */
#ifndef KPOOL_COMPAT_H
#define KPOOL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 13
static inline void kpool_hrtimer_setup(struct hrtimer *timer,
				       enum hrtimer_restart (*function)(struct hrtimer *),
				       clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#else
#define kpool_hrtimer_setup hrtimer_setup
#endif

#endif /* KPOOL_COMPAT_H */
