/* SPDX-License-Identifier: GPL-2.0 */
/* Fault injection for the tests. Production builds have none of it. */
#ifndef KPOOL_TEST_HOOKS_H
#define KPOOL_TEST_HOOKS_H

struct kpool;

/* Runs before each worker is created. It may sleep; an errno fails the creation. */
typedef int (*kpool_spawn_hook_t)(struct kpool *pool);

#ifdef KPOOL_TEST_HOOKS
/* Installs @hook for all pools, or none if NULL, and waits for calls of the old one. */
void kpool_set_spawn_hook(kpool_spawn_hook_t hook);
int kpool_call_spawn_hook(struct kpool *pool);
#else
static inline int kpool_call_spawn_hook(struct kpool *pool)
{
	return 0;
}
#endif

#endif /* KPOOL_TEST_HOOKS_H */
