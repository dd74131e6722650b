/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPOOL_FLUSH_H
#define KPOOL_FLUSH_H

#include <linux/kpool.h>

void kpool_wait_for_all(struct kpool *pool, bool until_idle);

#endif /* KPOOL_FLUSH_H */
