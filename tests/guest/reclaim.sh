#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Progress while allocation and thread creation fail, by the kernel's fault injection.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# test-kernel: kunit
# test-timeout: 600
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

faults=/sys/kernel/debug

# set_faults PERCENT: for every slab and page allocation of the threads that starve() marks.
set_faults() {
	local kind

	put $faults/fail_page_alloc/min-order 0
	put $faults/fail_page_alloc/ignore-gfp-highmem N
	for kind in failslab fail_page_alloc; do
		put $faults/$kind/task-filter Y
		put $faults/$kind/ignore-gfp-wait N
		put $faults/$kind/verbose 0
		put $faults/$kind/times -1
		put $faults/$kind/probability "$1"
	done
}

kthreadd=$(pid_of kthreadd)

# starve PID...: the fixture adds the submitter, and this script must still be able to fork.
starve() {
	local pid

	for pid; do
		put "/proc/$pid/make-it-fail" 1
	done
	set_faults 100
}

relent() {
	set_faults 0
	put "/proc/$kthreadd/make-it-fail" 0
}

# finishes_starved THREAD...: the pool has no core and would rather have eight workers.
finishes_starved() {
	trap 'relent; fixture clear' EXIT
	create safe 0 8 100 reclaim_safe=1 lazy_start=1 keep_alive_ms=1 alloc_scope=2
	# shellcheck disable=SC2046
	starve $(worker_pids) $(for name; do pid_of "$name"; done)
	submit block 1
	submit starve 50 1
	eventually counts_to "$sys/threads_failed" 1
	drain
	has completed=51 threads_created=1
	reads "$seen/starved" 50
}

keeps_its_last_worker() {
	create last 1 2 10 reclaim_safe=1 core_timeout=1
	submit block 2
	reaches active=2
	drain
	put "$sys/core_threads" 0
	put "$sys/keep_alive_ms" 1
	reaches threads_retired=1
	eventually matches 1 ' idle +[0-9]{3,} ' "$debug/workers"
	has threads=1
}

ordinary_pool_waits_and_recovers() {
	trap 'relent; fixture clear' EXIT
	create plain 0 2 10 stall_timeout_ms=40
	starve "$kthreadd" "$(pid_of kpool_monitor)"
	submit starve 5
	eventually counts_to "$sys/threads_failed" 2
	eventually logged 1 '^kpool: plain: stalled: .* active=0'
	has completed=0 in_flight=5
	relent
	drain
	has completed=5
}

scenario "a reclaim-safe pool finishes while every allocation fails" \
	finishes_starved kthreadd kpool_monitor kpool_spawner
scenario "a reclaim-safe pool finishes while kthreadd can create no thread" \
	finishes_starved kthreadd
scenario "a reclaim-safe pool keeps a worker whatever sysfs is told" keeps_its_last_worker
scenario "an ordinary pool stalls under the same faults, and recovers" \
	ordinary_pool_waits_and_recovers
