// SPDX-License-Identifier: GPL-2.0
/* The shared pools, which last as long as the module. */
#include <linux/export.h>
#include <linux/sched/prio.h>

#include "core/pool.h"
#include "pool.h"
#include "system.h"

struct kpool *kpool_system __read_mostly;
EXPORT_SYMBOL_GPL(kpool_system);
struct kpool *kpool_system_highpri __read_mostly;
EXPORT_SYMBOL_GPL(kpool_system_highpri);
struct kpool *kpool_system_freezable __read_mostly;
EXPORT_SYMBOL_GPL(kpool_system_freezable);
struct kpool *kpool_system_unbound __read_mostly;
EXPORT_SYMBOL_GPL(kpool_system_unbound);

/* Long enough that work which comes every few seconds finds its thread still there. */
#define KPOOL_SYSTEM_KEEP_ALIVE_MS	(10 * MSEC_PER_SEC)

#define KPOOL_SYSTEM(max, how) \
	KPOOL_PRESET_ON_DEMAND(max, KPOOL_UNBOUNDED), .sharding = (how), .fixed_limits = true, \
	.keep_alive_ms = KPOOL_SYSTEM_KEEP_ALIVE_MS

static const struct {
	struct kpool **pool;
	const char *name;
	struct kpool_config config;
} kpool_systems[] = {
	{ &kpool_system, "system@percpu", { KPOOL_SYSTEM(0, KPOOL_SHARD_PINNED) } },
	{ &kpool_system_highpri, "system@highpri",
	  { KPOOL_SYSTEM(0, KPOOL_SHARD_PINNED), .nice = MIN_NICE } },
	{ &kpool_system_freezable, "system@freezable",
	  { KPOOL_SYSTEM(0, KPOOL_SHARD_PINNED), .freezable = true } },
	{ &kpool_system_unbound, "system@unbound",
	  { KPOOL_SYSTEM(2 * KPOOL_DEFAULT_THREADS, KPOOL_SHARD_CLUSTER) } },
};

void kpool_system_module_exit(void)
{
	struct kpool *pool;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kpool_systems) && (pool = *kpool_systems[i].pool); i++) {
		pool->is_system = false;
		kpool_dismantle(pool);
	}
}

int kpool_system_module_init(void)
{
	struct kpool *pool;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kpool_systems); i++) {
		pool = kpool_build(kpool_systems[i].name, &kpool_systems[i].config, false);
		if (IS_ERR(pool)) {
			kpool_system_module_exit();
			return PTR_ERR(pool);
		}
		pool->is_system = true;
		*kpool_systems[i].pool = pool;
	}
	return 0;
}
