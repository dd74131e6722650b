// SPDX-License-Identifier: GPL-2.0
/* The names that kpool_alloc() makes. */
#include "steps.h"

#define SIXTY "012345678901234567890123456789012345678901234567890123456789"

static const struct kpool_config config = { .max_threads = 1, .queue_capacity = 1 };

static const struct {
	const char *name;
	const char *given, *first, *second;
} names[] = {
	{ "of a device", "soc@0:codec,a+b", "soc@0:codec,a+b", "soc@0:codec,a+b#2" },
	{ "path", "/dev/cciss/c0", "_dev!cciss!c0", "_dev!cciss!c0#2" },
	{ "dots", "..", "_.", "_.#2" },
	{ "option", "-a-", "_a-", "_a-#2" },
	{ "odd bytes", "a \"\\\n\033%s\xc3\xa9z", "a______s__z", "a______s__z#2" },
	{ "empty", "", "_", "_#2" },
	{ "long", SIXTY "abcdefgh", SIXTY "abc", SIXTY "a#2" },
};

PARAMS(every_name, AXIS(names));

static const char *name_of(struct kpool *pool)
{
	return pool ? kpool_name(pool) : "no pool";
}

static void any_text_makes_a_name_and_may_repeat(struct kunit *test)
{
	struct kpool *first = kpool_alloc(&config, "%s", ROW(test, names)->given);
	struct kpool *second = kpool_alloc(&config, "%s", ROW(test, names)->given);

	KUNIT_EXPECT_STREQ(test, name_of(first), ROW(test, names)->first);
	KUNIT_EXPECT_STREQ(test, name_of(second), ROW(test, names)->second);
	kpool_destroy(second);
	kpool_destroy(first);
}

static void repeat_takes_the_lowest_free_number(struct kunit *test)
{
	struct kpool *pools[10];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pools); i++)
		pools[i] = kpool_alloc(&config, "%s%d%c", SIXTY, 42, 'x');
	KUNIT_EXPECT_STREQ(test, name_of(pools[0]), SIXTY "42x");
	KUNIT_EXPECT_STREQ(test, name_of(pools[8]), SIXTY "4#9");
	KUNIT_EXPECT_STREQ(test, name_of(pools[9]), SIXTY "#10");
	kpool_destroy(pools[2]);
	pools[2] = kpool_alloc(&config, SIXTY "42x");
	KUNIT_EXPECT_STREQ(test, name_of(pools[2]), SIXTY "4#3");
	for (i = 0; i < ARRAY_SIZE(pools); i++)
		kpool_destroy(pools[i]);
}

static struct kpool *twins[NR_RACERS];

static long alloc_a_twin(struct job *job)
{
	twins[job->index] = kpool_alloc(&config, "twin");
	return !!twins[job->index];
}

static void racing_callers_each_get_a_name(struct kunit *test)
{
	struct fixture *f = fixture_new(test);
	unsigned int i;

	race_start(f, alloc_a_twin);
	KUNIT_EXPECT_EQ(test, race_finish(f), NR_RACERS);
	KUNIT_EXPECT_EQ(test, fixture_shell("cd /sys/kernel/kpool; ls twin twin#2 twin#3 twin#4"),
			0);
	for (i = 0; i < NR_RACERS; i++)
		kpool_destroy(twins[i]);
}

static void failure_is_null_with_its_cause_in_the_log(struct kunit *test)
{
	struct fixture *f = fixture_new(test);

	KUNIT_EXPECT_NULL(test, kpool_alloc(&(struct kpool_config){ .queue_capacity = 1 }, "a\nb"));
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: a_b: bad max_threads:"), 1);
	KUNIT_EXPECT_EQ(test, fixture_log_count(f, "kpool: a_b: cannot be created: -"), 1);
}

static struct kunit_case alloc_cases[] = {
	KUNIT_CASE_PARAM(any_text_makes_a_name_and_may_repeat, every_name),
	KUNIT_CASE(repeat_takes_the_lowest_free_number),
	KUNIT_CASE(racing_callers_each_get_a_name),
	KUNIT_CASE(failure_is_null_with_its_cause_in_the_log),
	{}
};

FIXTURE_SUITE(alloc);
