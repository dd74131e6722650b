// SPDX-License-Identifier: GPL-2.0
/* What makes a name and a configuration valid. A fault reads "field: why". */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpumask.h>
#include <linux/nodemask.h>
#include <linux/string.h>

#include "config.h"

#define KPOOL_NAME_MARKS "-.@,+!#"	/* these cannot come first */
#define KPOOL_NAME_CHARS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:" KPOOL_NAME_MARKS

void kpool_fill_defaults(struct kpool_config *config)
{
	config->report_interval_ms = config->report_interval_ms ?: 60 * MSEC_PER_SEC;
	config->renewal_delay_ms = config->renewal_delay_ms ?: MSEC_PER_SEC;
}

void kpool_fill_default_limits(struct kpool_limits *limits)
{
	limits->keep_alive_ms = limits->keep_alive_ms ?: 60 * MSEC_PER_SEC;
	limits->stall_timeout_ms = limits->stall_timeout_ms ?: 30 * MSEC_PER_SEC;
}

struct kpool_limits kpool_limits_of(const struct kpool_config *config)
{
	struct kpool_limits limits = {
		.core_threads		= config->core_threads,
		.max_threads		= config->max_threads,
		.queue_capacity		= config->queue_capacity,
		.keep_alive_ms		= config->keep_alive_ms,
		.stall_timeout_ms	= config->stall_timeout_ms,
		.max_wait_ms		= config->max_wait_ms,
		.growth			= config->growth,
		.core_timeout		= config->core_timeout,
	};

	kpool_fill_default_limits(&limits);
	return limits;
}

static bool kpool_ms_is_valid(unsigned int ms)
{
	return ms && ms <= KPOOL_MAX_MS;
}

const char *kpool_limits_fault(const struct kpool_limits *limits, const struct kpool_config *config)
{
	unsigned int capacity = limits->queue_capacity;

	if (!limits->max_threads || limits->max_threads > KPOOL_MAX_THREADS)
		return "max_threads: must be 1 to " __stringify(KPOOL_MAX_THREADS);
	if (config->ordered && limits->max_threads != 1)
		return "max_threads: must be 1 in an ordered pool";
	if (limits->core_threads > limits->max_threads)
		return "core_threads: is above max_threads";
	if (!capacity || (capacity > KPOOL_MAX_CAPACITY && capacity != KPOOL_HANDOFF &&
			  capacity != KPOOL_UNBOUNDED))
		return "queue_capacity: must be 1 to 10^9, KPOOL_HANDOFF or KPOOL_UNBOUNDED";
	if (!kpool_ms_is_valid(limits->keep_alive_ms))
		return "keep_alive_ms: must be at most 14 days";
	if (!kpool_ms_is_valid(limits->stall_timeout_ms) &&
	    limits->stall_timeout_ms != KPOOL_STALL_OFF)
		return "stall_timeout_ms: must be at most 14 days, or KPOOL_STALL_OFF";
	if (limits->max_wait_ms > KPOOL_MAX_MS)
		return "max_wait_ms: must be at most 14 days";
	if (limits->max_wait_ms && !config->on_drop)
		return "max_wait_ms: needs on_drop, to take the tasks that expire";
	if ((unsigned int)limits->growth > KPOOL_GROW_ON_DEMAND)
		return "growth: is not a KPOOL_GROW_* value";
	return NULL;
}

static const char *kpool_policy_fault(const struct kpool_config *config)
{
	if ((unsigned int)config->reject > KPOOL_REJECT_DISCARD_OLDEST)
		return "reject: is not a KPOOL_REJECT_* value";
	if (!config->on_drop && (config->reject == KPOOL_REJECT_DISCARD ||
				 config->reject == KPOOL_REJECT_DISCARD_OLDEST))
		return "on_drop: a discarding policy needs it";
	if (config->ordered && config->reject == KPOOL_REJECT_CALLER_RUNS)
		return "reject: caller-runs would break the order of an ordered pool";
	if ((unsigned int)config->sharding > KPOOL_SHARD_PINNED)
		return "sharding: is not a KPOOL_SHARD_* value";
	if (config->ordered && config->sharding)
		return "sharding: would break the order of an ordered pool";
	if (config->ordered && config->priority_queue)
		return "priority_queue: would break the order of an ordered pool";
	if (config->fair && config->ordered)
		return "fair: would break the order of an ordered pool";
	if (config->fair && config->priority_queue)
		return "fair: turns and priority_queue cannot both decide who is next";
	if (!kpool_ms_is_valid(config->report_interval_ms))
		return "report_interval_ms: must be at most 14 days";
	return NULL;
}

static const char *kpool_worker_fault(const struct kpool_config *config)
{
	if (config->nice < MIN_NICE || config->nice > MAX_NICE)
		return "nice: must be -20 to 19";
	if (config->nice && config->sched_fifo)
		return "nice: has no effect with sched_fifo";
	if (config->cpumask && !cpumask_intersects(config->cpumask, cpu_online_mask))
		return "cpumask: has no online CPU";
	if (config->node && (config->node < 0 || kpool_node(config) >= MAX_NUMNODES ||
			     !node_online(kpool_node(config))))
		return "node: is not KPOOL_NODE() of an online node";
	if ((unsigned int)config->alloc_scope > KPOOL_SCOPE_NOIO)
		return "alloc_scope: is not a KPOOL_SCOPE_* value";
	if (config->idle_poll_us > KPOOL_MAX_POLL_US)
		return "idle_poll_us: must be at most " __stringify(KPOOL_MAX_POLL_US);
	if (!kpool_ms_is_valid(config->renewal_delay_ms))
		return "renewal_delay_ms: must be at most 14 days";
	return NULL;
}

/* These need no escaping in a path, a thread's name, a log line or a metric's label. */
static bool kpool_name_is_valid(const char *name)
{
	size_t length = name ? strnlen(name, KPOOL_MAX_NAME + 1) : 0;

	return length && length <= KPOOL_MAX_NAME && !strchr(KPOOL_NAME_MARKS, name[0]) &&
	       strspn(name, KPOOL_NAME_CHARS) == length;
}

/* Makes any text that fits a valid name. */
void kpool_mend_name(char name[KPOOL_MAX_NAME + 1])
{
	char *at;

	for (at = name; *at; at++) {
		/* As the driver core spells it. */
		if (*at == '/')
			*at = '!';
		if (!strchr(KPOOL_NAME_CHARS, *at) || (at == name && strchr(KPOOL_NAME_MARKS, *at)))
			*at = '_';
	}
	if (at == name)
		strscpy(name, "_", KPOOL_MAX_NAME + 1);
}

/* @config has its defaults filled in. */
int kpool_check_config(const char *name, const struct kpool_config *config)
{
	struct kpool_limits limits = kpool_limits_of(config);
	const char *fault;

	if (!kpool_name_is_valid(name)) {
		pr_err("bad name: must be 1 to %d letters, digits and \"_:%s\", not starting with one of \"%s\"\n",
		       KPOOL_MAX_NAME, KPOOL_NAME_MARKS, KPOOL_NAME_MARKS);
		return -EINVAL;
	}

	fault = kpool_limits_fault(&limits, config) ?: kpool_policy_fault(config) ?:
		kpool_worker_fault(config);
	if (fault) {
		pr_err("%s: bad %s\n", name, fault);
		return -EINVAL;
	}
	return 0;
}
