// SPDX-License-Identifier: GPL-2.0
/* The files of a pool in sysfs. */
#include "kpoolctl.h"

#include <ctype.h>

/* From the readiest to start a thread to the least, which orders the writes of set. */
static const char *const growths[] = { "eager", "on-demand", "queue-first", NULL };
static const char *const states[] = { "running", "shutdown", "stop", "terminated", NULL };
static const char *const healths[] = { "ok", "saturated", "stalled", NULL };
static const char *const shardings[] = { "none", "node", "cluster", "cpu", "pinned", NULL };
static const char *const policies[] = {
	"abort", "caller-runs", "discard", "discard-oldest", "callback", NULL
};

#define NUMBER(name, unit, help)	{ name, unit, help, NULL }

const struct field fields[NR_FIELDS] = {
	[CORE_THREADS]	= NUMBER("core_threads", PLAIN, "Threads that stay when idle"),
	[MAX_THREADS]	= NUMBER("max_threads", PLAIN, "Most threads"),
	[QUEUE_CAPACITY] = NUMBER("queue_capacity", PLAIN, "Most queued tasks; 0 is hand-off"),
	[KEEP_ALIVE_MS]	= NUMBER("keep_alive_ms", MILLISECONDS, "How long a surplus thread idles"),
	[CORE_TIMEOUT]	= NUMBER("core_timeout", PLAIN, "1 if idle core threads leave too"),
	[GROWTH]	= { "growth", TEXT, "When threads above the core are added", growths },
	[STALL_TIMEOUT_MS] = NUMBER("stall_timeout_ms", MILLISECONDS,
				    "Time without progress that makes a stall; 0 is never"),
	[MAX_WAIT_MS]	= NUMBER("max_wait_ms", MILLISECONDS,
				 "Wait after which a task is dropped; 0 is never"),
	[NICE]		= NUMBER("nice", PLAIN, "The workers' nice value"),
	[CPULIST]	= { "cpulist", TEXT, "Where workers run", NULL },
	[REJECT]	= { "reject", TEXT, "What a full pool does with one more task", policies },
	[FAIR]		= NUMBER("fair", PLAIN, "1 if groups take turns"),
	[SHARDING]	= { "sharding", TEXT, "How the pool is divided among CPUs", shardings },
	[SHARDS]	= NUMBER("shards", PLAIN, "Parts that the pool is divided into"),

	[STATE]		= { "state", TEXT, "Where the pool is in its life", states },
	[HEALTH]	= { "health", TEXT, "The pool's condition", healths },
	[THREADS]	= NUMBER("threads", PLAIN, "Workers, with those that are starting"),
	[STARTING]	= NUMBER("starting", PLAIN, "Workers that cannot take a task yet"),
	[ACTIVE]	= NUMBER("active", PLAIN, "Workers inside a task"),
	[LARGEST]	= NUMBER("largest", PLAIN, "The most threads so far"),
	[QUEUED]	= NUMBER("queued", PLAIN, "Tasks in the queue"),
	[QUEUE_REMAINING] = NUMBER("queue_remaining", PLAIN, "Room in the queue"),
	[PROMISED]	= NUMBER("promised", PLAIN, "Waiting tasks outside the queue"),
	[TIMERS]	= NUMBER("timers", PLAIN, "Timers that are not due"),
	[IN_FLIGHT]	= NUMBER("in_flight", PLAIN, "Accepted submits with no outcome yet"),
	[BLOCKED_SUBMITTERS] = NUMBER("blocked_submitters", PLAIN, "Callers waiting for room"),
	[RENEWALS_PENDING] = NUMBER("renewals_pending", PLAIN, "Workers yet to rebuild their data"),
	[OLDEST_WAIT_MS] = NUMBER("oldest_wait_ms", MILLISECONDS, "Age of the oldest waiting task"),
	[OLDEST_RUN_MS]	= NUMBER("oldest_run_ms", MILLISECONDS, "Age of the oldest running task"),
	[WAIT_P50_US]	= NUMBER("wait_p50_us", MICROSECONDS, "Last minute's median wait"),
	[WAIT_P99_US]	= NUMBER("wait_p99_us", MICROSECONDS, "Last minute's 99th percentile wait"),
	[RUN_P50_US]	= NUMBER("run_p50_us", MICROSECONDS, "Last minute's median run"),
	[RUN_P99_US]	= NUMBER("run_p99_us", MICROSECONDS, "Last minute's 99th percentile run"),

	[SUBMITTED]	= NUMBER("submitted", PLAIN, "Accepted submits"),
	[COMPLETED]	= NUMBER("completed", PLAIN, "Runs that ended on a worker"),
	[CALLER_RAN]	= NUMBER("caller_ran", PLAIN, "Runs that ended in the submitter"),
	[DROPPED]	= NUMBER("dropped", PLAIN, "Tasks given to the drop callback"),
	[CANCELLED]	= NUMBER("cancelled", PLAIN, "Tasks removed by a cancel"),
	[RETURNED]	= NUMBER("returned", PLAIN, "Tasks handed back at shutdown"),
	[REJECTED]	= NUMBER("rejected", PLAIN, "Submits that found the pool or group full"),
	[EXPIRED]	= NUMBER("expired", PLAIN, "Tasks dropped for waiting too long"),
	[MISSED_PERIODS] = NUMBER("missed_periods", PLAIN, "Periods that fixed-rate tasks skipped"),
	[THREADS_CREATED] = NUMBER("threads_created", PLAIN, "Workers that started"),
	[THREADS_RETIRED] = NUMBER("threads_retired", PLAIN, "Workers that left"),
	[THREADS_FAILED] = NUMBER("threads_failed", PLAIN, "Failed attempts to start a worker"),
	[RENEWALS]	= NUMBER("renewals", PLAIN, "Rebuilds of a worker's private data"),
	[RENEWALS_FAILED] = NUMBER("renewals_failed", PLAIN, "Rebuilds that failed"),
	[STALLS]	= NUMBER("stalls", PLAIN, "Times that the pool stalled"),
};

/* The place of @word among a field's values, or -1. */
int word_index(enum field_id id, const char *word)
{
	for (int i = 0; fields[id].words[i]; i++)
		if (!strcmp(fields[id].words[i], word))
			return i;
	return -1;
}

/* As the kernel prints one, and so as JSON needs it. */
static bool is_number(const char *text)
{
	if (!*text || text[strspn(text, "0123456789")] || (text[0] == '0' && text[1]))
		return false;
	errno = 0;
	strtoull(text, NULL, 10);
	return !errno;
}

/* Whether the kernel could have put @text in that file. */
bool field_can_hold(enum field_id id, const char *text)
{
	if (fields[id].words)
		return word_index(id, text) >= 0;
	if (id == CPULIST)
		return isdigit((unsigned char)*text) && !text[strspn(text, "0123456789,-")];
	if ((id == QUEUE_CAPACITY || id == QUEUE_REMAINING) && !strcmp(text, "unbounded"))
		return true;
	return is_number(text + (id == NICE && *text == '-'));
}
