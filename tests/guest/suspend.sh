#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Suspend and resume, as far as the devices, beside pools that are full, busy or being made.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# test-kernel: any
# test-timeout: 900
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

try_suspend() {
	put /sys/power/state freeze
}

# The system stays frozen long enough for whatever would start to do so.
sleep_and_wake() {
	fixture frozen pause 50
	try_suspend
	fixture thawed || { dmesg | grep '^[^a-z]*fixture:'; return 1; }
}

# stood_still POOL...: the freezer waited for their tasks, and none started until the thaw.
stood_still() {
	local name

	for name; do
		use "$name"
		saw straddled=0 ran_frozen=0
	done
}

# lose_nothing POOL...: for a pipeline, from its first stage to its last.
lose_nothing() {
	local name

	for name; do
		fixture release "$name"
	done
	for name; do
		use "$name"
		fixture flush "$name"
		saw "ran=$(cat "$seen/accepted")"
	done
}

# stage NAME THREADS [FIELD=NUMBER]...
stage() {
	local name="$1" threads="$2"

	shift 2
	create "$name" "$threads" "$threads" 2 quiet_rejections=1 "$@"
}

# first_stage [FIELD=NUMBER]...: with work for the better part of a minute.
first_stage() {
	create first 3 3 400 "$@"
	submit pass 400 100
}

# pipeline FREEZABLE: the middle stage is that or not.
pipeline() {
	stage last 1 freezable=1
	stage middle 2 "freezable=$1" next=last
	first_stage freezable=1 next=middle
	use middle
	reaches blocked_submitters=3
	sleep_and_wake
	sleep_and_wake
	stood_still first last
	[ "$1" = 0 ] || stood_still middle
	lose_nothing first middle last
	saw ran=400 refused=0
}

# caller_runs FREEZABLE: the callers' pool is that or not.
caller_runs() {
	stage last 1 freezable=1 reject=1
	first_stage "freezable=$1" next=last
	eventually counts_to /sys/kernel/kpool/last/caller_ran 1
	sleep_and_wake
	stood_still last
	[ "$1" = 0 ] || stood_still first
	lose_nothing first last
	equal $(($(cat "$seen/ran") + $(cat "$seen/refused"))) 400
}

a_process_is_in_a_caller_run() {
	create small 1 1 1 freezable=1 reject=1 quiet_rejections=1
	wait_in plain members
	eventually counts_to "$seen/ran" 2
	sleep_and_wake
	sees succeeded=1
	saw ran=6 refused=0 ran_frozen=0
}

# processes_are_forced_in STATE
processes_are_forced_in() {
	jam jammed
	wait_in "$1" submit group_submit
	reaches blocked_submitters=2
	sleep_and_wake
	sees succeeded=2
	has queued=3
}

a_work_item_feeds_a_freezable_pool() {
	stage fed 1 freezable=1
	fixture start fed feed_from_work
	reaches blocked_submitters=1
	sleep_and_wake
	stood_still fed
	fixture release fed
	sees ran=400 refused=0
}

# The sleep is longer than the freezer is ever kept waiting for a work item.
a_plain_work_item_keeps_the_bound() {
	jam jammed
	fixture start jammed feed_from_plain_work
	reaches blocked_submitters=1
	fixture frozen pause 3000
	sleep_and_wake
	has blocked_submitters=1 queued=1
	fixture release jammed
	sees ran=401 refused=0
}

a_suspend_callback_feeds_a_frozen_pool() {
	stage fed 1 freezable=1
	fixture feed_in_suspend fed
	sleep_and_wake
	saw accepted=5
	stood_still fed
	lose_nothing fed
}

an_async_callback_feeds_a_frozen_pool() {
	reads /sys/power/pm_async 1
	fixture async
	a_suspend_callback_feeds_a_frozen_pool
}

one_shared_pool_is_freezable() {
	local name

	for name in $SHARED_POOLS; do
		adopt "$name"
		fixture frozen submit "$name" quick 1
		[ "$name" = system@freezable ] || fixture frozen flush "$name"
	done
	sleep_and_wake
	for name in $SHARED_POOLS; do
		use "$name"
		sees ran=1
		[ "$name" = system@freezable ] || saw ran_frozen=1
	done
	stood_still system@freezable
}

a_thread_feeds_a_freezable_pool() {
	stage fed 1 freezable=1
	fixture start fed "$1"
	reaches blocked_submitters=1
	sleep_and_wake
	stood_still fed
	eventually counts_to "$seen/ran" $(($(cat "$seen/ran") + 5))
	fixture stop fed
	lose_nothing fed
	saw refused=0
}

# a_thread_waits_for_a_jammed_pool ROLE QUEUED: no room will come, so it is forced in or frozen.
a_thread_waits_for_a_jammed_pool() {
	jam jammed
	fixture start jammed "$1"
	reaches blocked_submitters=1
	sleep_and_wake
	reaches blocked_submitters=1 "queued=$2"
	fixture release jammed
	fixture stop jammed
	lose_nothing jammed
	saw refused=0
}

# processes_wait STATE
processes_wait() {
	jam jammed
	# shellcheck disable=SC2086 # a list of words
	wait_in "$1" $STATE_CALLS
	reaches blocked_submitters=2
	sees resting=4
	sleep_and_wake
}

processes_are_frozen_in_their_waits() {
	processes_wait "$1"
	has blocked_submitters=2 queued=1
	all_waits_succeed
}

# Their wake-ups come while they are frozen, and must not be lost.
room_comes_to_frozen_processes() {
	fixture frozen release jammed
	processes_wait freezable
	all_waits_succeed
}

a_pool_is_destroyed_under_frozen_processes() {
	fixture frozen shutdown jammed
	fixture frozen release jammed
	fixture frozen abandon jammed
	processes_wait freezable
	[ ! -e "$sys" ]
	sees succeeded=2 refused=2
}

interruptible_waits_end() {
	processes_wait interruptible
	sees interrupted=4
	has blocked_submitters=0 queued=1
}

pools_come_and_go_during_resume() {
	create old 2 2 5 freezable=1
	submit quick 1
	drain
	fixture frozen destroy old
	fixture frozen create brief core_threads=2 max_threads=2 queue_capacity=5 freezable=1
	fixture frozen destroy brief
	fixture frozen create new core_threads=2 max_threads=2 queue_capacity=5 freezable=1
	fixture frozen submit new quick 3
	fixture frozen create warm max_threads=2 queue_capacity=5
	fixture frozen submit warm quick 3
	fixture frozen flush warm
	sleep_and_wake
	[ ! -e /sys/kernel/kpool/old ]
	use warm
	saw ran_frozen=3
	stood_still new
	sees ran=3
}

a_freezable_sleep_is_not_frozen() {
	create dozy 2 2 400 freezable=1
	submit doze 400 100
	reaches active=2
	sleep_and_wake
	lose_nothing dozy
	stood_still dozy
}

nothing_starts() {
	local name

	create idle 1 1 5 freezable=1 idle_poll_us=100
	fixture frozen submit idle quick 2
	fixture frozen submit idle timer 1 1
	create empty 0 2 5 freezable=1
	fixture frozen submit empty quick 2
	stage full 1 freezable=1 reject=1
	fixture frozen offer full quick 5
	create stale 2 2 5 freezable=1 setup_cpu=0 renewal_delay_ms=1
	fixture frozen renew stale
	create surplus 2 2 5 freezable=1 core_timeout=1
	fixture frozen expire surplus
	sleep_and_wake

	for name in idle empty full stale surplus; do
		stood_still $name
		saw changed_frozen=0
	done
	reaches threads=0
	use stale
	reaches renewals=2
	use full
	sees ran=3 refused=2
	use empty
	sees ran=2
	use idle
	sees ran=3
}

# aborted KIND: one pool's task may still be what the freezer waits for.
aborted() {
	create other 1 2 5 freezable=1
	create cold 1 2 5 freezable=1
	submit "$1" 1
	sees ran=1
	fixture start cold veto
	eventually thread_exists veto
	fails_with "busy" try_suspend
	fixture stop cold

	submit quick 1
	sees ran=2
	use other
	submit block 2
	reaches active=2
	lose_nothing cold other
	fixture frozen submit cold quick 1
	sleep_and_wake
	stood_still cold
	sees ran=3
}

put /sys/module/suspend/parameters/pm_test_delay 0
put /sys/power/pm_test devices

scenario "a full pipeline of freezable pools suspends, and loses nothing" pipeline 1
scenario "so does one with an ordinary pool in the middle" pipeline 0
scenario "the freezer waits for caller-runs on freezable workers" caller_runs 1
scenario "the freezer waits for caller-runs on other threads" caller_runs 0
scenario "a freezable thread that feeds a freezable pool lets the system suspend" \
	a_thread_feeds_a_freezable_pool feed
scenario "so does one that waits freezably" a_thread_feeds_a_freezable_pool feed_freezably
scenario "a freezable thread that waits for room is admitted by force, once" \
	a_thread_waits_for_a_jammed_pool feed 2
scenario "one that waits freezably is frozen, and the bound holds" \
	a_thread_waits_for_a_jammed_pool feed_freezably 1
for state in freezable killable+freezable interruptible+freezable; do
	scenario "processes are frozen in $state waits, and go on waiting" \
		processes_are_frozen_in_their_waits $state
done
scenario "a wait that ends while its process is frozen returns after the thaw" \
	room_comes_to_frozen_processes
scenario "a process in a caller-run finishes its call first" a_process_is_in_a_caller_run
scenario "processes in plain waits for room are admitted by force" processes_are_forced_in plain
scenario "so are those in killable ones" processes_are_forced_in killable
scenario "so is an item of a freezable workqueue" a_work_item_feeds_a_freezable_pool
scenario "so is a driver's suspend callback" a_suspend_callback_feeds_a_frozen_pool
scenario "so is an asynchronous one" an_async_callback_feeds_a_frozen_pool
scenario "an item of any other workqueue waits through a long sleep" \
	a_plain_work_item_keeps_the_bound
scenario "of the shared pools, only the freezable one stands still" one_shared_pool_is_freezable
scenario "a destroy during resume does not wait for frozen processes" \
	a_pool_is_destroyed_under_frozen_processes
scenario "a suspend ends interruptible waits" interruptible_waits_end
scenario "pools are created and destroyed during resume" pools_come_and_go_during_resume
scenario "a task that sleeps freezably is not frozen in the middle" a_freezable_sleep_is_not_frozen
scenario "no task, timer, caller-run, spawn, renewal or retirement starts while frozen" \
	nothing_starts
scenario "an aborted freeze reopens the pools" aborted quick
scenario "it does so while a task still holds the freezer up" aborted block

put /sys/power/pm_test none
