// SPDX-License-Identifier: GPL-2.0
/* The owner and an operator change the same limits, and neither undoes the other by accident. */
#include "steps.h"

#define ROOMY .core_threads = 1, .max_threads = 8, .queue_capacity = 10, .lazy_start = true

static const struct setting {
	const char *name;
	size_t offset;
	const char *text;
	unsigned int value, owners_value;
} settings[] = {
	{ "core_threads", offsetof(struct kpool_limits, core_threads), "3", 3, 2 },
	{ "max_threads", offsetof(struct kpool_limits, max_threads), "5", 5, 6 },
	{ "queue_capacity", offsetof(struct kpool_limits, queue_capacity), "0", KPOOL_HANDOFF, 7 },
	{ "keep_alive_ms", offsetof(struct kpool_limits, keep_alive_ms), "900", 900, 800 },
	{ "stall_timeout_ms", offsetof(struct kpool_limits, stall_timeout_ms), "9000", 9000, 8000 },
	{ "growth", offsetof(struct kpool_limits, growth), "queue-first", KPOOL_GROW_QUEUE_FIRST,
	  KPOOL_GROW_QUEUE_FIRST },
};

PARAMS(every_setting, AXIS(settings));

static unsigned int *field_of(struct kpool_limits *limits, const struct setting *setting)
{
	return (void *)limits + setting->offset;
}

static unsigned int value_of(struct fixture *f, const struct setting *setting)
{
	struct kpool_limits limits = limits_of(f);

	return *field_of(&limits, setting);
}

static void write_to_sysfs(struct fixture *f, const char *file, const char *text)
{
	KUNIT_ASSERT_EQ(f->test,
			fixture_shell("echo %s >/sys/kernel/kpool/%s/%s", text, f->name, file), 0);
}

static void write_to_sysfs_stays_unless_the_owner_changed_that_field(struct kunit *test)
{
	const struct setting *setting = ROW(test, settings);
	struct fixture *f = START(test, ROOMY);
	struct kpool_limits limits = limits_of(f);

	write_to_sysfs(f, setting->name, setting->text);
	limits.core_timeout = true;
	apply_limits(f, &limits);
	KUNIT_EXPECT_EQ(test, value_of(f, setting), setting->value);
	KUNIT_EXPECT_TRUE(test, limits_of(f).core_timeout);

	*field_of(&limits, setting) = setting->owners_value;
	apply_limits(f, &limits);
	KUNIT_EXPECT_EQ(test, value_of(f, setting), setting->owners_value);
}

static void owner_can_save_and_restore_its_limits(struct kunit *test)
{
	const struct setting *setting = ROW(test, settings);
	struct fixture *f = START(test, ROOMY);
	struct kpool_limits saved = limits_of(f), changed = saved;

	*field_of(&changed, setting) = setting->value;
	apply_limits(f, &changed);
	KUNIT_EXPECT_EQ(test, value_of(f, setting), setting->value);
	apply_limits(f, &saved);
	KUNIT_EXPECT_EQ(test, value_of(f, setting), *field_of(&saved, setting));
}

static void clash_with_a_write_to_sysfs_changes_nothing(struct kunit *test)
{
	struct fixture *f = START(test, ROOMY);
	struct kpool_limits limits = limits_of(f);

	write_to_sysfs(f, "max_threads", "2");
	limits.core_threads = 4;
	KUNIT_EXPECT_EQ(test, kpool_set_limits(f->pool, &limits), -EINVAL);
	KUNIT_EXPECT_EQ(test, limits_of(f).core_threads, 1);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_threads, 2);
}

static void sizes_that_are_handed_back_as_read_clash_with_nothing(struct kunit *test)
{
	struct fixture *f = START(test, ROOMY);
	struct kpool_limits limits;

	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 4, 8), 0);
	limits = limits_of(f);
	KUNIT_ASSERT_EQ(test, kpool_resize(f->pool, 1, 8), 0);
	write_to_sysfs(f, "max_threads", "2");
	limits.queue_capacity = 7;
	KUNIT_EXPECT_EQ(test, kpool_set_limits(f->pool, &limits), 0);
	KUNIT_EXPECT_EQ(test, limits_of(f).core_threads, 1);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_threads, 2);
	KUNIT_EXPECT_EQ(test, limits_of(f).queue_capacity, 7);
}

static void limits_from_elsewhere_are_taken_whole(struct kunit *test)
{
	struct kpool_limits limits = { .max_threads = 3, .queue_capacity = 4 };
	struct fixture *f = START(test, ROOMY, .keep_alive_ms = 5, .stall_timeout_ms = 9000);

	write_to_sysfs(f, "core_threads", "2");
	apply_limits(f, &limits);
	limits = limits_of(f);
	KUNIT_EXPECT_EQ(test, limits.core_threads, 0);
	KUNIT_EXPECT_EQ(test, limits.max_threads, 3);
	KUNIT_EXPECT_EQ(test, limits.keep_alive_ms, 60000);
	KUNIT_EXPECT_EQ(test, limits.stall_timeout_ms, 30000);

	START_OTHER(f, ROOMY);
	kpool_get_limits(f->other, &limits);
	write_to_sysfs(f, "core_threads", "2");
	apply_limits(f, &limits);
	KUNIT_EXPECT_EQ(test, limits_of(f).core_threads, 1);
	KUNIT_EXPECT_EQ(test, limits_of(f).max_threads, 8);
}

#define QUEUE_FIRST	.growth = KPOOL_GROW_QUEUE_FIRST
#define UNBOUNDED	.queue_capacity = KPOOL_UNBOUNDED

static const struct {
	const char *name;
	struct kpool_config config;
	int lines;
} growths[] = {
	{ "queue-first and unbounded", { .max_threads = 4, QUEUE_FIRST, UNBOUNDED }, 1 },
	{ "eager", { .max_threads = 4, UNBOUNDED } },
	{ "bounded", { .max_threads = 4, QUEUE_FIRST, .queue_capacity = 9 } },
	{ "core is max", { KPOOL_PRESET_FIXED(2, KPOOL_UNBOUNDED), QUEUE_FIRST } },
};

PARAMS(every_growth, AXIS(growths));

static int never_grows_lines(struct fixture *f)
{
	return fixture_log_count(f, "kpool: %s: never grows past core_threads", f->name);
}

static void pool_that_can_never_reach_its_max_says_so_once(struct kunit *test)
{
	struct fixture *f = fixture_start(test, &ROW(test, growths)->config);
	struct kpool_limits limits = { .max_threads = 5, QUEUE_FIRST, UNBOUNDED };

	KUNIT_EXPECT_EQ(test, never_grows_lines(f), ROW(test, growths)->lines);
	apply_limits(f, &limits);
	KUNIT_EXPECT_EQ(test, kpool_resize(f->pool, 1, 6), 0);
	KUNIT_EXPECT_EQ(test, never_grows_lines(f), 1);
}

static struct kunit_case limits_cases[] = {
	KUNIT_CASE_PARAM(write_to_sysfs_stays_unless_the_owner_changed_that_field, every_setting),
	KUNIT_CASE_PARAM(owner_can_save_and_restore_its_limits, every_setting),
	KUNIT_CASE(clash_with_a_write_to_sysfs_changes_nothing),
	KUNIT_CASE(sizes_that_are_handed_back_as_read_clash_with_nothing),
	KUNIT_CASE(limits_from_elsewhere_are_taken_whole),
	KUNIT_CASE_PARAM(pool_that_can_never_reach_its_max_says_so_once, every_growth),
	{}
};

FIXTURE_SUITE(limits);
