# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# shellcheck disable=SC2154 # stack.sh sets the variables
# Delays reads by 1 ms and writes by 50. With less, the driver would use a thread of its own.

device() { echo /dev/dm-0; }
pools() { echo kdelayd; }

attach() {
	dm_create delay "$disk" 0 1 "$disk" 0 50
}

detach() {
	dm_remove
}
