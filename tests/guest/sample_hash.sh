#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# test-modules: samples/hash
# test-kernel: stock drivers
# test-programs: tests/guest/set_nonblock.c
. /lib.sh

pool=/sys/kernel/kpool/hash
device=/dev/kpool_hash
delay=/sys/module/kpool_hash/parameters/delay_ms
forever=3600000
data=/tmp/hash-data
sums=/tmp/hash-sums

# 48 whole blocks and a short one, which is more than the pool takes.
make_data() {
	local n

	head -c $((48 * 4096 + 1000)) /dev/urandom >$data
	mkdir /tmp/hash-blocks
	for n in $(seq 0 48); do
		dd if=$data of=/tmp/hash-blocks/$((100 + n)) bs=4096 skip="$n" count=1 status=none
	done
	sha256sum /tmp/hash-blocks/* | cut -d ' ' -f 1 >$sums
	rm -r /tmp/hash-blocks
}

sum_of() { printf %s "$1" | sha256sum | cut -d ' ' -f 1; }

# digests_match SKIP: for the data from block SKIP on, in one write.
digests_match() {
	exec 3<>$device
	dd if=$data bs=1M skip=$(($1 * 4096)) iflag=skip_bytes >&3
	equal "$(cat <&3)" "$(tail -n +$(($1 + 1)) $sums)"
	equal "$(cat <&3)" ""
}

files_keep_their_own_digests() {
	local n pid pids=

	put $delay 10
	for n in 1 2 3 4 5 6; do
		digests_match $n &
		pids="$pids $!"
	done
	for pid in $pids; do
		wait "$pid"
	done
	reads $pool/largest 4
}

nonblocking_calls_do_not_wait() {
	put $delay $forever
	exec 3<>$device
	set_nonblock <&3
	fails_with "temporarily unavailable" sh -c "dd if=$data bs=4096 >&3"
	reads $pool/in_flight 36
	fails_with "temporarily unavailable" sh -c "cat <&3"
	put $delay 0
	wait_for 30 reads $pool/in_flight 0
	equal "$(cat <&3)" "$(head -n 36 $sums)"
}

# The one-byte blocks take 100 ms each, and the whole one cannot finish.
early_digests_wait_their_turn() {
	local first

	put $delay 409600
	exec 3<>$device
	printf a >&3
	dd if=$data bs=4096 count=1 >&3
	printf b >&3
	printf c >&3
	# What is in order can be read while later blocks are at work.
	first=$(timeout 30 dd bs=4096 count=1 <&3) || { put $delay 0; return 1; }
	equal "$first" "$(sum_of a)"
	wait_for 30 reads $pool/active 1
	wait_for 30 reads $pool/queued 2
	set_nonblock <&3
	fails_with "temporarily unavailable" sh -c "cat <&3"
	put $delay 0
	wait_for 30 reads $pool/in_flight 0
	equal "$(cat <&3)" "$(head -n 1 $sums; sum_of b; sum_of c)"
}

one_file_uses_every_worker() {
	put $delay $forever
	exec 3<>$device
	dd if=$data bs=4096 count=8 >&3
	wait_for 30 reads $pool/active 4
	put $delay 0
	equal "$(cat <&3)" "$(head -n 8 $sums)"
}

# Two digests wait for a block that only the close can stop.
closing_ends_digests_that_wait() {
	put $delay 409600
	exec 3<>$device
	dd if=$data bs=4096 count=1 >&3
	printf b >&3
	printf c >&3
	wait_for 30 reads $pool/queued 2
	exec 3>&-
	wait_for 30 reads $pool/in_flight 0
}

# has_exited PID
has_exited() {
	[ ! -e "/proc/$1" ] || grep -q '^State:.Z' "/proc/$1/status"
}

# killed PID: it dies at once, although no block can finish.
killed() {
	local status=0

	kill -KILL "$1"
	wait_for 30 has_exited "$1" || { put $delay 0; return 1; }
	wait "$1" || status=$?
	equal $status 137
}

# Another file has one worker. The writer has the other three and the whole queue.
# No block can finish, so each of its 35 has to be removed or told to stop.
killing_a_writer_cancels_only_its_blocks() {
	local cancelled writer

	put $delay $forever
	cancelled=$(cat $pool/cancelled)
	exec 3<>$device
	dd if=$data bs=4096 count=1 >&3
	dd if=$data of=$device bs=1M 3>&- &
	writer=$!
	wait_for 30 reads $pool/blocked_submitters 1
	wait_for 30 reads $pool/active 4
	reads $pool/in_flight 36
	killed $writer
	reads $pool/blocked_submitters 0
	reads $pool/cancelled $((cancelled + 32))
	reads $pool/in_flight 1
	put $delay 0
	equal "$(cat <&3)" "$(head -n 1 $sums)"
}

a_killed_reader_loses_nothing() {
	local reader

	put $delay $forever
	exec 3<>$device
	dd if=$data bs=4096 count=2 >&3
	dd bs=4096 <&3 &
	reader=$!
	wait_for 30 grep -q hash_read /proc/$reader/stack
	killed $reader
	put $delay 0
	equal "$(cat <&3)" "$(head -n 2 $sums)"
}

a_short_read_loses_nothing() {
	exec 3<>$device
	dd if=$data bs=4096 count=1 >&3
	fails_with "Invalid argument" dd bs=64 count=1 <&3
	equal "$(cat <&3)" "$(head -n 1 $sums)"
}

unread_digests_are_bounded() {
	exec 3<>$device
	fails_with "No space left" sh -c "dd if=/dev/zero bs=1 count=5000 >&3"
	equal "$(wc -l <&3)" 4096
}

# A keyed hash can be allocated, but fails on every block for want of a key.
a_failed_block_fails_the_read() {
	modprobe kpool_hash 'algorithm=hmac(sha256)'
	exec 3<>$device
	dd if=$data bs=1M >&3
	fails_with "key not available" cat <&3
}

an_unknown_algorithm_fails_the_load() {
	fails_with "kpool_hash" modprobe kpool_hash algorithm=nonesuch
	[ ! -e $pool ]
	[ ! -e $device ]
}

make_data
modprobe kpool_hash
put $pool/max_threads 4
check "digests match sha256sum" digests_match 0
check "files keep their own digests" files_keep_their_own_digests
check "one file uses every worker" one_file_uses_every_worker
check "early digests wait their turn" early_digests_wait_their_turn
check "closing ends digests that wait" closing_ends_digests_that_wait
check "O_NONBLOCK calls do not wait" nonblocking_calls_do_not_wait
check "killing a writer cancels only its blocks" killing_a_writer_cancels_only_its_blocks
check "a killed reader loses nothing" a_killed_reader_loses_nothing
check "a short read loses nothing" a_short_read_loses_nothing
check "unread digests are bounded" unread_digests_are_bounded
check "it unloads" rmmod kpool_hash
check "an unknown algorithm fails the load" an_unknown_algorithm_fails_the_load
check "a failed block fails the read" a_failed_block_fails_the_read
