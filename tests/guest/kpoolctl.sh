#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# kpoolctl against live pools. tests/kpoolctl/ has its JSON, its metrics and its screen.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh VERSION
# test-programs: tools/kpoolctl
# test-timeout: 600
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

# exits STATUS PATTERN COMMAND...: it complains so on stderr, and prints nothing else.
exits() {
	local expected="$1" pattern="$2" status=0

	shift 2
	"$@" >/tmp/out 2>/tmp/said || status=$?
	equal "$*: $status" "$*: $expected"
	grep -qE -- "$pattern" /tmp/said || { cat /tmp/said; return 1; }
	[ ! -s /tmp/out ]
}

full_pool() {
	create "$1" 1 2 3 quiet_rejections=1 stall_timeout_ms=3600000
	submit sleep 1 5
	drain
	submit block 9
	reaches active=2
}

lists_pools() {
	equal "$(kpoolctl list | cut -d ' ' -f 1 | xargs)" "POOL $SHARED_POOLS"
	create pool10 0 4 -1
	full_pool pool9
	equal "$(kpoolctl list | grep -v ^system@ | tr -s ' ')" "\
POOL STATE HEALTH CORE MAX THREADS ACTIVE QUEUED CAPACITY COMPLETED REJECTED
pool9 running saturated 1 2 2 2 3 3 1 4
pool10 running ok 0 4 0 0 0 unbounded 0 0"
	equal "$(kpoolctl list pool10 pool10 | cut -d ' ' -f 1 | xargs)" "POOL pool10"
}

takes_and_sorts_formatted_names() {
	for _ in $(seq 10); do
		fixture alloc cciss/c0@1,a+b max_threads=1 queue_capacity=1
	done
	equal "$(kpoolctl list | sed -n 's/^cciss!c0@1,a+b\([^ ]*\) .*/(\1)/p' | xargs)" \
		"() (#2) (#3) (#4) (#5) (#6) (#7) (#8) (#9) (#10)"
	use 'cciss!c0@1,a+b#2'
	kpoolctl set "$pool" nice=1
	kpoolctl set 'cciss/c0@1,a+b#2/' max_threads=2 cpulist=0-0:1/1
	has nice=1 max_threads=2 cpulist=0
	equal "$(kpoolctl list "$pool/" "$pool" | cut -d ' ' -f 1 | xargs)" "POOL $pool"
}

# shown_fields: from the output of show, as FILE:VALUE.
shown_fields() {
	awk '/^  [a-z_0-9]+ / { for (i = 1; i < NF; i += 2) print $i ":" $(i + 1) }' | sort
}

shows_every_file() {
	create shown 1 2 10
	submit sleep 3 5
	drain
	reaches starting=0
	kpoolctl show shown >/tmp/shown
	equal "$(shown_fields </tmp/shown)" "$(cd "$sys" && grep . -- * | grep -v ^uevent: | sort)"
	sed -n '/by run time/,$p' /tmp/shown >/tmp/bars
	equal "$(awk '/#$/ { sum += $4 } END { print sum }' /tmp/bars)" 3
	grep -qE ' #{48}$' /tmp/bars

	as_nobody "kpoolctl show shown" >/tmp/unprivileged
	equal "$(shown_fields </tmp/unprivileged)" "$(shown_fields </tmp/shown)"
	matches 1 '^No histograms: only root' /tmp/unprivileged
}

top_reports_to_a_pipe() {
	create a-idle 1 1 1
	create busy 2 2 10
	submit churn 4 1
	full_pool full
	kpoolctl top -n 2 -i 0.2 >/tmp/top
	equal "$(awk '/^(a-idle|busy|full)/ { print $1 }' /tmp/top | xargs)" \
		"full busy a-idle full busy a-idle"
	matches 2 '^full +saturated +2 +2 +2 +3 +3 +0 +0 +0 ' /tmp/top
	matches 0 "$(printf '\033')" /tmp/top
}

sets_any_valid_limits() {
	create sized 2 4 10
	equal "$(kpoolctl set sized core_threads=8 max_threads=16)" "max_threads: 4 -> 16
core_threads: 2 -> 8"
	has core_threads=8 max_threads=16
	kpoolctl set sized max_threads=4 core_threads=2
	has core_threads=2 max_threads=4
	kpoolctl set sized core_threads=0 max_threads=8192 queue_capacity=1000000000 nice=-20 \
		keep_alive_ms=1209600000 stall_timeout_ms=1209600000 growth=queue-first cpulist=0
	has core_threads=0 max_threads=8192 queue_capacity=1000000000 nice=-20 \
		keep_alive_ms=1209600000 stall_timeout_ms=1209600000 growth=queue-first cpulist=0
	kpoolctl set sized queue_capacity=handoff max_threads=010 "growth=eager
"
	has queue_capacity=0 max_threads=10 growth=eager
}

set_reads_what_people_type() {
	local cr tab

	cr=$(printf '\r') tab=$(printf '\t')
	create typed 1 2 10 cpumask=0
	kpoolctl set "typed$cr" " Max-Threads = 7$tab" "CORE_THREADS=+2$cr" growth=Queue_First \
		queue-capacity=Hand-Off stall_timeout_ms=OFF "cpulist=0 - $((CPUS - 1))$cr" "nice= -3"
	has max_threads=7 core_threads=2 growth=queue-first queue_capacity=0 stall_timeout_ms=0 nice=-3 \
		"cpulist=$(cat /sys/devices/system/cpu/possible)"
	kpoolctl set typed stall_timeout_ms=5000 queue_capacity=UNBOUNDED growth=Eager
	has queue_capacity=unbounded growth=eager
	equal "$(order_of max_threads=9 stall_timeout_ms=never)" "stall_timeout_ms max_threads"
	has stall_timeout_ms=0
	kpoolctl set typed 'growth = On Demand' Core-Timeout=ON
	has growth=on-demand core_timeout=1
}

# waiting_pool MAX GROWTH: with one task running and ten queued.
waiting_pool() {
	create "wait$1-$2" 1 "$1" 10 "growth=$2"
	submit block 11
	has threads=1 queued=10
}

# In each of these, the order on the command line would start threads for the queued tasks.
set_starts_no_needless_thread() {
	waiting_pool 1 0
	kpoolctl set "$pool" max_threads=8 growth=queue-first
	has largest=1
	waiting_pool 8 1
	kpoolctl set "$pool" growth=eager max_threads=2
	has largest=2
	waiting_pool 9 1
	kpoolctl set "$pool" queue_capacity=1 max_threads=2
	has largest=2
	waiting_pool 1 1
	put "$sys/queue_capacity" 1
	kpoolctl set "$pool" max_threads=8 queue_capacity=unbounded
	has largest=1
}

set_retires_no_needed_thread() {
	create kept 1 4 1 keep_alive_ms=3600000
	submit block 4
	reaches active=4
	drain
	eventually matches 4 ' idle +[0-9]{2,} ' "$debug/workers"
	kpoolctl set kept keep_alive_ms=1 core_threads=4
	kpoolctl set kept core_threads=1 keep_alive_ms=3600000
	has threads=4 threads_retired=0
	equal "$(order_of core_timeout=1 keep_alive_ms=7200000)" "keep_alive_ms core_timeout"
	equal "$(order_of keep_alive_ms=1 core_timeout=0 core_threads=4)" \
		"core_timeout core_threads keep_alive_ms"
	has threads=4 threads_retired=0
}

# order_of ASSIGNMENT...: the keys as they were written.
order_of() {
	kpoolctl set "$pool" "$@" | cut -d : -f 1 | xargs
}

set_makes_room_before_it_takes_any() {
	create traded 0 2 100
	equal "$(order_of queue_capacity=2 max_threads=100)" "max_threads queue_capacity"
	equal "$(order_of max_threads=2 queue_capacity=100)" "queue_capacity max_threads"
}

set_puts_on_demand_between_the_other_orders() {
	create ranked 0 2 100
	equal "$(order_of max_threads=3 growth=on-demand)" "growth max_threads"
	equal "$(order_of max_threads=4 growth=queue-first)" "growth max_threads"
	equal "$(order_of growth=on-demand max_threads=3)" "max_threads growth"
	equal "$(order_of growth=eager max_threads=2)" "max_threads growth"
}

set_tunes_expiry_and_drops_no_needless_task() {
	create stale 0 2 100 max_wait_ms=500
	equal "$(order_of Max-Wait-MS=100 max_threads=4)" "max_threads max_wait_ms"
	equal "$(order_of max_threads=2 max_wait_ms=900)" "max_wait_ms max_threads"
	exits 1 'bad max_wait_ms .*from 1 to' kpoolctl set stale nice=1 max_wait_ms=0
	has max_wait_ms=900 nice=0
}

bad_request_changes_nothing() {
	local bad

	create firm 2 4 10
	for bad in core_threads=x core_threads= core_threads=-1 'core_threads=1 1' core_threads=0x1 \
		queue_capacity=1000000001 keep_alive_ms=0 keep_alive_ms=99999999999999999999 \
		stall_timeout_ms=1209600001 growth=lazy nice=20 cpulist= cpulist=9999 core_timeout=2 'nice=1
2'; do
		exits 1 "bad ${bad%%=*} " kpoolctl set firm max_threads=3 "$bad"
	done
	exits 1 'bad cpulist .*does not exist' kpoolctl set firm nice=3 "cpulist=0-$CPUS"
	exits 1 'bad cpulist .*such as 0-2,5' kpoolctl set firm nice=3 cpulist=f
	exits 1 "bad growth 'a\\?\\[2J\\?b'" kpoolctl set firm "$(printf 'growth=a\033[2J\nb')"
	exits 2 'set cpulist' kpoolctl set firm cpumask=1
	exits 1 'bad max_threads .*1 to 8192' kpoolctl set firm max_threads=8193
	exits 1 'core_threads \(2\) would be above max_threads \(1\)' \
		kpoolctl set firm nice=3 max_threads=1
	exits 2 "'reject' cannot be set" kpoolctl set firm nice=3 reject=discard
	exits 2 'given twice' kpoolctl set firm nice=3 NICE=4
	exits 2 'not KEY=VALUE' kpoolctl set firm nice
	has core_threads=2 max_threads=4 queue_capacity=10 nice=0 threads_retired=0
}

# With another pool's file in its place, the kernel refuses what kpoolctl found valid.
refused_write_is_rolled_back() {
	create other 4 4 1
	create undone 2 4 10
	mount --bind /sys/kernel/kpool/other/max_threads "$sys/max_threads"
	trap 'umount "$sys/max_threads"; fixture clear' EXIT
	exits 1 'refused max_threads=2' \
		kpoolctl set undone max_threads=2 core_threads=1 queue_capacity=99 nice=5 cpulist=0
	matches 1 "'undone' has its old settings" /tmp/said
	has core_threads=2 queue_capacity=10 nice=0 "cpulist=$(cat /sys/kernel/kpool/other/cpulist)"
}

set_needs_permission() {
	create guarded 1 1 1 ordered=1
	exits 5 'only root' as_nobody "kpoolctl set guarded nice=1"
	has nice=0
}

# is_fixed ASSIGNMENT WHY: before and after a chmod, and nothing else changes.
is_fixed() {
	local said="${1%=*} of '$pool' is fixed by the module.*: .*$2"

	exits 5 "$said" kpoolctl set "$pool" stall_timeout_ms=99000 "$1"
	chmod 644 "$sys/${1%=*}"
	exits 5 "$said" kpoolctl set "$pool" stall_timeout_ms=99000 "$1"
	has stall_timeout_ms=30000
}

set_says_why_a_setting_is_fixed() {
	create ordered 1 1 1 ordered=1
	is_fixed max_threads=2 ordered
	is_fixed core_timeout=1 ordered
	create endless 1 1 -1
	is_fixed queue_capacity=4 'made it unbounded'
	is_fixed max_wait_ms=4 'switch expiry on'
	create fifo 1 1 1 sched_fifo=1
	is_fixed nice=1 SCHED_FIFO
	create pinned 1 1 1 sharding=4
	is_fixed cpulist=0 'is pinned'
	kpoolctl show pinned >/tmp/out
	matches 1 ' sharding +pinned( |$)' /tmp/out
	matches 1 " shards +$CPUS( |\$)" /tmp/out
	create fixed 1 1 1 fixed_limits=1
	is_fixed max_threads=2 'fixed limits'
	is_fixed growth=queue-first 'fixed limits'
	use system@percpu
	is_fixed max_threads=2 'fixed limits'
}

# mock DIRECTORY: puts a plain copy in its place, which a test can damage.
mock() {
	rm -rf /tmp/mock
	cp -r "$1" /tmp/mock
	chmod 755 /tmp/mock
	mount --bind /tmp/mock "$1"
	# shellcheck disable=SC2064
	trap "umount $1; fixture clear" EXIT
}

# goes_on STATUS PATTERN COMMAND...: it complains so once, and still shows both pools.
goes_on() {
	local expected="$1" pattern="$2" status=0

	shift 2
	"$@" >/tmp/out 2>/tmp/said || status=$?
	equal "$*: $status" "$*: $expected"
	matches 1 "$pattern" /tmp/said
	matches 1 . /tmp/said
	grep -q damaged /tmp/out
	case $* in *show*) ;; *) grep -q sound /tmp/out ;; esac
}

damaged_pool() {
	create sound 1 1 1
	create damaged 1 2 3
	mock "$sys"
}

missing_file_hides_no_pool() {
	local said='/damaged/queued: missing'

	damaged_pool
	rm "$sys/queued"
	goes_on 1 "$said" kpoolctl list
	matches 1 '^damaged +running +ok +1 +2 +1 +0 +\? +3 ' /tmp/out
	goes_on 1 "$said" kpoolctl show damaged
	matches 1 ' queued +\?( |$)' /tmp/out
	goes_on 1 "$said" kpoolctl top -n 2 -i 0.01
	matches 2 'pools 6  with bad files 1  threads 2  queued \?$' /tmp/out
	goes_on 1 "$said" kpoolctl metrics
	equal "$(grep '^kpool_queued' /tmp/out | grep -v system@)" 'kpool_queued{pool="sound"} 0'
	kpoolctl list sound
}

malformed_file_is_no_value() {
	local value

	damaged_pool
	for value in '' '\n' 12 'many\n' '1x\n' '-1\n' '01\n' '1\n2\n' '1\0\n' 'unbounded\n' \
		'99999999999999999999\n'; do
		printf '%b' "$value" >"$sys/rejected"
		goes_on 1 '/damaged/rejected: malformed' kpoolctl list
		matches 1 '^damaged .* \?$' /tmp/out
	done
	put "$sys/rejected" 0
	put "$sys/health" fine
	goes_on 1 '/damaged/health: malformed' kpoolctl metrics
	matches 0 '^kpool_health.*damaged' /tmp/out
	goes_on 1 '/damaged/health: malformed' kpoolctl top -n 1 -i 0.01
	matches 1 '^damaged +\? ' /tmp/out
}

unreadable_file_hides_no_pool() {
	local status=0

	damaged_pool
	chmod 600 "$sys/threads"
	goes_on 5 '/damaged/threads: Permission denied' as_nobody "kpoolctl list"
	chmod 700 "$sys"
	as_nobody "kpoolctl list" >/tmp/out || status=$?
	equal $status 5
	matches 1 '^damaged( +\?){10}$' /tmp/out
	matches 1 '^sound +running' /tmp/out
}

set_trusts_no_bad_file() {
	damaged_pool
	put "$sys/core_threads" several
	exits 1 '/damaged/core_threads: malformed' kpoolctl set damaged nice=1 max_threads=1
	matches 1 "'damaged' is unchanged" /tmp/said
	put "$sys/core_threads" 1
	rm "$sys/growth"
	exits 1 '/damaged/growth: missing' kpoolctl set damaged nice=1 growth=eager
	has nice=0 max_threads=2
}

bad_histograms_are_a_failure() {
	local edit

	create sound 1 1 1
	create damaged 1 1 1
	submit sleep 1 1
	drain
	cat "$debug/histograms" >/tmp/table
	mock "$debug"
	kpoolctl show damaged
	# shellcheck disable=SC2016
	for edit in d 1d '$d' '2s/$/ 1/' '2s/^/x/' '$p'; do
		sed "$edit" /tmp/table >"$debug/histograms"
		goes_on 1 '/damaged/histograms: malformed' kpoolctl show damaged
		matches 1 '^No histograms' /tmp/out
	done
	rm "$debug/histograms"
	goes_on 1 '/damaged/histograms: missing' kpoolctl metrics
	equal "$(grep '^kpool_run_seconds_count' /tmp/out | grep -v system@)" \
		'kpool_run_seconds_count{pool="sound"} 0'
}

debugfs_is_optional() {
	create plain 1 1 1
	mount -t tmpfs none /sys/kernel/debug
	trap 'umount /sys/kernel/debug; fixture clear' EXIT
	kpoolctl show plain >/tmp/out
	matches 1 '^No histograms: debugfs is not mounted' /tmp/out
}

# A FIFO in the place of a file holds kpoolctl there while the pool goes.
destroyed_in_mid_read() {
	local reader

	create steady 1 1 1
	create fleeting 1 1 1
	rm -f /tmp/fifo
	mkfifo /tmp/fifo
	mount --bind /tmp/fifo "$sys/health"
	kpoolctl list >/tmp/out 2>/tmp/said &
	reader=$!
	exec 3>/tmp/fifo
	fixture destroy fleeting
	"$@"
	echo ok >&3
	wait $reader
	reads /tmp/said ""
	matches 1 '^steady ' /tmp/out
	matches 0 '\?' /tmp/out
}

# As in a pool that is being created. The shell's own commands see the nap soonest.
late_file_is_awaited() {
	local reader where=

	damaged_pool
	rm "$sys/stalls"
	kpoolctl --json list >/tmp/out &
	reader=$!
	until [ "${where#*nanosleep}" != "$where" ]; do
		kill -0 $reader
		read -r where <"/proc/$reader/wchan" || true
	done
	echo 77 >/tmp/mock/new
	mv /tmp/mock/new /tmp/mock/stalls
	wait $reader
	matches 1 '"stalls":77' /tmp/out
}

top_shows_the_oldest_run() {
	create stuck 1 1 1
	submit block 1
	eventually counts_to "$sys/oldest_run_ms" 1000
	kpoolctl top -n 1 -i 0.01 >/tmp/top
	awk '$1 == "POOL" { for (i = 1; i <= NF; i++) at[$i] = i }
		$1 == "stuck" { print $at["OLDEST"], $at["OLDEST-RUN"] }' /tmp/top >/tmp/ages
	matches 1 '^0 [1-9][0-9.]*s$' /tmp/ages
}

unknown_pool_is_named() {
	local command

	create known 1 1 1
	for command in list show top metrics; do
		exits 4 "no pool 'nope'" kpoolctl $command nope
	done
	exits 4 "no pool 'nope'" kpoolctl set nope nice=1
	exits 4 'no pool' kpoolctl show ../kpool/known
	exits 4 'no pool' kpoolctl show .
	exits 4 'no pool' kpoolctl show ''
}

vanishing_pool_ends_top() {
	local top status=0

	create fleeting 1 1 1
	: >/tmp/top
	kpoolctl top -i 0.05 fleeting >>/tmp/top 2>/tmp/said &
	top=$!
	eventually test -s /tmp/top
	fixture destroy fleeting
	wait $top || status=$?
	equal $status 4
	matches 1 "pool 'fleeting' has vanished" /tmp/said
}

passing_pools_trouble_nobody() {
	local top

	create steady 1 1 1
	kpoolctl top -i 0.01 -n 40 >/tmp/top &
	top=$!
	while kill -0 $top 2>/dev/null; do
		create passing 0 1 1
		fixture destroy passing
	done
	wait $top
	matches 40 '^steady ' /tmp/top
}

explains_its_usage() {
	equal "$(kpoolctl --version)" "kpoolctl $(cat /files/VERSION)"
	kpoolctl --help >/tmp/help
	matches 5 '^  (list|show|top|set|metrics) ' /tmp/help
	exits 2 '^Usage' kpoolctl
	exits 2 "no command 'lst'" kpoolctl lst
	exits 2 'unrecognized option' kpoolctl --jason list
	exits 2 'usage: kpoolctl show POOL' kpoolctl show
	exits 2 'bad interval' kpoolctl top -i nan
	exits 2 'bad count' kpoolctl top -n 0
	exits 2 'for top' kpoolctl list -n 1
	exits 2 'one format' kpoolctl metrics --json
	exits 1 'cannot write' sh -c 'kpoolctl list >/dev/full'
}

says_when_not_loaded() {
	local command

	for command in list "show a" top "set a nice=1" metrics; do
		# shellcheck disable=SC2086
		exits 3 'module is not loaded' kpoolctl $command
	done
}

scenario "list has a line for each pool" lists_pools
scenario "formatted names are sorted, and taken as people type them" takes_and_sorts_formatted_names
scenario "show has every file, and bars for root" shows_every_file
scenario "top reports to a pipe, with trouble first" top_reports_to_a_pipe
scenario "top shows the age of the oldest run" top_shows_the_oldest_run
scenario "set reaches any valid limits" sets_any_valid_limits
scenario "set reads keys and values as people type them" set_reads_what_people_type
scenario "set starts no thread that the final limits would not" set_starts_no_needless_thread
scenario "set retires no thread that the final limits would keep" set_retires_no_needed_thread
scenario "set makes room before it takes any" set_makes_room_before_it_takes_any
scenario "set puts on-demand between the other orders" set_puts_on_demand_between_the_other_orders
scenario "set shortens max_wait_ms last, and cannot switch it off" \
	set_tunes_expiry_and_drops_no_needless_task
scenario "a bad request changes nothing" bad_request_changes_nothing
scenario "a write that the kernel refuses is rolled back" refused_write_is_rolled_back
scenario "set says why it may not write" set_needs_permission
scenario "set says why a setting is fixed, also after chmod" set_says_why_a_setting_is_fixed
scenario "a missing file hides no pool, and fails each command" missing_file_hides_no_pool
scenario "a malformed file is not taken for a value" malformed_file_is_no_value
scenario "an unreadable file or directory hides no pool" unreadable_file_hides_no_pool
scenario "set changes nothing if a file that it needs is bad" set_trusts_no_bad_file
scenario "missing or malformed histograms are a failure" bad_histograms_are_a_failure
scenario "a system without debugfs is no failure" debugfs_is_optional
scenario "a pool that is destroyed while it is read is no failure" destroyed_in_mid_read true
scenario "nor is one that is replaced" destroyed_in_mid_read create fleeting 1 1 1
scenario "a file that comes late is awaited" late_file_is_awaited
scenario "an unknown pool is named" unknown_pool_is_named
scenario "top says when its pool vanishes" vanishing_pool_ends_top
scenario "pools that come and go do not disturb the others" passing_pools_trouble_nobody
scenario "help, version and usage errors" explains_its_usage
rmmod fixture kpool
check "every command says when the module is not loaded" says_when_not_loaded
