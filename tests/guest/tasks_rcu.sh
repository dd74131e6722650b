#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A Tasks RCU grace period, which a tracer needs to detach, ends beside workers that never sleep.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# start_busy_pool KIND COUNT [FIELD=NUMBER]...
start_busy_pool() {
	local kind="$1" count="$2"

	shift 2
	create busy 1 1 10 cpumask=$((CPUS - 1)) "$@"
	submit "$kind" "$count"
	eventually counts_to "$seen/ran" 100
}

grace_period_ends() {
	wait_in plain tasks_rcu
	sees succeeded=1
	eventually counts_to "$seen/ran" $(($(cat "$seen/ran") + 100))
}

passes_beside() {
	start_busy_pool "$@"
	grace_period_ends
}

# In an emulator a late timer soon sends the worker to sleep, which would hide the fault from a
# real grace period. So the tasks also look for a quiescent state in each jiffy.
passes_beside_a_poller() {
	start_busy_pool tick 1 idle_poll_us=1000
	eventually counts_to "$seen/ran" 1000
	saw holdouts=0
	grace_period_ends
}

# Whatever else wants its CPU ends a worker's poll.
taskset -p 1 $$ >/dev/null

scenario "it ends beside a queue that is never empty" passes_beside churn 4
scenario "it ends beside a task that submits itself" passes_beside again 1
scenario "it ends beside a busy freezable pool" passes_beside churn 4 freezable=1
scenario "it ends beside a worker that polls between tasks" passes_beside_a_poller
