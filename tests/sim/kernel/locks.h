/* SPDX-License-Identifier: GPL-2.0 */
/* Locks and RCU. Of lockdep there are only the assertions, and they are always on. */
#ifndef SIM_KERNEL_LOCKS_H
#define SIM_KERNEL_LOCKS_H

typedef struct {
	struct sim_lock lock;
} raw_spinlock_t;

typedef struct {
	struct sim_lock lock;
} spinlock_t;

struct mutex {
	struct sim_lock lock;
};

#define DEFINE_RAW_SPINLOCK(name)	raw_spinlock_t name
#define DEFINE_SPINLOCK(name)		spinlock_t name
#define DEFINE_MUTEX(name)		struct mutex name
#define raw_spin_lock_init(any) \
	((any)->lock = (struct sim_lock){ .class = __FILE__ ":" __stringify(__LINE__) })
#define spin_lock_init			raw_spin_lock_init
#define mutex_init			raw_spin_lock_init
#define mutex_destroy(mutex)		sim_check(!(mutex)->lock.owner, "a held mutex is destroyed")

unsigned long sim_raw_lock(struct sim_lock *lock, bool irqs_off);
void sim_raw_unlock(struct sim_lock *lock, bool irqs_off);
unsigned long sim_spin_lock(struct sim_lock *lock, bool irqs_off);
void sim_spin_unlock(struct sim_lock *lock, bool irqs_off);
void mutex_lock(struct mutex *mutex);
bool mutex_trylock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);

#define raw_spin_lock(raw)			((void)sim_raw_lock(&(raw)->lock, false))
#define raw_spin_lock_irq(raw)			((void)sim_raw_lock(&(raw)->lock, true))
#define raw_spin_lock_irqsave(raw, flags)	((flags) = sim_raw_lock(&(raw)->lock, true))
#define raw_spin_is_locked(raw)			(!!(raw)->lock.owner)
#define udelay(us)				sim_step("spin")
#define raw_spin_unlock(raw)			sim_raw_unlock(&(raw)->lock, irqs_disabled())
#define raw_spin_unlock_irq(raw)		sim_raw_unlock(&(raw)->lock, false)
#define raw_spin_unlock_irqrestore(raw, flags)	sim_raw_unlock(&(raw)->lock, flags)
#define spin_lock(spin)				((void)sim_spin_lock(&(spin)->lock, false))
#define spin_lock_irqsave(spin, flags)		((flags) = sim_spin_lock(&(spin)->lock, true))
#define spin_unlock(spin)			sim_spin_unlock(&(spin)->lock, irqs_disabled())
#define spin_unlock_irqrestore(spin, flags)	sim_spin_unlock(&(spin)->lock, flags)

struct completion {
	struct sim_lock lock;
	unsigned int done;
};

#define DECLARE_COMPLETION(name)	struct completion name

void complete(struct completion *completion);
void wait_for_completion(struct completion *completion);

struct lock_class_key {
};

#define lockdep_assert_held(any) \
	sim_check((any)->lock.owner == current, "%s() needs %s", __func__, #any)
#define lockdep_assert_not_held(any) \
	sim_check((any)->lock.owner != current, "%s() must not hold %s", __func__, #any)
#define lockdep_is_held(any)			((any)->lock.owner == current)
#define lockdep_init_map(map, name, key, sub)	((void)0)
#define lockdep_depth(thread)			0
#define debug_show_held_locks(thread)		((void)0)

#define rcu_preempt_depth()			(current->rcu_depth)
#define rcu_read_lock()				((void)current->rcu_depth++)
#define rcu_dereference				READ_ONCE
#define rcu_assign_pointer			WRITE_ONCE
#define rcu_access_pointer			READ_ONCE
#define rcu_replace_pointer(place, value, safe)	xchg(&(place), value)
#define kfree_rcu(object, member)		sim_call_rcu(&(object)->member, NULL, object)
#define call_rcu(head, function)		sim_call_rcu(head, function, NULL)

void rcu_read_unlock(void);
void synchronize_rcu(void);
void rcu_barrier(void);
void sim_call_rcu(struct rcu_head *head, void (*function)(struct rcu_head *head), void *object);

/* Only the spawn hook uses SRCU, and the simulator makes spawns fail without it. */
#define DEFINE_STATIC_SRCU(name)		static int name
#define srcu_read_lock(srcu)			(*(srcu))
#define srcu_read_unlock(srcu, index)		((void)(index))
#define synchronize_srcu(srcu)			might_sleep()

#endif /* SIM_KERNEL_LOCKS_H */
