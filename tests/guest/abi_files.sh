#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Documentation/ABI describes just the files that there are, with their modes.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh Documentation/ABI/testing
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# described [CONDITION]: MODE PATH for $pool, which is such that "Read-only if ... CONDITION".
described() {
	awk -v pool="$pool" -v condition="${1:-^$}" '
		function end_entry() {
			gsub(/[ \t]+/, " ", text)
			mode = text ~ /^Description: \(RW\)/ ? 644 : \
			       text ~ /^Description: \(RO\)/ ? 444 : \
			       text ~ /^Description: \(RO, root\)/ ? 400 : "unstated"
			if (text ~ "Read-only if [^.]*" condition)
				mode = 444
			while (count)
				print mode, paths[--count]
			text = ""
		}
		/^What:/ { if (text) end_entry(); sub(/<pool>/, pool); paths[count++] = $2; next }
		{ text = text $0 " " }
		END { end_entry() }' /files/testing/* | sort -k 2
}

# agrees CONDITION CAPACITY [FIELD=NUMBER]...
agrees() {
	local condition="$1"

	shift
	create described 1 1 "$@"
	described "$condition" >/tmp/described
	find "$sys" "$debug" /sys/module/kpool/parameters -mindepth 1 -exec stat -c '%a %n' {} + |
		sort -k 2 >/tmp/real
	diff /tmp/described /tmp/real
}

# Beside the pools' directories there is nothing to describe.
only_pools_are_listed() {
	equal "$(cd /sys/kernel/kpool && echo *)" "$SHARED_POOLS"
	equal "$(cd /sys/kernel/debug/kpool && echo *)" "$SHARED_POOLS"
}

scenario "a pool has the files and modes that are described" agrees "" 1 max_wait_ms=9
scenario "so has one with fixed limits" agrees "fixed the limits" 1 max_wait_ms=9 fixed_limits=1
scenario "so has an ordered one" agrees "is ordered" 1 max_wait_ms=9 ordered=1
scenario "so has an unbounded one" agrees unbounded -1 max_wait_ms=9
scenario "so has one with no expiry" agrees "expiry off" 1
scenario "so has a real-time one" agrees SCHED_FIFO 1 max_wait_ms=9 sched_fifo=1
scenario "so has a pinned one" agrees "is pinned" 1 max_wait_ms=9 sharding=4
scenario "the top directories have only pools" only_pools_are_listed
