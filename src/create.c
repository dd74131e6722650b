// SPDX-License-Identifier: GPL-2.0
/* The owner's calls that create and destroy a pool. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/device.h>
#include <linux/module.h>

#include "api/flush.h"
#include "api/misuse.h"
#include "pool.h"

static struct kpool *__kpool_create(const char *name, const struct kpool_config *config,
				    bool may_rename)
{
	struct kpool *pool = kpool_build(name, config, may_rename);

	/* A pool that its owner forgets must not lose the code that its threads run. */
	if (!IS_ERR(pool))
		__module_get(THIS_MODULE);
	return pool;
}

struct kpool *kpool_create(const char *name, const struct kpool_config *config)
{
	return __kpool_create(name, config, false);
}
EXPORT_SYMBOL_GPL(kpool_create);

struct kpool *kpool_alloc(const struct kpool_config *config, const char *fmt, ...)
{
	char name[KPOOL_MAX_NAME + 1];
	struct kpool *pool;
	va_list args;

	va_start(args, fmt);
	vsnprintf(name, sizeof(name), fmt, args);
	va_end(args);
	kpool_mend_name(name);

	pool = __kpool_create(name, config, true);
	if (!IS_ERR(pool))
		return pool;
	pr_err("%s: cannot be created: %pe\n", name, pool);
	return NULL;
}
EXPORT_SYMBOL_GPL(kpool_alloc);

static void __kpool_destroy(struct kpool *pool, bool drain)
{
	might_sleep();
	if (IS_ERR_OR_NULL(pool) || kpool_check_owned(pool))
		return;
	if (WARN(kpool_check_wait(pool), "kpool: %s: cannot be destroyed by its own task\n",
		 pool->name))
		return;
	kpool_check_reclaim_if_busy(pool);
	if (drain)
		kpool_wait_for_all(pool, true);
	kpool_dismantle(pool);
	module_put(THIS_MODULE);
}

void kpool_destroy(struct kpool *pool)
{
	__kpool_destroy(pool, false);
}
EXPORT_SYMBOL_GPL(kpool_destroy);

void kpool_drain_and_destroy(struct kpool *pool)
{
	__kpool_destroy(pool, true);
}
EXPORT_SYMBOL_GPL(kpool_drain_and_destroy);

static void devm_kpool_destroy(void *pool)
{
	kpool_destroy(pool);
}

struct kpool *devm_kpool_create(struct device *dev, const char *name,
				const struct kpool_config *config)
{
	struct kpool *pool = kpool_create(name, config);
	int err;

	if (IS_ERR(pool))
		return pool;
	err = devm_add_action_or_reset(dev, devm_kpool_destroy, pool);
	return err ? ERR_PTR(err) : pool;
}
EXPORT_SYMBOL_GPL(devm_kpool_create);
