/* SPDX-License-Identifier: GPL-2.0 */
/* For a module that includes a sample, and calls the sample's init and exit from its own. */
#ifndef KPOOL_BENCH_WQ_SAMPLE_H
#define KPOOL_BENCH_WQ_SAMPLE_H

#include <linux/kpool.h>
#include <linux/module.h>

/* A workqueue's handler is never asked to stop. */
static inline bool wq_should_stop(struct kpool *pool)
{
	return false;
}

#define kpool_should_stop	wq_should_stop

static int __init wq_init(void);
static void __exit wq_exit(void);

module_init(wq_init);
module_exit(wq_exit);

#undef module_init
#undef module_exit
#define module_init(fn)	static_assert(__same_type(fn, wq_init))
#define module_exit(fn)	static_assert(__same_type(fn, wq_exit))

#endif /* KPOOL_BENCH_WQ_SAMPLE_H */
