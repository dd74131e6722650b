# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# shellcheck disable=SC2154 # stack.sh sets the variables
# A loop device on a file in ext4.

cgroups=/sys/fs/cgroup

device() { echo /dev/loop0; }
pools() { echo loop0; }

# The driver has a task for each cgroup, so this makes two: ours and the journal's.
attach() {
	mount -t cgroup2 cgroup2 $cgroups
	put $cgroups/cgroup.subtree_control +io
	mkdir $cgroups/user
	put $cgroups/user/cgroup.procs $$

	mount_new_ext4 "$disk" /backing
	fallocate -l $((size_mb << 20)) /backing/image
	losetup /dev/loop0 /backing/image
}

detach() {
	losetup -d /dev/loop0
	umount /backing

	put $cgroups/cgroup.procs $$
	rmdir $cgroups/user
	umount $cgroups
}
