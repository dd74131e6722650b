/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that src/ sees of the kernel. The build puts this before each file, and
 * makes every <linux/...> header but kpool's own an empty file.
 */
#ifndef SIM_KERNEL_KERNEL_H
#define SIM_KERNEL_KERNEL_H

#include "base.h"
#include "numbers.h"
#include "atomic.h"
#include "list.h"
#include "bitmap.h"
#include "rbtree.h"
#include "cpumask.h"
#include "clock.h"
#include "thread.h"
#include "locks.h"
#include "memory.h"
#include "module.h"

#endif /* SIM_KERNEL_KERNEL_H */
