#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Real processes in kpool's waits: signals, the load average and the hung-task check.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# shellcheck disable=SC2086 # lists of words
signal_waiters() {
	kill "-$1" $waiters
}

start_waiters() {
	jam jammed
	# shellcheck disable=SC2086 # a list of words
	wait_in "$1" $STATE_CALLS
	reaches blocked_submitters=2
	sees resting=4
}

# ignore STATE SIGNAL...: kill has woken whom it wakes when it returns, so no pause is needed.
ignore() {
	local signal

	start_waiters "$1"
	shift
	for signal; do
		signal_waiters "$signal"
		sees resting=4
	done
	has blocked_submitters=2
	all_waits_succeed
}

# give_up STATE SIGNAL: the tasks stay their owners', and the room goes to a later waiter.
give_up() {
	start_waiters "$1"
	signal_waiters "$2"
	sees interrupted=4 refused=2
	has blocked_submitters=0 submitted=2
	wait_in plain submit
	reaches blocked_submitters=1
	fixture release "$pool"
	sees succeeded=1 ran=2
	drain
	has submitted=3 completed=3
}

# Each process is killed as the room comes, so that either may win.
killed_as_room_comes() {
	local round interrupted

	for round in $(seq 10); do
		waiters=
		create "close$round" 1 1 1 quiet_rejections=1
		submit block 1
		submit pass 1 5
		wait_in killable submit submit submit submit
		reaches blocked_submitters=4
		fixture release "$pool"
		signal_waiters KILL 2>/dev/null || true
		wait
		drain
		interrupted=$(cat "$seen/interrupted")
		saw "succeeded=$((4 - interrupted))" "ran=$((6 - interrupted))"
		has "submitted=$((6 - interrupted))" in_flight=0 blocked_submitters=0
	done
}

OTHER_CALLS="flush drain flush_task cancel create destroy"

# shellcheck disable=SC2086 # lists of words
rest_everywhere() {
	local state

	jam jammed
	for state in plain uninterruptible killable freezable killable+freezable; do
		wait_in $state $STATE_CALLS
	done
	wait_in plain $OTHER_CALLS
	reaches blocked_submitters=10
	sees resting=26
}

# These have no form that a signal ends.
killed_in_other_waits() {
	jam jammed
	# shellcheck disable=SC2086 # a list of words
	wait_in plain $OTHER_CALLS group_cancel
	sees resting=7
	signal_waiters KILL
	sees resting=7
	fixture release "$pool"
	sees succeeded=7
}

load_in_hundredths() {
	awk '{ printf "%d", $1 * 100 }' /proc/loadavg
}

# The kernel samples every five seconds. In two samples 26 waiters would close 15% of the gap
# between the load and their number.
the_kernel_agrees() {
	local timeout=/proc/sys/kernel/hung_task_timeout_secs usual before

	usual=$(cat $timeout)
	rest_everywhere
	before=$(load_in_hundredths)
	put $timeout 4
	sleep 11
	put $timeout "$usual"
	at_least $((before + 100)) "$(load_in_hundredths)"
	logged 0 'blocked for more than'
}

scenario "no signal ends the plain waits, and no task is lost" ignore plain USR1 KILL
scenario "no signal ends an uninterruptible wait" ignore uninterruptible USR1 KILL
scenario "no signal ends a wait that is only freezable" ignore freezable USR1 KILL
scenario "a handled signal does not end a killable wait" ignore killable USR1
scenario "a fatal signal ends a killable wait" give_up killable KILL
scenario "a fatal signal ends a killable and freezable wait" give_up killable+freezable TERM
scenario "a handled signal ends an interruptible wait" give_up interruptible USR1
scenario "a process killed as room comes has its task run, or keeps it" killed_as_room_comes
scenario "no signal ends a flush, a cancel, a create or a destroy" killed_in_other_waits
scenario "no wait counts as load" rest_everywhere
[ -z "$FULL" ] || scenario "long waits raise no load average and are no hung tasks" the_kernel_agrees
