/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the kernel's debug objects which tasks are waiting. */
#ifndef KPOOL_DEBUGOBJ_H
#define KPOOL_DEBUGOBJ_H

#include <linux/kpool.h>

#ifdef CONFIG_DEBUG_OBJECTS
void kpool_debug_set_cancel(bool (*cancel)(struct kpool_task *task));
void kpool_debug_claim(struct kpool_task *task);
void kpool_debug_release(struct kpool_task *task);
#else
static inline void kpool_debug_set_cancel(bool (*cancel)(struct kpool_task *task)) { }
static inline void kpool_debug_claim(struct kpool_task *task) { }
static inline void kpool_debug_release(struct kpool_task *task) { }
#endif

#endif /* KPOOL_DEBUGOBJ_H */
