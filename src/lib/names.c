// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "names.h"

const char *const kpool_growth_names[] = {
	[KPOOL_GROW_EAGER]		= "eager",
	[KPOOL_GROW_QUEUE_FIRST]	= "queue-first",
	[KPOOL_GROW_ON_DEMAND]		= "on-demand",
};

const char *const kpool_reject_names[] = {
	[KPOOL_REJECT_ABORT]		= "abort",
	[KPOOL_REJECT_CALLER_RUNS]	= "caller-runs",
	[KPOOL_REJECT_DISCARD]		= "discard",
	[KPOOL_REJECT_DISCARD_OLDEST]	= "discard-oldest",
};

const char *const kpool_sharding_names[] = {
	[KPOOL_SHARD_NONE]		= "none",
	[KPOOL_SHARD_NODE]		= "node",
	[KPOOL_SHARD_CLUSTER]		= "cluster",
	[KPOOL_SHARD_CPU]		= "cpu",
	[KPOOL_SHARD_PINNED]		= "pinned",
};

const char *const kpool_state_names[] = {
	[KPOOL_STATE_RUNNING]		= "running",
	[KPOOL_STATE_SHUTDOWN]		= "shutdown",
	[KPOOL_STATE_STOP]		= "stop",
	[KPOOL_STATE_TERMINATED]	= "terminated",
};

const char *const kpool_health_names[] = {
	[KPOOL_HEALTH_OK]		= "ok",
	[KPOOL_HEALTH_SATURATED]	= "saturated",
	[KPOOL_HEALTH_STALLED]		= "stalled",
};

/* Where it finds no symbol, %ps prints the address, which must not get out. */
const char *kpool_fn_name(char buf[KPOOL_FN_NAME_LEN], kpool_fn_t fn)
{
	snprintf(buf, KPOOL_FN_NAME_LEN, "%ps", fn);
	return strstarts(buf, "0x") ? "?" : buf;
}

const char *kpool_capacity_name(char buf[KPOOL_CAPACITY_LEN], unsigned int capacity)
{
	if (capacity == KPOOL_UNBOUNDED)
		return "unbounded";
	snprintf(buf, KPOOL_CAPACITY_LEN, "%u", capacity == KPOOL_HANDOFF ? 0 : capacity);
	return buf;
}
