# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# usage: verify.sh DISTURBANCE
#
# Has fio write and verify files in ext4 on the converted driver, pass after pass, until the
# disturbance is over. Fails unless the disturbance happened and the pools did the work.
# shellcheck source=tests/drivers/stack.sh
. /files/stack.sh

export BUFFERED_MB=2

# counter POOL NAME
# shellcheck disable=SC2086 # POOL is a pattern
counter() { cat /sys/kernel/kpool/$1/"$2"; }
vmstat_mb() { awk "/^$1 / { n += \$2 } END { print int(n / 256) }" /proc/vmstat; }
free_mb() { vmstat_mb nr_free_pages; }
reclaimed_mb() { vmstat_mb 'pgsteal_(kswapd|direct)'; }

# above NAME VALUE BOUND
above() {
	[ "$2" -gt "$3" ] || { echo "$1 is $2, expected more than $3"; return 1; }
}

# await COMMAND...: if that never succeeds, the runner's time limit logs every task's stack.
await() {
	until "$@"; do
		usleep 100000
	done
}

# The disk may still hold an earlier run's data, so the passes' numbers differ between runs too.
keep_verifying() {
	local pass=$(($$ * 1000))

	trap 'touch /tmp/stopped' EXIT
	until [ -e /tmp/enough ]; do
		pass=$((pass + 1))
		PASS=$pass fio --eta=never --output=/dev/null /files/verify.fio
	done
}

start_verifying() {
	rm -f /tmp/enough /tmp/stopped /tmp/verifying
	keep_verifying &
	verifier=$!
}

stop_verifying() {
	touch /tmp/enough
	wait "$verifier"
}

# has_worked POOL COMPLETED: or else never will, because fio has failed.
has_worked() {
	[ -e /tmp/stopped ] ||
		{ [ -e /tmp/verifying ] && [ "$(counter "$1" completed)" -gt "$2" ]; }
}

# Returns in the middle of a pass, once each pool has run more tasks.
await_work() {
	local pool completed

	pools | while read -r pool; do
		completed=$(counter "$pool" completed)
		await has_worked "$pool" $((completed + 2))
	done
}

has_written() {
	dd if=/mnt/victim bs=4k count=1 iflag=direct 2>/dev/null | grep -q "$1"
}

# kill_writer NAME OPTION...: it would write for an hour.
kill_writer() {
	local name=$1 victim status=0

	shift
	fio --eta=never --output=/dev/null --thread --name="$name" --filename=/mnt/victim \
		--size=1m --rw=write --bs=16k --time_based --runtime=1h \
		--buffer_pattern="\"$name\"" "$@" &
	victim=$!
	await has_written "$name"
	await_work
	kill -KILL $victim
	wait $victim || status=$?
	equal $status 137
}

writers_killed() {
	start_verifying
	kill_writer direct --ioengine=libaio --direct=1 --iodepth=8
	kill_writer buffered --fsync=8
	stop_verifying
}

# has_reclaimed MIB: more than that since boot, which can take several passes. Or fio has failed.
has_reclaimed() {
	[ -e /tmp/stopped ] || [ "$(reclaimed_mb)" -gt "$1" ]
}

# The ballast cannot be reclaimed, and leaves less memory than the files need.
memory_short() {
	local spare_mb=20 before

	# KASAN holds on to memory that was freed, and kmemleak adds to each allocation.
	[ "$KERNEL" != drivers-6.12 ] || spare_mb=40
	# Each CPU's own list of free pages is not counted as free, so keep those short.
	put /proc/sys/vm/percpu_pagelist_high_fraction 100000
	put /proc/sys/vm/drop_caches 3
	mkdir -p /ballast
	mount -t ramfs ballast /ballast
	dd if=/dev/zero of=/ballast/file bs=1M count=$(($(free_mb) - spare_mb)) status=none

	before=$(reclaimed_mb)
	BUFFERED_MB=$((spare_mb + 4))
	start_verifying
	await_work
	await has_reclaimed $((before + spare_mb / 2))
	stop_verifying
	umount /ballast
	put /proc/sys/vm/percpu_pagelist_high_fraction 0
}

# One after the other until only the first is left, so that no task can avoid them.
cpus_going_offline() {
	local state cpu online=$CPUS

	above "the number of CPUs" "$CPUS" 1
	start_verifying
	await_work
	for state in 0 1; do
		for cpu in $(seq $((CPUS - 1))); do
			put "/sys/devices/system/cpu/cpu$cpu/online" $state
			online=$((online + 2 * state - 1))
			equal "$(grep -c ^processor /proc/cpuinfo)" $online
			await_work
		done
	done
	stop_verifying
}

# all_ran POOL
all_ran() {
	equal "$(counter "$1" in_flight)" 0 &&
		equal "$(counter "$1" completed)" "$(counter "$1" submitted)"
}

cd /tmp
set_up /modules
mount_new_ext4 "$(device)" /mnt
"$1"
umount /mnt
e2fsck -fn "$(device)"
pools | while read -r pool; do
	wait_for 60 all_ran "$pool"
	echo "$pool ran $(counter "$pool" completed) tasks on $(counter "$pool" largest) threads"
done
tear_down
