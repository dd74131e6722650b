#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What 'make demo' runs in the guest.
# test-modules: samples/demo
# test-programs: tools/kpoolctl
set -eu

pools="eager queue-first"
sysfs=/sys/kernel/kpool
controls=/sys/kernel/debug/kpool_demo

# bar VALUE LIMIT
bar() {
	local eighths=$((($1 * 8 + $2 - 1) / $2))

	printf '%4d %.*s%.*s' "$1" $eighths '########' $((8 - eighths)) '........'
}

# cells POOL: its part of a row, once the threads that it wants have started.
cells() {
	local dir="$sysfs/$1"

	until [ "$(cat "$dir/promised")" = 0 ]; do
		usleep 20000
	done
	printf ' |%s%s %8d' "$(bar "$(cat "$dir/threads")" "$(cat "$dir/max_threads")")" \
		"$(bar "$(cat "$dir/queued")" "$(cat "$dir/queue_capacity")")" "$(cat "$dir/rejected")"
}

# offer TASKS: to each pool, a hundred at a time.
offer() {
	local offered pool

	printf '\n== A burst of %d tasks ==\n\n' "$1"
	printf '%5s | %-34s | %s\n' '' 'eager: threads first' 'queue-first: queue first'
	printf '%5s | %-12s %-12s %s | %-12s %-12s %s\n' tasks threads queued rejected \
		threads queued rejected
	for offered in $(seq 0 100 "$1"); do
		printf '%5d' "$offered"
		for pool in $pools; do
			[ "$offered" = 0 ] || echo 100 >"$controls/$pool/submit"
			cells "$pool"
		done
		echo
	done
}

finish() {
	local pool

	printf '\nThe device starts to answer:\n'
	for pool in $pools; do
		echo 1 >"$controls/$pool/start"
		printf '  %-11s ran %d tasks on %3d threads in %4d ms\n' "$pool" \
			"$(cat "$sysfs/$pool/completed")" "$(cat "$sysfs/$pool/largest")" \
			"$(cat "$controls/$pool/took_ms")"
	done
}

cat <<EOF

Two pools of core 5, max 150 and queue 300 differ only in their growth order.
Each task blocks on a device that is stopped at first, and then takes 50 ms.
The figures are read from $sysfs/.
EOF

modprobe kpool_demo
offer 300
finish
printf '\n$ kpoolctl show queue-first | sed -n "/by wait time/,/^$/p"\n'
kpoolctl show queue-first | sed -n '/by wait time/,/^$/p' | grep .
rmmod kpool_demo

modprobe kpool_demo
offer 500
printf '\n$ kpoolctl list eager queue-first\n'
kpoolctl list eager queue-first
finish
rmmod kpool_demo

cat <<EOF

Both orders accept max + queue tasks and refuse the rest. Short of that, eager
puts its threads to work, while queue-first stays at its core size.
EOF
