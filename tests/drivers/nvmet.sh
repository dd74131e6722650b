# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# shellcheck disable=SC2154 # stack.sh sets the variables
# The NVMe target, reached by the stock host driver over TCP on the guest's loopback.
# It serves the disk or, if $MODE is "file", a file through the page cache. With
# "unbound_host", the host's work is on other kworkers than a stock target's.

nqn=nqn.2014-08.org.example:test
subsystem=/sys/kernel/config/nvmet/subsystems/$nqn
namespace=$subsystem/namespaces/1
port=/sys/kernel/config/nvmet/ports/1

device() { ls /dev/nvme*n1; }

pools() {
	echo nvmet_tcp_wq
	[ "$MODE" != file ] || echo nvmet-buffered-io-wq
}

attach() {
	mkdir $subsystem $namespace $port
	put $subsystem/attr_allow_any_host 1
	if [ "$MODE" = file ]; then
		dd if=/dev/zero of=/tmp/image bs=1M count="$size_mb" status=none
		put $namespace/device_path /tmp/image
		put $namespace/buffered_io 1
	else
		put $namespace/device_path "$disk"
	fi
	put $namespace/enable 1

	ip link set lo up
	put $port/addr_trtype tcp
	put $port/addr_adrfam ipv4
	put $port/addr_traddr 127.0.0.1
	put $port/addr_trsvcid 4420
	ln -s $subsystem $port/subsystems/$nqn

	if [ "$MODE" = unbound_host ]; then
		rmmod nvme_tcp
		modprobe nvme-tcp wq_unbound=1
	fi
	# An emulated guest on a busy host can miss the usual deadlines.
	put /sys/module/nvme_core/parameters/io_timeout 240
	put /dev/nvme-fabrics transport=tcp,traddr=127.0.0.1,trsvcid=4420,nqn=$nqn,keep_alive_tmo=60
	wait_for 60 device
}

detach() {
	put /sys/class/nvme/nvme*/delete_controller 1
	rm $port/subsystems/$nqn
	rmdir $port $namespace $subsystem
	rm -f /tmp/image
}
