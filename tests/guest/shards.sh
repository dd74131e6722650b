#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Shards follow the machine. Node 0 is one package with CPUs 0-1, and node 1 another with 2-3.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# test-cpus: 4
# test-numa: 2
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

NODE=1 CLUSTER=2 CPU=3 PINNED=4

# column NAME VALUES: of the table in debugfs, from top to bottom.
column() {
	equal "$(awk -v name="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		{ print $at[name] }' "$debug/shards" | xargs)" "$2"
}

# submit_from CPU KIND COUNT [MS]
submit_from() {
	local cpu="$1"

	shift
	taskset $((1 << cpu)) sh -c "echo submit $pool $* >/sys/kernel/debug/fixture/control"
}

# lays_out WORD SHARDING MAX CPUS...: a pool has a shard for each of those lists.
lays_out() {
	local word="$1"

	create "$word$3" 0 "$3" 8 "sharding=$2"
	shift 3
	has "sharding=$word" "shards=$#"
	column ID "$(seq -s ' ' 0 $(($# - 1)))"
	column CPUS "$*"
}

each_kind_has_its_cpus() {
	lays_out none 0 8 0-3
	lays_out node $NODE 8 0-1 2-3
	lays_out cluster $CLUSTER 8 0-1 2-3
	lays_out cpu $CPU 8 0 1 2 3
	lays_out pinned $PINNED 1 0 1 2 3
}

few_threads_mean_few_shards() {
	lays_out cpu $CPU 2 0-1 2-3
	lays_out node $NODE 1 0-3
}

# runs_within CPU BITS: of a task that is submitted there.
runs_within() {
	put "$seen/cpus" 0
	submit_from "$1" sleep 1 1
	drain
	counts_to "$seen/cpus" 1 || return
	equal $(($(cat "$seen/cpus") & ~$2)) 0
}

# On a slow host a task can wait long enough to be helped, so one miss proves nothing.
stays_within() {
	runs_within "$@" && runs_within "$@" && runs_within "$@"
}

tasks_stay_on_their_node() {
	create local 4 4 8 "sharding=$1"
	# shellcheck disable=SC2016
	equal "$(each_worker status '/^Cpus_allowed_list/ { print $2 }' | xargs)" "0-1 2-3"
	submit_from 1 quick 2
	submit_from 2 quick 3
	drain
	column SUBMITTED "2 3"
	column COMPLETED "2 3"
	column PASSED "0 0"
	has submitted=5 completed=5 threads=4
	eventually stays_within 0 0x3
	eventually stays_within 3 0xc
}

full_node_passes_tasks_on() {
	create passing 2 2 2 sharding=$NODE
	submit_from 3 block 4
	reaches active=2 queued=2
	column SUBMITTED "2 2"
	column PASSED "2 0"
	has rejected=0 queue_remaining=0
}

idle_node_helps() {
	create helping 2 2 8 sharding=$NODE
	submit_from 3 block 2
	reaches active=2
	column THREADS "1 1"
	column SUBMITTED "0 2"
	column HELPED "0 1"
}

pinned_cpulist_is_read_only() {
	create pinned 1 1 1 sharding=$PINNED
	equal "$(stat -c %a "$sys/cpulist" "$sys/sharding" "$sys/shards" | xargs)" "444 444 444"
	fails_with "Permission denied" put "$sys/cpulist" 0
	chmod 644 "$sys/cpulist"
	fails_with "not permitted" put "$sys/cpulist" 0
	logged 1 '^kpool: pinned: .*cpulist.*the pool is pinned'
	has cpulist=0-3 threads=4 max_threads=1
	runs_within 2 0x4
}

cpulist_moves_a_sharded_pool() {
	create moved 2 2 8 sharding=$NODE
	put "$sys/cpulist" 1
	runs_within 0 0x2
	runs_within 3 0x2
}

task_goes_to_the_node_that_is_named() {
	create aimed 0 1 8 sharding=$PINNED
	taskset 0x2 sh -c "echo queue_node $pool 1 >/sys/kernel/debug/fixture/control"
	taskset 0x8 sh -c "echo queue_node $pool 0 >/sys/kernel/debug/fixture/control"
	drain
	column COMPLETED "1 0 1 0"
}

scenario "each kind of sharding has the right CPUs" each_kind_has_its_cpus
scenario "a pool has no more shards than threads" few_threads_mean_few_shards
scenario "tasks run on the submitter's node" tasks_stay_on_their_node $NODE
scenario "tasks run in the submitter's cluster" tasks_stay_on_their_node $CLUSTER
scenario "a task goes to the node that is named" task_goes_to_the_node_that_is_named
scenario "a full node passes tasks on" full_node_passes_tasks_on
scenario "an idle node helps with a backlog" idle_node_helps
scenario "a pinned pool's cpulist is read-only" pinned_cpulist_is_read_only
scenario "cpulist binds a shard that has none of its CPUs" cpulist_moves_a_sharded_pool
