#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tables in debugfs, also while what they describe goes away.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# test-kernel: any
# test-timeout: 600
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

oldest_worker_is() {
	at_least "$(awk '$3 == "running" && $4 > age { age = $4 } END { print age + 0 }' \
		"$debug/workers")" "$1"
}

lists_workers() {
	local id pid

	create table 3 3 5
	submit block 2
	reaches active=2
	eventually matches 1 '^[0-2] +[0-9]+ +idle +[0-9]+ +-$' "$debug/workers"
	matches 2 '^[0-2] +[0-9]+ +running +[0-9]+ +job_block \[fixture\]$' "$debug/workers"
	eventually oldest_worker_is 100
	tail -n +2 "$debug/workers" | while read -r id pid _; do
		reads "/proc/$pid/comm" "table/$id"
	done
}

lists_waiting_tasks() {
	create line 1 1 1000
	submit block 1
	reaches active=1
	submit timer 1 3600000
	submit sleep 1
	submit quick 1
	equal "$(awk 'NR > 1 { printf "%s %s, ", $1, $4 }' "$debug/waiting")" \
		"queued job_sleep, queued job_quick, timer job_timer, "
	matches 1 '^timer +0 +-3[56][0-9]{5} ' "$debug/waiting"
	submit quick 297
	matches 256 '^queued ' "$debug/waiting"
	matches 1 '^\.\.\. and 44 more$' "$debug/waiting"
}

# group_rows: without the groups' ids.
group_rows() {
	awk 'NR > 1 { if ($6 != "none") $6 = "id"; printf "%s, ", $0 }' "$debug/groups" | tr -s ' '
}

lists_what_a_group_holds_back() {
	create limited 2 2 10 quiet_rejections=1
	matches 1 . "$debug/groups"
	fixture limit limited 1 3
	fixture join limited block 1
	reaches active=1
	fixture join limited quick 4
	has queued=3 rejected=1
	matches 3 '^held +0 +[0-9]+ +job_quick ' "$debug/waiting"
	equal "$(group_rows)" "3 1 1 3 77 id, "
	matches 0 "$KERNEL_ADDRESS" "$debug/groups"
	drain
	matches 1 . "$debug/groups"
}

lists_the_fullest_group_first() {
	create turns 1 1 20 fair=1
	submit block 1
	reaches active=1
	fixture join turns quick 3
	submit quick 2
	equal "$(group_rows)" "3 0 0 0 0 id, 2 1 0 0 0 none, "
	submit quick 2
	equal "$(group_rows)" "4 1 0 0 0 none, 3 0 0 0 0 id, "
}

# So few tasks that each is timed.
counts_each_task_once() {
	create buckets 1 1 10
	submit sleep 8 5
	drain
	equal "$(awk '/^[0-9]/ { waits += $3; runs += $4; if ($2 <= 5e6) short += $4 }
		END { print waits, runs, short + 0 }' "$debug/histograms")" "8 8 0"
	at_least "$(awk '$1 == "sum_ns" { print $4 }' "$debug/histograms")" 40000000
}

# So many that most are not timed.
counts_each_task_of_a_burst() {
	create burst 2 2 1000
	submit block 2
	submit quick 999
	drain
	equal "$(awk '/^[0-9]/ { waits += $3; runs += $4 } END { print waits, runs }' \
		"$debug/histograms")" "1001 1001"
}

reads_while_tasks_free_themselves() {
	local files

	create churn 4 4 20
	submit churn 12 1
	files=$(yes "$debug/workers $debug/waiting $debug/histograms" | head -n 20)
	until [ "$(cat "$seen/ran")" -ge 300 ]; do
		# shellcheck disable=SC2086
		cat $files
	done >/tmp/tables
	# shellcheck disable=SC2086
	cat $files >>/tmp/tables
	grep -q 'running .* job_churn' /tmp/tables
	grep -q '^queued .* job_churn' /tmp/tables
	grep -E 'running|^queued|^promised' /tmp/tables >/tmp/rows
	equal "$(grep -v 'job_churn \[fixture\]$' /tmp/rows)" ""
}

open_files_outlast_the_pool() {
	local fd

	create brief 1 1 1
	exec 3<"$debug/workers" 4<"$debug/waiting" 5<"$debug/histograms" 6<"$debug/last_rejection"
	exec 7<"$sys/threads" 8>"$sys/max_threads"
	read -r _ <&3
	fixture destroy brief
	[ ! -e "$sys" ]
	[ ! -e "$debug" ]

	# Nor do they lead to the next pool of that name.
	create brief 1 1 1
	for fd in 3 4 5 6; do
		fails_with "Input/output error" eval "dd <&$fd"
	done
	fails_with "No such device" eval "dd <&7"
	fails_with "No such device" eval "echo 5 >&8"
	has max_threads=1
}

scenario "workers shows who runs what, and for how long" lists_workers
scenario "waiting lists tasks in order, up to a bound" lists_waiting_tasks
scenario "groups and waiting show what a limit holds back" lists_what_a_group_holds_back
scenario "groups lists the fullest first, with the tasks that have none" lists_the_fullest_group_first
scenario "histograms count each task of a quiet pool" counts_each_task_once
scenario "histograms count each task of a burst" counts_each_task_of_a_burst
scenario "tables can be read in a loop while tasks free themselves" reads_while_tasks_free_themselves
scenario "files held open across a destroy give errors" open_files_outlast_the_pool
