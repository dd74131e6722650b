/* SPDX-License-Identifier: GPL-2.0 */
/* The simulated machine, as the program and the machine's own parts see it. */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#define SIM_MAX_THREADS	1024

/* The work that one hold of a raw lock may do, where a visit to a list entry is 1. */
#define SIM_MAX_WORK		1000
#define SIM_WORK_OF_WAKE	4
/* How often in a row interrupt work may queue itself, which lets nothing else onto its CPU. */
#define SIM_MAX_RERUNS		16

#define USEC		((ktime_t)NSEC_PER_USEC)
#define MSEC		((ktime_t)NSEC_PER_MSEC)
#define SEC		((ktime_t)NSEC_PER_SEC)
#define NEVER		KTIME_MAX

/* src/ hashes and sorts by address, so a replay needs the same addresses. */
#define SIM_STACKS	0x200000000000UL
#define SIM_HEAP	0x210000000000UL
#define SIM_CELLS	0x220000000000UL

/* How a seed's machine behaves. Odds of N mean once in N, and odds of 0 never. */
struct sim_habits {
	bool by_rank;			/* the highest rank runs, and not one at random */
	unsigned int run_length;	/* the mean number of steps between two choices */
	unsigned int step_ns;
	unsigned int leap_odds;		/* at a choice, time leaps */
	unsigned int linger_odds;	/* as a timer goes off, the CPU is slow for a while */
	unsigned int stumble_odds;	/* the same at a choice */
	unsigned int race_odds;		/* a timer that is being stopped goes off instead */
	unsigned int starve_odds;	/* at a choice, the thread is kept off the CPUs */
	unsigned int late_wake_odds;	/* the same at a wake-up, for either thread */
	unsigned int stray_wake_odds;	/* at a choice, some thread is woken for nothing */
	unsigned int resched_odds;	/* need_resched() turns true */
	unsigned int no_memory_odds;
	unsigned int hash_mask;
	bool reuse_ids;			/* cyclic ids have wrapped around */
	bool thaw_wakes;		/* a thaw wakes every sleeper, as on Linux 6.1 */
};

struct sim_cpu {
	struct task_struct *thread;	/* the one that is on it */
	struct list_head pending[SIM_AT_ONCE];
	struct task_struct *handlers[SIM_AT_ONCE];
	unsigned int reruns;
};

/* The kind of pool to count, if that is what runs in place of a random program. */
enum sim_scaling {
	SIM_SCALING_PLAIN = 1,
	SIM_SCALING_SHARDED,
};

struct sim_machine {
	u64 seed, random;
	u64 step, trace_from;
	struct sim_habits habits;
	int paused;			/* while this is set there are no steps */
	bool resting;			/* the checks at rest are looking at the pools */
	ktime_t next_event;
	ktime_t overdue_until;		/* a timer that was due at once waits for this tick */
	ktime_t freezer_began_at;	/* when it came to kernel threads */
	ktime_t freezer_pass_at;	/* when the freezer last began to wake threads */
	ktime_t no_memory_at;		/* when an allocation last failed */
	unsigned int freezable_items;	/* work items that are running, and that it waits for */
	unsigned int nr_starved, nr_blocked;
	unsigned int nr_unjoined;	/* threads of the module that await kthread_stop() */
	u64 last_exit;			/* the step */
	unsigned int nr_slots;
	unsigned int most_work;		/* in one hold of a raw lock */
	enum sim_scaling scaling;
	bool counting;
	unsigned long most_acquisitions;	/* of any one lock, while they are counted */
	unsigned int nr_blocks;		/* from kmalloc(), and not freed */
	unsigned int package_bits;	/* those of a CPU's number that tell its package */
	unsigned int sibling_bits;	/* and those that tell it from its siblings */
	u64 emptied;			/* a CPU that is about to go offline */
	u64 interrupted;		/* the CPUs that have an interrupt pending */
	struct task_struct *threads[SIM_MAX_THREADS];
	struct sim_cpu cpus[SIM_MAX_CPUS];
};

extern struct sim_machine sim;

/* random.c */
u64 sim_random(void);
unsigned int sim_below(unsigned int limit);
bool sim_one_in(unsigned int odds);
ktime_t sim_time_up_to(ktime_t longest);
unsigned int sim_cpu_of(u64 cpus);

#define sim_pick(...) ({				\
	static const long choices[] = { __VA_ARGS__ };	\
	choices[sim_below(ARRAY_SIZE(choices))];	\
})

/* boot.c */
void sim_map(uintptr_t address, size_t size);
void sim_run(u64 seed, unsigned int cpus);

/* log.c */
__printf(1, 2) void sim_print_note(const char *format, ...);
void sim_print_step(const char *what);
void sim_print_threads(void);

#define sim_tracing()	unlikely(sim.step >= sim.trace_from)
#define sim_note(...)	(sim_tracing() ? sim_print_note(__VA_ARGS__) : (void)0)

/* stack.c */
void sim_stacks_init(void);
void sim_swap_stacks(void **save, void *load);
void sim_stack_prepare(struct task_struct *thread, void (*entry)(void));
void sim_stack_entered(void);
void sim_stack_switch(struct task_struct *next);
bool sim_stack_holds(const struct task_struct *thread, const void *address);
void sim_stack_clean(struct task_struct *thread);

/* sched.c */
extern struct task_struct sim_host;
void sim_schedule_all(void);
void sim_halt(void);
void sim_make_ready(struct task_struct *thread);
void sim_stop_running(bool keep_cpu);
void sim_leave_cpu(struct task_struct *thread);
void sim_starve(struct task_struct *thread, ktime_t time);
void sim_maybe_starve(unsigned int odds);
bool sim_preemptible(const struct task_struct *thread);
void sim_yield(void);
void sim_linger(void);

/* sleep.c */
bool sim_wake(struct task_struct *thread, unsigned int states);
void sim_sleep_until(ktime_t when);
void sim_sleep(ktime_t time);
void sim_block(struct sim_lock *lock);
void sim_unblock_all(struct sim_lock *lock);
void sim_signal(struct task_struct *thread, bool fatal);

/* thread.c */
struct task_struct *sim_thread(int (*function)(void *data), void *data, const char *name);
void sim_set_cpus(struct task_struct *thread, u64 cpus);

/* events.c */
void sim_events_init(void);
void sim_event_start(struct sim_event *event, ktime_t when);
void sim_event_raise(struct sim_event *event, unsigned int cpu);
bool sim_event_cancel(struct sim_event *event);
int sim_event_cpu(const struct sim_event *event);
void sim_check_no_events_in(const void *object, size_t size);
void sim_expire_events(void);
void sim_take_interrupts(void);
void sim_wake_handler(unsigned int cpu, enum sim_level level);
ktime_t sim_next_interrupt(void);
ktime_t sim_time_of_jiffy(unsigned long jiffy);

/* heap.c */
void sim_heap_init(void);
void sim_heap_reset(void);
void *sim_alloc(size_t size);
size_t sim_size_of(const void *object);
void sim_free(const void *object);
void sim_check_leaks(void);

/* rcu.c */
void sim_rcu_init(void);

/* hotplug.c */
void sim_update_topology(void);
void sim_toggle_cpu(unsigned int cpu);

/* freezer.c */
bool sim_freeze(bool kernel_too, ktime_t patience);
void sim_thaw(void);

/* The linker's names for the ends of all variables, the simulator's and those of src/. */
extern char __data_start[], _end[];

/* main.c; the sanitizers call these by name */
const char *__asan_default_options(void);
void __asan_on_error(void);
void __ubsan_on_report(void);

/* What the machine needs from the program. */
int program_main(void *unused);
void program_at_rest(ktime_t until);
void program_locked(struct sim_lock *lock);
void program_unlocked(void);
void program_yields(void);
void program_sleeps(void);
void program_allocates(void);
int program_spawns(const char *name);
void program_logged(const char *line);
bool program_expects(const char *warning);

#endif /* SIM_MACHINE_H */
