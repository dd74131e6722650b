#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The stall report, the health file and the rejection report.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# test-programs: tests/guest/poll_until.c
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# The monitor logs in order, so once it has reported another pool it is done with this one.
monitor_catches_up() {
	local resume="$pool"

	create marker 1 1 1
	submit block 3
	eventually logged 1 '^kpool: marker: rejecting'
	fixture destroy marker
	use "$resume"
}

# stall_now MS: not at creation, since workers can take longer than that to start.
stall_now() {
	put "$sys/stall_timeout_ms" "$1"
	reaches health=stalled
	monitor_catches_up
}

waits_for_ms() {
	eventually counts_to "$sys/oldest_wait_ms" $(($(cat "$sys/oldest_wait_ms") + $1))
}

stall_is_reported_once() {
	create stuck 2 2 5
	submit block 3
	reaches active=2
	stall_now 40
	waits_for_ms 400
	logged 1 "^kpool: stuck: stalled: no progress for [0-9]+ ms: waiting=1 blocked_submitters=0 \
sleepers=0 threads=2 starting=0 active=2 threads_failed=0$"
	logged 2 '^kpool: stuck: +worker [01] \(pid [0-9]+\) has been in job_block \[fixture\] for [0-9]+ ms'
	logged 2 '^(kpool: stuck:)? +job_await_release'
	logged 0 "$KERNEL_ADDRESS"
	has stalls=1
	drain
	reaches health=ok
	submit block 3
	eventually counts_to "$sys/stalls" 2
}

stall_report_is_bounded() {
	create crowd 0 24 5
	submit block 25
	reaches active=24
	stall_now 40
	logged 16 '^kpool: crowd: +worker .* job_block'
	logged 3 '^(kpool: crowd:)? +job_await_release'
	awk '/has been in/ { print $(NF - 1) }' /tmp/log >/tmp/ages
	equal "$(cat /tmp/ages)" "$(sort -rn /tmp/ages)"
}

# A preempted task has registers on its stack, and those hold addresses.
stall_of_spinners_shows_no_address() {
	create spinning 3 3 5 cpumask=$((CPUS - 1))
	submit spin 4
	reaches active=3
	stall_now 40
	logged 3 '^kpool: spinning: +worker .* job_spin'
	logged 0 "$KERNEL_ADDRESS"
}

long_task_is_no_stall() {
	create lone 1 1 5
	submit block 1
	submit timer 1 3600000
	reaches active=1
	put "$sys/stall_timeout_ms" 20
	eventually counts_to "$sys/oldest_run_ms" 1000
	has health=ok stalls=0
	logged 0 stalled
	submit quick 1
	reaches health=stalled
}

# Nothing can wait in such a pool, so only its refusals show that it is needed.
refused_callers_are_a_stall() {
	create wedged 2 2 1 quiet_rejections=1
	put "$sys/queue_capacity" hand-off
	submit block 2
	reaches active=2
	put "$sys/stall_timeout_ms" 20
	eventually counts_to "$sys/oldest_run_ms" 1000
	has health=saturated stalls=0
	submit quick 1
	reaches health=stalled
	eventually logged 2 '^kpool: wedged: +worker .* job_block'
	logged 1 '^kpool: wedged: stalled: .* waiting=0 blocked_submitters=0 sleepers=0 .* active=2 '
	drain
	reaches health=ok
}

# stuck_wait_is_a_stall CALL [COMMAND...]: no task waits, but that call does, for one that is stuck.
stuck_wait_is_a_stall() {
	local call="$1"

	shift
	create awaited 2 2 5
	fixture hold awaited
	reaches active=1
	"$@"
	wait_in plain "$call"
	sees resting=1
	stall_now 40
	logged 1 '^kpool: awaited: stalled: .* blocked_submitters=0 sleepers=1 '
	logged 1 '^kpool: awaited: +worker .* job_hold'
	fixture release awaited
	sees succeeded=1
	reaches health=ok
}

blocked_submitter_is_a_stall() {
	create blocking 1 1 1 quiet_rejections=1
	put "$sys/queue_capacity" hand-off
	submit block 1
	reaches active=1
	wait_in plain submit
	reaches blocked_submitters=1
	stall_now 40
	logged 1 '^kpool: blocking: stalled: .* waiting=0 blocked_submitters=1 sleepers=0 '
	fixture release blocking
	reaches completed=2 health=ok
}

parents_are_named() {
	create family 2 2 5
	submit parent 2
	reaches active=2
	fixture release family
	reaches queued=2
	stall_now 40
	logged 2 '^kpool: family: +worker .* job_parent'
	matches 2 '^queued .* job_child' "$debug/waiting"
	put "$sys/max_threads" 3
	reaches completed=4 health=ok
}

# wakes_with HEALTH COMMAND...
wakes_with() {
	local health="$1" poller

	shift
	: >/tmp/polled
	poll_until "$sys/health" "$health" >>/tmp/polled &
	poller=$!
	eventually test -s /tmp/polled
	"$@"
	wait $poller
}

health_wakes_poll() {
	create polled 1 1 1 stall_timeout_ms=3600000
	wakes_with saturated submit block 2
	wakes_with stalled put "$sys/stall_timeout_ms" 40
	wakes_with ok drain
}

# fill NAME [FIELD=NUMBER]...: a pool of two workers and three places, all taken.
fill() {
	local name="$1"

	shift
	create "$name" 2 2 3 "$@"
	submit block 5
	reaches active=2
}

storm_gives_one_line() {
	fill storm report_interval_ms=3600000
	fixture storm storm 200
	monitor_catches_up
	logged 1 '^kpool: storm:'
	logged 1 "^kpool: storm: rejecting tasks: core_threads=2 max_threads=2 queue_capacity=3 \
growth=eager threads=2 active=2 queued=3 largest=2 submitted=5 completed=0 rejected=1$"
	counts_to "$seen/refused" $((50 * CPUS))
	has "rejected=$(cat "$seen/refused")"
}

uptime_ms() {
	awk '{ printf "%d", $1 * 1000 }' /proc/uptime
}

storm_until_lines() {
	fixture storm "$pool" 100
	at_least "$(dmesg | grep -c "kpool: $pool: rejecting")" "$1"
}

each_window_gets_a_line() {
	local began

	fill windows report_interval_ms=200
	began=$(uptime_ms)
	eventually storm_until_lines 3
	at_least $((($(uptime_ms) - began + 10) / 200 + 1)) \
		"$(dmesg | grep -c 'kpool: windows: rejecting')"
}

quiet_pool_keeps_only_the_snapshot() {
	fill quiet quiet_rejections=1
	reads "$debug/last_rejection" ""
	submit quick 4
	monitor_catches_up
	logged 0 'kpool: quiet'
	drain
	matches 4 '^(max_threads: 2|queued: 3|submitted: 5|rejected: 1)$' "$debug/last_rejection"
	matches 2 ' running .* job_block \[fixture\]$' "$debug/last_rejection"
	matches 0 running "$debug/workers"
}

scenario "a stall gives one entry that names the functions" stall_is_reported_once
scenario "a stall report has at most 16 functions and 3 stacks" stall_report_is_bounded
scenario "a stall report of spinning tasks shows no address" stall_of_spinners_shows_no_address
scenario "a long task with nothing waiting is no stall" long_task_is_no_stall
scenario "a hand-off pool whose threads are all stuck is stalled once it refuses" \
	refused_callers_are_a_stall
scenario "a submitter that is kept waiting is a stall" blocked_submitter_is_a_stall
for call in flush flush_task cancel group; do
	scenario "a wait in $call for a stuck task is a stall" stuck_wait_is_a_stall $call
done
scenario "so is a wait for termination" stuck_wait_is_a_stall termination fixture shutdown awaited
scenario "so is a wait for a stuck task while others flow" \
	stuck_wait_is_a_stall flush_task submit churn 1 1
scenario "workers that wait for children queued behind them are named" parents_are_named
scenario "each change of health wakes poll()" health_wakes_poll
scenario "a rejection storm from every CPU gives one line" storm_gives_one_line
scenario "a lasting storm gives one line a window" each_window_gets_a_line
scenario "a quiet pool logs nothing and keeps the snapshot" quiet_pool_keeps_only_the_snapshot
