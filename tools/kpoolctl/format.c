// SPDX-License-Identifier: GPL-2.0
/* Values as people and programs read them. */
#include "kpoolctl.h"

#include <ctype.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Three digits, in the first of @units that needs no more. Each is 1000 of the one before. */
static const char *format_scaled(char *cell, double value, const char *const *units, int count)
{
	int unit = 0;

	for (; value >= 999.5 && unit < count - 1; unit++)
		value /= 1000;
	snprintf(cell, CELL_SIZE, value < 999.5 ? "%.3g%s" : "%.0f%s", value, units[unit]);
	return cell;
}

const char *format_time(char cell[CELL_SIZE], double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	if (isnan(ns))
		return UNKNOWN;
	return ns ? format_scaled(cell, ns, units, LENGTH(units)) : "0";
}

const char *format_amount(char cell[CELL_SIZE], double amount)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P", "E" };

	if (isnan(amount))
		return UNKNOWN;
	if (amount >= 9999.5)
		return format_scaled(cell, amount, units, LENGTH(units));
	snprintf(cell, CELL_SIZE, "%.*f", amount < 9.95 && amount != (int)amount, amount);
	return cell;
}

/* Fit for JSON and for a Prometheus label. */
void print_quoted(const char *text)
{
	putchar('"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			putchar('\\');
		putchar(isprint((unsigned char)*text) ? *text : '?');
	}
	putchar('"');
}

/* A word in a numeric field, which is "unbounded", stays a string. */
void print_json_value(enum field_id id, const char *value)
{
	if (!value)
		fputs("null", stdout);
	else if (fields[id].unit != TEXT && strcmp(value, "unbounded"))
		fputs(value, stdout);
	else
		print_quoted(value);
}

/* Without the braces, so that the caller can add members. */
void print_json_members(const struct pool *pool)
{
	printf("\"name\":");
	print_quoted(pool->name);
	for (int id = 0; id < NR_FIELDS; id++) {
		printf(",\"%s\":", fields[id].name);
		print_json_value(id, pool->values[id]);
	}
}

/* A pipe has no limit. A serial console may not know its size. */
void terminal_size(int *width, int *height)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size)) {
		*width = INT_MAX;
		*height = INT_MAX;
	} else {
		*width = size.ws_col ?: 80;
		*height = size.ws_row ?: 24;
	}
}
