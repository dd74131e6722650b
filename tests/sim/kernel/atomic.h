/* SPDX-License-Identifier: GPL-2.0 */
/* Accesses without a lock. Each is a step, and all are sequentially consistent. */
#ifndef SIM_KERNEL_ATOMIC_H
#define SIM_KERNEL_ATOMIC_H

/* A step: time passes, interrupts come in, and another thread may go on instead. */
void sim_step(const char *what);

/* The invariant checks are no part of the product, so nothing may happen during them. */
#ifdef SIM_CHECKER
#define sim_step(what)	((void)0)
#endif

/* Tells the program of a store, which is how it sees a task stop waiting. */
void program_stored(const void *address);

#define READ_ONCE(place)	(sim_step("load"), (typeof(place))(place))

#define WRITE_ONCE(place, value) ({		\
	__auto_type sim_place = &(place);	\
	typeof(place) sim_value = (value);	\
	sim_step("store");			\
	*sim_place = sim_value;			\
	program_stored(sim_place);		\
})

#define xchg(pointer, value) ({			\
	__auto_type sim_place = (pointer);	\
	typeof(*sim_place) sim_old;		\
	sim_step("exchange");			\
	sim_old = *sim_place;			\
	*sim_place = (value);			\
	program_stored(sim_place);		\
	sim_old;				\
})

#define try_cmpxchg(pointer, expected, value) ({	\
	__auto_type sim_place = (pointer);		\
	__auto_type sim_expected = (expected);		\
	typeof(*sim_place) sim_value = (value);		\
	bool sim_equal;					\
	sim_step("compare and exchange");		\
	sim_equal = *sim_place == *sim_expected;	\
	if (sim_equal)					\
		*sim_place = sim_value;			\
	else						\
		*sim_expected = *sim_place;		\
	program_stored(sim_place);			\
	sim_equal;					\
})

#define cmpxchg(pointer, expected, value) ({		\
	typeof(*(pointer)) sim_seen = (expected);	\
	try_cmpxchg(pointer, &sim_seen, value);		\
	sim_seen;					\
})

#define try_cmpxchg_acquire			try_cmpxchg
#define cmpxchg_acquire				cmpxchg
#define smp_load_acquire(pointer)		READ_ONCE(*(pointer))
#define smp_store_release(pointer, value)	WRITE_ONCE(*(pointer), value)
#define smp_mb()				sim_step("barrier")
#define smp_rmb()				sim_step("barrier")
#define smp_wmb()				sim_step("barrier")
#define data_race(expression)			(sim_step("load"), (expression))

typedef struct {
	int counter;
} atomic_t;

#define ATOMIC_INIT(value)		{ value }
#define atomic_read(atomic)		READ_ONCE((atomic)->counter)
#define atomic_set(atomic, value)	WRITE_ONCE((atomic)->counter, value)
#define atomic_add_return(n, atomic)	({ sim_step("add"); (atomic)->counter += (n); })
#define atomic_inc_return(atomic)	atomic_add_return(1, atomic)
#define atomic_xchg(atomic, value)	xchg(&(atomic)->counter, value)
#define atomic_inc(atomic)		((void)atomic_add_return(1, atomic))
#define atomic_dec(atomic)		((void)atomic_add_return(-1, atomic))
#define atomic_dec_and_test(atomic)	(!atomic_add_return(-1, atomic))
#define atomic_read_acquire		atomic_read
#define atomic_inc_return_release	atomic_inc_return

/* Returns what the bit was. */
static inline bool assign_bit(unsigned int bit, unsigned long *word, bool value)
{
	bool was;

	sim_step("change a bit");
	was = *word & BIT(bit);
	*word = (*word & ~BIT(bit)) | (value ? BIT(bit) : 0);
	return was;
}

#define test_and_set_bit(bit, word)	assign_bit(bit, word, true)

typedef atomic_t refcount_t;

#define refcount_set			atomic_set
#define refcount_read			atomic_read

static inline bool refcount_inc_not_zero(refcount_t *count)
{
	sim_step("get");
	return count->counter && ++count->counter;
}

static inline void refcount_inc(refcount_t *count)
{
	sim_check(refcount_inc_not_zero(count), "a reference is taken after the last has gone");
}

static inline bool refcount_dec_and_test(refcount_t *count)
{
	sim_step("put");
	sim_check(count->counter > 0, "a reference is dropped twice");
	return !--count->counter;
}

#endif /* SIM_KERNEL_ATOMIC_H */
