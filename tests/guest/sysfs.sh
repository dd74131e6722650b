#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each file in sysfs: what it shows, what writing it does, and what it refuses.
# test-modules: tests/guest/fixture
# test-files: tests/guest/fixture_lib.sh
# test-kernel: any
# test-timeout: 600
# shellcheck source=tests/guest/fixture_lib.sh
. /files/fixture_lib.sh

settings="core_threads max_threads queue_capacity keep_alive_ms core_timeout growth \
	stall_timeout_ms nice cpulist"

EINVAL="Invalid argument"
EPERM="Operation not permitted"
ERANGE="Numerical result out of range"

snapshot() {
	# shellcheck disable=SC2086
	(cd "$sys" && grep . $settings)
}

writable() {
	(cd "$sys" && stat -c '%a %n' -- *) |
		awk '$1 != 444 && $2 != "uevent" { printf "%s=%s ", $2, $1 }'
}

shows_configuration() {
	create shown 2 5 7 keep_alive_ms=1234 growth=1 reject=3 stall_timeout_ms=4321 nice=-3
	has core_threads=2 max_threads=5 queue_capacity=7 keep_alive_ms=1234 growth=queue-first \
		reject=discard-oldest stall_timeout_ms=4321 nice=-3 state=running health=ok \
		threads=2 queue_remaining=7 submitted=0
	create defaults 0 1 1
	has keep_alive_ms=60000 growth=eager reject=abort stall_timeout_ms=30000 nice=0 threads=0
	has sharding=none shards=1 max_wait_ms=0 fair=0 expired=0 core_timeout=0
	create clients 0 1 1 max_wait_ms=2345 fair=1 core_timeout=1
	has max_wait_ms=2345 fair=1 core_timeout=1
}

follows_load() {
	create loaded 1 3 4 quiet_rejections=1
	submit block 5
	submit timer 1 3600000
	reaches active=3
	has threads=3 starting=0 largest=3 queued=2 queue_remaining=2 promised=0 timers=1 in_flight=6
	submit block 5
	has queued=4 queue_remaining=0 submitted=8 rejected=3 completed=0
	fixture shutdown "$pool"
	has state=shutdown dropped=1 timers=0
	drain
	reaches state=terminated
	has submitted=8 completed=7 dropped=1 in_flight=0 threads=0 threads_created=3 threads_retired=3
	reads "$seen/ran" 7
}

core_threads_acts() {
	create core 1 4 10 growth=1 keep_alive_ms=10
	submit block 5
	reaches active=1 queued=4
	put "$sys/core_threads" 3
	reaches active=3 queued=2
	drain
	put "$sys/core_threads" 0
	reaches threads=0
}

max_threads_acts() {
	create max 1 2 10
	submit block 6
	reaches active=2 queued=4
	put "$sys/max_threads" 5
	reaches active=5 queued=1
	put "$sys/max_threads" 1
	drain
	reaches threads=1
	reads "$seen/ran" 6
}

queue_capacity_acts() {
	create capacity 1 1 2 quiet_rejections=1
	submit block 5
	has queued=2 rejected=2
	put "$sys/queue_capacity" 4
	submit block 5
	has queued=4 rejected=5
	put "$sys/queue_capacity" unbounded
	submit block 100
	has queued=104 rejected=5 queue_capacity=unbounded queue_remaining=unbounded
	put "$sys/queue_capacity" handoff
	submit block 1
	has queued=104 rejected=6 queue_capacity=0 queue_remaining=0
	drain
	reads "$seen/ran" 105
}

keep_alive_acts() {
	create keep_alive 1 4 1 keep_alive_ms=3600000
	submit block 4
	reaches active=4
	drain
	has threads=4
	put "$sys/keep_alive_ms" 1
	reaches threads=1 threads_retired=3
}

core_timeout_acts() {
	create timeout 3 4 1 keep_alive_ms=1
	has threads=3
	put "$sys/core_timeout" 1
	reaches threads=0 threads_retired=3
	put "$sys/core_timeout" 0
	submit block 4
	reaches active=4
	drain
	reaches threads=3 threads_retired=4

	create reserve 3 4 1 keep_alive_ms=1 reclaim_safe=1
	put "$sys/core_timeout" 1
	reaches threads=1
	usleep 100000
	has threads=1 threads_retired=2
}

growth_acts() {
	create growth 1 6 10
	put "$sys/growth" queue-first
	submit block 4
	has threads=1 queued=3
	put "$sys/growth" eager
	has threads=4 queued=0
}

# The number of threads is loose, since an emulated CPU that stops looks like a task that spins.
on_demand_takes_a_burst_on_few_threads() {
	create burst 0 256 -1 growth=2
	submit brief 5000
	drain
	has completed=5000
	at_least $((2 * CPUS + 32)) "$(cat "$sys/largest")"
}

# The file is read-only while expiry is off, and a write that began then must not go through.
max_wait_refuses_beside_its_owner() {
	create switched 1 1 5 max_wait_ms=500
	fixture start switched switch_expiry
	eventually counts_to "$seen/switch_expiry_rounds" 1
	for _ in $(seq 500); do
		if echo soon 2>/dev/null >"$sys/max_wait_ms"; then
			echo "a write that is no number was taken"
			return 1
		fi
	done
}

max_wait_acts() {
	create stale 1 1 5 max_wait_ms=3600000
	submit block 1
	reaches active=1
	submit quick 3
	has queued=3 expired=0
	put "$sys/max_wait_ms" 1
	reaches expired=3 dropped=3 queued=0 active=1
	saw ran=1
}

only_the_owner_switches_expiry() {
	create expiring 1 1 5 max_wait_ms=500
	takes max_wait_ms 1
	takes max_wait_ms ' 010\r' 10
	takes max_wait_ms 1209600000
	refuses max_wait_ms "$EINVAL" 'milliseconds from 1 to 1209600000' 0 off never -1 1209600001 5ms
	has max_wait_ms=500
	create patient 1 1 5
	equal "$(stat -c %a "$sys/max_wait_ms")" 444
	stays_fixed max_wait_ms=5 fair=1 expired=0
	has max_wait_ms=0
	create fixed 1 1 5 max_wait_ms=500 fixed_limits=1
	stays_fixed max_wait_ms=5
	has max_wait_ms=500
}

operator_can_renice_a_shared_pool() {
	use system@unbound
	takes nice 5
	takes cpulist 0
}

stall_timeout_acts() {
	create stall 1 1 5 stall_timeout_ms=3600000
	submit block 2
	has health=ok
	put "$sys/stall_timeout_ms" 20
	reaches health=stalled
	put "$sys/stall_timeout_ms" 0
	reaches health=ok queued=1
}

# shellcheck disable=SC2016
nice_acts() {
	create nice 2 4 1 nice=7
	equal "$(each_worker stat '{ print $19 }')" 7
	put "$sys/nice" -5
	submit block 4
	reaches active=4
	equal "$(each_worker stat '{ print $19 }')" -5
}

cpulist_acts() {
	local last=$((CPUS - 1))

	create cpulist 2 2 100 cpumask=0
	put "$sys/cpulist" $last
	submit sleep 10 1
	drain
	reads "$seen/cpus" $((1 << last))
}

# takes FILE WRITTEN [SHOWN]: with a newline and without, each time from another value.
# WRITTEN can have the escapes of printf.
takes() {
	local before end

	read -r before <"$sys/$1"
	for end in '' '\n'; do
		printf '%b' "$2$end" >/tmp/value
		write_value "$1"
		has "$1=${3:-$2}"
		put "$sys/$1" "$before"
	done
}

# write_value FILE: /tmp/value in one write, whatever bytes it has.
write_value() {
	dd if=/tmp/value of="$sys/$1" bs=64k 2>/tmp/said
}

takes_good_values() {
	create good 1 20 5 lazy_start=1
	takes core_threads 0
	takes core_threads 20
	takes max_threads 8192
	takes queue_capacity 0
	takes queue_capacity 1000000000
	takes queue_capacity handoff 0
	takes queue_capacity unbounded
	takes keep_alive_ms 1209600000
	takes growth queue-first
	takes growth on-demand
	takes stall_timeout_ms 0
	takes nice -20
	takes nice 19
	takes cpulist 0
}

takes_blanks_around_any_value() {
	local pair

	create spaced 1 20 5 lazy_start=1
	for pair in core_threads=3 max_threads=13 queue_capacity=unbounded keep_alive_ms=13 \
		growth=queue-first stall_timeout_ms=13000 nice=-13 cpulist=0; do
		takes "${pair%=*}" " \t${pair#*=}\t \r" "${pair#*=}"
		takes "${pair%=*}" "\n${pair#*=}\r\n \r\n" "${pair#*=}"
	done
	takes max_threads '13\0' 13
	takes max_threads +13 13
	logged 0 'kpool: spaced: bad'
}

takes_words_in_any_spelling() {
	local word

	create spelled 1 20 5 lazy_start=1
	for word in Queue-First QUEUE_FIRST 'queue first' queuefirst; do
		takes growth "$word" queue-first
	done
	for word in On_Demand 'on demand' ONDEMAND; do
		takes growth "$word" on-demand
	done
	for word in hand-off Hand_Off HANDOFF; do
		takes queue_capacity $word 0
	done
	takes queue_capacity Unbounded unbounded
	takes stall_timeout_ms off 0
	takes stall_timeout_ms Never 0
	put "$sys/growth" queue-first
	takes growth EAGER eager
	for word in 1 Y yes On TRUE; do
		takes core_timeout $word 1
	done
	put "$sys/core_timeout" 1
	for word in 0 n No OFF false; do
		takes core_timeout $word 0
	done
}

cpulist_is_a_list() {
	local last=$((CPUS - 1)) all

	all=$(cat /sys/devices/system/cpu/possible)
	create listed 0 1 1 cpumask=0
	[ ! -e "$sys/cpumask" ]
	takes cpulist "0 - $last" "$all"
	takes cpulist "$(seq -s ' , ' 0 $last)" "$all"
	takes cpulist "$(seq -s '  ' 0 $last)" "$all"
	takes cpulist All "$all"
	takes cpulist 0-n "$all"
	takes cpulist "$last," $last
	takes cpulist "0 - $last : 1 / 64" 0
}

numbers_are_decimal() {
	local file

	create decimal 1 20 5
	for file in core_threads max_threads queue_capacity keep_alive_ms stall_timeout_ms nice; do
		takes $file 010 10
		refuses $file "$EINVAL" 'must be a whole number' 0x10 1e1 1.0 1,000 10s
	done
}

# refuses FILE ERROR WHY VALUE...: each gets that errno and one line in the log, which matches WHY.
refuses() {
	local file="$1" error="$2" why="$3" value

	shift 3
	for value; do
		echo "$file: '$value'"
		printf '%b' "$value" >/tmp/value
		dmesg -c >/dev/null
		if write_value "$file"; then
			return 1
		fi
		grep -q ": $error\$" /tmp/said || { cat /tmp/said; return 1; }
		dmesg | grep 'kpool' >/tmp/lines || true
		equal "$(grep -cE "\] kpool: $pool: bad $file: .*$why" /tmp/lines) of $(wc -l </tmp/lines)" \
			"1 of 1" || { cat /tmp/lines; return 1; }
	done
}

refuses_bad_values() {
	local before file

	create bad 2 4 5
	before=$(snapshot)
	for file in core_threads max_threads queue_capacity keep_alive_ms stall_timeout_ms; do
		refuses $file "$EINVAL" 'from [01] to' -1 three '3 3' '3x\n' 4294967294 4294967295
		refuses $file "$ERANGE" 'from [01] to' 4294967299 99999999999999999999999
	done
	refuses core_threads "$EINVAL" max_threads 5
	refuses max_threads "$EINVAL" core_threads 1
	refuses max_threads "$EINVAL" '1 to 8192$' 0 8193
	refuses queue_capacity "$EINVAL" 'hand-off or unbounded$' 1000000001 unbound handoffs hand--off
	refuses keep_alive_ms "$EINVAL" 'milliseconds from 1 to 1209600000' 0 1209600001 never
	refuses stall_timeout_ms "$EINVAL" 'off or never$' 1209600001 of
	refuses growth "$EINVAL" 'eager, queue-first or on-demand$' 0 1 queue queue- queue-first! \
		'"eager"' demand
	refuses core_timeout "$EINVAL" '0 or 1$' 2 -1 60000 never only
	refuses nice "$EINVAL" '-20 to 19$' 20 -21 low '- 1' 4294967295
	equal "$(snapshot)" "$before"
}

refuses_bad_cpulists() {
	local possible

	possible=$(cat /sys/devices/system/cpu/possible)
	create nowhere 1 1 1 cpumask=0
	refuses cpulist "$EINVAL" 'such as 0-2,5$' x 1-0 0- -1 '0;1' '0\0342\0200\02230'
	refuses cpulist "$EINVAL" 'hexadecimal mask' f 0x1 01 00000000,00000001
	refuses cpulist "$EINVAL" 'no online CPU' ,
	refuses cpulist "$ERANGE" "does not exist.* $possible\$" "$CPUS" "0-$CPUS" "0,$CPUS" 100000 \
		99999999999
	has cpulist=0
}

reads_no_value_by_half() {
	local before pair file value

	create whole 2 4 5 cpumask=$((CPUS - 1))
	before=$(snapshot)
	for pair in core_threads=3 max_threads=3 queue_capacity=handoff keep_alive_ms=3 \
		growth=queue-first stall_timeout_ms=3000 nice=3 cpulist=0; do
		file=${pair%=*} value=${pair#*=}
		refuses "$file" "$EINVAL" 'NUL byte; must be' "$value\\0000$value"
		refuses "$file" "$EINVAL" 'one line; must be' "$value\n$value\n" "$value\r$value"
		refuses "$file" "$EINVAL" 'empty; must be' '\n'
		refuses "$file" "$EINVAL" 'too long; must be' "$(printf '%-4096s1' "$value")"
	done
	equal "$(snapshot)" "$before"
}

log_never_quotes_a_value() {
	local file

	create unquoted 1 1 1
	for file in $settings; do
		refuses "$file" "$EINVAL" 'must be' 'planted %s%p \033[2J'
		logged 0 'planted|%|2J'
		refuses "$file" "$EINVAL" 'must be' '1\nplanted'
		logged 0 planted
	done
}

modes_protect_the_owner() {
	local scheduling="nice=644 " stall="stall_timeout_ms=644 "
	local queue="queue_capacity=644 " growth="growth=644 keep_alive_ms=644 "
	local core="core_threads=644 core_timeout=644 "

	create plain 1 1 1
	equal "$(writable)" "${core}cpulist=644 ${growth}max_threads=644 $scheduling$queue$stall"
	fails_with "Permission denied" put "$sys/reject" discard
	create fixed 1 1 1 fixed_limits=1
	equal "$(writable)" "cpulist=644 $scheduling$stall"
	fails_with "Permission denied" put "$sys/max_threads" 2
	create ordered 1 1 1 ordered=1
	equal "$(writable)" "cpulist=644 $growth$scheduling$queue$stall"
	create fifo 1 1 1 sched_fifo=1
	equal "$(writable)" "${core}cpulist=644 ${growth}max_threads=644 $queue$stall"
	create endless 1 1 -1
	equal "$(writable)" "${core}cpulist=644 ${growth}max_threads=644 $scheduling$stall"
}

# stays_fixed FILE=VALUE...: even after a chmod, and whether or not the value is well formed.
stays_fixed() {
	local before pair

	before=$(snapshot)
	for pair; do
		chmod 644 "$sys/${pair%=*}"
		refuses "${pair%=*}" "$EPERM" 'is read-only: .' "${pair#*=}" nonsense
	done
	equal "$(snapshot)" "$before"
}

chmod_opens_nothing() {
	create fixed 1 2 1 fixed_limits=1
	stays_fixed core_threads=2 max_threads=3 queue_capacity=2 keep_alive_ms=5 growth=queue-first \
		core_timeout=1
	create ordered 1 1 1 ordered=1
	stays_fixed core_threads=0 max_threads=2 core_timeout=1
	create fifo 1 1 1 sched_fifo=1
	stays_fixed nice=1 reject=discard queue_remaining=1 completed=0
	use system@unbound
	stays_fixed core_threads=2 max_threads=3 queue_capacity=2 keep_alive_ms=5 growth=eager
}

unbounded_pool_stays_so() {
	create endless 1 1 -1
	stays_fixed queue_capacity=4 queue_capacity=handoff
	submit block 100
	has rejected=0 in_flight=100

	# One that an operator made unbounded has an owner who copes with a bound.
	create lifted 1 1 4
	put "$sys/queue_capacity" unbounded
	put "$sys/queue_capacity" 4
	has queue_capacity=4
}

futile_maximum_is_logged_once() {
	local line='never grows past core_threads: growth is queue-first and the queue is unbounded$'

	create futile 1 4 10
	put "$sys/growth" queue-first
	logged 0 "$line"
	put "$sys/queue_capacity" unbounded
	eventually logged 1 "^kpool: futile: $line"
	put "$sys/growth" eager
	put "$sys/growth" queue-first
	put "$sys/max_threads" 5
	logged 1 "$line"

	create level 4 4 -1
	put "$sys/growth" queue-first
	logged 1 "$line"
	put "$sys/max_threads" 5
	eventually logged 1 "^kpool: level: $line"
}

others_only_read() {
	local before

	create public 1 2 3
	before=$(snapshot)
	equal "$(as_nobody "grep . $sys/*")" "$(grep . "$sys"/*)"
	as_nobody "for file in $settings; do echo 1 >$sys/\$file; done; true" 2>/tmp/said
	matches 9 'Permission denied' /tmp/said
	equal "$(snapshot)" "$before"
	fails_with "Permission denied" as_nobody "cat $debug/workers"
}

# A bucket is up to a quarter wide. The upper bound is from the clock, so it holds at any speed.
percentiles_follow_tasks() {
	local started elapsed_us

	create timed 1 1 20
	has wait_p50_us=0 wait_p99_us=0 run_p50_us=0 run_p99_us=0 oldest_wait_ms=0
	submit sleep 1 10
	drain
	counts_to "$sys/run_p50_us" 8000

	started=$(date +%s)
	submit block 1
	reaches active=1
	submit sleep 7 10
	eventually counts_to "$sys/oldest_wait_ms" 300
	drain
	elapsed_us=$((($(date +%s) - started + 1) * 1000000))
	has oldest_wait_ms=0
	counts_to "$sys/run_p50_us" 8000
	counts_to "$sys/run_p99_us" "$(cat "$sys/run_p50_us")"
	counts_to "$sys/run_p99_us" 240000
	counts_to "$sys/wait_p50_us" 240000
	counts_to "$sys/wait_p99_us" "$(cat "$sys/wait_p50_us")"
	at_least $((elapsed_us * 5 / 4)) "$(cat "$sys/wait_p99_us")"
}

# Nobody reads the files while the time passes.
percentiles_forget_and_histograms_do_not() {
	create forgetful 1 1 1000
	submit block 1
	reaches active=1
	submit quick 500
	sleep 3
	drain
	sleep 81
	submit sleep 1 10
	drain
	counts_to "$sys/run_p50_us" 8000
	at_least 2000000 "$(cat "$sys/run_p99_us")"
	at_least 2000000 "$(cat "$sys/wait_p99_us")"
	equal "$(awk '$1 ~ /^[0-9]/ { waits += $3; runs += $4 } END { print waits, runs }' \
		"$debug/histograms")" "502 502"
}

# The upper bound is from the clock, so it holds at any speed.
oldest_run_shows_a_stuck_task() {
	local started age

	create stuck 2 2 10
	has oldest_run_ms=0
	started=$(date +%s)
	submit block 1
	submit churn 1 1
	eventually counts_to "$sys/oldest_run_ms" 1500
	eventually counts_to "$sys/completed" 5
	read -r age <"$sys/oldest_run_ms"
	at_least $((($(date +%s) - started + 2) * 1000)) "$age"
	has health=ok
	drain
	reaches oldest_run_ms=0
}

shows_no_address() {
	create private 1 1 1 quiet_rejections=1
	# The snapshot names a function only if it had started by the rejection.
	submit block 1
	reaches active=1
	submit block 2
	eventually grep -q job_block "$debug/last_rejection"
	cat "$sys"/* "$debug"/* >/tmp/all
	matches 0 "$KERNEL_ADDRESS|0x" /tmp/all
}

# is_named GIVEN MADE
is_named() {
	fixture alloc "$1" max_threads=1 queue_capacity=1
	use "$2"
	submit quick 1
	drain
	has completed=1
	matches 1 ' idle | running ' "$debug/workers"
}

any_name_makes_a_directory() {
	is_named soc@0:codec,a+b soc@0:codec,a+b
	is_named soc@0:codec,a+b 'soc@0:codec,a+b#2'
	is_named ../../up '_.!..!up'
	is_named .. _.
	is_named "$(printf '"%%s\\\033\303\251*')" __s_____
	is_named system@percpu 'system@percpu#2'
}

# locks_of FUNCTION...: traces which of kpool's locks it takes. The module's own bear its name.
locks_of() {
	local event=$TRACING/events/lock/lock_acquire

	put $event/filter 'name ~ "*kpool*" || name ~ "*shard*"'
	start_trace lock:lock_acquire
	(
		read -r pid _ </proc/self/stat
		put $TRACING/set_event_pid "$pid"
		: >$TRACING/trace
		"$@"
	)
	stop_trace
	put $event/filter 0
	: >$TRACING/set_event_pid
	# What an interrupt takes is not the command's doing. The third flag is the context.
	sed -i '/\[[0-9]*\] ..[hHs]/d' /tmp/trace
}

read_each() {
	local file

	for file; do
		read -r _ <"$file"
	done
}

reads_take_no_lock_of_the_module() {
	locks_of create plain 1 1 1
	grep -q 'lock_acquire: .*kpool' /tmp/trace
	create sharded 4 4 4 sharding=3
	locks_of read_each /sys/kernel/kpool/plain/* "$sys"/*
	grep -q 'lock_acquire: .*shard->lock' /tmp/trace
	matches 0 'lock_acquire: .*kpool' /tmp/trace
}

scenario "files show the configuration" shows_configuration
scenario "gauges and counters follow the load" follows_load
scenario "core_threads starts and retires threads" core_threads_acts
scenario "max_threads starts and retires threads" max_threads_acts
scenario "queue_capacity moves the bound and loses no task" queue_capacity_acts
scenario "keep_alive_ms reaches threads that are already idle" keep_alive_acts
scenario "core_timeout retires the core, but for a thread that reclaim needs" core_timeout_acts
scenario "growth changes the order" growth_acts
case $KERNEL in
stock-*)
	scenario "on-demand takes a burst on few threads" on_demand_takes_a_burst_on_few_threads
	;;
esac
scenario "max_wait_ms reaches tasks that are already waiting" max_wait_acts
scenario "max_wait_ms refuses a bad value while the owner switches expiry" \
	max_wait_refuses_beside_its_owner
scenario "only the owner switches expiry on or off" only_the_owner_switches_expiry
scenario "an operator can renice and move a shared pool" operator_can_renice_a_shared_pool
scenario "stall_timeout_ms starts and ends a stall" stall_timeout_acts
scenario "nice reaches present and future workers" nice_acts
scenario "cpulist moves the tasks" cpulist_acts
scenario "good values are taken, with or without a newline" takes_good_values
scenario "blanks and line ends around a value make no difference" takes_blanks_around_any_value
scenario "words are taken in any case, and with - or _" takes_words_in_any_spelling
scenario "cpulist takes a list, with or without spaces" cpulist_is_a_list
scenario "numbers are decimal" numbers_are_decimal
scenario "bad values get an errno and a cause, and change nothing" refuses_bad_values
scenario "masks and CPUs that do not exist are refused with their cause" refuses_bad_cpulists
scenario "a NUL, a second line or a second page is refused" reads_no_value_by_half
scenario "the log never quotes what was written" log_never_quotes_a_value
scenario "what the owner relies on is read-only" modes_protect_the_owner
scenario "what is read-only stays so after chmod" chmod_opens_nothing
scenario "a pool that was created unbounded stays so" unbounded_pool_stays_so
scenario "a maximum that queue-first can never reach is logged once" futile_maximum_is_logged_once
scenario "other users read everything and write nothing" others_only_read
scenario "percentiles and the oldest wait follow the tasks" percentiles_follow_tasks
if [ -n "$FULL" ] && [ "$KERNEL" = stock-6.12 ]; then
	scenario "percentiles forget, and histograms do not" percentiles_forget_and_histograms_do_not
fi
scenario "oldest_run_ms shows a stuck task in a pool that flows" oldest_run_shows_a_stuck_task
scenario "no file shows a kernel address" shows_no_address
scenario "any formatted name makes one directory of its own" any_name_makes_a_directory
case $KERNEL in
debug-*)
	scenario "reading a pool's files takes no module-wide lock" reads_take_no_lock_of_the_module
	;;
esac
