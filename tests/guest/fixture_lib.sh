# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
# For suites that drive the module in fixture/.
. /lib.sh

# Seconds for anything that is sure to happen.
PATIENCE=60

# fixture COMMAND...: as listed in fixture/control.c.
fixture() {
	echo "$*" >/sys/kernel/debug/fixture/control
}

# scenario NAME COMMAND...: a check that starts with an empty log and leaves no pool.
scenario() {
	local name=$1

	shift
	[ "${CASE:-}" != "$1" ] || CASE=$name
	check "$name" with_clean_slate "$@"
}

with_clean_slate() {
	trap 'fixture clear' EXIT
	dmesg -c >/dev/null
	"$@"
}

# use NAME: the functions below act on this pool. $sys and $debug are kpool's
# directories for it, and $seen is the fixture's.
use() {
	pool=$1
	sys=/sys/kernel/kpool/$1
	debug=/sys/kernel/debug/kpool/$1
	seen=/sys/kernel/debug/fixture/$1
}

# create NAME CORE MAX CAPACITY [FIELD=NUMBER]...
create() {
	local sizes="core_threads=$2 max_threads=$3 queue_capacity=$4"

	use "$1"
	shift 4
	fixture create "$pool" "$sizes" "$@"
}

SHARED_POOLS="system@freezable system@highpri system@percpu system@unbound"

# adopt NAME: as create, for one of those.
adopt() {
	use "$1"
	fixture adopt "$pool"
}

# submit KIND COUNT [MS]
submit() {
	fixture submit "$pool" "$@"
}

# drain: let every task end, and wait for that.
drain() {
	fixture release "$pool"
	fixture flush "$pool"
}

# has FILE=VALUE...: the pool's files in sysfs read so.
has() {
	local pair value

	for pair; do
		read -r value <"$sys/${pair%%=*}" || return
		[ "$value" = "${pair#*=}" ] || { echo "$pool has $value, expected $pair"; return 1; }
	done
}

# saw FILE=VALUE...: the same for the fixture's own counts.
saw() {
	local sys=$seen

	has "$@"
}

# eventually COMMAND...
eventually() {
	wait_for $PATIENCE "$@"
}

# reaches FILE=VALUE...
reaches() {
	eventually has "$@"
}

# sees FILE=VALUE...
sees() {
	eventually saw "$@"
}

# wait_in STATE CALL...: a process for each call of fixture/waits.c, added to $waiters. SIGUSR1
# does not kill it.
wait_in() {
	local state=$1 call

	shift
	for call; do
		(trap : USR1; echo "$pool $call $state" >/dev/fixture_wait) &
		waiters="${waiters:-} $!"
	done
}

# The calls that have a form with a state.
STATE_CALLS="submit group_submit group termination"

# jam NAME: a full pool whose group has a member that runs until the release.
jam() {
	create "$1" 1 1 1 quiet_rejections=1
	fixture hold "$pool"
	submit quick 1
	reaches active=1 queued=1
}

# all_waits_succeed: for one waiter in each of $STATE_CALLS on a jammed pool.
all_waits_succeed() {
	fixture release "$pool"
	sees succeeded=3 ran=3
	fixture shutdown "$pool"
	sees succeeded=4 interrupted=0 refused=0
	has submitted=4 completed=4
}

# at_least NUMBER LEAST
at_least() {
	[ "$1" -ge "$2" ] || { echo "$1 is less than $2"; return 1; }
}

# counts_to FILE LEAST
counts_to() {
	at_least "$(cat "$1")" "$2"
}

# matches COUNT PATTERN FILE: that many lines match.
matches() {
	local text found

	text=$(cat "$3") || return
	found=$(echo "$text" | grep -cE -- "$2") || true
	[ "$found" = "$1" ] && return
	printf '%s lines match "%s", expected %s:\n' "$found" "$2" "$1"
	echo "$text" | head -n 40
	return 1
}

# logged COUNT PATTERN: in the kernel's log, since the scenario began.
logged() {
	dmesg | sed 's/^\[[ 0-9.]*\] //' >/tmp/log
	matches "$1" "$2" /tmp/log
}

KERNEL_ADDRESS='ffff[0-9a-f]{12}'

worker_pids() {
	awk 'NR > 1 { print $2 }' "$debug/workers"
}

# pid_of NAME: of a kernel thread.
pid_of() {
	grep -lx -- "$1" /proc/[0-9]*/comm 2>/dev/null | cut -d / -f 3
}

thread_exists() {
	[ -n "$(pid_of "$1")" ]
}

# each_worker FILE AWK-PROGRAM: what the program prints for the workers' /proc/PID/FILE, each
# different line once.
each_worker() {
	worker_pids | sed "s|.*|/proc/&/$1|" | xargs awk "$2" | sort -u
}

TRACING=/sys/kernel/tracing

# start_trace EVENT...: stop_trace leaves the events in /tmp/trace.
start_trace() {
	# Recording names would patch the scheduler as it runs, which QEMU 7.2 can get wrong.
	put $TRACING/options/record-cmd 0
	put $TRACING/trace_clock mono
	put $TRACING/set_event "$*"
}

stop_trace() {
	: >$TRACING/set_event
	grep -v '^#' $TRACING/trace >/tmp/trace
}

# reports_leak KIND WHAT: a task of that kind is blamed, and its worker goes on untroubled.
reports_leak() {
	local pid

	create leaky 1 1 10
	pid=$(worker_pids)
	submit "leak_$1" 1
	submit sleep 2 1
	drain
	logged 1 "^BUG: kpool: leaky: job_leak_$1 \[fixture\] leaked.* ($2)( |$)"
	logged 1 '^BUG:'
	has completed=3 threads_created=1
	equal "$(worker_pids)" "$pid"
}

check_leaked_contexts() {
	scenario "a leaked preempt count is reported" reports_leak preempt preempt-count
	scenario "softirqs left off are reported" reports_leak bh 'preempt-count|rcu-section'
	scenario "a leaked RCU section is reported" reports_leak rcu rcu-section
	scenario "interrupts left off are reported" reports_leak irqs irqs-off
	scenario "a leaked allocation scope is reported" reports_leak scope alloc-scope
}

# lockdep_reports CALL LOCK MAP: for a call of fixture/locks.c. Lockdep reports once a boot.
lockdep_reports() {
	fixture unlocked "$1"
	matches 1 'debug_locks: +1$' /proc/lockdep_stats
	fixture locked "$1"
	logged 1 '^WARNING: possible circular locking dependency'
	grep -A 1 'is trying to acquire lock' /tmp/log >/tmp/wanted
	grep -A 1 'but task is already holding lock' /tmp/log >/tmp/held
	matches 1 "\($2\)" /tmp/held
	matches 1 "\(\($3\)" /tmp/wanted
}

modprobe fixture
