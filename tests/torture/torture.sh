#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# test-modules: tests/torture
#
# Loads kpool_torture, meddles with its pools and with the machine until there is
# a verdict, and prints the report. It takes CPUs offline and freezes every
# process, so it is for a test machine. docs/torture.md has the settings.

: "${SEED:=$(($(od -An -N3 -tu4 /dev/urandom)))}" "${SEEDS:=1}" "${DURATION:=30}" "${SELF_CHECK:=n}"
report=/sys/kernel/debug/kpool_torture/report
default_cpus=/sys/module/kpool/parameters/default_cpulist
state=$(mktemp -d)

# roll SIDES: sets $rolled. Each meddler is a subshell with dice of its own.
roll() {
	dice=$(((dice * 1103515245 + 12345) % 2147483648))
	rolled=$((dice / 65536 % $1))
}

# pick WORD...: sets $picked.
pick() {
	roll $#
	shift "$rolled"
	picked=$1
}

# The values stay within MOST_THREADS and MOST_CAPACITY. A pool may vanish or refuse at any time.
write_sysfs() {
	pick /sys/kernel/kpool/torture-*-open
	pool=$picked
	pick core_threads:0 core_threads:1 core_threads:4 max_threads:1 max_threads:3 max_threads:8 \
		queue_capacity:0 queue_capacity:3 queue_capacity:32 queue_capacity:unbounded \
		keep_alive_ms:1 keep_alive_ms:50 core_timeout:0 core_timeout:1 \
		growth:eager growth:queue-first growth:on-demand \
		nice:0 nice:2 cpulist:0 cpulist:1 "cpulist:$possible" stall_timeout_ms:60000 max_threads:0
	[ -e "$pool" ] && echo "${picked#*:}" >"$pool/${picked%:*}"
}

move_default_cpus() {
	pick 0 1 0,N all all
	echo "$picked" >$default_cpus
}

read_sysfs() {
	pick /sys/kernel/kpool/torture-*-open
	pick "$picked"/*
	read -r _ <"$picked"
}

read_debugfs() {
	pick /sys/kernel/debug/kpool/torture-*-open/*
	read -r _ <"$picked"
}

cycle_cpu() {
	pick /sys/devices/system/cpu/cpu[1-9]*/online
	[ -e "$picked" ] && echo 0 >"$picked" && sleep 0.05 && echo 1 >"$picked"
}

freeze() {
	echo freeze >/sys/power/state
}

# meddle ACTION TIMES PAUSE WHAT: repeats an action until the end, and counts its successes.
meddle() {
	dice=$((SEED % 2147483648 + $2 + ${#1}))
	count=0
	until [ -e "$state/stop" ]; do
		IFS=. read -r began _ </proc/uptime
		for _ in $(seq "$2"); do
			if "$1" 2>/dev/null; then count=$((count + 1)); fi
		done
		IFS=. read -r ended _ </proc/uptime
		sleep "$3"
		# However slow the machine, a meddler leaves most of it to the pools.
		rest=$((3 * (ended - began - 1)))
		while [ $rest -gt 0 ] && [ ! -e "$state/stop" ]; do
			sleep 1
			rest=$((rest - 1))
		done
	done
	printf '%12d %s\n' "$count" "$4" >"$state/count.$1"
}

# set_knob FILE VALUE: until the end. Fails if this kernel has no such file.
set_knob() {
	[ -e "$1" ] || return
	echo "echo $(sed 's/.*\[\(.*\)\].*/\1/' "$1") >$1" >>"$state/restore"
	echo "$2" >"$1"
}

finish() {
	touch "$state/stop"
	wait
	[ ! -e "$state/restore" ] || sh "$state/restore"
	rm -r "$state"
}

for number in "$SEED" "$SEEDS" "$DURATION"; do
	case $number in
	*[!0-9]* | 0?* | ??????????*)
		echo "SEED, SEEDS and DURATION take a decimal number of up to 9 digits, not '$number'" >&2
		exit 2
		;;
	esac
done
trap finish EXIT
trap 'exit 130' INT TERM

echo "torture: SEED=$SEED SEEDS=$SEEDS DURATION=$DURATION on $(uname -r) with $(nproc) CPUs"
read -r possible </sys/devices/system/cpu/possible
if set_knob /sys/kernel/debug/failslab/ignore-gfp-wait N; then
	set_knob /sys/kernel/debug/failslab/verbose 0
fi
insmod "${MODULE:-/modules/kpool_torture.ko}" seed="$SEED" seeds="$SEEDS" duration="$DURATION" \
	self_check="$SELF_CHECK" || exit

meddle write_sysfs 10 0.2 "sysfs writes" &
meddle read_sysfs 5 0.4 "sysfs reads" &
meddle read_debugfs 10 0.2 "debugfs reads" &
meddle cycle_cpu 2 1 "CPUs taken offline and back" &
set_knob $default_cpus all
meddle move_default_cpus 2 0.5 "changes of the default CPUs" &
if set_knob /sys/power/pm_test freezer; then
	set_knob /sys/module/suspend/parameters/pm_test_delay 0
	meddle freeze 1 2 "freezes" &
fi

# The lines for variants and seeds appear as they come, and the totals at the end.
shown=0
until grep -q '^verdict' "$report"; do
	sleep 1
	grep '^[cms]' "$report" >"$state/lines" || continue
	tail -n +$((shown + 1)) "$state/lines"
	shown=$(wc -l <"$state/lines")
done
touch "$state/stop"
wait
grep -v '^verdict' "$report" | tail -n +$((shown + 1))
cat "$state"/count.*
grep '^verdict' "$report"
grep -q '^verdict: SUCCESS' "$report" && rmmod kpool_torture
