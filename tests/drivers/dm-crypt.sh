# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# shellcheck disable=SC2154 # stack.sh sets the variables
# AES-XTS. $MODE is one of the target's options: same_cpu_crypt makes the pool pinned, and
# no_read_workqueue sends reads to a BH workqueue while writes go to the pool.

device() { echo /dev/dm-0; }
pools() { echo 'kcryptd-*'; }

attach() {
	dm_create crypt aes-xts-plain64 "$(head -c 32 /dev/urandom | xxd -p -c 32)" 0 "$disk" 0 \
		"${MODE:+1 $MODE}"
}

detach() {
	dm_remove
}
