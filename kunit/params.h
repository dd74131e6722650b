/* SPDX-License-Identifier: GPL-2.0 */
/*
 * KUnit parameters that are every combination of the rows of some tables. A
 * row's first member is its name.
 *
 *	PARAMS(every_pool, AXIS(policies), AXIS(shapes));
 *	KUNIT_CASE_PARAM(some_case, every_pool),
 *
 * and some_case() finds its rows with ROW(test, policies) and ROW(test, shapes).
 */
#ifndef KPOOL_PARAMS_H
#define KPOOL_PARAMS_H

#include <kunit/test.h>

struct axis {
	const void *table;
	size_t row_size, table_size;
};

const void *params_next(const struct axis *axes, const void *previous, char *description);
const void *params_row(struct kunit *test, const void *table);

#define AXIS(table) { (table), sizeof((table)[0]), sizeof(table) }

#define PARAMS(name, ...)							\
	static const struct axis name##_axes[] = { __VA_ARGS__, {} };		\
	static const void *(name)(const void *previous, char *description)	\
	{									\
		return params_next(name##_axes, previous, description);		\
	}

#define ROW(test, table) ((typeof((table)[0]) *)params_row(test, table))

/* The same for the kernel's own KUNIT_ARRAY_PARAM(), which suits one array with no names. */
#define ELEMENT(test, array) (*(typeof((array)[0]) *)(test)->param_value)

#endif /* KPOOL_PARAMS_H */
