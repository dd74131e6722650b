/* SPDX-License-Identifier: GPL-2.0 */
/* What the torture test counts, what it checks, and how it says so. */
#ifndef TORTURE_REPORT_H
#define TORTURE_REPORT_H

#include <linux/compiler.h>
#include <linux/types.h>

/* report.c describes each. */
enum torture_path {
	PATH_THREAD,
	PATH_SOFTIRQ,
	PATH_HARDIRQ,
	PATH_ACCEPTED,
	PATH_PERIOD,
	PATH_FULL,
	PATH_TIMED_OUT,
	PATH_ALREADY,
	PATH_ELSEWHERE,
	PATH_CANCELLING,
	PATH_SHUT_DOWN,
	PATH_NO_PLACE,
	PATH_RAN,
	PATH_CANCELLED,
	PATH_RETURNED,
	PATH_DISCARDED,
	PATH_EVICTED,
	PATH_TIMER_DROPPED,
	PATH_CALLER_RAN,
	PATH_FREED_ITSELF,
	PATH_RESUBMITTED,
	PATH_RESUBMITTED_IN_CALLER,
	PATH_RESUBMITTED_IN_DROP,
	PATH_CHAINED,
	PATH_OWN_WAIT,
	PATH_TOLD_TO_STOP,
	PATH_NESTED,
	PATH_ROAMER_CAME,
	PATH_ROAMER_ENDED,
	PATH_ROAMER_RECALLED,
	PATH_FOR_CPU,
	PATH_BATCH,
	PATH_TIMER,
	PATH_MOVED,
	PATH_QUEUED,
	PATH_MODIFIED,
	PATH_DISABLED,
	PATH_CANCEL_RUNNING,
	PATH_FLUSH,
	PATH_FLUSH_TASK,
	PATH_DRAIN,
	PATH_MISNAMED,
	PATH_SIGNALLED,
	PATH_INTERRUPTED,
	PATH_GROUP_WAIT,
	PATH_GROUP_CANCEL,
	PATH_LIMITED,
	PATH_ASKED,
	PATH_ROOM,
	PATH_BEFORE_TASK,
	PATH_AFTER_TASK,
	PATH_SET_UP,
	PATH_TORN_DOWN,
	PATH_RENEWAL,
	PATH_TUNED,
	PATH_PLACED,
	PATH_SYSFS,
	PATH_SET_IN_TASK,
	PATH_SET_IN_HOTPLUG,
	PATH_SET_IN_CREATE,
	PATH_PLACEMENT_SEEN,
	PATH_PINNING_SEEN,
	PATH_SPAWN_FAULT,
	PATH_CREATE_FAILED,
	PATH_POOL,
	PATH_BRIEF,
	PATH_ORDERED,
	PATH_SHARDED,
	PATH_PINNED,
	PATH_QUIET,
	PATH_LONE_PROBE,
	PATH_FULL_PROBE,
	PATH_SIGNAL_PROBE,
	PATH_CENSUS,
	PATH_CENSUS_FULL,
	PATH_SHUTDOWN,
	PATH_SHUTDOWN_NOW,
	PATH_DESTROY,
	PATH_DESTROY_SLEEPER,
	NR_PATHS,
};

enum check {
	CHECK_OUTCOME,
	CHECK_OVERLAP,
	CHECK_BUSY_TASK,
	CHECK_VISIBILITY,
	CHECK_ORDER,
	CHECK_QUEUE_BOUND,
	CHECK_PLACES,
	CHECK_THREAD_BOUND,
	CHECK_PROGRESS,
	CHECK_ROOM,
	CHECK_COUNTERS,
	CHECK_FLUSH,
	CHECK_DRAIN,
	CHECK_CANCEL,
	CHECK_PENDING,
	CHECK_SIGNAL,
	CHECK_SETTING,
	CHECK_EARLY,
	CHECK_RESULT,
	NR_CHECKS,
};

struct tally {
	unsigned long hits[NR_PATHS];
};

struct rig;

/* Any context. @rig may be NULL. */
__printf(3, 4) void fail(struct rig *rig, enum check check, const char *format, ...);

bool has_failed(enum check check);
bool any_failed(void);
void report_expect_failures(bool expect);
unsigned long hits(struct rig *rig, enum torture_path path);
void report_add(struct rig *rig);
void report_hit(enum torture_path path);
u64 report_tasks(void);
__printf(1, 2) void report_line(const char *format, ...);
void report_finish(unsigned int seeds);
void report_init(void);
void report_exit(void);
const char *check_name(enum check check);

#endif /* TORTURE_REPORT_H */
