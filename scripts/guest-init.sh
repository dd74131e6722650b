#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's init. Runs each of /jobs with kpool freshly loaded.
#
# ttyS0 is the kernel's log, ttyS1 the jobs' output, and ttyS2 takes /out to the
# host. The host cuts the first two into stages: boot, each job, and the end.

say() { echo "guest: $*" >/dev/kmsg; }
fail() { say "FAIL: $*"; failed=y; }

next_stage() {
	say "next stage"
	printf '\036'
}

set_up() {
	/bin/busybox mkdir -p /dev /proc /sys /tmp /etc /mnt /out /sbin
	/bin/busybox --install -s /bin
	ln -s /bin/modprobe /sbin/modprobe
	chmod 1777 /tmp
	mount -t devtmpfs dev /dev
	exec </dev/null >/dev/ttyS1 2>&1
	mount -t proc proc /proc
	mount -t sysfs sysfs /sys
	mount -t debugfs debugfs /sys/kernel/debug
	mount -t tracefs tracefs /sys/kernel/tracing
	stty -F /dev/ttyS1 -onlcr
	printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >/etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >/etc/group
}

start_cpus() {
	for online in /sys/devices/system/cpu/cpu[1-9]*/online; do
		[ ! -e "$online" ] || echo 1 >"$online"
	done
	online=$(grep -c ^processor /proc/cpuinfo)
	[ "$online" = "$CPUS" ] || fail "only $online of $CPUS CPUs are online"
}

# /proc/modules lists the newest first, so users go before what they use.
unload() {
	grep '(.*O.*)$' /proc/modules >/tmp/loaded
	while read -r module _ _ _ _ address _; do
		say "unloading $module from $address"
		rmmod "$module" || { fail "cannot unload $module"; return 1; }
	done </tmp/loaded
}

untainted() {
	local out_of_tree=12 unsigned=13 test=18 taint

	taint=$(($(cat /proc/sys/kernel/tainted) & ~(1 << out_of_tree | 1 << unsigned | 1 << test)))
	[ "$taint" = 0 ] || { say "tainted: $taint"; return 1; }
}

# Fails if the guest is no longer fit for another job.
run_job() {
	{ modprobe kpool && sh -eu "$1"; } || fail "the script exited with status $?"
	unload && untainted && [ -z "$failed" ]
}

# kmemleak reports an object once it is five seconds old and two scans have seen it unchanged.
find_leaks() {
	echo scan >/sys/kernel/debug/kmemleak || fail "kmemleak is off"
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	head -n 100 /sys/kernel/debug/kmemleak | while IFS= read -r line; do
		echo "$line" >/dev/kmsg
	done
}

# The files claim to be empty, so cp and tar would copy nothing.
save_coverage() {
	find /sys/kernel/debug/gcov -name '*.gcda' | while read -r data; do
		copy=/out/gcov/${data##*/tree/src/}
		mkdir -p "${copy%/*}"
		cat "$data" >"$copy"
	done
}

export PATH=/bin
failed=
set_up
# shellcheck source=/dev/null
. /settings
start_cpus
for module in $STOCK_MODULES; do
	modprobe "$module" || fail "cannot load $module"
done
[ ! -e /sys/kernel/debug/kcsan ] || echo on >/sys/kernel/debug/kcsan

for job in /jobs/*; do
	next_stage
	run_job "$job" || break
done

next_stage
say "jobs done"
printf '\035'
[ -n "$failed" ] || [ ! -e /sys/kernel/debug/kmemleak ] || find_leaks
[ -z "$COVERAGE" ] || save_coverage
stty -F /dev/ttyS2 raw -echo
tar -czf /dev/ttyS2 -C /out .
# Setting a terminal's mode waits for its output to drain.
stty -F /dev/ttyS1 -onlcr
say "finished"
reboot -f
