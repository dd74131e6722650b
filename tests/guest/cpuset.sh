#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Workers and a cpuset partition that isolates the last CPU. placement.sh adds isolcpus= and nodes.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh tests/guest/cpus_lib.sh
# shellcheck source=tests/guest/cpus_lib.sh
. /files/cpus_lib.sh

last=$((CPUS - 1))
all=$(((1 << CPUS) - 1))
apart=$((1 << last))
rest=$((all - apart))

# Without a task to start, and so without help from the worker.
workers_have() {
	# shellcheck disable=SC2016
	equal $((0x$(each_worker status '/^Cpus_allowed:/ { print $2 }'))) "$1"
}

# Linux 7 tells a module nothing, and moves only the kthreads that can never refuse taskset.
# There each worker has to leave by itself, which the tasks that follow check.
the_kernel_moves_them() {
	[ "$(uname -r | cut -d. -f1)" -ge 7 ] || eventually workers_have $rest
}

workers_have_every_cpu() {
	create default 2 4 10
	tasks_allowed 4 $all
}

idle_and_new_workers_leave_and_return() {
	create default 2 8 10
	tasks_allowed 2 $all
	isolate $last
	the_kernel_moves_them
	tasks_allowed 2 $rest
	tasks_allowed 4 $rest
	workers_have $rest
	rejoin
	tasks_allowed 4 $all
	tasks_allowed 6 $all
}

busy_workers_leave_and_return() {
	create default 0 4 10
	submit block 2
	submit churn 2 1
	reaches threads_created=4
	isolate $last
	the_kernel_moves_them
	drain
	reaches in_flight=0
	tasks_allowed 4 $rest
	submit block 4
	reaches active=4
	rejoin
	drain
	tasks_allowed 4 $all
}

# later_pools [COMMAND...]: the command runs once the CPU is isolated.
later_pools() {
	isolate $last
	"$@"
	create lazy 0 2 10
	tasks_allowed 2 $rest
	create eager 2 2 10
	workers_have $rest
	rejoin
	tasks_allowed 2 $all
	use lazy
	tasks_allowed 2 $all
}

reload() {
	rmmod fixture kpool
	modprobe fixture
}

# survives BITS COMMAND...: the command gives the pool "own" those CPUs.
survives() {
	local bits="$1"

	shift
	"$@"
	tasks_allowed 2 "$bits"
	isolate $last
	tasks_allowed 2 "$bits"
	tasks_allowed 4 "$bits"
	submit block 4
	reaches active=4
	rejoin
	drain
	tasks_allowed 6 "$bits"
}

create_own() {
	create own 2 6 10 "$1"
}

tune_own() {
	create own 2 6 10
	put "$sys/cpulist" "$1"
}

given_an_isolated_cpu() {
	create late 2 4 10
	isolate $last
	put "$sys/cpulist" $last
	tasks_allowed 4 $apart
	create early 2 4 10 cpumask=$last
	tasks_allowed 4 $apart
}

cpu_scenario "with no partition, workers have every CPU" workers_have_every_cpu
# A lone CPU cannot be isolated.
[ "$CPUS" != 1 ] || exit 0
cpu_scenario "idle and new workers leave an isolated CPU, and return" \
	idle_and_new_workers_leave_and_return
cpu_scenario "busy workers leave it, and return" busy_workers_leave_and_return
cpu_scenario "pools created meanwhile keep off it" later_pools true
cpu_scenario "they do so too if kpool is loaded meanwhile" later_pools reload
cpu_scenario "a pool's own mask of that CPU survives" survives $apart create_own cpumask=$last
cpu_scenario "a pool's own mask of another CPU survives" survives 1 create_own cpumask=0
cpu_scenario "a mask of every CPU, set later, survives" survives $all tune_own 0-$last
cpu_scenario "a mask from worker_setup of that CPU survives" survives $apart create_own setup_cpu=$last
cpu_scenario "a mask from worker_setup of another CPU survives" survives 1 create_own setup_cpu=0
cpu_scenario "a pool can be given a CPU that is isolated already" given_an_isolated_cpu
