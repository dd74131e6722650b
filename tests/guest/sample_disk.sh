#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# test-modules: samples/disk
# test-kernel: stock drivers
# test-stock-modules: ext4
# test-memory: 320
# On arm64, 64 MiB would count as free that neither the ballast nor the kernel can use.
# test-cmdline: cma=0
# test-timeout: 900
. /lib.sh

pool=/sys/kernel/kpool/disk
disk=/dev/kpool_disk
queue=/sys/block/kpool_disk/queue
latency=/sys/module/kpool_disk/parameters/latency_ms
writers="1 2 3 4"

counter() { cat "$pool/$1"; }
flushes() { awk '{ print $16 }' /sys/block/kpool_disk/stat; }
reclaimed_pages() { awk '/^pgsteal_(kswapd|direct) / { n += $2 } END { print n }' /proc/vmstat; }
free_kb() { awk '/^MemFree:/ { print $2 }' /proc/meminfo; }

# rose NAME BEFORE AFTER
rose() {
	[ "$3" -gt "$2" ] || { echo "$1 went from $2 to $3"; return 1; }
}

# limits CORE MAX CAPACITY
limits() {
	put $pool/core_threads 0
	put $pool/max_threads "$2"
	put $pool/core_threads "$1"
	put $pool/queue_capacity "$3"
}

nothing_is_left() {
	wait_for 30 reads $pool/in_flight 0
	equal "$(awk '{ print $1 + $2 }' /sys/block/kpool_disk/inflight)" 0
	equal "$(counter submitted)" $(($(counter completed) + $(counter cancelled)))
}

# each_writer COMMAND...: runs COMMAND... N for all writers at once.
each_writer() {
	local n pid pids=

	for n in $writers; do
		"$@" "$n" &
		pids="$pids $!"
	done
	for pid in $pids; do
		wait "$pid"
	done
}

# write_file MIB N
write_file() {
	head -c $(($1 << 20)) /dev/urandom | tee "/mnt/$2" | md5sum >"/tmp/disk-sum-$2"
	sync "/mnt/$2"
}

verify_file() {
	equal "$(md5sum <"/mnt/$1")" "$(cat "/tmp/disk-sum-$1")"
}

served_or_done() {
	[ -e /tmp/disk-done ] || [ "$(counter completed)" -gt "$1" ]
}

# Each shape serves some requests before the next. All are below the tag depth.
keep_resizing() {
	local shape

	until [ -e /tmp/disk-done ]; do
		for shape in "1 1 0" "4 24 4" "0 2 16" "2 8 8"; do
			# shellcheck disable=SC2086 # three words
			limits $shape
			wait_for 120 served_or_done $(($(counter completed) + 16))
		done
	done
}

# files_survive MIB: the new mount reads from the disk, not from the page cache.
# Each rejection stops the queue, and nothing but the room callback starts it.
files_survive() {
	local rejected threads resizer

	rejected=$(counter rejected)
	threads=$(counter threads_retired)
	mke2fs -F -b 4096 -i 65536 $disk
	mount -t ext4 $disk /mnt

	rm -f /tmp/disk-done
	keep_resizing &
	resizer=$!
	trap 'touch /tmp/disk-done' EXIT
	each_writer write_file "$1"
	umount /mnt
	mount -t ext4 $disk /mnt
	each_writer verify_file
	umount /mnt
	touch /tmp/disk-done
	wait $resizer

	rose rejected "$rejected" "$(counter rejected)"
	rose threads_retired "$threads" "$(counter threads_retired)"
	equal "$(counter cancelled)" 0
	nothing_is_left
}

# The ballast cannot be reclaimed, and leaves less memory than the files need.
files_survive_reclaim() {
	local reclaimed

	put /proc/sys/vm/drop_caches 3
	mkdir /tmp/ballast
	mount -t ramfs ballast /tmp/ballast
	dd if=/dev/zero of=/tmp/ballast/file bs=1M count=$(($(free_kb) / 1024 - 14))
	reclaimed=$(reclaimed_pages)
	files_survive 8
	rose "reclaimed pages" $((reclaimed + 2048)) "$(reclaimed_pages)"
	umount /tmp/ballast
}

flush_is_a_task() {
	local flushes submitted

	flushes=$(flushes)
	submitted=$(counter submitted)
	sync $disk
	equal "$(flushes)" $((flushes + 1))
	equal "$(counter submitted)" $((submitted + 1))
}

# Of eight requests that expire together, one is running and the others wait.
timeouts_end_requests() {
	local before cancelled completed

	limits 1 1 8
	before=$(dd if=$disk bs=256k count=1 iflag=direct | md5sum)
	nothing_is_left
	cancelled=$(counter cancelled)
	completed=$(counter completed)
	put $queue/io_timeout 100
	put $latency 3600000
	fails_with "timed out" dd if=/bin/busybox of=$disk bs=256k count=1 oflag=direct
	nothing_is_left
	rose cancelled "$cancelled" "$(counter cancelled)"
	rose completed "$completed" "$(counter completed)"

	put $queue/io_timeout 30000
	put $latency 1
	equal "$(dd if=$disk bs=256k count=1 iflag=direct | md5sum)" "$before"
}

unloads() {
	rmmod kpool_disk
	[ ! -e $disk ]
	[ ! -e $pool ]
}

check "a disk of no size is refused" fails_with "nvalid" insmod /modules/kpool_disk.ko size_mb=0
modprobe kpool_disk size_mb=40 latency_ms=1
# Small requests, so that a little data makes many.
put $queue/max_sectors_kb 32

check "files survive rejections and resizing" files_survive 2
check "files survive when memory is short" files_survive_reclaim
check "a flush goes through the pool" flush_is_a_task
check "time-outs end running and waiting requests, and write nothing" timeouts_end_requests
check "it unloads" unloads
