# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Runs bench.fio in ext4 on the stock driver and on the converted one, in turn, $ROUNDS times.
# Leaves /out/SIDE-ROUND.json from fio, and the number of busy workers in SIDE-ROUND.threads.
# shellcheck source=tests/drivers/stack.sh
. /files/stack.sh

# The PID of each kworker and pool worker, and how often it has slept.
sleeps() {
	{
		grep -sl '^kworker/' /proc/[0-9]*/comm | cut -d / -f 3
		awk 'FNR > 1 { print $2 }' /sys/kernel/debug/kpool/*/workers
	} | sed 's|.*|/proc/&/status|' | xargs grep -s ^voluntary_ctxt | awk '{ print $1, $2 }'
}

# measure SIDE ROUND
measure() {
	set_up "/$1"
	mount_new_ext4 "$(device)" /mnt
	dd if=/dev/zero of=/mnt/file bs=1M count=8 conv=fsync status=none
	sleeps >/tmp/before
	fio --eta=never --output-format=json --output="/out/$1-$2.json" /files/bench.fio
	# Housekeeping wakes a few kworkers now and then.
	sleeps | awk 'NR == FNR { before[$1] = $2; next } $2 - before[$1] >= 10 { n++ }
		END { print n + 0 }' /tmp/before - >"/out/$1-$2.threads"
	umount /mnt
	tear_down
}

ln -sf /modules /kpool
for round in $(seq "$ROUNDS"); do
	# Neither side always goes first.
	[ $((round % 2)) = 0 ] && sides="stock kpool" || sides="kpool stock"
	for side in $sides; do
		measure "$side" "$round"
	done
done
