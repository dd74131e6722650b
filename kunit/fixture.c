// SPDX-License-Identifier: GPL-2.0
/* Setting a case up, and what is checked after every one. */
#include <linux/delay.h>
#include <linux/rwsem.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/umh.h>

#include "steps.h"
#include "threads/test_hooks.h"

/* Cases run one at a time, and only their threads use these. */
static unsigned int nr_fixtures;
static bool timed_out;

/* A spawn can outlive its pool, so the hook must not find its fixture through the pool. */
static DECLARE_RWSEM(present_lock);
static struct fixture *present;

/* Ample for a slow emulator. After one wait has run out, the suite has failed anyway. */
long fixture_patience(void)
{
	return timed_out ? 2 * HZ : 40 * HZ;
}
EXPORT_SYMBOL_GPL(fixture_patience);

void fixture_keep_waiting(struct fixture *f, unsigned long since, const char *what, int line)
{
	unsigned long waited = jiffies - since;
	bool in_time = waited < fixture_patience();

	timed_out |= !in_time;
	KUNIT_ASSERT_TRUE_MSG(f->test, in_time, "line %d waited in vain for %s", line, what);
	if (waited < 2)
		usleep_range(200, 400);
	else
		schedule_timeout_uninterruptible(1);
}
EXPORT_SYMBOL_GPL(fixture_keep_waiting);

/* The counters balance at every instant, so every look at them checks it. */
const struct kpool_stats *fixture_stats(struct fixture *f, struct kpool *pool)
{
	const struct kpool_counters *sums = &f->stats.counters;
	struct kpool_stats *now = &f->stats;
	u64 outcomes, workers;

	kpool_get_stats(pool, now);
	outcomes = sums->completed + sums->caller_ran + sums->dropped + sums->cancelled +
		   sums->returned + now->in_flight;
	workers = sums->threads_created - sums->threads_retired;

	if (!f->unbalanced && (sums->submitted != outcomes || now->active > workers ||
			       now->threads != workers + now->starting)) {
		f->unbalanced = true;
		KUNIT_FAIL(f->test,
			   "%llu submits, %llu outcomes; %u threads, %u active, %llu workers",
			   sums->submitted, outcomes, now->threads, now->active, workers);
	}
	return now;
}
EXPORT_SYMBOL_GPL(fixture_stats);

/* How many lines with this text the kernel has logged during the case. */
int fixture_log_count(struct fixture *f, const char *format, ...)
{
	struct kmsg_dump_iter iter = f->log_start;
	char text[160], line[400];
	size_t length;
	va_list args;
	int count = 0;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	while (kmsg_dump_get_line(&iter, false, line, sizeof(line), &length))
		count += !!strnstr(line, text, length);
	return count;
}
EXPORT_SYMBOL_GPL(fixture_log_count);

/* Finds a thread by name and takes a reference to it; NULL if there is none. */
struct task_struct *fixture_get_thread(const char *format, ...)
{
	char wanted[TASK_COMM_LEN], name[TASK_COMM_LEN];
	struct task_struct *thread, *found = NULL;
	va_list args;

	va_start(args, format);
	vsnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);

	rcu_read_lock();
	for_each_process(thread)
		if (!found && !strcmp(get_task_comm(name, thread), wanted))
			found = get_task_struct(thread);
	rcu_read_unlock();
	return found;
}
EXPORT_SYMBOL_GPL(fixture_get_thread);

/* How many threads are named after the fixture's first pool. */
unsigned int fixture_count_threads(struct fixture *f)
{
	size_t length = strlen(f->name);
	struct task_struct *thread;
	char name[TASK_COMM_LEN];
	unsigned int count = 0;

	rcu_read_lock();
	for_each_process(thread)
		count += strstarts(get_task_comm(name, thread), f->name) && name[length] == '/';
	rcu_read_unlock();
	return count;
}
EXPORT_SYMBOL_GPL(fixture_count_threads);

/* For sysfs and debugfs files, which the kernel cannot read or write itself. 0 if it succeeds. */
int fixture_shell(const char *format, ...)
{
	char shell[] = "/bin/sh", option[] = "-c", path[] = "PATH=/bin:/usr/bin", command[200];
	char *argv[4] = { shell, option, command };
	char *envp[2] = { path };
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	return call_usermodehelper(argv[0], argv, envp, UMH_WAIT_PROC);
}
EXPORT_SYMBOL_GPL(fixture_shell);

static int fixture_spawn(struct fixture *f, struct kpool *pool)
{
	int attempt;

	WRITE_ONCE(f->spawning, pool);
	attempt = count_up(&f->spawns);
	if (READ_ONCE(f->spawns_held))
		wait_for_completion(&f->spawn_gate);
	WRITE_ONCE(current->fail_nth, xchg(&f->failing_allocation, 0));
	return READ_ONCE(f->spawns_fail) || attempt == READ_ONCE(f->failing_spawn) ? -ENOMEM : 0;
}

static int fixture_spawn_hook(struct kpool *pool)
{
	int err = 0;

	/* All pools share the thread, and an earlier spawn may not have used its failure up. */
	WRITE_ONCE(current->fail_nth, 0);
	down_read(&present_lock);
	if (present && strstarts(kpool_name(pool), present->name))
		err = fixture_spawn(present, pool);
	up_read(&present_lock);
	return err;
}

static void fixture_set_present(struct fixture *f)
{
	down_write(&present_lock);
	present = f;
	up_write(&present_lock);
}

/* A fixture with no pool yet. It is not KUnit's memory, as a stuck thread may outlive the case. */
struct fixture *fixture_new(struct kunit *test)
{
	struct fixture *f;
	unsigned int i;

	fixture_exit(test);
	f = kvzalloc(sizeof(*f), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, f);
	f->test = test;
	snprintf(f->name, sizeof(f->name), "t%u", ++nr_fixtures);
	INIT_LIST_HEAD(&f->calls);
	init_completion(&f->starting_gun);
	init_completion(&f->spawn_gate);
	kmsg_dump_rewind(&f->log_start);
	f->log_start.cur_seq = f->log_start.next_seq;
	for (i = 0; i < NR_JOBS; i++)
		job_init(f, i);
	test->priv = f;
	fixture_set_present(f);
	return f;
}
EXPORT_SYMBOL_GPL(fixture_new);

static struct kpool *fixture_pool(struct fixture *f, const char *name,
				  const struct kpool_config *config)
{
	struct kpool_config ours = *config;

	ours.data = f;
	return kpool_create(name, &ours);
}

int fixture_create(struct fixture *f, const struct kpool_config *config)
{
	struct kpool *pool = fixture_pool(f, f->name, config);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	f->pool = pool;
	kpool_group_init(&f->groups[0], pool);
	kpool_group_init(&f->groups[1], pool);
	return 0;
}
EXPORT_SYMBOL_GPL(fixture_create);

struct fixture *fixture_start(struct kunit *test, const struct kpool_config *config)
{
	struct fixture *f = fixture_new(test);

	KUNIT_ASSERT_EQ(test, fixture_create(f, config), 0);
	return f;
}
EXPORT_SYMBOL_GPL(fixture_start);

void fixture_start_other(struct fixture *f, const struct kpool_config *config)
{
	char name[sizeof(f->name) + 1];
	struct kpool *pool;

	snprintf(name, sizeof(name), "%sb", f->name);
	pool = fixture_pool(f, name, config);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(f->test, pool);
	f->other = pool;
}
EXPORT_SYMBOL_GPL(fixture_start_other);

/* Waits for a pool's end, and adds its outcomes to @total. */
static bool fixture_terminate(struct fixture *f, struct kpool *pool, struct kpool_counters *total)
{
	const struct kpool_stats *last;
	int err;

	if (!pool)
		return true;
	err = kpool_await_termination(pool, fixture_patience());
	last = fixture_stats(f, pool);
	KUNIT_EXPECT_EQ(f->test, err, 0);
	KUNIT_EXPECT_EQ(f->test, last->in_flight, 0);
	KUNIT_EXPECT_EQ(f->test, last->threads, 0);
	KUNIT_EXPECT_EQ(f->test, last->blocked_submitters, 0);
	total->completed += last->counters.completed + last->counters.caller_ran;
	total->dropped += last->counters.dropped;
	return !err;
}

static long destroy_pools(struct job *job)
{
	if (!job->f->destroyed)
		kpool_destroy(job->f->pool);
	kpool_destroy(job->f->other);
	return 0;
}

/* Returns false if something is stuck. */
static bool fixture_wind_up(struct fixture *f)
{
	struct kpool *pool = f->destroyed ? NULL : f->pool;
	struct kpool_counters total = {};

	WRITE_ONCE(f->closing, true);
	WRITE_ONCE(f->spawns_fail, false);
	complete_all(&f->spawn_gate);
	complete_all(&f->starting_gun);
	release_for_good(f);
	if (pool)
		kpool_shutdown(pool);
	if (f->other)
		kpool_shutdown(f->other);
	if (!calls_join(f) || !fixture_terminate(f, pool, &total) ||
	    !fixture_terminate(f, f->other, &total))
		return false;

	KUNIT_EXPECT_EQ(f->test, count_of(&f->overlaps), 0);
	if (pool) {
		KUNIT_EXPECT_EQ(f->test, total.completed, count_of(&f->runs));
		KUNIT_EXPECT_EQ(f->test, total.dropped, count_of(&f->drops));
	}
	call_start(f, destroy_pools, 0);
	if (!calls_join(f))
		return false;
	if (f->last_check)
		f->last_check(f);
	return true;
}

void fixture_exit(struct kunit *test)
{
	struct fixture *f = test->priv;

	test->priv = NULL;
	if (!f)
		return;
	if (!fixture_wind_up(f)) {
		timed_out = true;
		return;
	}
	fixture_set_present(NULL);
	kvfree(f);
}
EXPORT_SYMBOL_GPL(fixture_exit);

/* Under lockdep each destroy waits for several grace periods, and so would every case. */
static void expedite_rcu(bool on)
{
	if (IS_ENABLED(CONFIG_LOCKDEP))
		fixture_shell("echo %d >/sys/kernel/rcu_expedited", on);
}

static int __init fixture_module_init(void)
{
	expedite_rcu(true);
	kpool_set_spawn_hook(fixture_spawn_hook);
	return 0;
}

static void __exit fixture_module_exit(void)
{
	kpool_set_spawn_hook(NULL);
	expedite_rcu(false);
}

module_init(fixture_module_init);
module_exit(fixture_module_exit);

MODULE_DESCRIPTION("The fixture of kpool's KUnit suites");
MODULE_LICENSE("GPL");
