# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Stacks a driver on a disk in memory. The driver's own file gives:
#
#   attach   makes a block device of $size_mb MiB out of $disk, in the set-up that $MODE names
#   detach   undoes that
#   device   prints the path of that device
#   pools    prints the names of the pools that its I/O must pass through, as patterns
. /lib.sh

MODE=${MODE:-}
size_mb=56
disk=/dev/disk0
disk_settings=/sys/kernel/config/nullb/disk0

# shellcheck source=/dev/null
. /files/driver.sh

# The disk completes requests in a hard interrupt, as real ones do. It gets all its pages now.
make_disk() {
	[ ! -e $disk ] || return 0
	mount -t configfs configfs /sys/kernel/config
	mkdir $disk_settings
	put $disk_settings/size $((size_mb + 8))
	put $disk_settings/memory_backed 1
	put $disk_settings/irqmode 2
	put $disk_settings/power 1
	# An emulated guest on a busy host can stand still for longer than the usual five seconds.
	put /sys/block/disk0/queue/io_timeout 240000
	dd if=/dev/zero of=$disk bs=1M count=$((size_mb + 8)) oflag=direct status=none
}

# mount_new_ext4 DEVICE DIRECTORY
mount_new_ext4() {
	mkfs.ext4 -qF -b 4096 -N 64 -m 0 -E nodiscard,lazy_journal_init "$1"
	mkdir -p "$2"
	mount -t ext4 "$1" "$2"
}

# dm_create TARGET ARGUMENT...: as /dev/dm-0.
dm_create() {
	dmsetup create --noudevsync test --table "0 $((size_mb * 2048)) $*"
}

dm_remove() {
	dmsetup remove --noudevsync test
}

# set_up DIRECTORY: with the driver's modules from there.
set_up() {
	local module

	make_disk
	for module in $MODULES; do
		insmod "$1/$module".ko*
	done
	attach
}

tear_down() {
	local module

	detach
	for module in $(echo "$MODULES" | tr ' ' '\n' | tac); do
		rmmod "$module"
	done
}
