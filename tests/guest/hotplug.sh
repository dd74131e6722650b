#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The setters, create, growth and destroy while CPUs go off and on line. fixture/roles.c has them.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh tests/guest/cpus_lib.sh
# test-kernel: any
# test-timeout: 900
# shellcheck source=tests/guest/cpus_lib.sh
. /files/cpus_lib.sh

cycles=2
[ -z "$FULL" ] || cycles=10

# all_go_on ROLE...
all_go_on() {
	local role rounds

	for role; do
		read -r rounds <"$seen/${role}_rounds"
		eventually counts_to "$seen/${role}_rounds" $((rounds + 1))
	done
}

# set_all_online 0|1: but for CPU 0.
set_all_online() {
	local cpu

	for cpu in $(seq $((CPUS - 1))); do
		set_online "$cpu" "$1"
	done
}

# set_last_online 0|1
set_last_online() {
	[ "$CPUS" = 1 ] || set_online $((CPUS - 1)) "$1"
}

# Workers that wait for a CPU are those that a new mask can move to a dying one.
masks_beside_hotplug() {
	local name

	for name in one two tuned; do
		create $name 3 6 20 nice=19
		submit spin 3
		sees ran=3
	done
	for name in one two tuned; do
		fixture start $name shuffle
	done
	for _ in $(seq $((cycles * 4))); do
		set_last_online 0
		set_last_online 1
	done
	all_go_on shuffle
	fixture destroy one
	fixture destroy two
	ends_well
}

# beside_hotplug ROLE...
beside_hotplug() {
	local role

	create tuned 2 6 20 keep_alive_ms=1
	submit churn 2 1
	for role; do
		fixture start tuned "$role"
	done
	for _ in $(seq $cycles); do
		set_all_online 0
		all_go_on "$@"
		set_all_online 1
		all_go_on "$@"
	done
	ends_well
}

ends_well() {
	fixture stop tuned
	fixture release tuned
	reaches in_flight=0
	saw "ran=$(cat "$seen/accepted")" refused=0

	# No worker has been left behind, or has slipped off the pool's books.
	put "$sys/keep_alive_ms" 600000
	put "$sys/cpulist" $((CPUS - 1))
	put "$sys/nice" 7
	tasks_allowed 6 $((1 << (CPUS - 1)))
	eventually workers_are_nice 7
}

workers_are_nice() {
	# shellcheck disable=SC2016
	equal "$(each_worker stat '{ print $19 }')" "$1"
}

cpu_scenario "no mask moves a worker to a dying CPU" masks_beside_hotplug
cpu_scenario "the setters, growth, create and destroy are safe beside hotplug" \
	beside_hotplug tune tune_inside grow create
cpu_scenario "so are they under cpus_read_lock(), and in a hotplug callback" \
	beside_hotplug tune_locked create_locked follow grow
