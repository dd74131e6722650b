// SPDX-License-Identifier: GPL-2.0
/* Raw spinlocks, spinlocks, which sleep on PREEMPT_RT, mutexes and completions. */
#include "machine.h"

unsigned int sim_work;

static void acquire(struct sim_lock *lock)
{
	sim_check(lock->owner != current, "a lock is taken again by its holder or its CPU");
	while (lock->owner)
		sim_block(lock);
	lock->owner = current;
	current->locks++;
	if (sim.counting && !sim.paused)
		sim.most_acquisitions = max(sim.most_acquisitions, ++lock->acquisitions);
}

static void release(struct sim_lock *lock)
{
	sim_check(lock->owner == current, "a lock is released by a thread that does not hold it");
	lock->owner = NULL;
	current->locks--;
	sim_unblock_all(lock);
}

static unsigned long spin(struct sim_lock *lock, bool irqs_off)
{
	bool were_off = irqs_disabled();

	sim_step("lock");
	current->irqs_off |= irqs_off;
	preempt_disable();
	acquire(lock);
	return were_off;
}

static void unspin(struct sim_lock *lock, bool irqs_off)
{
	sim_check(irqs_off || !in_hardirq(), "a hard interrupt enables interrupts");
	release(lock);
	current->irqs_off = irqs_off;
	current->preempt_count--;
	sim_step("unlock");
}

unsigned long sim_raw_lock(struct sim_lock *lock, bool irqs_off)
{
	unsigned long flags = spin(lock, irqs_off);

	if (current->raw_locks++) {
		sim_check(lock->class != current->outer_lock->class,
			  "two locks from %s are held together", lock->class);
	} else {
		sim_work = 0;
		current->outer_lock = lock;
		program_locked(lock);
	}
	return flags;
}

void sim_raw_unlock(struct sim_lock *lock, bool irqs_off)
{
	/* Hash chains that the seed has made long are not the module's fault. */
	if (sim.habits.hash_mask == UINT_MAX)
		sim.most_work = max(sim.most_work, sim_work);
	sim_check(sim.most_work <= SIM_MAX_WORK, "one hold of a raw lock does %u units of work",
		  sim_work);
	if (!--current->raw_locks)
		program_unlocked();
	unspin(lock, irqs_off);
}

unsigned long sim_spin_lock(struct sim_lock *lock, bool irqs_off)
{
	if (!sim_preempt_rt)
		return spin(lock, irqs_off);
	sim_check(preemptible(), "a spinlock is taken where PREEMPT_RT cannot sleep");
	sim_step("lock");
	acquire(lock);
	rcu_read_lock();
	return false;
}

void sim_spin_unlock(struct sim_lock *lock, bool irqs_off)
{
	if (!sim_preempt_rt) {
		unspin(lock, irqs_off);
		return;
	}
	release(lock);
	rcu_read_unlock();
}

void mutex_lock(struct mutex *mutex)
{
	might_sleep();
	sim_step("lock a mutex");
	acquire(&mutex->lock);
}

bool mutex_trylock(struct mutex *mutex)
{
	sim_step("try a mutex");
	if (mutex->lock.owner)
		return false;
	acquire(&mutex->lock);
	return true;
}

void mutex_unlock(struct mutex *mutex)
{
	release(&mutex->lock);
	sim_step("unlock a mutex");
}

void complete(struct completion *completion)
{
	sim_step("complete");
	completion->done++;
	sim_unblock_all(&completion->lock);
}

void wait_for_completion(struct completion *completion)
{
	might_sleep();
	sim_step("await a completion");
	while (!completion->done)
		sim_block(&completion->lock);
	completion->done--;
}
