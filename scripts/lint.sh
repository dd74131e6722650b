#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: lint.sh [CHECK]...
#
# Runs the static checks, by default all, and fails if any has something to say.
set -euo pipefail
shopt -s inherit_errexit

cd "$(dirname "$0")/.."
export PYTHONPATH=$PWD/scripts

all=(layers checkpatch kernel-doc compiler sparse shellcheck flake8 mypy)

# files FIND-TEST...
files() {
	find . \( -path ./build -o -name .git \) -prune -o -type f ! -name '*.mod.c' \( "$@" \) \
		-printf '%P\n' | sort
}

c_files() { files -name '*.[ch]'; }

# scripts SUFFIX INTERPRETER: those with the suffix, and executables that name the interpreter.
scripts() {
	{
		files -name "*.$1"
		files -perm -u+x | xargs awk "FNR == 1 && /^#!.*$2/ { print FILENAME }"
	} | sort -u
}

check_layers() {
	python3 -m harness.layers
}

check_checkpatch() {
	local header=include/linux/kpool.h stand_ins=^tests/sim/kernel/ checkpatch defines
	local loops='^src/core/\(caller\|hold\|pool\)\.h$'

	scripts/need.sh perl:pod2man
	checkpatch=("$(scripts/cache.sh source-6.12)/source/scripts/checkpatch.pl"
		    --strict --no-tree --terse --show-types --file)
	c_files | grep -vx $header | grep -v -e $stand_ins -e "$loops" |
		xargs -P "$(nproc)" -n 4 "${checkpatch[@]}"
	# A preset gives one argument to two fields, and an initialiser can have no variable.
	"${checkpatch[@]}" --ignore MACRO_ARG_REUSE $header
	# A for_each macro names its cursor more than once.
	c_files | grep "$loops" | xargs "${checkpatch[@]}" --ignore MACRO_ARG_REUSE,MACRO_ARG_PRECEDENCE
	# The simulator's headers define what checkpatch tells everybody else to use.
	defines=CAMELCASE,COMPLEX_MACRO,DATA_RACE,FUNCTION_ARGUMENTS,IS_ENABLED_CONFIG,MEMORY_BARRIER
	defines+=,MACRO_ARG_PRECEDENCE,MACRO_ARG_REUSE,MACRO_ARG_UNUSED,NEW_TYPEDEFS
	defines+=,PREFER_DEFINED_ATTRIBUTE_MACRO
	c_files | grep $stand_ins | xargs "${checkpatch[@]}" --ignore $defines
}

check_kernel-doc() {
	local source

	scripts/need.sh perl:pod2man
	source=$(scripts/cache.sh source-6.12)/source
	c_files | xargs "$source/scripts/kernel-doc" -none -Wall -Werror
}

check_compiler() {
	python3 -m harness.lint warnings
}

check_sparse() {
	scripts/need.sh sparse
	python3 -m harness.lint sparse
}

check_shellcheck() {
	scripts/need.sh shellcheck
	scripts sh sh | xargs shellcheck
}

check_flake8() {
	scripts/need.sh flake8
	scripts py python | xargs flake8
}

# A directory at a time, because modules in different ones share names such as suite.py.
check_mypy() {
	local directory status=0

	scripts/need.sh mypy
	for directory in $(scripts py python | xargs dirname | sort -u); do
		scripts py python | grep "^$directory/[^/]*$" | xargs mypy || status=1
	done
	return $status
}

failed=()
[ $# != 0 ] || set -- "${all[@]}"
for check; do
	declare -F "check_$check" >/dev/null || { echo "The checks are: ${all[*]}" >&2; exit 2; }
	echo "lint: $check"
	# Not as a condition: that would switch -e off for the whole check.
	set +e
	(set -e; "check_$check")
	status=$?
	set -e
	[ $status = 0 ] || failed+=("$check")
done
[ ${#failed[@]} = 0 ] || { echo "lint: failed: ${failed[*]}" >&2; exit 1; }
echo "lint: clean"
