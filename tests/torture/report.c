// SPDX-License-Identifier: GPL-2.0
/* Failures, totals and the verdict: in the log, and in debugfs as kpool_torture/report. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "torture.h"

#define MOST_LOGGED	20

static const char *const path_names[NR_PATHS] = {
	[PATH_THREAD]		= "calls from threads",
	[PATH_SOFTIRQ]		= "calls from softirqs",
	[PATH_HARDIRQ]		= "calls from hard interrupts",
	[PATH_ACCEPTED]		= "submits accepted",
	[PATH_PERIOD]		= "periods accepted",
	[PATH_FULL]		= "refused: full",
	[PATH_TIMED_OUT]	= "refused: timed out",
	[PATH_ALREADY]		= "refused: already waiting",
	[PATH_ELSEWHERE]	= "refused: in another pool",
	[PATH_CANCELLING]	= "refused: being cancelled",
	[PATH_SHUT_DOWN]	= "refused: shut down",
	[PATH_NO_PLACE]		= "refused: in a caller-run or drop, with no place",
	[PATH_RAN]		= "tasks run",
	[PATH_CANCELLED]	= "tasks cancelled",
	[PATH_RETURNED]		= "tasks handed back",
	[PATH_DISCARDED]	= "tasks discarded",
	[PATH_EVICTED]		= "tasks evicted",
	[PATH_TIMER_DROPPED]	= "timers dropped at shutdown",
	[PATH_CALLER_RAN]	= "runs in the caller",
	[PATH_FREED_ITSELF]	= "tasks that freed themselves",
	[PATH_RESUBMITTED]	= "tasks that resubmitted themselves",
	[PATH_RESUBMITTED_IN_CALLER]	= "the same from a caller-run",
	[PATH_RESUBMITTED_IN_DROP]	= "the same from a drop",
	[PATH_CHAINED]		= "tasks submitted by the one before",
	[PATH_OWN_WAIT]		= "waits from a task for itself",
	[PATH_TOLD_TO_STOP]	= "tasks told to stop",
	[PATH_NESTED]		= "submits from callbacks",
	[PATH_ROAMER_CAME]	= "roamers accepted",
	[PATH_ROAMER_ENDED]	= "roamers with an outcome in their pool",
	[PATH_ROAMER_RECALLED]	= "roamers cancelled from any pool",
	[PATH_FOR_CPU]		= "submits and timers that named a CPU",
	[PATH_BATCH]		= "batches",
	[PATH_TIMER]		= "timers",
	[PATH_MOVED]		= "timers moved",
	[PATH_QUEUED]		= "submits with no errno",
	[PATH_MODIFIED]		= "timers moved by kpool_mod_timer()",
	[PATH_DISABLED]		= "disables",
	[PATH_CANCEL_RUNNING]	= "cancels of a running task",
	[PATH_FLUSH]		= "flushes",
	[PATH_FLUSH_TASK]	= "flushes of a task",
	[PATH_DRAIN]		= "drains",
	[PATH_MISNAMED]		= "calls that named no pool or a wrong one",
	[PATH_SIGNALLED]	= "signals sent",
	[PATH_INTERRUPTED]	= "waits that a signal ended",
	[PATH_GROUP_WAIT]	= "groups awaited",
	[PATH_GROUP_CANCEL]	= "groups cancelled",
	[PATH_LIMITED]		= "runs in a group with max_running",
	[PATH_ASKED]		= "rejection callbacks",
	[PATH_ROOM]		= "room callbacks",
	[PATH_BEFORE_TASK]	= "before-task hooks",
	[PATH_AFTER_TASK]	= "after-task hooks",
	[PATH_SET_UP]		= "worker set-ups",
	[PATH_TORN_DOWN]	= "worker tear-downs",
	[PATH_RENEWAL]		= "renewal requests",
	[PATH_TUNED]		= "changes of limits",
	[PATH_PLACED]		= "changes of nice or CPUs",
	[PATH_SYSFS]		= "sysfs writes from the module",
	[PATH_SET_IN_TASK]	= "setters tried from a task",
	[PATH_SET_IN_HOTPLUG]	= "setters tried during CPU hotplug",
	[PATH_SET_IN_CREATE]	= "setters tried during creation",
	[PATH_PLACEMENT_SEEN]	= "tasks that checked their nice value and CPUs",
	[PATH_PINNING_SEEN]	= "pinned tasks that checked their CPU",
	[PATH_SPAWN_FAULT]	= "spawn faults injected",
	[PATH_CREATE_FAILED]	= "creations that failed",
	[PATH_POOL]		= "pools",
	[PATH_BRIEF]		= "pools that were only created, tuned and destroyed",
	[PATH_ORDERED]		= "ordered pools",
	[PATH_SHARDED]		= "pools sharded by node, cluster or CPU",
	[PATH_PINNED]		= "pinned pools",
	[PATH_QUIET]		= "quiet points",
	[PATH_LONE_PROBE]	= "lone tasks",
	[PATH_FULL_PROBE]	= "pools filled exactly",
	[PATH_SIGNAL_PROBE]	= "signals to a wait that nothing else ends",
	[PATH_CENSUS]		= "censuses below the bound",
	[PATH_CENSUS_FULL]	= "censuses at the bound",
	[PATH_SHUTDOWN]		= "shutdowns under load",
	[PATH_SHUTDOWN_NOW]	= "stops under load",
	[PATH_DESTROY]		= "destroys under load",
	[PATH_DESTROY_SLEEPER]	= "destroys under a sleeper",
};

static const char *const check_names[NR_CHECKS] = {
	[CHECK_OUTCOME]		= "outcome",
	[CHECK_OVERLAP]		= "overlap",
	[CHECK_BUSY_TASK]	= "busy task",
	[CHECK_VISIBILITY]	= "visibility",
	[CHECK_ORDER]		= "order",
	[CHECK_QUEUE_BOUND]	= "queue bound",
	[CHECK_PLACES]		= "places",
	[CHECK_THREAD_BOUND]	= "thread bound",
	[CHECK_PROGRESS]	= "progress",
	[CHECK_ROOM]		= "room",
	[CHECK_COUNTERS]	= "counters",
	[CHECK_FLUSH]		= "flush",
	[CHECK_DRAIN]		= "drain",
	[CHECK_CANCEL]		= "cancel",
	[CHECK_PENDING]		= "pending",
	[CHECK_SIGNAL]		= "signal",
	[CHECK_SETTING]		= "setting",
	[CHECK_EARLY]		= "early timer",
	[CHECK_RESULT]		= "result",
};

struct line {
	struct list_head node;
	char *text;
};

static DEFINE_MUTEX(report_mutex);
static LIST_HEAD(lines);		/* under report_mutex */
static u64 totals[NR_PATHS];		/* under report_mutex */
static unsigned long failed_checks;	/* atomic bits */
static atomic_t failures;
static char first_failure[200];		/* written by whoever counts the first */
static bool expecting;			/* changes only while no rig runs */
static struct dentry *directory;

const char *check_name(enum check check)
{
	return check_names[check];
}

void fail(struct rig *rig, enum check check, const char *format, ...)
{
	const char *name = rig ? rig->name : "all pools";
	int count = atomic_inc_return(&failures);
	struct va_format message = { .fmt = format };
	va_list args;

	va_start(args, format);
	message.va = &args;
	if (count == 1)
		snprintf(first_failure, sizeof(first_failure), "%s: %s: %pV", check_names[check],
			 name, &message);
	if (!expecting && count <= MOST_LOGGED)
		pr_err("failed: %s: %s: %pV\n", check_names[check], name, &message);
	va_end(args);
	set_bit(check, &failed_checks);
}

bool has_failed(enum check check)
{
	return test_bit(check, &failed_checks);
}

bool any_failed(void)
{
	return READ_ONCE(failed_checks);
}

/* Around a broken variant, whose failures and tasks do not count. */
void report_expect_failures(bool expect)
{
	expecting = expect;
	WRITE_ONCE(failed_checks, 0);
	atomic_set(&failures, 0);
}

unsigned long hits(struct rig *rig, enum torture_path path)
{
	unsigned long sum = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(rig->tally, cpu)->hits[path]);
	return sum;
}

void report_add(struct rig *rig)
{
	enum torture_path path;

	if (expecting)
		return;
	mutex_lock(&report_mutex);
	for (path = 0; path < NR_PATHS; path++)
		totals[path] += hits(rig, path);
	mutex_unlock(&report_mutex);
}

static u64 total(enum torture_path path)
{
	u64 count;

	mutex_lock(&report_mutex);
	count = totals[path];
	mutex_unlock(&report_mutex);
	return count;
}

/* For a caller that has no rig. Sleeps. */
void report_hit(enum torture_path path)
{
	mutex_lock(&report_mutex);
	totals[path]++;
	mutex_unlock(&report_mutex);
}

u64 report_tasks(void)
{
	return total(PATH_ACCEPTED) + total(PATH_PERIOD);
}

void report_line(const char *format, ...)
{
	struct line *line = kmalloc(sizeof(*line), GFP_KERNEL | __GFP_NOFAIL);
	va_list args;

	va_start(args, format);
	line->text = kvasprintf(GFP_KERNEL | __GFP_NOFAIL, format, args);
	va_end(args);

	mutex_lock(&report_mutex);
	list_add_tail(&line->node, &lines);
	mutex_unlock(&report_mutex);
}

void report_finish(unsigned int seeds)
{
	enum torture_path path;

	for (path = 0; path < NR_PATHS; path++)
		report_line("%12llu %s", total(path), path_names[path]);
	if (any_failed())
		report_line("verdict: FAILURE: %s", first_failure);
	else
		report_line("verdict: SUCCESS: %llu tasks, %llu pools, %u seeds", report_tasks(),
			    total(PATH_POOL), seeds);
}

static int report_show(struct seq_file *seq, void *unused)
{
	struct line *line;

	mutex_lock(&report_mutex);
	list_for_each_entry(line, &lines, node)
		seq_printf(seq, "%s\n", line->text);
	mutex_unlock(&report_mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(report);

void report_init(void)
{
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("report", 0400, directory, NULL, &report_fops);
}

void report_exit(void)
{
	struct line *line, *next;

	debugfs_remove(directory);
	pr_info("%s after %llu tasks\n", any_failed() ? "FAILURE" : "no failure", report_tasks());
	list_for_each_entry_safe(line, next, &lines, node) {
		kfree(line->text);
		kfree(line);
	}
}
