#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# test-modules: samples/tcp
# test-kernel: stock drivers
# test-programs: tests/guest/echo_client.c
# test-timeout: 900
. /lib.sh

pool=/sys/kernel/kpool/tcp
io_pool=/sys/kernel/kpool/tcp-io
tracing=/sys/kernel/tracing
parameters=/sys/module/kpool_tcp/parameters
# As the idle time, this keeps the timer from hiding a lost wake-up.
forever=3600000

talk() { timeout 60 nc 127.0.0.1 7777; }
now_ms() { awk '{ printf "%d", $1 * 1000 }' /proc/uptime; }
all_are_closed() { wait_for 30 reads $io_pool/in_flight 0 && wait_for 30 reads $pool/in_flight 0; }

listens_on_loopback_only() {
	equal "$(netstat -ltn | awk '/:7777 / { print $4 }')" 127.0.0.1:7777
}

greets_and_echoes() {
	equal "$(echo hello | talk)" "$(printf 'ready\nhello')"
	all_are_closed
}

many_clients_at_once() {
	timeout 200 echo_client echo 100 10000
	all_are_closed
}

# 40 connections want 8 workers, and 16 may wait. Only the newcomer is refused.
only_new_connections_are_refused() {
	local clients

	put $parameters/work_ms $forever
	timeout 200 echo_client echo 40 1 &
	clients=$!
	wait_for 60 reads $pool/active 8
	wait_for 60 reads $pool/queued 32
	equal "$(talk)" busy
	put $parameters/work_ms 0
	wait $clients
	greets_and_echoes
}

# lines NAME COUNT: a client in the background, which sends that many at once.
lines() {
	seq "$2" >"/tmp/tcp-$1.in"
	talk <"/tmp/tcp-$1.in" >"/tmp/tcp-$1.out" &
}

# was_echoed NAME
was_echoed() {
	equal "$(cat "/tmp/tcp-$1.out")" "$(echo ready; cat "/tmp/tcp-$1.in")"
	rm "/tmp/tcp-$1.in" "/tmp/tcp-$1.out"
}

a_flood_gets_half_the_workers() {
	put $parameters/work_ms $forever
	lines loud 100
	wait_for 60 reads $pool/in_flight 32
	wait_for 60 reads $pool/active 4
	lines quiet 1
	wait_for 60 reads $pool/active 5
	reads $pool/queued 28
	# Its row has the client's port.
	equal "$(awk '$1 == 28 { print $2, $3, $5 }' /sys/kernel/debug/kpool/tcp/groups)" \
		"4 4 $(netstat -tn | awk '$4 ~ /:7777$/ && $2 > 1 { sub(/.*:/, "", $5); print $5 }')"
	put $parameters/work_ms 0
	wait
	was_echoed loud
	was_echoed quiet
}

# The trace's starts, as A for the first eight requests that were submitted and B for the rest.
order_of_starts() {
	# Hashed addresses all look alike until the random pool is ready.
	put $tracing/options/hash-ptr 0
	sed -n 's/.* kpool_\([a-z_]*\): pool=tcp task=\([^ ]*\).*/\1 \2/p' $tracing/trace |
		awk '$1 == "submit" { client[$2] = ++n <= 8 ? "A" : "B" }
		     $1 == "task_start" { printf "%s", client[$2] }'
	put $tracing/options/hash-ptr 1
}

# One worker. The second client comes when the first has one request running and seven waiting.
connections_take_turns() {
	put $pool/core_threads 1
	put $pool/max_threads 1
	wait_for 60 reads $pool/threads 1
	put $parameters/work_ms $forever
	put $tracing/trace ""
	put $tracing/set_event "kpool_submit kpool_task_start"
	lines first 8
	wait_for 60 reads $pool/queued 7
	lines second 8
	wait_for 60 reads $pool/queued 15
	put $parameters/work_ms 0
	wait
	put $tracing/set_event ""
	put $pool/max_threads 8
	put $pool/core_threads 2
	equal "$(order_of_starts)" AABABABABABABABB
	was_echoed first
	was_echoed second
}

# Four requests have workers, and the other two expire behind them.
stale_requests_are_answered_in_order() {
	local expired

	expired=$(cat $pool/expired)
	put $parameters/work_ms $forever
	mkfifo /tmp/tcp-requests
	talk </tmp/tcp-requests >/tmp/tcp-replies &
	exec 3>/tmp/tcp-requests
	seq 6 >&3
	wait_for 60 reads $pool/active 4
	wait_for 60 reads $pool/queued 2
	put $pool/max_wait_ms 1
	wait_for 30 reads $pool/expired $((expired + 2)) || true
	put $pool/max_wait_ms $forever
	put $parameters/work_ms 0
	echo 7 >&3
	exec 3>&-
	wait
	equal "$(xargs </tmp/tcp-replies)" "ready 1 2 3 4 stale stale 7"
	reads $pool/expired $((expired + 2))
	rm /tmp/tcp-requests /tmp/tcp-replies
}

unloads_with_requests_at_work() {
	modprobe kpool_tcp work_ms=$forever
	lines loud 100
	wait_for 60 reads $pool/active 4
	rmmod kpool_tcp
	wait
	equal "$(head -n 1 /tmp/tcp-loud.out)" ready
	rm /tmp/tcp-loud.*
}

# The service has input that it has not read, and yet no run is due.
waits_for_write_space() {
	netstat -tn | awk '$4 ~ /:7777$/ && $2 > 0 && $3 > 0 { found = 1 } END { exit !found }' &&
		reads $io_pool/timers 1 && reads $io_pool/active 0 && reads $pool/in_flight 0
}

a_slow_reader_holds_no_worker() {
	local client

	mkfifo /tmp/tcp-gate
	timeout 200 echo_client echo 1 400000 </tmp/tcp-gate &
	client=$!
	exec 3>/tmp/tcp-gate
	rm /tmp/tcp-gate
	wait_for 60 waits_for_write_space
	exec 3>&-
	wait $client
	all_are_closed
}

an_idle_connection_times_out() {
	local start elapsed

	put $parameters/idle_ms 500
	start=$(now_ms)
	timeout 60 echo_client stay 1
	elapsed=$(($(now_ms) - start))
	[ $elapsed -ge 490 ] || { echo "closed after $elapsed ms"; return 1; }
	all_are_closed
}

a_slow_reply_is_not_idleness() {
	put $parameters/idle_ms 1500
	put $parameters/work_ms 1500
	greets_and_echoes
}

unloads_with_connections_open() {
	local clients

	put $parameters/idle_ms $forever
	put $parameters/work_ms 0
	timeout 200 echo_client stay 30 >/tmp/tcp-clients &
	clients=$!
	wait_for 60 grep -q connected /tmp/tcp-clients
	rm /tmp/tcp-clients
	rmmod kpool_tcp
	wait $clients
	[ ! -e $pool ]
}

loads_again_on_the_same_port() {
	modprobe kpool_tcp
	greets_and_echoes
}

a_port_in_use_fails_the_load() {
	local holder

	rmmod kpool_tcp
	httpd -f -p 127.0.0.1:7778 -h /mnt &
	holder=$!
	wait_for 30 sh -c "netstat -ltn | grep -q :7778"
	fails_with "in use" modprobe kpool_tcp port=7778
	kill $holder
	[ ! -e $pool ]
	[ ! -e $io_pool ]
}

ip link set lo up
# Small send buffers, so that a little data fills them.
wmem=$(cat /proc/sys/net/ipv4/tcp_wmem)
put /proc/sys/net/ipv4/tcp_wmem "4096 16384 16384"
modprobe kpool_tcp idle_ms=$forever
put $pool/max_wait_ms $forever

check "it listens on the loopback only" listens_on_loopback_only
check "it greets and echoes" greets_and_echoes
check "many clients are served at once" many_clients_at_once
check "a busy service refuses only new connections" only_new_connections_are_refused
check "a flood gets half the workers" a_flood_gets_half_the_workers
check "connections take turns" connections_take_turns
check "stale requests are answered in order" stale_requests_are_answered_in_order
check "a slow reader holds no worker and loses nothing" a_slow_reader_holds_no_worker
check "an idle connection times out" an_idle_connection_times_out
check "a slow reply is not idleness" a_slow_reply_is_not_idleness
check "it unloads with connections open" unloads_with_connections_open
check "it unloads with requests at work" unloads_with_requests_at_work
check "it loads again on the same port" loads_again_on_the_same_port
check "a port in use fails the load" a_port_in_use_fails_the_load
put /proc/sys/net/ipv4/tcp_wmem "$wmem"
