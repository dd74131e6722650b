#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Leaves kpoolctl's output in /out, for suite.py to judge.
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

cd /out
kpoolctl list --json >shared.json
kpoolctl metrics >shared.prom

# A pool that then stays as it is, with the longest name and each kind of character.
create "$STILL" 1 1 -1 nice=-4 keep_alive_ms=1500 growth=2 \
	max_wait_ms=3600000 fair=1
submit sleep 3 5
drain
(cd "$sys" && grep . -- *) | grep -v ^uevent: >sysfs
kpoolctl --json list "$STILL" >list.json
kpoolctl --json show "$STILL" >show.json
as_nobody "kpoolctl --json show $STILL" >nobody.json

create busy 2 2 10
submit churn 4 1
for number in 1 2 3 4; do
	create "idle$number" 0 1 1
done
for _ in 1 2; do
	fixture alloc "$(printf 'odd"\\{/\033\377}')" max_threads=1 queue_capacity=1
done
kpoolctl --json list >all.json
kpoolctl metrics >root.prom
as_nobody "kpoolctl metrics" >nobody.prom
kpoolctl --json set idle1 max_threads=3 queue_capacity=unbounded >set.json

cut -d ' ' -f 1 /proc/uptime >top.times
kpoolctl --json top -n 2 -i 0.5 busy idle1 >top.json
cut -d ' ' -f 1 /proc/uptime >>top.times
fixture destroy busy

# A counter and a word that cannot be read.
echo junk >/tmp/junk
for file in completed state; do
	mount --bind /tmp/junk "/sys/kernel/kpool/$STILL/$file"
done
kpoolctl --json list "$STILL" >gaps.json 2>/dev/null || true
kpoolctl --json top -n 1 -i 0.01 "$STILL" >gaps-top.json 2>/dev/null || true
kpoolctl metrics >gaps.prom 2>/dev/null || true
umount "/sys/kernel/kpool/$STILL/completed" "/sys/kernel/kpool/$STILL/state"

# The script's output is a terminal.
for size in $SCREENS; do
	stty -F /dev/ttyS1 cols "${size%x*}" rows "${size#*x}"
	kpoolctl top -n 1 -i 0.01
done
