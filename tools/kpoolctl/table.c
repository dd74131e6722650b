// SPDX-License-Identifier: GPL-2.0
/* A table with a row for each pool, which gives up columns to fit a narrow screen. */
#include "kpoolctl.h"

#include <sys/param.h>

#define GAP		2
/* Long names are cut to this before a column that is not expendable goes. */
#define SHORT_NAME	8
/* And to this part of the screen before any column goes. */
#define NAME_SHARE	5

static const char *cell_text(char *cell, const struct column *column, const struct row *row)
{
	enum field_id id = column->id;

	switch (column->style) {
	case AMOUNT:
		return format_amount(cell, number(row->pool, id));
	case RATE:
		return row->has_rates ? format_amount(cell, row->rates[id]) : "-";
	case TIME:
		return format_time(cell, number(row->pool, id) *
					 (fields[id].unit == MILLISECONDS ? 1e6 : 1e3));
	default:
		return value_text(row->pool, id);
	}
}

static int column_width(const struct column *column, const struct row *rows, int nr_rows)
{
	size_t width = strlen(column->title);
	char cell[CELL_SIZE];

	for (int i = 0; i < nr_rows; i++)
		width = MAX(width, strlen(cell_text(cell, column, &rows[i])));
	return width;
}

/* Sets the widths of the columns that must go to 0, and returns the width of the names. */
static int fit(const struct column *columns, int *widths, int nr_columns, int name_width, int width)
{
	int fair = MAX(width / NAME_SHARE, SHORT_NAME);

	for (;;) {
		int room = width, victim = -1;

		for (int i = 0; i < nr_columns; i++) {
			if (!widths[i])
				continue;
			room -= GAP + widths[i];
			if (victim < 0 || columns[i].expendable >= columns[victim].expendable)
				victim = i;
		}
		if (victim < 0 ||
		    room >= MIN(name_width, columns[victim].expendable ? fair : SHORT_NAME))
			return MIN(name_width, room);
		widths[victim] = 0;
	}
}

/* Names that are alike tend to differ at the end, so the middle is what goes. */
static void print_name(const char *name, int width)
{
	int length = strlen(name), head = width / 2;

	if (length <= width)
		printf("%-*s", width, name);
	else
		printf("%.*s~%s", head, name, name + length - (width - head - 1));
}

/* With no @row, the titles. */
static void print_row(const struct column *columns, const int *widths, int nr_columns,
		      const struct row *row)
{
	char cell[CELL_SIZE];

	for (int i = 0; i < nr_columns; i++) {
		const struct column *column = &columns[i];

		if (widths[i])
			printf("%*s%*s", GAP, "",
			       fields[column->id].unit == TEXT ? -widths[i] : widths[i],
			       row ? cell_text(cell, column, row) : column->title);
	}
	putchar('\n');
}

void table_print(const struct column *columns, int nr_columns, const struct row *rows, int nr_rows,
		 int width)
{
	int *widths = allocated(calloc(nr_columns, sizeof(*widths)));
	size_t name_width = strlen("POOL");

	for (int i = 0; i < nr_rows; i++)
		name_width = MAX(name_width, strlen(rows[i].pool->name));
	for (int i = 0; i < nr_columns; i++)
		widths[i] = column_width(&columns[i], rows, nr_rows);
	name_width = fit(columns, widths, nr_columns, name_width, width);

	print_name("POOL", name_width);
	print_row(columns, widths, nr_columns, NULL);
	for (int i = 0; i < nr_rows; i++) {
		print_name(rows[i].pool->name, name_width);
		print_row(columns, widths, nr_columns, &rows[i]);
	}
	free(widths);
}
