#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tracepoints, read through tracefs.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# One task runs on a new worker and one waits, a third is refused, and the worker leaves.
record() {
	start_trace 'kpool:*'
	create traced 0 1 1 keep_alive_ms=3600000 quiet_rejections=1
	submit block 1
	submit sleep 1
	submit quick 1
	drain
	fixture destroy traced
	stop_trace
	matches 11 ' kpool_[a-z_]+: pool=traced ' /tmp/trace
}

# events PATTERN: those that match, each with its last fields.
events() {
	sed -E 's/.* kpool_([a-z_]+): pool=traced( task=[^ ]+)?/\1/; s/ \[fixture\]//' /tmp/trace |
		grep -E "$1" | tr '\n' ,
}

submitter_side() {
	equal "$(events '^(submit|reject)')" \
		"submit fn=job_block,submit fn=job_sleep,reject fn=job_quick policy=abort,"
}

worker_side() {
	equal "$(events '^(worker|task|outcome)')" "worker_start id=0,\
task_start fn=job_block,task_end fn=job_block,outcome fn=job_block outcome=completed,\
task_start fn=job_sleep,task_end fn=job_sleep,outcome fn=job_sleep outcome=completed,\
worker_exit id=0,"
}

task_can_be_followed() {
	equal "$(grep job_block /tmp/trace | grep -o 'task=[^ ]*' | uniq -c | awk '{ print $1 }')" 4
	matches 0 "$KERNEL_ADDRESS" /tmp/trace
}

# The pool is full with the block and the sleep, so the submitter runs the quick task.
every_outcome_is_traced() {
	start_trace kpool:kpool_outcome
	create traced 1 1 1 reject=1 quiet_rejections=1
	submit block 1
	reaches active=1
	submit sleep 1
	fixture offer traced quick 1
	submit timer 1 3600000
	fixture shutdown traced
	fixture destroy traced

	create traced 1 1 1
	submit spin 1
	reaches active=1
	fixture hold traced
	wait_in plain group_cancel
	sees succeeded=1
	fixture destroy traced
	stop_trace
	equal "$(events outcome | sed 's/outcome fn=job_//g; s/outcome=//g')" "quick caller_ran,\
timer dropped,sleep returned,block completed,hold cancelled,spin completed,"
}

expiry_is_traced() {
	create traced 1 1 5 max_wait_ms=3600000
	submit block 1
	reaches active=1
	start_trace kpool:kpool_expire kpool:kpool_outcome
	submit quick 1
	submit timer 1 3600000
	put "$sys/max_wait_ms" 1
	reaches expired=1
	fixture shutdown traced
	stop_trace
	equal "$(events .)" "expire fn=job_quick,outcome fn=job_quick outcome=dropped,\
outcome fn=job_timer outcome=dropped,"
}

filter_picks_a_pool() {
	put $TRACING/events/kpool/kpool_submit/filter 'pool == "wanted"'
	start_trace kpool:kpool_submit
	create other 1 1 1
	submit quick 1
	create wanted 1 1 1
	submit quick 1
	stop_trace
	matches 1 kpool_submit /tmp/trace
	matches 1 pool=wanted /tmp/trace
}

scenario "a pool's life is traced" record
check "submit and reject name the function" submitter_side
check "workers and tasks start and end in order" worker_side
check "a task has one id throughout, which is no address" task_can_be_followed
scenario "each kind of outcome is traced" every_outcome_is_traced
scenario "an expiry is told from other drops" expiry_is_traced
scenario "events can be filtered by pool" filter_picks_a_pool
