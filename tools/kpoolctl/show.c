// SPDX-License-Identifier: GPL-2.0
/* The list and show commands. */
#include "kpoolctl.h"

#include <sys/param.h>

#define NAME_WIDTH	18
#define PAGE_WIDTH	80

static const struct column list_columns[] = {
	{ "STATE",	STATE,		AS_READ, 5 },
	{ "HEALTH",	HEALTH,		AS_READ, 0 },
	{ "CORE",	CORE_THREADS,	AS_READ, 6 },
	{ "MAX",	MAX_THREADS,	AS_READ, 2 },
	{ "THREADS",	THREADS,	AS_READ, 0 },
	{ "ACTIVE",	ACTIVE,		AS_READ, 7 },
	{ "QUEUED",	QUEUED,		AS_READ, 0 },
	{ "CAPACITY",	QUEUE_CAPACITY,	AS_READ, 3 },
	{ "COMPLETED",	COMPLETED,	AS_READ, 4 },
	{ "REJECTED",	REJECTED,	AS_READ, 1 },
};

static void list_as_json(const struct pools *pools)
{
	putchar('[');
	for (int i = 0; i < pools->count; i++) {
		printf("%s{", i ? "," : "");
		print_json_members(&pools->at[i]);
		putchar('}');
	}
	puts("]");
}

static void list_as_table(const struct pools *pools)
{
	struct row *rows = allocated(calloc(pools->count + 1, sizeof(*rows)));
	int width, height;

	for (int i = 0; i < pools->count; i++)
		rows[i].pool = &pools->at[i];
	terminal_size(&width, &height);
	table_print(list_columns, LENGTH(list_columns), rows, pools->count, width);
	free(rows);
}

void run_list(const struct options *options)
{
	struct pools pools = pools_read(options->args, options->nr_args);

	if (options->json)
		list_as_json(&pools);
	else
		list_as_table(&pools);
	pools_free(&pools);
}

/* The fields from @first up to @end, down as many columns as fit. */
static void show_section(const char *title, const struct pool *pool, int first, int end, int width)
{
	int value_width = 0, columns, lines;

	for (int id = first; id < end; id++)
		value_width = MAX(value_width, (int)strlen(value_text(pool, id)));
	value_width = MAX(value_width, (int)strlen("discard-oldest"));
	columns = MAX(1, MIN(width, PAGE_WIDTH) / (NAME_WIDTH + value_width + 3));
	lines = howmany(end - first, columns);

	printf("\n%s\n", title);
	for (int line = 0; line < lines; line++) {
		for (int id = first + line; id < end; id += lines)
			printf("  %-*s %-*s", NAME_WIDTH, fields[id].name,
			       id + lines < end ? value_width : 0, value_text(pool, id));
		putchar('\n');
	}
}

static void show_as_text(struct pool *pool)
{
	struct histogram histograms[NR_INTERVALS];
	const char *excuse = histograms_read(pool, histograms);
	int width, height;

	terminal_size(&width, &height);
	printf("Pool %s\n", pool->name);
	show_section("Settings", pool, 0, FIRST_READING, width);
	show_section("Now", pool, FIRST_READING, FIRST_COUNTER, width);
	show_section("Totals", pool, FIRST_COUNTER, NR_FIELDS, width);
	if (excuse) {
		printf("\nNo histograms: %s.\n", excuse);
		return;
	}
	for (int i = 0; i < NR_INTERVALS; i++) {
		printf("\nTasks by %s time, since creation\n", interval_names[i]);
		histogram_draw(&histograms[i], width);
	}
}

static void histogram_as_json(const struct histogram *histogram)
{
	const char *comma = "";

	printf("{\"count\":%llu,\"sum_ns\":%llu,\"buckets\":[", histogram->total,
	       histogram->sum_ns);
	for (int i = 0; i < NR_BUCKETS; i++) {
		if (!histogram->counts[i])
			continue;
		printf("%s{\"from_ns\":%llu,\"to_ns\":", comma, bucket_start(i));
		if (i == NR_BUCKETS - 1)
			printf("null");
		else
			printf("%llu", bucket_start(i + 1));
		printf(",\"count\":%llu}", histogram->counts[i]);
		comma = ",";
	}
	printf("]}");
}

static void show_as_json(struct pool *pool)
{
	struct histogram histograms[NR_INTERVALS];
	const char *excuse = histograms_read(pool, histograms);

	putchar('{');
	print_json_members(pool);
	for (int i = 0; i < NR_INTERVALS; i++) {
		printf(",\"%s_histogram\":", interval_names[i]);
		if (excuse)
			printf("null");
		else
			histogram_as_json(&histograms[i]);
	}
	puts("}");
}

void run_show(const struct options *options)
{
	struct pools pools = pools_read(options->args, 1);

	if (options->json)
		show_as_json(pools.at);
	else
		show_as_text(pools.at);
	pools_free(&pools);
}
