// SPDX-License-Identifier: GPL-2.0
/* The one stream of random numbers, from which every choice of a run is drawn. */
#include "machine.h"

u64 sim_random(void)
{
	unsigned __int128 product;

	sim.random += 0x9e3779b97f4a7c15;
	product = (unsigned __int128)sim.random * (sim.random ^ 0xd1b54a32d192ed03);
	return (u64)(product >> 64) ^ (u64)product;
}

unsigned int sim_below(unsigned int limit)
{
	return (sim_random() >> 32) * limit >> 32;
}

bool sim_one_in(unsigned int odds)
{
	return odds && !sim_below(odds);
}

/* Each order of magnitude from a microsecond up is as likely as the next. */
ktime_t sim_time_up_to(ktime_t longest)
{
	ktime_t limit = longest >> sim_below(fls64(longest / USEC) + 1);

	return limit - sim_random() % (limit / 2 + 1);
}

/* One of the CPUs in a mask that is not empty. */
unsigned int sim_cpu_of(u64 cpus)
{
	unsigned int first = sim_below(nr_cpu_ids);

	return cpus >> first ? first + __builtin_ctzll(cpus >> first) : __builtin_ctzll(cpus);
}

u32 get_random_u32(void)
{
	return sim_random();
}

u32 hash_ptr(const void *pointer, unsigned int bits)
{
	return ((uintptr_t)pointer * 0xd1b54a32d192ed03 >> (64 - bits)) & sim.habits.hash_mask;
}

u32 full_name_hash(const void *salt, const char *name, unsigned int length)
{
	u32 hash = 0;

	while (length--)
		hash = hash * 31 + *name++;
	return hash & sim.habits.hash_mask;
}
