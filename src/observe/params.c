// SPDX-License-Identifier: GPL-2.0
/*
 * The module's parameter. The kernel sets it before the module's init, and its
 * file outlasts the exit, so nothing here may need what those two set up.
 */
#include <linux/moduleparam.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "../threads/cpus.h"
#include "../threads/placement.h"
#include "parse.h"

/* Scratch space: the kernel makes one call of the two below at a time. */
static struct cpumask kpool_list, kpool_unisolated;

static int default_cpulist_set(const char *text, const struct kernel_param *param)
{
	struct kpool_input input = { .file = param->name, .buf = text, .count = strlen(text) };
	int err = kpool_parse_cpulist(&input, &kpool_list);

	if (err)
		return err;
	/* Isolation comes first, so such a list would have no effect. */
	kpool_unisolated_cpus(&kpool_unisolated);
	if (!cpumask_intersects(&kpool_list, &kpool_unisolated)) {
		kpool_log_refusal(&input, "has only isolated CPUs online; must have one of %*pbl",
				  cpumask_pr_args(&kpool_unisolated));
		return -EINVAL;
	}
	kpool_change_default_cpus(&kpool_list);
	return 0;
}

static int default_cpulist_get(char *buf, const struct kernel_param *param)
{
	kpool_get_default_list(&kpool_list);
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(&kpool_list));
}

static const struct kernel_param_ops default_cpulist_ops = {
	.set	= default_cpulist_set,
	.get	= default_cpulist_get,
};

module_param_cb(default_cpulist, &default_cpulist_ops, NULL, 0644);
MODULE_PARM_DESC(default_cpulist,
		 "CPUs of the pools that are not pinned and were given none, such as 0-2,5 (default: all)");
