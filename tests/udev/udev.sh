#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The pools' uevents, and what the example rules do with them.
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# with_udev COMMAND...: the daemon must have no complaint.
with_udev() {
	/tmp/systemd-udevd --resolve-names=never 2>/tmp/udevd &
	daemon=$!
	trap 'kill $daemon; wait $daemon; fixture clear' EXIT
	eventually udevadm control --ping
	"$@"
	udevadm settle
	matches 0 'kpool' /tmp/udevd
}

# events_of COMMAND...: leaves ACTION DEVPATH KPOOL_NAME for each in /tmp/events.
events_of() {
	local monitor

	udevadm monitor --kernel --property >/tmp/monitor &
	monitor=$!
	eventually grep -q '^KERNEL - ' /tmp/monitor
	"$@"
	# Events come in order, so this one marks the end.
	put /sys/class/mem/null/uevent change
	eventually grep -q '^DEVNAME=/dev/null' /tmp/monitor
	kill $monitor
	awk -F = '{ key[$1] = $2 } /^$/ && key["SUBSYSTEM"] == "kpool" {
		print key["ACTION"], key["DEVPATH"], key["KPOOL_NAME"] } /^$/ { delete key }' \
		/tmp/monitor >/tmp/events
	rm /tmp/monitor
}

# event ACTION NAME...
event() {
	local action="$1" name

	shift
	for name; do
		echo "$action /kernel/kpool/$name $name"
	done
}

come_and_go() {
	fixture alloc "$(printf 'a/b=\033"')" max_threads=1 queue_capacity=1
	create twin 1 1 1
	fails_with "File exists" create twin 1 1 1
	# This one has had its files, but no CPU for its worker.
	fails_with "Invalid argument" create unborn 1 1 1 setup_cpu=100
	fixture destroy twin
	fixture destroy 'a!b___'
}

a_pool_announces_itself() {
	events_of come_and_go
	reads /tmp/events "$(event add 'a!b___' twin; event remove twin 'a!b___')"
}

reload() {
	rmmod fixture kpool
	modprobe fixture
}

# shellcheck disable=SC2086
shared_pools_announce_themselves() {
	events_of reload
	equal "$(head -n 4 /tmp/events | sort)" "$(event remove $SHARED_POOLS)"
	equal "$(tail -n +5 /tmp/events | sort)" "$(event add $SHARED_POOLS)"
}

ask_for_events() {
	put "$sys/uevent" add
	put "$sys/uevent" "$(printf ' Change\r')"
	fails_with "Invalid argument" put "$sys/uevent" remove
	fails_with "Invalid argument" put "$sys/uevent" 0
	fails_with "Permission denied" as_nobody "echo add >$sys/uevent"
}

the_file_repeats_an_event() {
	create again 0 1 1
	has uevent=KPOOL_NAME=again
	events_of ask_for_events
	reads /tmp/events "$(event add again; event change again)"
	logged 2 '^kpool: again: bad uevent: must be add or change$'
}

create_examples() {
	create fetch 1 2 10
	fixture alloc backup-cciss/c0 max_threads=1 queue_capacity=1
	create backup-pinned 0 1 1 sharding=4
	create other 1 2 10
}

examples_are_tuned() {
	udevadm settle
	use fetch
	has max_threads=16 core_threads=8 nice=0
	use 'backup-cciss!c0'
	has nice=10 cpulist=0
	use backup-pinned
	has nice=0
	use other
	has max_threads=2 core_threads=1 nice=0 stall_timeout_ms=30000
	for pool in $SHARED_POOLS; do
		use "$pool"
		has stall_timeout_ms=120000
	done
}

rules_tune_new_pools() {
	reload
	udevadm settle
	create_examples
	examples_are_tuned
}

# trigger ARGUMENT...
trigger() {
	use fetch
	has max_threads=2
	udevadm trigger "$@"
	reaches core_threads=8
	eventually reads /sys/kernel/kpool/system@unbound/stall_timeout_ms 120000
	examples_are_tuned
}

# rules_reach_older_pools ARGUMENT...: of udevadm trigger.
rules_reach_older_pools() {
	reload
	create_examples
	with_udev trigger "$@"
}

mkdir /run
ln -s /bin/udevadm /tmp/systemd-udevd
scenario "a pool sends an event when it comes and when it goes" a_pool_announces_itself
scenario "so do the shared pools" shared_pools_announce_themselves
scenario "the uevent file repeats an event" the_file_repeats_an_event
scenario "the example rules tune new pools" with_udev rules_tune_new_pools
scenario "udev's replay at boot reaches older pools" rules_reach_older_pools --type=all --action=add
scenario "so does the example's own command" rules_reach_older_pools /sys/module/kpool
