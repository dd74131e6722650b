/* SPDX-License-Identifier: GPL-2.0 */
/* What holds whenever the lock is free. Test builds check it at each unlock. */
#ifndef KPOOL_INVARIANTS_H
#define KPOOL_INVARIANTS_H

#include "shard.h"

#ifdef KPOOL_TEST_HOOKS
void kpool_check_invariants(struct kpool_shard *shard);
#else
static inline void kpool_check_invariants(struct kpool_shard *shard) { }
#endif

#endif /* KPOOL_INVARIANTS_H */
