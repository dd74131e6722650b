// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "parse.h"

#define KPOOL_CPULIST_RULE	"a list of CPUs such as 0-2,5"

void kpool_log_refusal(const struct kpool_input *input, const char *format, ...)
{
	va_list args;
	struct va_format why = { .fmt = format, .va = &args };

	va_start(args, format);
	pr_err("%s%sbad %s: %pV\n", input->pool ?: "", input->pool ? ": " : "", input->file, &why);
	va_end(args);
}

/* Not isspace(), which also takes 0xa0, a byte of many UTF-8 characters. */
static bool kpool_is_blank(char c)
{
	return isascii(c) && isspace(c);
}

/* Returns the value without the blanks around it, to be freed; or an ERR_PTR(). */
static char *kpool_copy_line(const struct kpool_input *input, const char *rule)
{
	const char *start = input->buf, *end = start + input->count, *fault = NULL;

	/* A program may write its string's terminator too. */
	while (end > start && (kpool_is_blank(end[-1]) || !end[-1]))
		end--;
	while (start < end && kpool_is_blank(*start))
		start++;

	/* sysfs cuts a longer write to a page, and the rest would come as another value. */
	if (input->count >= PAGE_SIZE)
		fault = "is too long";
	else if (memchr(start, '\0', end - start))
		fault = "has a NUL byte";
	else if (memchr(start, '\n', end - start) || memchr(start, '\r', end - start))
		fault = "has more than one line";
	else if (start == end)
		fault = "is empty";
	if (fault) {
		kpool_log_refusal(input, "%s; must be %s", fault, rule);
		return ERR_PTR(-EINVAL);
	}
	return kmemdup_nul(start, end - start, GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}

static bool kpool_is_word(const char *text, const char *word)
{
	for (; *word; word++) {
		if (*word == '-')
			text += *text == '-' || *text == '_' || *text == ' ';
		else if (tolower(*text++) != *word)
			return false;
	}
	return !*text;
}

static int kpool_match_value(const char *text, const struct kpool_syntax *syntax, s64 *value)
{
	const struct kpool_word *word;
	int err;

	for (word = syntax->words; word->text; word++) {
		if (kpool_is_word(text, word->text)) {
			*value = word->value;
			return 0;
		}
	}

	err = syntax->most ? kstrtos64(text, 10, value) : -EINVAL;
	if (err)
		return err;
	if (*value < INT_MIN || *value > UINT_MAX)
		return -ERANGE;
	/* This also keeps out the numbers that stand for words inside. */
	if (*value < syntax->least || *value > syntax->most)
		return -EINVAL;
	*value = *value ?: syntax->zero;
	return 0;
}

int kpool_parse_value(const struct kpool_input *input, const struct kpool_syntax *syntax,
		      s64 *value)
{
	char *text = kpool_copy_line(input, syntax->rule);
	int err;

	if (IS_ERR(text))
		return PTR_ERR(text);
	err = kpool_match_value(text, syntax, value);
	if (err)
		kpool_log_refusal(input, "must be %s", syntax->rule);
	kfree(text);
	return err;
}

/*
 * For bitmap_parselist(), to which a blank ends a range and only a capital N is
 * the last CPU. A blank between two numbers stays, lest "1 2" become CPU 12.
 */
static void kpool_tidy_cpulist(char *text)
{
	const char *from;
	char *to = text;

	for (from = text; *from; from++) {
		if (!kpool_is_blank(*from))
			*to++ = toupper(*from);
		else if (isalnum(to[-1]) && isalnum(from[1]))
			*to++ = ',';
	}
	*to = '\0';
}

/* As a list, the mask 03 or 00000000,00000003 would name other CPUs than were meant. */
static bool kpool_looks_like_a_mask(const char *text)
{
	const char *at;

	for (at = text; *at; at++)
		if (*at == '0' && isalnum(at[1]) && (at == text || !isdigit(at[-1])))
			return true;
	return !text[strspn(text, "0123456789ABCDEF,")] && strpbrk(text, "ABCDEF");
}

static int kpool_match_cpulist(const struct kpool_input *input, const char *text,
			       struct cpumask *mask)
{
	int err;

	if (kpool_looks_like_a_mask(text)) {
		kpool_log_refusal(input, "looks like a hexadecimal mask; must be %s",
				  KPOOL_CPULIST_RULE);
		return -EINVAL;
	}

	err = bitmap_parselist(text, cpumask_bits(mask), nr_cpu_ids);
	/* The CPUs' numbers can have gaps. */
	if (kpool_is_word(text, "all"))
		cpumask_copy(mask, cpu_possible_mask);
	if (err == -EINVAL) {
		kpool_log_refusal(input, "must be %s", KPOOL_CPULIST_RULE);
		return err;
	}
	if (err || !cpumask_subset(mask, cpu_possible_mask)) {
		kpool_log_refusal(input, "has a CPU that does not exist; must be within %*pbl",
				  cpumask_pr_args(cpu_possible_mask));
		return -ERANGE;
	}
	if (!cpumask_intersects(mask, cpu_online_mask)) {
		kpool_log_refusal(input, "has no online CPU; must have one of %*pbl",
				  cpumask_pr_args(cpu_online_mask));
		return -EINVAL;
	}
	return 0;
}

int kpool_parse_cpulist(const struct kpool_input *input, struct cpumask *mask)
{
	char *text = kpool_copy_line(input, KPOOL_CPULIST_RULE);
	int err;

	if (IS_ERR(text))
		return PTR_ERR(text);
	kpool_tidy_cpulist(text);
	err = kpool_match_cpulist(input, text, mask);
	kfree(text);
	return err;
}
