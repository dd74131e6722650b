// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/kpool/NAME/. The kobjects are the kernel's own dynamic kind, so a
 * release that comes late runs none of our code and cannot hold up an unload.
 */
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "config.h"
#include "files.h"
#include "names.h"
#include "placement.h"
#include "registry.h"
#include "snapshot.h"

static struct kobject *kpool_root;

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

static int kpool_parse_number(const char *buf, unsigned int *value)
{
	return kstrtouint(buf, 10, value);
}

/* The numbers that stand for special values inside are not accepted as numbers. */
static int kpool_parse_up_to(const char *buf, unsigned int *value, unsigned int most,
			     unsigned int zero)
{
	int err = kpool_parse_number(buf, value);

	if (err)
		return err;
	if (*value > most)
		return -EINVAL;
	*value = *value ?: zero;
	return 0;
}

static int kpool_parse_capacity(const char *buf, unsigned int *value)
{
	if (sysfs_streq(buf, "unbounded"))
		*value = KPOOL_UNBOUNDED;
	else if (sysfs_streq(buf, "handoff"))
		*value = KPOOL_HANDOFF;
	else
		return kpool_parse_up_to(buf, value, KPOOL_MAX_CAPACITY, KPOOL_HANDOFF);
	return 0;
}

static int kpool_parse_stall_timeout(const char *buf, unsigned int *value)
{
	return kpool_parse_up_to(buf, value, KPOOL_MAX_MS, KPOOL_STALL_OFF);
}

static int kpool_parse_growth(const char *buf, unsigned int *value)
{
	int index = sysfs_match_string(kpool_growth_names, buf);

	*value = index;
	return min(index, 0);
}

/* A writable field of struct kpool_limits, each of which is the size of an int. */
struct kpool_limit_attr {
	struct kobj_attribute kattr;
	enum kpool_limit limit;
	int (*parse)(const char *buf, unsigned int *value);
};

static ssize_t kpool_limit_store(struct kobject *kobj, struct kobj_attribute *kattr,
				 const char *buf, size_t count)
{
	struct kpool_limit_attr *attr = container_of(kattr, struct kpool_limit_attr, kattr);
	unsigned int value;
	int err;

	err = attr->parse(buf, &value) ?: kpool_tune(kpool_of(kobj), attr->limit, value);
	return err ? err : (ssize_t)count;
}

#define KPOOL_LIMIT(field, which, parser)					\
static struct kpool_limit_attr field##_attr = {					\
	.kattr	= { .attr = { .name = #field, .mode = 0644 },			\
		    .show = field##_show, .store = kpool_limit_store },		\
	.limit	= KPOOL_LIMIT_##which,						\
	.parse	= parser,							\
}

#define KPOOL_SHOW(name, format, value)								\
static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)	\
{												\
	return sysfs_emit(buf, format "\n", value);						\
}

#define KPOOL_READING(file, format, value)	\
KPOOL_SHOW(file, format, value)			\
static struct kobj_attribute file##_attr = \
	{ .attr = { .name = #file, .mode = 0444 }, .show = file##_show }

KPOOL_SHOW(core_threads, "%u", kpool_limits_at(kobj).core_threads)
KPOOL_LIMIT(core_threads, CORE_THREADS, kpool_parse_number);
KPOOL_SHOW(max_threads, "%u", kpool_limits_at(kobj).max_threads)
KPOOL_LIMIT(max_threads, MAX_THREADS, kpool_parse_number);
KPOOL_SHOW(keep_alive_ms, "%u", kpool_limits_at(kobj).keep_alive_ms)
KPOOL_LIMIT(keep_alive_ms, KEEP_ALIVE_MS, kpool_parse_number);
KPOOL_SHOW(growth, "%s", kpool_growth_names[kpool_limits_at(kobj).growth])
KPOOL_LIMIT(growth, GROWTH, kpool_parse_growth);

static ssize_t queue_capacity_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	unsigned int capacity = kpool_limits_at(kobj).queue_capacity;
	char name[KPOOL_CAPACITY_LEN];

	return sysfs_emit(buf, "%s\n", kpool_capacity_name(name, capacity));
}

KPOOL_LIMIT(queue_capacity, QUEUE_CAPACITY, kpool_parse_capacity);

static ssize_t stall_timeout_ms_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	unsigned int ms = kpool_limits_at(kobj).stall_timeout_ms;

	return sysfs_emit(buf, "%u\n", ms == KPOOL_STALL_OFF ? 0 : ms);
}

KPOOL_LIMIT(stall_timeout_ms, STALL_TIMEOUT_MS, kpool_parse_stall_timeout);

KPOOL_SHOW(nice, "%d", kpool_get_nice(kpool_of(kobj)))

static ssize_t nice_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			  size_t count)
{
	int nice, err = kstrtoint(buf, 10, &nice) ?: kpool_set_nice(kpool_of(kobj), nice);

	return err ? err : (ssize_t)count;
}

static struct kobj_attribute nice_attr = __ATTR_RW(nice);

static ssize_t cpumask_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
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

static ssize_t cpumask_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			     size_t count)
{
	cpumask_var_t mask;
	int err;

	if (!zalloc_cpumask_var(&mask, GFP_KERNEL))
		return -ENOMEM;
	err = cpulist_parse(buf, mask) ?: kpool_set_cpumask(kpool_of(kobj), mask);
	free_cpumask_var(mask);
	return err ? err : (ssize_t)count;
}

static struct kobj_attribute cpumask_attr = __ATTR_RW(cpumask);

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

static struct kobj_attribute queue_remaining_attr = __ATTR_RO(queue_remaining);

KPOOL_READING(reject, "%s", kpool_policy_name(kpool_of(kobj)));
KPOOL_READING(state, "%s", kpool_state_names[kpool_stats_at(kobj).state]);
KPOOL_READING(health, "%s", kpool_health_names[kpool_stats_at(kobj).health]);
KPOOL_READING(oldest_wait_ms, "%llu", div_u64(kpool_stats_at(kobj).oldest_wait_ns, NSEC_PER_MSEC));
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
KPOOL_READING(missed_periods, "%llu", kpool_stats_at(kobj).counters.missed_periods);
KPOOL_READING(threads_created, "%llu", kpool_stats_at(kobj).counters.threads_created);
KPOOL_READING(threads_retired, "%llu", kpool_stats_at(kobj).counters.threads_retired);
KPOOL_READING(threads_failed, "%llu", kpool_stats_at(kobj).counters.threads_failed);
KPOOL_READING(renewals, "%llu", kpool_stats_at(kobj).counters.renewals);
KPOOL_READING(renewals_failed, "%llu", kpool_stats_at(kobj).counters.renewals_failed);
KPOOL_READING(stalls, "%llu", kpool_stats_at(kobj).counters.stalls);

static struct attribute *kpool_attrs[] = {
	&core_threads_attr.kattr.attr,
	&max_threads_attr.kattr.attr,
	&queue_capacity_attr.kattr.attr,
	&keep_alive_ms_attr.kattr.attr,
	&growth_attr.kattr.attr,
	&stall_timeout_ms_attr.kattr.attr,
	&nice_attr.attr,
	&cpumask_attr.attr,
	&reject_attr.attr,
	&state_attr.attr,
	&health_attr.attr,
	&queue_remaining_attr.attr,
	&oldest_wait_ms_attr.attr,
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
	&missed_periods_attr.attr,
	&threads_created_attr.attr,
	&threads_retired_attr.attr,
	&threads_failed_attr.attr,
	&renewals_attr.attr,
	&renewals_failed_attr.attr,
	&stalls_attr.attr,
	NULL
};

/* What the owner's code relies on is not writable. */
static umode_t kpool_attr_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	const struct kpool_config *config = &kpool_of(kobj)->config;
	bool size = attr == &core_threads_attr.kattr.attr || attr == &max_threads_attr.kattr.attr;
	bool limit = size || attr == &queue_capacity_attr.kattr.attr ||
		     attr == &keep_alive_ms_attr.kattr.attr || attr == &growth_attr.kattr.attr;

	if ((limit && config->fixed_limits) || (size && config->ordered) ||
	    (attr == &nice_attr.attr && config->sched_fifo))
		return 0444;
	return attr->mode;
}

static const struct attribute_group kpool_attr_group = {
	.attrs		= kpool_attrs,
	.is_visible	= kpool_attr_mode,
};

/* Deleted by hand, so that the name is free even if the release comes late. */
static void kpool_remove_dir(struct kobject *kobj)
{
	kobject_del(kobj);
	kobject_put(kobj);
}

/* Also after a failure, kpool_sysfs_remove() is what cleans up. */
int kpool_sysfs_add(struct kpool *pool)
{
	pool->kobj = kobject_create_and_add(pool->name, kpool_root);
	return pool->kobj ? sysfs_create_group(pool->kobj, &kpool_attr_group) : -ENOMEM;
}

void kpool_sysfs_remove(struct kpool *pool)
{
	kpool_remove_dir(pool->kobj);
}

void kpool_sysfs_notify_health(struct kpool *pool)
{
	sysfs_notify(pool->kobj, NULL, "health");
}

int kpool_sysfs_module_init(void)
{
	kpool_root = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	return kpool_root ? 0 : -ENOMEM;
}

void kpool_sysfs_module_exit(void)
{
	kpool_remove_dir(kpool_root);
}
