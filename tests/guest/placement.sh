#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Where workers run. Node 0 has CPUs 0-1, node 1 has 2-3, and CPU 3 is isolated.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh tests/guest/cpus_lib.sh
# test-programs: tests/guest/set_fifo.c
# test-cpus: 4
# test-numa: 2
# test-cmdline: isolcpus=3
# test-expect: ^BUG: kpool: leaky: fixture_leaky_room
# shellcheck source=tests/guest/cpus_lib.sh
. /files/cpus_lib.sh

# tasks_run_within BITS
tasks_run_within() {
	put "$seen/cpus" 0
	submit sleep 20 1
	drain
	counts_to "$seen/cpus" 1
	equal $(($(cat "$seen/cpus") & ~$1)) 0
}

default_avoids_isolated_cpus() {
	local thread

	create default 1 6 50
	has cpulist=0-2
	grow_to 6
	workers_allowed 0-2
	tasks_run_within 0x7
	for thread in kpool_spawner kpool_monitor; do
		thread_allowed $thread 0-2
	done
}

mask_holds_across_growth() {
	create chosen 1 8 50 cpumask=3
	grow_to 4
	workers_allowed 3
	tasks_run_within 0x8
	put "$sys/cpulist" 1-2
	workers_allowed 1-2
	grow_to 8
	workers_allowed 1-2
	tasks_run_within 0x6
}

mask_holds_across_hotplug() {
	create bystander 1 1 1
	create plugged 2 6 50 cpumask=2
	submit churn 2 1
	set_online 2 0
	has cpulist=2
	workers_allowed 0-1
	fixture release plugged
	grow_to 4
	tasks_run_within 0x3
	fails_with "Invalid argument" put /sys/kernel/kpool/bystander/cpulist 2

	set_online 2 1
	workers_allowed 2
	grow_to 6
	workers_allowed 2
	tasks_run_within 0x4
	use bystander
	workers_allowed 0-2
}

offline_cpu_joins_later() {
	set_online 1 0
	create early 2 2 50 cpumask=0-1
	create early_node 2 2 50 node=0
	set_online 1 1
	workers_allowed 0-1
	use early
	workers_allowed 0-1
}

# on_node NODE CPUS BITS CREATOR: made from a CPU of the other node.
on_node() {
	taskset -c "$4" sh -c "echo create local core_threads=1 max_threads=4 queue_capacity=50 \
		node=$1 >/sys/kernel/debug/fixture/control"
	use local
	has "cpulist=$2"
	grow_to 4
	workers_allowed "$2"
	tasks_run_within "$3"
	reads "$seen/nodes" $((1 << $1))
}

refuses_missing_node() {
	fails_with "Invalid argument" create nowhere 1 1 1 node=2
	logged 1 '^kpool: nowhere: bad node:'
}

# The kernel gives each thread that it moves every CPU outside the partition, with CPU 3.
defaults_hold_across_a_partition() {
	create default 2 6 10
	create node0 2 6 10 node=0
	create node1 2 6 10 node=1
	isolate 1
	allowed_by_pool 4 0x5 0x1 0x4
	rejoin
	allowed_by_pool 6 0x7 0x3 0x4
}

# allowed_by_pool COUNT DEFAULT NODE0 NODE1
allowed_by_pool() {
	use default
	tasks_allowed "$1" "$2"
	use node0
	tasks_allowed "$1" "$3"
	use node1
	tasks_allowed "$1" "$4"
}

a_node_with_no_cpu_left_borrows() {
	create node1 2 4 10 node=1
	isolate 2
	tasks_allowed 4 0x3
	rejoin
	tasks_allowed 4 0x4
}

a_partition_holds_across_hotplug() {
	create default 2 6 10
	create homeless 2 6 10 cpumask=2
	isolate 1
	set_online 2 0
	tasks_allowed 4 0x1
	use default
	tasks_allowed 4 0x1
	set_online 2 1
	tasks_allowed 6 0x5
	use homeless
	tasks_allowed 6 0x4
}

taskset_moves_no_task_out() {
	create default 1 1 10
	taskset -p 8 "$(worker_pids)"
	tasks_allowed 1 0x7
	create own 1 1 10 cpumask=1
	fails_with "Invalid argument" taskset -p 1 "$(worker_pids)"
	tasks_allowed 1 0x2
}

# On PREEMPT_RT a CPU's RCU and timer threads are below the workers, and hotplug needs them.
raise_kernel_threads() {
	local pid

	for pid in $(pid_of "rcuc/$1") $(pid_of "ktimers/$1"); do
		set_fifo "$pid"
	done
}

# When CPU 2 goes offline, the kernel can move its own threads to the isolated CPU of that node,
# where no balancing finds them again. A hog there would then stop every new thread and grace period.
fetch_kernel_threads_back() {
	local pid

	for pid in $(pid_of kthreadd) $(pid_of rcu_preempt); do
		taskset -p 7 "$pid" >/dev/null
		# A sleeping thread moves only when it wakes, so both have to run before they are free.
		eventually last_ran_off_cpu_3 "$pid"
		taskset -p f "$pid" >/dev/null
	done
}

# last_ran_off_cpu_3 PID: a new pool makes kthreadd run, and its end makes a grace period.
last_ran_off_cpu_3() {
	create waker 1 1 1
	fixture destroy waker
	[ "$(cut -d' ' -f39 "/proc/$1/stat")" != 3 ]
}

# a_hog_holds_nothing_up CPU: the pool's later workers wait behind its first. That one gives up in
# the end, so all has to be done while no task has completed.
a_hog_holds_nothing_up() {
	fetch_kernel_threads_back
	raise_kernel_threads "$1"
	create bystander 1 4 10 stall_timeout_ms=100
	create hog 1 4 10 sched_fifo=1 "cpumask=$1"
	submit spin 1 $((PATIENCE * 1000))
	sees ran=1
	submit quick 3
	eventually thread_exists hog/1

	create newcomer 2 4 10
	grow_to 4
	put "$sys/cpulist" 0
	put "$sys/nice" 3
	tasks_allowed 4 0x1
	fixture destroy newcomer
	use bystander
	submit block 5
	eventually logged 1 '^kpool: bystander: stalled'
	drain
	set_online 1 0
	set_online 1 1

	use hog
	put "$sys/cpulist" "$1"
	cat "$sys/cpulist" "$debug/workers"
	has completed=0
	drain
	has completed=4
}

an_unmovable_task_holds_up_only_its_setter() {
	local setter

	create bystander 1 1 10 stall_timeout_ms=100
	create stuck 1 1 10 cpumask=1
	submit stay 1 20000
	sees ran=1
	put "$sys/cpulist" 0 &
	setter=$!
	eventually workers_allowed 0

	use bystander
	put "$sys/nice" 3
	submit block 2
	eventually logged 1 '^kpool: bystander: stalled'
	set_online 2 0
	workers_allowed 0-1
	set_online 2 1
	workers_allowed 0-2

	use stuck
	has completed=0
	drain
	wait $setter
	tasks_allowed 1 0x1
}

a_task_ends_before_its_worker_goes_back() {
	raise_kernel_threads 2
	create strayed 1 1 10 sched_fifo=1 cpumask=2
	create hog 1 1 10 sched_fifo=1 cpumask=2
	use strayed
	submit stray 1
	sees ran=1
	use hog
	submit spin 1 20000
	sees ran=1
	fixture release strayed
	fixture flush strayed
	has completed=0
	drain
	use strayed
	tasks_allowed 1 0x4
}

# shellcheck disable=SC2016
on_room_leaves_nothing_behind() {
	create leaky 1 1 1 leaky_room=1 quiet_rejections=1
	submit block 3
	saw refused=1
	drain
	logged 1 '^BUG: kpool: leaky: fixture_leaky_room .*leaked alloc-scope'
	equal "$(each_worker stat '{ print $19 }')" 0
}

spawner_returns_after_a_partition() {
	create default 1 2 10
	isolate 1
	rejoin
	grow_to 2
	thread_allowed kpool_spawner 0-2
}

DEFAULT=/sys/module/kpool/parameters/default_cpulist

# default_scenario NAME COMMAND...: a cpu_scenario that may write the parameter.
default_scenario() {
	local name="$1"

	shift
	cpu_scenario "$name" "$@"
	put $DEFAULT all
}

default_reaches_present_and_future_pools() {
	reads $DEFAULT 0-3
	create busy 2 2 10
	submit block 2
	reaches active=2
	create idle 2 4 10
	put $DEFAULT 1-3
	reads $DEFAULT 1-3
	workers_allowed 1-2
	use busy
	workers_allowed 1-2
	create later 1 4 10
	has cpulist=1-2
	tasks_allowed 4 0x6
	thread_allowed kpool_spawner 1-2
	adopt system@unbound
	has cpulist=1-2
	tasks_run_within 0x6

	put $DEFAULT all
	use later
	workers_allowed 0-2
	has cpulist=0-2
}

# Or a hog on a CPU that the write has set free would keep every pool from growing.
default_moves_idle_helpers() {
	local list

	for list in 1 0; do
		put $DEFAULT $list
		eventually thread_allowed kpool_spawner $list
		eventually thread_allowed kpool_monitor $list
	done
}

default_leaves_chosen_cpus_alone() {
	create given 1 1 10 cpumask=2-3
	create hooked 1 1 10 setup_cpu=2
	create pinned 1 1 10 sharding=4
	put $DEFAULT 0
	equal "$(each_worker status "$allowed" | xargs)" "0 1 2 3"
	use given
	tasks_allowed 1 0xc
	use hooked
	tasks_allowed 1 0x4
	create later 1 1 10 sharding=4
	has shards=4 cpulist=0-3
}

default_narrows_nodes_and_shards() {
	create node0 1 1 10 node=0
	create node1 1 1 10 node=1
	create by_node 2 2 10 sharding=1
	create by_cpu 3 3 10 sharding=3
	put $DEFAULT 1
	for pool in node0 node1 by_node by_cpu; do
		use $pool
		workers_allowed 1
	done
	has shards=3
	tasks_allowed 3 0x2

	put $DEFAULT 1-2
	use node0
	workers_allowed 1
	use node1
	workers_allowed 2
	use by_cpu
	equal "$(each_worker status "$allowed" | xargs)" "1 1-2 2"
	create later 4 4 10 sharding=3
	has shards=2
}

default_holds_across_hotplug() {
	create homeless 1 1 10 cpumask=2
	create default 2 2 10
	put $DEFAULT 1
	set_online 2 0
	use homeless
	workers_allowed 1
	set_online 2 1
	eventually thread_allowed kpool_spawner 1
	use default
	set_online 1 0
	reads $DEFAULT 1
	workers_allowed 0,2
	create later 1 1 10
	thread_allowed kpool_spawner 0-2
	use default
	put $DEFAULT 1-2
	workers_allowed 2
	set_online 1 1
	workers_allowed 1-2
}

default_waits_for_no_unmovable_task() {
	create stuck 1 1 10
	create bystander 1 1 10
	put $DEFAULT 1
	use stuck
	submit stay 1 20000
	sees ran=1
	put $DEFAULT 0
	put $DEFAULT 2
	has completed=0
	use bystander
	workers_allowed 2
	use stuck
	drain
	tasks_allowed 1 0x4
}

# From Linux 6.2 the kernel narrows each later mask of the worker to what taskset gave it.
default_waits_for_none_after_taskset() {
	create stuck 1 1 10
	put $DEFAULT 1
	taskset -p 3 "$(worker_pids)"
	submit stay 1 20000
	sees ran=1
	put $DEFAULT 0,2
	has completed=0
	set_online 2 0
	set_online 2 1
	has completed=0
	drain
}

default_is_safe_beside_hotplug_and_destroy() {
	local writer

	create tuned 2 6 20 keep_alive_ms=1
	submit churn 2 1
	fixture start tuned create
	touch /tmp/writing
	while [ -e /tmp/writing ]; do
		put $DEFAULT 0,2
		put $DEFAULT 0-1
	done &
	writer=$!
	for _ in 1 2 3; do
		set_online 2 0
		set_online 2 1
	done
	eventually counts_to "$seen/create_rounds" 3
	rm /tmp/writing
	wait $writer
	fixture stop tuned
	fixture release tuned
	reaches in_flight=0
	tasks_allowed 6 0x3
}

# default_refuses ERROR WHY VALUE...
default_refuses() {
	local error="$1" why="$2" value

	shift 2
	for value; do
		dmesg -c >/dev/null
		fails_with "$error" put $DEFAULT "$value"
		logged 1 "^kpool: bad default_cpulist: $why"
	done
}

default_refuses_bad_lists() {
	create default 1 1 10
	put $DEFAULT "$(printf ' 0 - 1\r')"
	default_refuses "Invalid argument" 'is empty' '' ' '
	default_refuses "Invalid argument" 'must be a list' x 1-0
	default_refuses "Invalid argument" 'looks like a hexadecimal mask' f 00000003
	default_refuses "out of range" 'has a CPU that does not exist' 4 0-99999
	default_refuses "Invalid argument" 'has only isolated CPUs online; must have one of 0-2$' 3
	set_online 2 0
	default_refuses "Invalid argument" 'has no online CPU' 2
	default_refuses "Invalid argument" 'has only isolated CPUs online' 2-3
	fails_with "Permission denied" as_nobody "echo 0 >$DEFAULT"
	reads $DEFAULT 0-1
	workers_allowed 0-1
}

default_is_taken_at_load() {
	local thread

	rmmod fixture kpool
	fails_with . modprobe kpool default_cpulist=3
	dmesg | grep -q 'kpool: bad default_cpulist: has only isolated'
	[ ! -e /sys/kernel/kpool ]
	modprobe kpool default_cpulist=0,2
	modprobe fixture
	reads $DEFAULT 0,2
	for thread in kpool_spawner kpool_monitor kpool_freezer; do
		thread_allowed $thread 0,2
	done
	create default 1 2 10
	tasks_allowed 2 0x5
}

default_yields_to_a_partition() {
	create default 2 2 10
	put $DEFAULT 1-2
	isolate 1
	tasks_allowed 2 0x4
	default_refuses "Invalid argument" 'has only isolated CPUs online' 1
	rejoin
	tasks_allowed 2 0x6
}

cpu_scenario "the default mask leaves isolated CPUs alone" default_avoids_isolated_cpus
cpu_scenario "a mask holds across growth, and changes live" mask_holds_across_growth
cpu_scenario "a pool on node 0 has its CPUs and its memory there" on_node 0 0-1 0x3 2
cpu_scenario "a pool on node 1 has its CPUs and its memory there" on_node 1 2 0x4 0
cpu_scenario "a node that does not exist is refused" refuses_missing_node
cpu_scenario "a mask holds across CPU hotplug" mask_holds_across_hotplug
cpu_scenario "a CPU that was offline at creation is used later" offline_cpu_joins_later
cpu_scenario "a growing SCHED_FIFO pool that hogs a CPU holds nothing up" a_hog_holds_nothing_up 2
cpu_scenario "nor does one that hogs an isolated CPU" a_hog_holds_nothing_up 3
cpu_scenario "a task that cannot be moved holds up only its pool's setter" \
	an_unmovable_task_holds_up_only_its_setter
cpu_scenario "a task ends before its worker goes back behind a hog" \
	a_task_ends_before_its_worker_goes_back
cpu_scenario "on_room leaves nothing behind on a worker" on_room_leaves_nothing_behind
default_scenario "default_cpulist reaches present and future pools" \
	default_reaches_present_and_future_pools
default_scenario "it moves the idle spawner and monitor" default_moves_idle_helpers
default_scenario "it leaves alone pools that are pinned or have CPUs" default_leaves_chosen_cpus_alone
default_scenario "it narrows nodes and shards" default_narrows_nodes_and_shards
default_scenario "it holds across CPU hotplug" default_holds_across_hotplug
default_scenario "it waits for no task that cannot be moved" default_waits_for_no_unmovable_task
default_scenario "nor for one whose worker has been through taskset" \
	default_waits_for_none_after_taskset
default_scenario "it is safe beside hotplug, create and destroy" \
	default_is_safe_beside_hotplug_and_destroy
default_scenario "it refuses a bad list with its cause" default_refuses_bad_lists
default_scenario "it can be given when the module is loaded" default_is_taken_at_load
# Last, since a partition lets kthreadd onto CPU 3 for good, where a hog could starve it.
cpu_scenario "isolcpus= and nodes hold across a cpuset partition" defaults_hold_across_a_partition
cpu_scenario "the spawner leaves isolated CPUs after a partition" spawner_returns_after_a_partition
cpu_scenario "a pool whose node is all isolated uses the other CPUs" a_node_with_no_cpu_left_borrows
cpu_scenario "a cpuset partition holds across CPU hotplug" a_partition_holds_across_hotplug
default_scenario "default_cpulist yields to a cpuset partition" default_yields_to_a_partition
cpu_scenario "taskset moves no task out of its pool's CPUs" taskset_moves_no_task_out
