# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For suites about where workers run. Sets of CPUs are bits, or lists as the kernel prints them.
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# shellcheck disable=SC2016
allowed='/^Cpus_allowed_list/ { print $2 }'

# workers_allowed LIST
workers_allowed() {
	equal "$(each_worker status "$allowed")" "$1"
}

# thread_allowed NAME LIST
thread_allowed() {
	equal "$(awk "$allowed" "/proc/$(pid_of "$1")/status")" "$2"
}

# grow_to COUNT: that many workers each start a task.
grow_to() {
	submit block "$1"
	reaches "active=$1"
	drain
}

# tasks_allowed COUNT BITS: between them, tasks on that many workers are allowed just there.
tasks_allowed() {
	put "$seen/allowed" 0
	put "$seen/cpus" 0
	grow_to "$1"
	saw "allowed=$(($2))"
	equal $(($(cat "$seen/cpus") & ~$2)) 0
}

# set_online CPU 0|1
set_online() {
	put "/sys/devices/system/cpu/cpu$1/online" "$2"
}

CGROUP=/tmp/cgroup

# isolate CPU: by a cpuset partition, until rejoin.
isolate() {
	mkdir -p $CGROUP
	mount -t cgroup2 cgroup2 $CGROUP
	put $CGROUP/cgroup.subtree_control +cpuset
	mkdir $CGROUP/apart
	put $CGROUP/apart/cpuset.cpus "$1"
	put $CGROUP/apart/cpuset.cpus.partition isolated
	reads $CGROUP/apart/cpuset.cpus.partition isolated
}

rejoin() {
	put $CGROUP/apart/cpuset.cpus.partition member
	rmdir $CGROUP/apart
	put $CGROUP/cgroup.subtree_control -cpuset
	umount $CGROUP
}

restore_cpus() {
	local cpu

	fixture clear
	[ ! -d $CGROUP/apart ] || rejoin
	for cpu in $(seq $((CPUS - 1))); do
		set_online "$cpu" 1
	done
}

# cpu_scenario NAME COMMAND...: a scenario that leaves each CPU online and in no partition.
cpu_scenario() {
	local name=$1

	shift
	scenario "$name" with_cpus_restored "$@"
}

with_cpus_restored() {
	trap restore_cpus EXIT
	"$@"
}
