// SPDX-License-Identifier: GPL-2.0
/* Reads pools from sysfs, where they may come and go at any moment. */
#include "kpoolctl.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* sysfs gives at most a page, and the longest value is a list of CPUs. */
#define VALUE_SIZE	65536

#define NAP_US		10000
#define MOST_NAPS	300

static int root_open(void)
{
	int root = open(SYSFS_ROOT, O_RDONLY | O_DIRECTORY);

	if (root < 0 && errno == ENOENT)
		errx(EXIT_NOT_LOADED, "the kpool module is not loaded: there is no %s", SYSFS_ROOT);
	if (root < 0)
		err(status_of(errno), "%s", SYSFS_ROOT);
	return root;
}

/* sysfs says ENODEV of a file that was removed after it was opened. */
static bool is_missing(int error)
{
	return error == ENOENT || error == ENODEV;
}

/* The directory decides, since a pool that is there can lack a file. */
bool pool_is_gone(const struct pool *pool)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s", SYSFS_ROOT, pool->name);
	return stat(path, &status) ? is_missing(errno) : status.st_ino != pool->inode;
}

void pool_check_present(const struct pool *pool)
{
	if (pool_is_gone(pool))
		errx(EXIT_NO_POOL, "pool '%s' has vanished", pool->name);
}

/*
 * A pool lacks files for a moment while it is created or destroyed. Returns
 * whether to try again. A file that never came, as with an older module, is
 * @hopeless and is not awaited in the other pools.
 */
bool pool_await_file(struct pool *pool, bool *hopeless)
{
	if (*hopeless || pool_is_gone(pool))
		return false;
	if (pool->naps == MOST_NAPS) {
		*hopeless = true;
		return false;
	}
	pool->naps++;
	usleep(NAP_US);
	return true;
}

/* Returns false if there is no such pool. */
static bool pool_find(struct pool *pool, int root, const char *name)
{
	int dir = openat(root, name, O_PATH | O_DIRECTORY);
	struct stat status;

	if (dir < 0 && (is_missing(errno) || errno == ENAMETOOLONG || errno == ENOTDIR))
		return false;
	if (dir < 0 || fstat(dir, &status))
		err(status_of(errno), "%s/%s", SYSFS_ROOT, name);
	*pool = (struct pool){ .inode = status.st_ino, .dir = dir };
	pool->name = allocated(strdup(name));
	return true;
}

/* Its directory never turns into that of a later pool with its name. */
struct pool pool_open(const char *name)
{
	int root = root_open();
	struct pool pool;

	if (name[0] == '.' || !pool_find(&pool, root, name))
		errx(EXIT_NO_POOL, "there is no pool '%s'; 'kpoolctl list' shows them all",
		     printable(name));
	close(root);
	return pool;
}

/* Returns 0, an errno or MALFORMED. */
static int read_value(int dir, enum field_id id, char **value)
{
	int file = openat(dir, fields[id].name, O_RDONLY), error;
	static char text[VALUE_SIZE + 1];
	ssize_t length;

	if (file < 0)
		return errno;
	length = read(file, text, VALUE_SIZE);
	error = errno;
	close(file);
	if (length < 0)
		return error;
	/* Without its newline, the value may be cut short. */
	if (!length || text[length - 1] != '\n' || memchr(text, '\0', length))
		return MALFORMED;
	text[length - 1] = '\0';
	if (!field_can_hold(id, text))
		return MALFORMED;
	*value = allocated(strdup(text));
	return 0;
}

/* Returns the value, to be freed. NULL means that the pool is gone, or that a fault is noted. */
char *field_read(struct pool *pool, enum field_id id)
{
	static bool hopeless[NR_FIELDS];
	char *value = NULL;
	int error;

	do {
		error = read_value(pool->dir, id, &value);
	} while (is_missing(error) && pool_await_file(pool, &hopeless[id]));
	if (error && !pool_is_gone(pool))
		fault_note(SYSFS_ROOT, pool->name, fields[id].name, error);
	return value;
}

void pool_free(struct pool *pool)
{
	for (int id = 0; id < NR_FIELDS; id++)
		free(pool->values[id]);
	free(pool->name);
}

/* A pool that vanishes is an error if it is @required, and else left out. */
static void pools_add(struct pools *pools, struct pool pool, bool required)
{
	for (int id = 0; id < NR_FIELDS; id++) {
		pool.values[id] = field_read(&pool, id);
		pool.has_gaps |= !pool.values[id];
	}
	close(pool.dir);
	pool.dir = -1;

	if (pool.has_gaps && required) {
		pool_check_present(&pool);
	} else if (pool.has_gaps && pool_is_gone(&pool)) {
		pool_free(&pool);
		return;
	}
	pools->at = allocated(reallocarray(pools->at, pools->count + 1, sizeof(pool)));
	pools->at[pools->count++] = pool;
}

static struct dirent *next_entry(DIR *root)
{
	struct dirent *entry;

	errno = 0;
	entry = readdir(root);
	if (!entry && errno)
		err(status_of(errno), "%s", SYSFS_ROOT);
	return entry;
}

static void pools_add_all(struct pools *pools)
{
	DIR *root = allocated(fdopendir(root_open()));
	struct dirent *entry;
	struct pool pool;

	while ((entry = next_entry(root)))
		if (entry->d_name[0] != '.' && pool_find(&pool, dirfd(root), entry->d_name))
			pools_add(pools, pool, false);
	closedir(root);
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct pool *)a)->name, ((const struct pool *)b)->name);
}

static bool repeats(char *const *names, int index)
{
	for (int i = 0; i < index; i++)
		if (!strcmp(names[i], names[index]))
			return true;
	return false;
}

/* Reads the named pools, or with no names all of them; each once, and sorted by name. */
struct pools pools_read(char *const *names, int count)
{
	struct pools pools = {};

	for (int i = 0; i < count; i++)
		if (!repeats(names, i))
			pools_add(&pools, pool_open(names[i]), true);
	if (!count)
		pools_add_all(&pools);
	if (pools.count)
		qsort(pools.at, pools.count, sizeof(*pools.at), by_name);
	return pools;
}

void pools_free(struct pools *pools)
{
	for (int i = 0; i < pools->count; i++)
		pool_free(&pools->at[i]);
	free(pools->at);
}
