// SPDX-License-Identifier: GPL-2.0
/* RCU, with grace periods that end as early as they may, to show up a reader outside one. */
#include "machine.h"

static LIST_HEAD(callbacks);
static struct task_struct *rcu_thread;
static struct sim_lock idle;

void rcu_read_unlock(void)
{
	sim_check(current->rcu_depth-- > 0, "an RCU section ends twice");
	sim_step("leave RCU");
}

static bool is_reading(const struct task_struct *thread)
{
	return thread && (thread->rcu_depth || !sim_preemptible(thread));
}

void synchronize_rcu(void)
{
	might_sleep();
	sim_step("begin a grace period");
	for (unsigned int slot = 0; slot < sim.nr_slots; slot++)
		while (is_reading(sim.threads[slot]))
			cpu_relax();
}

/* Without a step. With no @function, @object is freed. */
void sim_call_rcu(struct rcu_head *head, void (*function)(struct rcu_head *head), void *object)
{
	if (object)
		sim_check_no_events_in(object, sim_size_of(object));
	head->function = function;
	head->object = object;
	list_add_tail(&head->node, &callbacks);
	sim_wake(rcu_thread, TASK_NORMAL);
}

void rcu_barrier(void)
{
	might_sleep();
	while (!list_empty(&callbacks))
		sim_block(&idle);
}

static int rcu_main(void *unused)
{
	struct rcu_head *head;

	for (;;) {
		while ((head = list_first_entry_or_null(&callbacks, struct rcu_head, node))) {
			synchronize_rcu();
			list_del(&head->node);
			if (head->function)
				head->function(head);
			else
				kfree(head->object);
		}
		sim_unblock_all(&idle);
		__set_current_state(TASK_IDLE);
		schedule();
	}
	return 0;
}

void sim_rcu_init(void)
{
	rcu_thread = sim_thread(rcu_main, NULL, "rcu");
	rcu_thread->cpus_mask.bits = 1;
	rcu_thread->per_cpu = true;
}
