// SPDX-License-Identifier: GPL-2.0
/*
 * Every setter, by call and by sysfs: beside traffic, CPU hotplug and the
 * pool's creation. The ledger keeps the nice value and the CPUs that were set
 * last, and a task in the quiet pool must find just those.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/namei.h>
#include <linux/slab.h>

#include "torture.h"

static enum cpuhp_state hotplug_state;
static unsigned int hotplugs;	/* under the hotplug lock; never 0 */
/* Found by insmod's process, because in Linux 7.3 a kernel thread's root is empty. */
static struct path pools;

static int hotplug_count(unsigned int cpu)
{
	hotplugs++;
	return 0;
}

int setters_init(void)
{
	int ret = kern_path("/sys/kernel/kpool", LOOKUP_DIRECTORY, &pools);

	if (ret)
		return ret;
	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "kpool_torture:online", hotplug_count,
				hotplug_count);
	if (ret < 0) {
		path_put(&pools);
		return ret;
	}
	hotplug_state = ret;
	return 0;
}

void setters_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	path_put(&pools);
}

/* Changes whenever a CPU comes or goes, and is 0 meanwhile. Does not wait. */
unsigned int hotplug_epoch(void)
{
	unsigned int epoch;

	if (!cpus_read_trylock())
		return 0;
	epoch = hotplugs;
	cpus_read_unlock();
	return epoch;
}

/* One call of a setter. */
struct setting {
	struct rig *rig;
	struct kpool *pool;	/* NULL if it is being created, and only sysfs can reach it */
	struct rnd_state *dice;
	bool by_sysfs;
};

/* Returns -ENOENT or -ENODEV until the file exists, and -EPERM for a read-only one. */
static __printf(3, 4) int write_file(struct rig *rig, const char *name, const char *format, ...)
{
	char path[96], text[32];
	struct file *file;
	ssize_t written;
	va_list args;
	loff_t at = 0;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	snprintf(path, sizeof(path), "%s/%s", rig->name, name);
	file = file_open_root(&pools, path, O_WRONLY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file) == -EACCES ? -EPERM : PTR_ERR(file);
	written = kernel_write(file, text, strlen(text), &at);
	filp_close(file, NULL);
	if (written < 0)
		return written;
	hit(rig, PATH_SYSFS);
	return 0;
}

static void judge(const struct setting *setting, const char *what, int err, bool excused)
{
	bool unborn = setting->by_sysfs && READ_ONCE(setting->rig->settings.creating) &&
		      (err == -ENOENT || err == -ENODEV);

	if (err && !excused && !unborn)
		fail(setting->rig, CHECK_RESULT, "setting %s by %s gave %d", what,
		     setting->by_sysfs ? "sysfs" : "call", err);
}

/* Now and then a call is made under the hotplug lock, but never so as to sit a hotplug out. */
static bool hold_cpus(const struct setting *setting)
{
	return !setting->by_sysfs && !roll(setting->dice, 8) && cpus_read_trylock();
}

static void write_limit(const struct setting *setting, const struct kpool_limits *limits)
{
	const struct {
		const char *name;
		unsigned int value;
	} files[] = {
		{ "queue_capacity",	limits->queue_capacity % (MOST_CAPACITY + 1) },
		{ "core_threads",	limits->core_threads },
		{ "max_threads",	limits->max_threads },
		{ "keep_alive_ms",	limits->keep_alive_ms },
	};
	const struct kpool_config *config = &setting->rig->config;
	unsigned int pick = roll(setting->dice, ARRAY_SIZE(files));
	bool fixed = config->fixed_limits || (!pick && config->queue_capacity == KPOOL_UNBOUNDED);
	int err;

	/* Seldom, as a refusal may be logged. */
	if (fixed && roll(setting->dice, 8))
		return;
	err = write_file(setting->rig, files[pick].name, "%u", files[pick].value);
	if (fixed && !err)
		fail(setting->rig, CHECK_SETTING, "sysfs changed a fixed %s", files[pick].name);
	/* The core size may pass the maximum, and an ordered pool's maximum is fixed. */
	fixed |= !pick && READ_ONCE(setting->rig->settings.unbounded);
	judge(setting, files[pick].name, err,
	      (err == -EINVAL && (pick == 1 || pick == 2)) ||
	      (err == -EPERM && (fixed || config->ordered)));
}

static void set_limits(const struct setting *setting)
{
	struct rig *rig = setting->rig;
	struct kpool_limits limits;
	bool held;
	int err;

	rig_random_limits(rig, setting->dice, &limits);
	if (setting->by_sysfs) {
		write_limit(setting, &limits);
		return;
	}
	if (rig->strict)
		return;
	/* From then on sysfs may refuse a bound. */
	if (limits.queue_capacity == KPOOL_UNBOUNDED)
		WRITE_ONCE(rig->settings.unbounded, true);
	held = hold_cpus(setting);
	if (roll(setting->dice, 2))
		err = kpool_set_limits(setting->pool, &limits);
	else
		err = kpool_resize(setting->pool, limits.core_threads, limits.max_threads);
	if (held)
		cpus_read_unlock();
	judge(setting, "limits", err, false);
	if (!roll(setting->dice, 64) && kpool_resize(setting->pool, 2, 1) != -EINVAL)
		fail(rig, CHECK_RESULT, "bad limits were taken");
	hit(rig, PATH_TUNED);
}

static void set_nice(const struct setting *setting)
{
	int nice = (int)roll(setting->dice, 7) - 3, err;
	struct rig *rig = setting->rig;
	bool fifo = rig->config.sched_fifo, held;

	if (fifo && roll(setting->dice, 16))
		return;
	mutex_lock(&rig->settings.nice_mutex);
	held = hold_cpus(setting);
	err = setting->by_sysfs ? write_file(rig, "nice", "%d", nice) :
				  variant_set_nice(setting->pool, nice);
	if (held)
		cpus_read_unlock();
	if (!err)
		rig->settings.nice = nice;
	mutex_unlock(&rig->settings.nice_mutex);

	if (fifo && !err)
		fail(rig, CHECK_RESULT, "a SCHED_FIFO pool took a nice value");
	judge(setting, "nice", err, fifo && (err == -EINVAL || err == -EPERM));
	hit(rig, PATH_PLACED);
}

static void set_cpus(const struct setting *setting)
{
	unsigned int first = roll(setting->dice, nr_cpu_ids), last = first, cpu;
	struct settings *settings = &setting->rig->settings;
	unsigned int epoch = hotplug_epoch();
	bool pinned = rig_is_pinned(setting->rig), online, held;
	int err;

	if (roll(setting->dice, 2)) {
		first = roll(setting->dice, first + 1);
		last += roll(setting->dice, nr_cpu_ids - last);
	}
	mutex_lock(&settings->cpus_mutex);
	cpumask_clear(&settings->wanted);
	for (cpu = first; cpu <= last; cpu++)
		cpumask_set_cpu(cpu, &settings->wanted);
	/* A stale answer is excused below, by the epoch. */
	online = data_race(cpumask_intersects(&settings->wanted, cpu_online_mask));

	if ((online && !pinned) || !roll(setting->dice, 16)) {
		held = hold_cpus(setting);
		if (setting->by_sysfs)
			err = write_file(setting->rig, "cpulist", "%u-%u", first, last);
		else
			err = variant_set_cpumask(setting->pool, &settings->wanted);
		if (held)
			cpus_read_unlock();
		if (!err)
			cpumask_copy(&settings->cpus, &settings->wanted);
		if (pinned && !err)
			fail(setting->rig, CHECK_SETTING, "a pinned pool took a mask");
		judge(setting, "CPUs", err,
		      pinned ? err == (setting->by_sysfs ? -EPERM : -EINVAL) :
			       err == -EINVAL && (!online || !epoch || epoch != hotplug_epoch()));
		hit(setting->rig, PATH_PLACED);
	}
	mutex_unlock(&settings->cpus_mutex);
}

/* Any context. */
void setters_renew(struct rig *rig, struct kpool *pool)
{
	int err = kpool_renew_workers(pool);

	if (!err)
		hit(rig, PATH_RENEWAL);
	else if (rig->config.worker_setup ? !READ_ONCE(rig->closing) : err != -EINVAL)
		fail(rig, CHECK_RESULT, "kpool_renew_workers() gave %d", err);
	if (kpool_prestart(pool) > rig->thread_bound)
		fail(rig, CHECK_THREAD_BOUND, "kpool_prestart() added too many threads");
}

static void set_any(const struct setting *setting)
{
	unsigned int pick = roll(setting->dice, setting->by_sysfs ? 7 : 8);

	if (pick < 4)
		set_limits(setting);
	else if (pick < 5)
		set_nice(setting);
	else if (pick < 7)
		set_cpus(setting);
	else
		setters_renew(setting->rig, setting->pool);
}

void act_set(struct actor *actor)
{
	struct setting setting = { actor->rig, actor->rig->pool, &actor->dice };

	setting.by_sysfs = !roll(&actor->dice, 4);
	set_any(&setting);
}

/* While a CPU comes or goes, an actor does nothing else. Most often it moves the workers. */
void setters_race_hotplug(struct actor *actor)
{
	struct setting setting = { actor->rig, actor->rig->pool, &actor->dice };

	while (!hotplug_epoch() && READ_ONCE(actor->rig->busy)) {
		if (roll(&actor->dice, 4))
			set_cpus(&setting);
		else
			act_set(actor);
		hit(actor->rig, PATH_SET_IN_HOTPLUG);
		cond_resched();
	}
}

void setters_from_task(struct rig *rig)
{
	struct rnd_state dice;

	prandom_seed_state(&dice, roll_anywhere(U32_MAX));
	set_any(&(struct setting){ rig, rig->pool, &dice });
	hit(rig, PATH_SET_IN_TASK);
}

/* Takes away the threads that kpool_create() is waiting for. */
static void shrink(const struct setting *setting)
{
	unsigned int core = roll(setting->dice, 2);
	struct rig *rig = setting->rig;
	int err;

	if (setting->by_sysfs)
		err = write_file(rig, "core_threads", "%u", core) ?:
		      write_file(rig, "max_threads", "1");
	else
		err = kpool_resize(setting->pool, core, 1);
	/* torture.sh may raise the core size in between. */
	judge(setting, "a lower size", err,
	      setting->by_sysfs && (err == -EINVAL || (err == -EPERM && rig->config.ordered)));
}

/* Only a few changes, since each could make up for a wake-up that the last one lost. */
static void race_create(struct work_struct *work)
{
	struct rig *rig = container_of(work, struct rig, settings.racer);
	struct settings *settings = &rig->settings;
	struct setting setting = { rig, .dice = &settings->dice };
	unsigned int changes = 1 + roll(setting.dice, 4);

	complete(&settings->racing);
	while (changes && !READ_ONCE(settings->created)) {
		/* Acquire: pairs with setters_in_set_up(). */
		setting.pool = smp_load_acquire(&settings->newborn);
		setting.by_sysfs = !setting.pool || roll(setting.dice, 2);
		if (rig->brief && roll(setting.dice, 4))
			shrink(&setting);
		else
			set_any(&setting);
		if (setting.pool || hits(rig, PATH_SYSFS)) {
			hit(rig, PATH_SET_IN_CREATE);
			changes--;
			udelay(roll(setting.dice, 100));
		}
		cond_resched();
	}
}

/* The set-up hook is the first to learn the pool's address. It holds the creation up. */
void setters_in_set_up(struct rig *rig, struct kpool *pool)
{
	if (!READ_ONCE(rig->settings.creating))
		return;
	/* Release: pairs with race_create(). */
	smp_store_release(&rig->settings.newborn, pool);
	usleep_range(500, 2000);
}

void setters_before_create(struct rig *rig)
{
	struct settings *settings = &rig->settings;

	mutex_init(&settings->nice_mutex);
	mutex_init(&settings->cpus_mutex);
	init_completion(&settings->racing);
	INIT_WORK(&settings->racer, race_create);
	prandom_seed_state(&settings->dice, prandom_u32_state(&rig->dice));

	/* A creation that fails would free the pool under the racer. */
	if (!rig->brief && (roll(&rig->dice, 2) || rig->flaky))
		return;
	WRITE_ONCE(settings->unbounded, false);
	WRITE_ONCE(settings->creating, true);
	queue_work(actor_queue, &settings->racer);
	wait_for_completion(&settings->racing);
}

void setters_after_create(struct rig *rig)
{
	WRITE_ONCE(rig->settings.created, true);
	flush_work(&rig->settings.racer);
	WRITE_ONCE(rig->settings.creating, false);
}

/* A shard's workers have only its part of @cpus. */
static bool is_placed(const struct cpumask *cpus, bool sharded)
{
	unsigned int cpu;

	/* Also true of a pool that was never given a mask. */
	if (!cpumask_intersects(cpus, cpu_online_mask))
		return true;
	for_each_online_cpu(cpu) {
		bool allowed = cpumask_test_cpu(cpu, &current->cpus_mask);

		if (allowed != cpumask_test_cpu(cpu, cpus) && (allowed || !sharded))
			return false;
	}
	return true;
}

/* In a task that was submitted to a quiet pool during @epoch. */
void setters_check(struct rig *rig, unsigned int epoch)
{
	struct settings *settings = &rig->settings;

	if (!rig->alone)
		return;
	if (!rig->config.sched_fifo && task_nice(current) != settings->nice)
		fail(rig, CHECK_SETTING, "a task has nice %d, not %d", task_nice(current),
		     settings->nice);
	if (!cpus_read_trylock())
		return;
	/* kpool may be writing the same mask again. */
	if (epoch == hotplugs && !data_race(is_placed(&settings->cpus, rig->config.sharding)))
		fail(rig, CHECK_SETTING, "a task may use CPUs %*pbl, not %*pbl",
		     cpumask_pr_args(&current->cpus_mask), cpumask_pr_args(&settings->cpus));
	cpus_read_unlock();
	hit(rig, PATH_PLACEMENT_SEEN);
}

/* The same, for one that was submitted for @cpu. */
void setters_check_pinned(struct rig *rig, unsigned int epoch, int cpu)
{
	if (!rig_is_pinned(rig) || !cpus_read_trylock())
		return;
	if (epoch == hotplugs && cpu_online(cpu)) {
		/* As above. */
		if (!data_race(cpumask_equal(&current->cpus_mask, cpumask_of(cpu))))
			fail(rig, CHECK_SETTING, "a task for CPU %d may use CPUs %*pbl", cpu,
			     cpumask_pr_args(&current->cpus_mask));
		hit(rig, PATH_PINNING_SEEN);
	}
	cpus_read_unlock();
}
