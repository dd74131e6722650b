// SPDX-License-Identifier: GPL-2.0
#include <linux/export.h>
#include <linux/srcu.h>

#include "test_hooks.h"

#ifdef KPOOL_TEST_HOOKS

DEFINE_STATIC_SRCU(kpool_hook_srcu);
static kpool_spawn_hook_t kpool_spawn_hook;	/* called inside kpool_hook_srcu */

void kpool_set_spawn_hook(kpool_spawn_hook_t hook)
{
	WRITE_ONCE(kpool_spawn_hook, hook);
	synchronize_srcu(&kpool_hook_srcu);
}
EXPORT_SYMBOL_GPL(kpool_set_spawn_hook);

int kpool_call_spawn_hook(struct kpool *pool)
{
	int index = srcu_read_lock(&kpool_hook_srcu);
	kpool_spawn_hook_t hook = READ_ONCE(kpool_spawn_hook);
	int err = hook ? hook(pool) : 0;

	srcu_read_unlock(&kpool_hook_srcu, index);
	return err;
}

#endif /* KPOOL_TEST_HOOKS */
