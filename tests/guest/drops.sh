#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A drop callback that frees its task, for submits from where PREEMPT_RT forbids kfree().
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh tests/guest/cpus_lib.sh
# test-kernel: any
# shellcheck source=tests/guest/cpus_lib.sh
. /files/cpus_lib.sh

# frees_each_once POLICY CONTEXT
frees_each_once() {
	local end

	for end in flush destroy; do
		fixture flood "$1" "$2" $end || { dmesg; return 1; }
	done
}

# Interrupts on a CPU submit to a full pool that discards, all the while that it goes down.
drops_outlast_their_cpu() {
	create full 1 1 1 reject=2 quiet_rejections=1
	submit block 2
	fixture storm_last full 5000 &
	eventually counts_to "$sys/dropped" 1
	set_online $((CPUS - 1)) 0
	wait $!
	reaches in_flight=2
}

for policy in discard discard_oldest; do
	for context in hardirq raw_lock irqs_off; do
		scenario "$policy from $context drops each task once, where it can be freed" \
			frees_each_once $policy $context
	done
done
[ "$CPUS" = 1 ] || cpu_scenario "no drop is left on a CPU that goes offline" drops_outlast_their_cpu
