/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a value as a person typed it. Each refusal logs one line, which never quotes the text. */
#ifndef KPOOL_PARSE_H
#define KPOOL_PARSE_H

#include <linux/cpumask.h>

/* One write to a file. */
struct kpool_input {
	const char *pool;	/* NULL for a parameter of the module */
	const char *file;
	const char *buf;
	size_t count;
};

struct kpool_word {
	const char *text;	/* a "-" in it also matches "_", a space or nothing */
	unsigned int value;
};

/* The values that a file takes. */
struct kpool_syntax {
	const char *rule;		/* for the log, after "must be" */
	int least, most;		/* of the numbers; there are none if @most is 0 */
	unsigned int zero;		/* what 0 stands for */
	struct kpool_word words[9];	/* ends with an empty one */
};

__printf(2, 3) void kpool_log_refusal(const struct kpool_input *input, const char *format, ...);
int kpool_parse_value(const struct kpool_input *input, const struct kpool_syntax *syntax,
		      s64 *value);
int kpool_parse_cpulist(const struct kpool_input *input, struct cpumask *mask);

#endif /* KPOOL_PARSE_H */
