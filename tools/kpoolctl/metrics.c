// SPDX-License-Identifier: GPL-2.0
/* The metrics command: Prometheus's text format. */
#include "kpoolctl.h"

static void print_family(const char *name, const char *type, const char *help)
{
	printf("# HELP %s %s.\n# TYPE %s %s\n", name, help, name, type);
}

/* All of a sample but its value. @label may be NULL. */
static void print_series(const char *name, const char *suffix, const struct pool *pool,
			 const char *label, const char *text)
{
	printf("%s%s{pool=", name, suffix);
	print_quoted(pool->name);
	if (label) {
		printf(",%s=", label);
		print_quoted(text);
	}
	printf("} ");
}

/* A series for each word, so that none appears or disappears when the value changes. */
static void print_text_field(const char *name, const struct pool *pool, enum field_id id)
{
	const struct field *field = &fields[id];

	if (!field->words) {
		print_series(name, "", pool, field->name, pool->values[id]);
		puts("1");
		return;
	}
	for (const char *const *word = field->words; *word; word++) {
		print_series(name, "", pool, field->name, *word);
		puts(strcmp(*word, pool->values[id]) ? "0" : "1");
	}
}

static void print_number_field(const char *name, const struct pool *pool, enum field_id id)
{
	print_series(name, "", pool, NULL, NULL);
	if (fields[id].unit == MILLISECONDS)
		printf("%.3Lf\n", number(pool, id) / 1e3);
	else if (fields[id].unit == MICROSECONDS)
		printf("%.6Lf\n", number(pool, id) / 1e6);
	else
		puts(strcmp(pool->values[id], "unbounded") ? pool->values[id] : "+Inf");
}

static void print_field(const struct pools *pools, enum field_id id)
{
	const struct field *field = &fields[id];
	bool is_time = field->unit == MILLISECONDS || field->unit == MICROSECONDS;
	int stem = strlen(field->name) - (is_time ? strlen("_ms") : 0);
	char name[CELL_SIZE];

	snprintf(name, sizeof(name), "kpool_%.*s%s%s", stem, field->name,
		 is_time ? "_seconds" : "", id >= FIRST_COUNTER ? "_total" : "");
	print_family(name, id >= FIRST_COUNTER ? "counter" : "gauge", field->help);
	for (int i = 0; i < pools->count; i++) {
		if (!pools->at[i].values[id])
			continue;
		if (field->unit == TEXT)
			print_text_field(name, &pools->at[i], id);
		else
			print_number_field(name, &pools->at[i], id);
	}
}

static void print_histogram(const char *name, const struct pool *pool,
			    const struct histogram *histogram)
{
	unsigned long long so_far = 0;
	char bound[CELL_SIZE];

	for (int i = 0; i < NR_BUCKETS; i++) {
		so_far += histogram->counts[i];
		snprintf(bound, sizeof(bound), "%.12g", bucket_start(i + 1) / 1e9);
		print_series(name, "_bucket", pool, "le", i == NR_BUCKETS - 1 ? "+Inf" : bound);
		printf("%llu\n", so_far);
	}
	print_series(name, "_sum", pool, NULL, NULL);
	printf("%.9f\n", histogram->sum_ns / 1e9);
	print_series(name, "_count", pool, NULL, NULL);
	printf("%llu\n", histogram->total);
}

struct times {
	const char *excuse;	/* for having no histograms */
	struct histogram histograms[NR_INTERVALS];
};

static void print_interval(const struct pools *pools, const struct times *times,
			   enum interval interval)
{
	static const char *const help[NR_INTERVALS] = {
		[WAIT_TIME]	= "Time from acceptance to the start; sampled under load",
		[RUN_TIME]	= "Time inside a task; sampled under load",
	};
	char name[CELL_SIZE];

	snprintf(name, sizeof(name), "kpool_%s_seconds", interval_names[interval]);
	print_family(name, "histogram", help[interval]);
	for (int i = 0; i < pools->count; i++) {
		const struct pool *pool = &pools->at[i];

		if (times[i].excuse)
			printf("# None for %s: %s.\n", pool->name, times[i].excuse);
		else
			print_histogram(name, pool, &times[i].histograms[interval]);
	}
}

void run_metrics(const struct options *options)
{
	struct pools pools = pools_read(options->args, options->nr_args);
	struct times *times = allocated(calloc(pools.count + 1, sizeof(*times)));

	for (int i = 0; i < pools.count; i++)
		times[i].excuse = histograms_read(&pools.at[i], times[i].histograms);
	for (int id = 0; id < NR_FIELDS; id++)
		print_field(&pools, id);
	for (int interval = 0; interval < NR_INTERVALS; interval++)
		print_interval(&pools, times, interval);
	free(times);
	pools_free(&pools);
}
