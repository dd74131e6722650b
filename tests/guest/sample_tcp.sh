#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# test-modules: samples/tcp
# test-kernel: stock drivers
# test-programs: tests/guest/echo_client.c
# test-timeout: 900
. /lib.sh

pool=/sys/kernel/kpool/tcp
parameters=/sys/module/kpool_tcp/parameters
# As the idle time, this keeps the timer from hiding a lost wake-up.
forever=3600000

talk() { timeout 60 nc 127.0.0.1 7777; }
now_ms() { awk '{ printf "%d", $1 * 1000 }' /proc/uptime; }
all_are_closed() { wait_for 30 reads $pool/in_flight 0; }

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

# 40 connections want 8 workers and a queue of 16. Only the newcomer is refused.
only_new_connections_are_refused() {
	local clients rejected

	put $parameters/work_ms $forever
	timeout 200 echo_client echo 40 100 &
	clients=$!
	wait_for 60 reads $pool/active 8
	wait_for 60 reads $pool/queued 32
	rejected=$(cat $pool/rejected)
	equal "$(talk)" busy
	reads $pool/rejected $((rejected + 1))
	put $parameters/work_ms 0
	wait $clients
	greets_and_echoes
}

# The service has input that it has not read, and yet no run is due.
waits_for_write_space() {
	netstat -tn | awk '$4 ~ /:7777$/ && $2 > 0 && $3 > 0 { found = 1 } END { exit !found }' &&
		reads $pool/timers 1 && reads $pool/active 0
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
	[ ! -e $pool-accept ]
}

ip link set lo up
# Small send buffers, so that a little data fills them.
wmem=$(cat /proc/sys/net/ipv4/tcp_wmem)
put /proc/sys/net/ipv4/tcp_wmem "4096 16384 16384"
modprobe kpool_tcp idle_ms=$forever

check "it listens on the loopback only" listens_on_loopback_only
check "it greets and echoes" greets_and_echoes
check "many clients are served at once" many_clients_at_once
check "a full pool refuses only new connections" only_new_connections_are_refused
check "a slow reader holds no worker and loses nothing" a_slow_reader_holds_no_worker
check "an idle connection times out" an_idle_connection_times_out
check "a slow reply is not idleness" a_slow_reply_is_not_idleness
check "it unloads with connections open" unloads_with_connections_open
check "it loads again on the same port" loads_again_on_the_same_port
check "a port in use fails the load" a_port_in_use_fails_the_load
put /proc/sys/net/ipv4/tcp_wmem "$wmem"
