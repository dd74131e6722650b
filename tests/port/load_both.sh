#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs the module as it was written, and then as it was converted.

tunable() {
	for file in "/sys/devices/virtual/workqueue/$1/max_active" \
		"/sys/kernel/kpool/$1/max_threads"; do
		if [ -e "$file" ] && echo 7 2>/dev/null >"$file"; then
			echo yes
			return
		fi
	done
	echo no
}

for module in port_before port_after; do
	echo "loading $module" >/dev/kmsg
	modprobe $module
	for name in port_fixed port_tunable; do
		echo "seen: sysfs: $name is tunable: $(tunable $name)" >/dev/kmsg
	done
	rmmod $module
done
