/* SPDX-License-Identifier: GPL-2.0 */
/* The pool's irq_work, which does what one shard needs of another. */
#ifndef KPOOL_COURIER_H
#define KPOOL_COURIER_H

#include "pool.h"

void kpool_courier_init(struct kpool *pool);

#endif /* KPOOL_COURIER_H */
