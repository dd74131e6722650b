// SPDX-License-Identifier: GPL-2.0
/* Text as people type it. The rules are those of the kernel's files. */
#include "kpoolctl.h"

#include <ctype.h>

#define MOST_QUOTED 80

/* Cuts off the blanks around @text, such as the CR that a script from Windows leaves. */
char *trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	for (length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	return text;
}

/* A shell completes a pool's directory with a "/". Any other, the kernel has made a "!". */
void spell_name(char *name)
{
	for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
		name[--length] = '\0';
	while ((name = strchr(name, '/')))
		*name = '!';
}

/* In any letter case. A "-" or "_" in @word matches either, a space or nothing. */
bool is_word(const char *text, const char *word)
{
	for (; *word; word++) {
		if (*word == '-' || *word == '_')
			text += *text == '-' || *text == '_' || *text == ' ';
		else if (tolower((unsigned char)*text++) != *word)
			return false;
	}
	return !*text;
}

/* For a message, which stays one line and cannot drive the terminal. Valid until the next call. */
const char *printable(const char *text)
{
	static char shown[MOST_QUOTED + sizeof("...")];
	int length;

	for (length = 0; text[length] && length < MOST_QUOTED; length++)
		shown[length] = isprint((unsigned char)text[length]) ? text[length] : '?';
	snprintf(shown + length, sizeof("..."), "%s", text[length] ? "..." : "");
	return shown;
}
