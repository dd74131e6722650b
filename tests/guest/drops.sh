#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A drop callback that frees its task, for submits from where PREEMPT_RT forbids kfree().
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# test-kernel: any
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# frees_each_once POLICY CONTEXT
frees_each_once() {
	local end

	for end in flush destroy; do
		fixture flood "$1" "$2" $end || { dmesg; return 1; }
	done
}

for policy in discard discard_oldest; do
	for context in hardirq raw_lock irqs_off; do
		scenario "$policy from $context drops each task once, where it can be freed" \
			frees_each_once $policy $context
	done
done
