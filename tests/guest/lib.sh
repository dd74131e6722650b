# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For suites that run in the guest, which has this file as /lib.sh.

# check NAME COMMAND...: one test case. COMMAND runs in a subshell that ends at
# the first failure, and its output is shown only then.
check() {
	local name=$1 log status

	shift
	case ${CASE:-} in
	"" | "$name" | "$1") ;;
	*) return 0 ;;
	esac
	log=$(mktemp)
	# Not as a condition: that would switch -e off for all of COMMAND.
	set +e
	(set -e; "$@") >"$log" 2>&1
	status=$?
	set -e
	if [ "$status" = 0 ]; then
		echo "ok - $name"
	else
		echo "not ok - $name"
		awk '{ print "# " $0 }' "$log"
	fi
	rm "$log"
}

# equal ACTUAL EXPECTED
equal() {
	[ "$1" = "$2" ] || { echo "got '$1', expected '$2'"; return 1; }
}

# reads FILE EXPECTED
reads() {
	local value

	value=$(cat "$1") || return
	[ "$value" = "$2" ] || { echo "$1 reads '$value', expected '$2'"; return 1; }
}

# put FILE VALUE: a redirection as a command, for fails_with.
put() {
	echo "$2" >"$1"
}

# fails_with PATTERN COMMAND...: COMMAND fails, and says something that matches.
fails_with() {
	local pattern=$1 said

	shift
	if said=$("$@" 2>&1); then
		echo "succeeded: $*"
		return 1
	fi
	echo "$said" | grep -qE -- "$pattern" || { echo "got '$said', expected '$pattern'"; return 1; }
}

# wait_for SECONDS COMMAND...: until COMMAND succeeds.
wait_for() {
	local limit=$1 deadline

	shift
	deadline=$(($(date +%s) + limit))
	until "$@" >/dev/null 2>&1; do
		if [ "$(date +%s)" -gt "$deadline" ]; then
			"$@" && return
			echo "still false after $limit s: $*"
			return 1
		fi
		usleep 20000
	done
}

# as_nobody SCRIPT: run a line of shell without privileges.
as_nobody() {
	su nobody -c "$1"
}
