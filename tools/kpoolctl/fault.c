// SPDX-License-Identifier: GPL-2.0
/* Files that could not be read. The command goes on without them, and then fails. */
#include "kpoolctl.h"

#include <search.h>

static void *told;	/* a tree of the messages, so that top gives each once */
static int status;

void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

int status_of(int error)
{
	return error == EACCES || error == EPERM || error == EROFS ? EXIT_PERMISSION : EXIT_FAILURE;
}

const char *fault_cause(int error)
{
	if (error == MALFORMED)
		return "malformed; do the module and kpoolctl have the same version?";
	if (error == ENOENT)
		return "missing; do the module and kpoolctl have the same version?";
	return strerror(error);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

void fault_note(const char *root, const char *pool, const char *file, int error)
{
	char *message;

	status = status ?: status_of(error);
	if (asprintf(&message, "%s/%s/%s: %s", root, pool, file, fault_cause(error)) < 0)
		allocated(NULL);
	if (*(char **)allocated(tsearch(message, &told, by_text)) == message)
		warnx("%s", message);
	else
		free(message);
}

static void retell(const void *node, VISIT visit, int depth)
{
	(void)depth;
	if (visit == postorder || visit == leaf)
		warnx("%s", *(char *const *)node);
}

/* For when the screen has been redrawn since. */
void faults_retell(void)
{
	twalk(told, retell);
}

/* What to exit with: that of the first fault, or 0. */
int fault_status(void)
{
	return status;
}
