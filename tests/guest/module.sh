#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Loading and unloading, and what an idle pool costs.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

threads_named() {
	cat /proc/[0-9]*/comm 2>/dev/null | grep -E "$1" | sort | xargs
}

no_threads_named() {
	equal "$(threads_named "$1")" ""
}

in_use_it_stays() {
	create held 1 1 1
	fails_with "unload|in use" rmmod kpool
	submit quick 1
	drain
	has completed=1
}

unloading_leaves_nothing() {
	local round

	for round in 1 2 3; do
		create "busy$round" 2 8 50
		submit churn 20 1
		submit timer 1 3600000
		eventually counts_to "$seen/ran" 40
		exec 3<"$sys/health"
		rmmod fixture kpool
		fails_with "No such device" eval "dd <&3"
		[ ! -e /sys/kernel/kpool ]
		[ ! -e /sys/kernel/debug/kpool ]
		[ ! -e /sys/kernel/tracing/events/kpool ]
		eventually no_threads_named '^busy|^kpool'
		modprobe fixture
	done
}

shared_pools_go_with_the_module() {
	local name

	no_threads_named '^system@'
	for name in $SHARED_POOLS; do
		adopt "$name"
		submit block 3
		reaches active=3
	done
	rmmod fixture kpool
	eventually no_threads_named '^system@|^kpool'
	modprobe fixture
}

bad_configuration_names_its_field() {
	fails_with "Invalid argument" create wrong 3 2 1
	logged 1 '^kpool: wrong: bad core_threads:'
	fails_with "Invalid argument" create '../%s%p' 1 1 1
	logged 1 '^kpool: bad name:'
	create twin 1 1 1
	fails_with "File exists" create twin 2 2 2
	equal "$(cd /sys/kernel/kpool && echo *)" "$SHARED_POOLS twin"
	has max_threads=1
}

# of_each_thread AWK-PROGRAM FILE: over the pool's workers and the module's threads.
of_each_thread() {
	{ worker_pids; pid_of 'kpool_.*'; } |
		sed "s|.*|/proc/&/$2|" | xargs awk "$1"
}

# The window is longer than the keep-alive, the stall timeout and the monitor's tick.
# shellcheck disable=SC2016
sleeps_through_a_second() {
	local switches='/ctxt_switches/ { sum += $2 } END { print sum }' before

	before=$(of_each_thread "$switches" status)
	sleep 1
	equal "$(of_each_thread "$switches" status)" "$before"
}

# The load average counts the states R and D.
# shellcheck disable=SC2016
idle_pool_costs_nothing() {
	create idle 4 8 10 keep_alive_ms=50 stall_timeout_ms=200
	submit sleep 12 1
	drain
	reaches threads=4 health=ok
	eventually sleeps_through_a_second
	of_each_thread '{ print $3 }' stat >/tmp/states
	matches 7 '^[IS]$' /tmp/states
}

pools_have_only_their_workers() {
	create bare 0 4 10
	create pair 2 4 10
	equal "$(threads_named '^(bare|pair|kpool_)')" \
		"kpool_freezer kpool_monitor kpool_spawner pair/0 pair/1"
}

# Field 41 of stat is the policy.
# shellcheck disable=SC2016
workers_have_their_class() {
	create normal 1 1 1
	equal "$(each_worker stat '{ print $41 }')" 0
	create fifo 1 3 1 sched_fifo=1
	submit block 3
	reaches active=3
	equal "$(each_worker stat '{ print $41 }')" 1
}

# Field 9 has the flags.
# shellcheck disable=SC2016
workers_have_their_scope() {
	local nofs=$((0x40000)) noio=$((0x80000)) scope=0 flag

	for flag in 0 $nofs $noio; do
		create "scope$scope" 1 1 1 alloc_scope=$scope
		equal $(($(each_worker stat '{ print $9 }') & (nofs | noio))) "$flag"
		scope=$((scope + 1))
	done
}

scenario "kpool cannot be unloaded under a pool" in_use_it_stays
scenario "unloading under load leaves no file or thread" unloading_leaves_nothing
scenario "shared pools have no thread at load, and leave none" shared_pools_go_with_the_module
scenario "a bad configuration is named in the log, and creates nothing" \
	bad_configuration_names_its_field
scenario "an idle pool adds no load and wakes no thread" idle_pool_costs_nothing
scenario "a pool has no thread but its workers" pools_have_only_their_workers
scenario "workers of a SCHED_FIFO pool are real-time" workers_have_their_class
scenario "workers run in the NOFS or NOIO scope" workers_have_their_scope
