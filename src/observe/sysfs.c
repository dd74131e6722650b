// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/kpool/NAME/. The kobjects are the kernel's own dynamic kind, so a
 * release that comes late runs none of our code and cannot hold up an unload.
 */
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "../api/limits.h"
#include "../api/workers.h"
#include "../lib/names.h"
#include "../threads/placement.h"
#include "../threads/registry.h"
#include "files.h"
#include "parse.h"
#include "snapshot.h"

/* A kset, since that is what gives uevents their subsystem. */
static struct kset *kpool_root;

/* A pool stays registered until its files are gone. */
static struct kpool *kpool_of(struct kobject *kobj)
{
	return kpool_lookup(kobject_name(kobj));
}

static struct kpool_limits kpool_limits_at(struct kobject *kobj)
{
	struct kpool_limits limits;

	kpool_get_limits(kpool_of(kobj), &limits);
	return limits;
}

static struct kpool_stats kpool_stats_at(struct kobject *kobj)
{
	struct kpool_stats stats;

	kpool_get_stats(kpool_of(kobj), &stats);
	return stats;
}

static u64 kpool_percentile_us(struct kobject *kobj, enum kpool_interval interval,
			       unsigned int percent)
{
	return DIV_ROUND_UP_ULL(kpool_percentile(kpool_of(kobj), interval, percent), NSEC_PER_USEC);
}

static struct kpool_input kpool_input_of(struct kobject *kobj, struct kobj_attribute *kattr,
					 const char *buf, size_t count)
{
	return (struct kpool_input){ kobject_name(kobj), kattr->attr.name, buf, count };
}

struct kpool_limit_attr {
	struct kobj_attribute kattr;
	enum kpool_limit limit;
	struct kpool_syntax syntax;
};

static ssize_t kpool_limit_store(struct kobject *kobj, struct kobj_attribute *kattr,
				 const char *buf, size_t count)
{
	struct kpool_limit_attr *attr = container_of(kattr, struct kpool_limit_attr, kattr);
	struct kpool_input input = kpool_input_of(kobj, kattr, buf, count);
	struct kpool *pool = kpool_of(kobj);
	s64 value;
	int err;

	err = kpool_check_tunable(pool, attr->limit) ?:
	      kpool_parse_value(&input, &attr->syntax, &value) ?:
	      kpool_tune(pool, attr->limit, value);
	return err ? err : (ssize_t)count;
}

/* Reached only after a chmod. */
static ssize_t kpool_reading_store(struct kobject *kobj, struct kobj_attribute *kattr,
				   const char *buf, size_t count)
{
	struct kpool_input input = kpool_input_of(kobj, kattr, buf, count);

	kpool_log_refusal(&input, "is read-only: it is not a setting");
	return -EPERM;
}

#define KPOOL_LIMIT(file, which, ...)						\
static struct kpool_limit_attr file##_attr = {					\
	.kattr	= { .attr = { .name = #file, .mode = 0644 },			\
		    .show = file##_show, .store = kpool_limit_store },		\
	.limit	= which,							\
	.syntax	= { __VA_ARGS__ },						\
}

#define KPOOL_SHOW(name, format, value)								\
static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)	\
{												\
	return sysfs_emit(buf, format "\n", value);						\
}

#define KPOOL_READING(file, format, value)		\
KPOOL_SHOW(file, format, value)				\
static struct kobj_attribute file##_attr = {		\
	.attr = { .name = #file, .mode = 0444 },	\
	.show = file##_show, .store = kpool_reading_store }

KPOOL_SHOW(core_threads, "%u", kpool_limits_at(kobj).core_threads)
KPOOL_LIMIT(core_threads, KPOOL_LIMIT_CORE_THREADS, .most = KPOOL_MAX_THREADS,
	    .rule = "a whole number from 0 to max_threads");

KPOOL_SHOW(max_threads, "%u", kpool_limits_at(kobj).max_threads)
KPOOL_LIMIT(max_threads, KPOOL_LIMIT_MAX_THREADS, .least = 1, .most = KPOOL_MAX_THREADS,
	    .rule = "a whole number from 1 to " __stringify(KPOOL_MAX_THREADS));

KPOOL_SHOW(keep_alive_ms, "%u", kpool_limits_at(kobj).keep_alive_ms)
KPOOL_LIMIT(keep_alive_ms, KPOOL_LIMIT_KEEP_ALIVE_MS, .least = 1, .most = KPOOL_MAX_MS,
	    .rule = "a whole number of milliseconds from 1 to 1209600000 (14 days)");

KPOOL_SHOW(core_timeout, "%d", kpool_limits_at(kobj).core_timeout)
KPOOL_LIMIT(core_timeout, KPOOL_LIMIT_CORE_TIMEOUT, .most = 1,
	    .words = { { "y", 1 }, { "yes", 1 }, { "on", 1 }, { "true", 1 },
		       { "n", 0 }, { "no", 0 }, { "off", 0 }, { "false", 0 } },
	    .rule = "0 or 1");

KPOOL_SHOW(growth, "%s", kpool_growth_names[kpool_limits_at(kobj).growth])
KPOOL_LIMIT(growth, KPOOL_LIMIT_GROWTH,
	    .words = { { "eager", KPOOL_GROW_EAGER }, { "queue-first", KPOOL_GROW_QUEUE_FIRST },
		       { "on-demand", KPOOL_GROW_ON_DEMAND } },
	    .rule = "eager, queue-first or on-demand");

static ssize_t queue_capacity_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	unsigned int capacity = kpool_limits_at(kobj).queue_capacity;
	char name[KPOOL_CAPACITY_LEN];

	return sysfs_emit(buf, "%s\n", kpool_capacity_name(name, capacity));
}

KPOOL_LIMIT(queue_capacity, KPOOL_LIMIT_QUEUE_CAPACITY,
	    .most = KPOOL_MAX_CAPACITY, .zero = KPOOL_HANDOFF,
	    .words = { { "hand-off", KPOOL_HANDOFF }, { "unbounded", KPOOL_UNBOUNDED } },
	    .rule = "a whole number from 0 to 1000000000, hand-off or unbounded");

static ssize_t stall_timeout_ms_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	unsigned int ms = kpool_limits_at(kobj).stall_timeout_ms;

	return sysfs_emit(buf, "%u\n", ms == KPOOL_STALL_OFF ? 0 : ms);
}

KPOOL_LIMIT(stall_timeout_ms, KPOOL_LIMIT_STALL_TIMEOUT_MS,
	    .most = KPOOL_MAX_MS, .zero = KPOOL_STALL_OFF,
	    .words = { { "off", KPOOL_STALL_OFF }, { "never", KPOOL_STALL_OFF } },
	    .rule = "a whole number of milliseconds from 0 to 1209600000 (14 days), off or never");

KPOOL_SHOW(max_wait_ms, "%u", kpool_limits_at(kobj).max_wait_ms)
KPOOL_LIMIT(max_wait_ms, KPOOL_LIMIT_MAX_WAIT_MS, .least = 1, .most = KPOOL_MAX_MS,
	    .rule = "a whole number of milliseconds from 1 to 1209600000 (14 days)");

/* The rules above spell these out. */
static_assert(KPOOL_MAX_CAPACITY == 1000000000 && KPOOL_MAX_MS == 1209600000);

KPOOL_SHOW(nice, "%d", kpool_get_nice(kpool_of(kobj)))

static ssize_t nice_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			  size_t count)
{
	static const struct kpool_syntax syntax = {
		.least = MIN_NICE, .most = MAX_NICE, .rule = "a whole number from -20 to 19",
	};
	struct kpool_input input = kpool_input_of(kobj, attr, buf, count);
	struct kpool *pool = kpool_of(kobj);
	s64 nice;
	int err;

	if (pool->config.sched_fifo) {
		kpool_log_refusal(&input, "is read-only: the workers are SCHED_FIFO");
		return -EPERM;
	}
	err = kpool_parse_value(&input, &syntax, &nice) ?: kpool_tune_nice(pool, nice);
	return err ? err : (ssize_t)count;
}

static struct kobj_attribute nice_attr = __ATTR_RW(nice);

static ssize_t cpulist_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	cpumask_var_t mask;
	ssize_t length;

	if (!zalloc_cpumask_var(&mask, GFP_KERNEL))
		return -ENOMEM;
	kpool_get_cpumask(kpool_of(kobj), mask);
	length = sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(mask));
	free_cpumask_var(mask);
	return length;
}

static ssize_t cpulist_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			     size_t count)
{
	struct kpool_input input = kpool_input_of(kobj, attr, buf, count);
	cpumask_var_t mask;
	int err;

	if (kpool_is_pinned(kpool_of(kobj))) {
		kpool_log_refusal(&input, "is read-only: the pool is pinned");
		return -EPERM;
	}
	if (!zalloc_cpumask_var(&mask, GFP_KERNEL))
		return -ENOMEM;
	err = kpool_parse_cpulist(&input, mask) ?: kpool_tune_cpus(kpool_of(kobj), mask);
	free_cpumask_var(mask);
	return err ? err : (ssize_t)count;
}

static struct kobj_attribute cpulist_attr = __ATTR_RW(cpulist);

static const char *kpool_policy_name(const struct kpool *pool)
{
	return pool->config.on_reject ? "callback" : kpool_reject_names[pool->config.reject];
}

static ssize_t queue_remaining_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	unsigned long remaining = kpool_stats_at(kobj).queue_remaining;

	if (remaining == ULONG_MAX)
		return sysfs_emit(buf, "unbounded\n");
	return sysfs_emit(buf, "%lu\n", remaining);
}

static struct kobj_attribute queue_remaining_attr =
	__ATTR(queue_remaining, 0444, queue_remaining_show, kpool_reading_store);

KPOOL_READING(reject, "%s", kpool_policy_name(kpool_of(kobj)));
KPOOL_READING(sharding, "%s", kpool_sharding_names[kpool_of(kobj)->config.sharding]);
KPOOL_READING(fair, "%d", kpool_of(kobj)->config.fair);
KPOOL_READING(shards, "%u", kpool_of(kobj)->nr_shards);
KPOOL_READING(state, "%s", kpool_state_names[kpool_stats_at(kobj).state]);
KPOOL_READING(health, "%s", kpool_health_names[kpool_stats_at(kobj).health]);
KPOOL_READING(oldest_wait_ms, "%llu", div_u64(kpool_stats_at(kobj).oldest_wait_ns, NSEC_PER_MSEC));
KPOOL_READING(oldest_run_ms, "%u", kpool_oldest_run_ms(kpool_of(kobj)));
KPOOL_READING(wait_p50_us, "%llu", kpool_percentile_us(kobj, KPOOL_WAIT_TIME, 50));
KPOOL_READING(wait_p99_us, "%llu", kpool_percentile_us(kobj, KPOOL_WAIT_TIME, 99));
KPOOL_READING(run_p50_us, "%llu", kpool_percentile_us(kobj, KPOOL_RUN_TIME, 50));
KPOOL_READING(run_p99_us, "%llu", kpool_percentile_us(kobj, KPOOL_RUN_TIME, 99));
KPOOL_READING(threads, "%u", kpool_stats_at(kobj).threads);
KPOOL_READING(starting, "%u", kpool_stats_at(kobj).starting);
KPOOL_READING(active, "%u", kpool_stats_at(kobj).active);
KPOOL_READING(largest, "%u", kpool_stats_at(kobj).largest);
KPOOL_READING(queued, "%lu", kpool_stats_at(kobj).queued);
KPOOL_READING(promised, "%lu", kpool_stats_at(kobj).promised);
KPOOL_READING(timers, "%lu", kpool_stats_at(kobj).timers);
KPOOL_READING(in_flight, "%lu", kpool_stats_at(kobj).in_flight);
KPOOL_READING(blocked_submitters, "%u", kpool_stats_at(kobj).blocked_submitters);
KPOOL_READING(renewals_pending, "%u", kpool_stats_at(kobj).renewals_pending);
KPOOL_READING(submitted, "%llu", kpool_stats_at(kobj).counters.submitted);
KPOOL_READING(completed, "%llu", kpool_stats_at(kobj).counters.completed);
KPOOL_READING(caller_ran, "%llu", kpool_stats_at(kobj).counters.caller_ran);
KPOOL_READING(dropped, "%llu", kpool_stats_at(kobj).counters.dropped);
KPOOL_READING(cancelled, "%llu", kpool_stats_at(kobj).counters.cancelled);
KPOOL_READING(returned, "%llu", kpool_stats_at(kobj).counters.returned);
KPOOL_READING(rejected, "%llu", kpool_stats_at(kobj).counters.rejected);
KPOOL_READING(expired, "%llu", kpool_stats_at(kobj).counters.expired);
KPOOL_READING(missed_periods, "%llu", kpool_stats_at(kobj).counters.missed_periods);
KPOOL_READING(threads_created, "%llu", kpool_stats_at(kobj).counters.threads_created);
KPOOL_READING(threads_retired, "%llu", kpool_stats_at(kobj).counters.threads_retired);
KPOOL_READING(threads_failed, "%llu", kpool_stats_at(kobj).counters.threads_failed);
KPOOL_READING(renewals, "%llu", kpool_stats_at(kobj).counters.renewals);
KPOOL_READING(renewals_failed, "%llu", kpool_stats_at(kobj).counters.renewals_failed);
KPOOL_READING(stalls, "%llu", kpool_stats_at(kobj).counters.stalls);

#define KPOOL_UEVENT_KEY "KPOOL_NAME="

/* udev's own name for the pool has "/" for each "!", so the true one goes along. */
static int kpool_uevent(struct kobject *kobj, enum kobject_action action)
{
	char name[sizeof(KPOOL_UEVENT_KEY) + KPOOL_MAX_NAME];

	snprintf(name, sizeof(name), KPOOL_UEVENT_KEY "%s", kobject_name(kobj));
	return kobject_uevent_env(kobj, action, (char *[]){ name, NULL });
}

KPOOL_SHOW(uevent, KPOOL_UEVENT_KEY "%s", kobject_name(kobj))

/* As a device's file does, for a udev that came later than the pool. */
static ssize_t uevent_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			    size_t count)
{
	static const struct kpool_syntax syntax = {
		.words = { { "add", KOBJ_ADD }, { "change", KOBJ_CHANGE } },
		.rule = "add or change",
	};
	struct kpool_input input = kpool_input_of(kobj, attr, buf, count);
	s64 action;
	int err;

	err = kpool_parse_value(&input, &syntax, &action) ?: kpool_uevent(kobj, action);
	return err ? err : (ssize_t)count;
}

static struct kobj_attribute uevent_attr = __ATTR_RW(uevent);

static struct attribute *kpool_attrs[] = {
	&core_threads_attr.kattr.attr,
	&max_threads_attr.kattr.attr,
	&queue_capacity_attr.kattr.attr,
	&keep_alive_ms_attr.kattr.attr,
	&core_timeout_attr.kattr.attr,
	&growth_attr.kattr.attr,
	&stall_timeout_ms_attr.kattr.attr,
	&max_wait_ms_attr.kattr.attr,
	&nice_attr.attr,
	&cpulist_attr.attr,
	&reject_attr.attr,
	&fair_attr.attr,
	&sharding_attr.attr,
	&shards_attr.attr,
	&state_attr.attr,
	&health_attr.attr,
	&queue_remaining_attr.attr,
	&oldest_wait_ms_attr.attr,
	&oldest_run_ms_attr.attr,
	&wait_p50_us_attr.attr,
	&wait_p99_us_attr.attr,
	&run_p50_us_attr.attr,
	&run_p99_us_attr.attr,
	&threads_attr.attr,
	&starting_attr.attr,
	&active_attr.attr,
	&largest_attr.attr,
	&queued_attr.attr,
	&promised_attr.attr,
	&timers_attr.attr,
	&in_flight_attr.attr,
	&blocked_submitters_attr.attr,
	&renewals_pending_attr.attr,
	&submitted_attr.attr,
	&completed_attr.attr,
	&caller_ran_attr.attr,
	&dropped_attr.attr,
	&cancelled_attr.attr,
	&returned_attr.attr,
	&rejected_attr.attr,
	&expired_attr.attr,
	&missed_periods_attr.attr,
	&threads_created_attr.attr,
	&threads_retired_attr.attr,
	&threads_failed_attr.attr,
	&renewals_attr.attr,
	&renewals_failed_attr.attr,
	&stalls_attr.attr,
	&uevent_attr.attr,
	NULL
};

/* The mode only tells what the owner relies on. Root can change it, so the stores refuse too. */
static umode_t kpool_attr_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	struct kobj_attribute *kattr = container_of(attr, struct kobj_attribute, attr);
	struct kpool *pool = kpool_of(kobj);

	if (kattr->store == kpool_limit_store &&
	    kpool_limit_is_fixed(pool, container_of(kattr, struct kpool_limit_attr, kattr)->limit))
		return 0444;
	if ((kattr == &nice_attr && pool->config.sched_fifo) ||
	    (kattr == &cpulist_attr && kpool_is_pinned(pool)))
		return 0444;
	return attr->mode;
}

static const struct attribute_group kpool_attr_group = {
	.attrs		= kpool_attrs,
	.is_visible	= kpool_attr_mode,
};

/* Also after a failure, kpool_sysfs_remove() is what cleans up. */
int kpool_sysfs_add(struct kpool *pool)
{
	int err;

	pool->kobj = kobject_create_and_add(pool->name, &kpool_root->kobj);
	if (!pool->kobj)
		return -ENOMEM;
	/* No call makes a dynamic kobject in a kset. kobject_del() drops this reference. */
	pool->kobj->kset = kset_get(kpool_root);
	err = sysfs_create_group(pool->kobj, &kpool_attr_group);
	/* A lookup can wait for reclaim, so the monitor must not make one. */
	if (!err)
		pool->health_file = sysfs_get_dirent(pool->kobj->sd, "health");
	return err;
}

/* Once the pool is whole. It works just as well if there is no memory for the event. */
void kpool_sysfs_announce(struct kpool *pool)
{
	kpool_uevent(pool->kobj, KOBJ_ADD);
}

void kpool_sysfs_remove(struct kpool *pool)
{
	if (!pool->kobj)
		return;
	sysfs_put(pool->health_file);
	/* So that no event follows the last. */
	sysfs_remove_file(pool->kobj, &uevent_attr.attr);
	if (pool->kobj->state_add_uevent_sent)
		kpool_uevent(pool->kobj, KOBJ_REMOVE);
	/* Deleted by hand, so that the name is free even if the release comes late. */
	kobject_del(pool->kobj);
	kobject_put(pool->kobj);
}

void kpool_sysfs_notify_health(struct kpool *pool)
{
	sysfs_notify_dirent(pool->health_file);
}

int kpool_sysfs_module_init(void)
{
	kpool_root = kset_create_and_add(KBUILD_MODNAME, NULL, kernel_kobj);
	return kpool_root ? 0 : -ENOMEM;
}

void kpool_sysfs_module_exit(void)
{
	kset_unregister(kpool_root);
}
