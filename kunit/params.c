// SPDX-License-Identifier: GPL-2.0
/* Counts through the combinations of some tables' rows, the first table fastest. */
#include <linux/export.h>

#include "params.h"

/* One is enough, since cases run one at a time. */
static struct combination {
	const struct axis *axes;
	unsigned int number;
} combination;

/* Takes this axis's digit off @number. */
static const void *axis_row(const struct axis *axis, unsigned int *number)
{
	unsigned int rows = axis->table_size / axis->row_size, row = *number % rows;

	*number /= rows;
	return axis->table + row * axis->row_size;
}

const void *params_next(const struct axis *axes, const void *previous, char *description)
{
	unsigned int number = previous ? combination.number + 1 : 0;
	size_t length = 0;

	combination = (struct combination){ axes, number };
	for (; axes->table; axes++) {
		const char *const *name = axis_row(axes, &number);

		length += scnprintf(description + length, KUNIT_PARAM_DESC_SIZE - length, "%s%s",
				    length ? ", " : "", *name);
	}
	return number ? NULL : &combination;
}
EXPORT_SYMBOL_GPL(params_next);

/* NULL if the case's parameters do not include @table. */
const void *params_row(struct kunit *test, const void *table)
{
	const struct combination *now = test->param_value;
	unsigned int number = now->number;
	const struct axis *axis;

	for (axis = now->axes; axis->table; axis++) {
		const void *row = axis_row(axis, &number);

		if (axis->table == table)
			return row;
	}
	return NULL;
}
EXPORT_SYMBOL_GPL(params_row);
