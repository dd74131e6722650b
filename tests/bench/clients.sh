# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The guest's side of the clients mode. Each run leaves its output in /out/NAME.

tracing=/sys/kernel/tracing

# tcp NAME EXECUTOR WORK_MS MAX_WAIT_MS ARGUMENTS...: 0 leaves MAX_WAIT_MS at its default.
tcp() {
	local name=$1 module=$2_tcp work_ms=$3 max_wait_ms=$4

	shift 4
	if [ "$module" = wq_tcp ]; then
		modprobe wq_tcp work_ms="$work_ms" max_wait_ms="$max_wait_ms"
	else
		modprobe kpool_tcp work_ms="$work_ms"
		[ "$max_wait_ms" = 0 ] || echo "$max_wait_ms" >/sys/kernel/kpool/tcp/max_wait_ms
	fi
	tcp_load "$@" >"/out/$name"
	rmmod "$module"
}

# The most workers that were inside a block at once.
workers_at_once() {
	awk '/fn=(hash_run|__kpool_step_run)|function hash_job/ {
		inside += /_start:/ ? 1 : -1
		if (inside > most) most = inside
	} END { print most + 0 }' $tracing/trace
}

# digests NAME EXECUTOR BLOCKS PARAMETERS...: a timed pass, then a short one that is traced.
digests() {
	local name=$1 module=$2_hash blocks=$3

	shift 3
	modprobe "$module" "$@"
	hash_load "/dev/$module" "$blocks" >"/out/$name"
	echo >$tracing/trace
	echo kpool_task_start kpool_task_end workqueue_execute_start workqueue_execute_end \
		>$tracing/set_event
	hash_load "/dev/$module" $((blocks < 256 ? 8 : 128)) >/dev/null
	echo >$tracing/set_event
	workers_at_once >>"/out/$name"
	rmmod "$module"
}

ip link set lo up
# One clock for all CPUs, so that the trace has their events in order.
echo mono >$tracing/trace_clock
# A guest goes on booting in the background for a few seconds.
sleep 5
