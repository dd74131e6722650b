# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What a user types, and what must then be true. Each function runs inside the scratch
# system, which starts with the kernel $OLD installed and $NEW ready to install.
# /trial has the checkout's packages, a clone in kpool/, the consumer's source in hello/, and a
# driver before and after its port in shapes/.

# shellcheck source=lib.sh
. /trial/lib.sh

version=$(cat /trial/kpool/VERSION)

# The system has no user but root.
offline_apt() { apt-get -y --no-install-recommends -o APT::Sandbox::User=root "$@"; }
kbuild() { make -j"$(nproc)" -C "/lib/modules/$1/build" M=/trial/hello "${@:2}"; }
kpool_make() { make -j"$(nproc)" -C /trial/kpool KDIR="/lib/modules/$1/build" "${@:2}"; }
files_in() { find "$1" ! -type d -printf '%P\n' | sort; }

# dkms_installed MODULE/VERSION RELEASE
dkms_installed() {
	equal "$(dkms status "$1" -k "$2")" "$1, $2, x86_64: installed"
}

nothing_is_left() {
	equal "$(find /lib/modules/ /usr/{bin,sbin,include,local,share,src} /var/lib/dkms \
		-name '*kpool*' ! -name 'kpool_hello*')" ""
	fails_with "not found" modprobe -S "$OLD" --show-depends kpool
	fails_with "not found" modprobe -S "$NEW" --show-depends kpool
}

# guest_files RELEASE: gathers in /trial/guest what was installed, and real kmod to load it.
guest_files() {
	rm -rf /trial/guest
	mkdir -p /trial/guest/sbin
	cp "$(command -v modprobe)" "$(command -v kpoolctl)" /trial/guest/sbin
	ldd "$(command -v modprobe)" | grep -o '/[^ ]*' | xargs cp --parents -t /trial/guest
	find "/lib/modules/$1" -type f \( -name 'modules.*' -o -name 'kpool*.ko*' \) \
		-exec cp --parents -t /trial/guest {} +
}

upgrade_kernel() {
	offline_apt install "linux-image-$NEW" "linux-headers-$NEW"
}

# From the packages

# packages_install DIRECTORY
packages_install() {
	offline_apt install "$1"/kpool-{dkms,port}_"$version"_all.deb "$1/kpoolctl_${version}_amd64.deb"
	dkms_installed "kpool/$version" "$OLD"
	kpoolctl --version | grep -wF "$version"
	test -s /usr/share/man/man8/kpoolctl.8.gz
	test -s /usr/share/man/man1/kpool-port.1.gz
	test -s /usr/share/doc/kpool-dkms/Documentation/ABI/testing/sysfs-kernel-kpool
	test -s /usr/share/doc/kpool-dkms/examples/90-kpool.rules
}

# DKMS goes by a kernel's name, so an empty tree can stand for its headers.
old_kernels_are_skipped() {
	for release in 4.19.0-27-amd64 5.10.0-33-amd64 6.0.0-6-amd64; do
		mkdir -p "/lib/modules/$release/build/include"
		status=0
		dkms install "kpool/$version" -k $release 2>/tmp/said || status=$?
		equal $status 77
		grep "needs Linux 6.1 or later, and is not built for $release" /tmp/said
		/etc/kernel/header_postinst.d/dkms $release 2>/tmp/said
		grep "needs Linux 6.1 or later, and is not built for $release" /tmp/said
		equal "$(dkms status -k $release | grep -F $release)" ""
	done
	offline_apt reinstall "/trial/kpool-dkms_${version}_all.deb"
	dkms_installed "kpool/$version" "$OLD"
	rm -r /lib/modules/{4.19,5.10,6.0}.*
}

port_converts_a_driver() {
	mkdir /trial/driver
	for file in driver.c driver.h; do
		cp /trial/shapes/$file.in /trial/driver/$file
	done
	kpool-port /trial/driver
	for file in driver.c driver.h; do
		diff -u /trial/shapes/$file.out /trial/driver/$file
	done
}

consumer_builds_by_hand() {
	kbuild "$OLD" modules
	equal "$(modinfo -F depends /trial/hello/kpool_hello.ko)" kpool
	modprobe --dump-modversions /trial/hello/kpool_hello.ko | grep -w kpool_submit
	kbuild "$OLD" clean
}

consumer_builds_by_dkms() {
	dkms install /trial/hello -k "$OLD"
	dkms_installed hello/1.0 "$OLD"
}

# "hello" sorts before "kpool", so only its BUILD_DEPENDS gets them built in the right order.
kernel_upgrade_rebuilds_both() {
	upgrade_kernel
	dkms_installed "kpool/$version" "$NEW"
	dkms_installed hello/1.0 "$NEW"
}

dkms_signs_both() {
	for release in "$OLD" "$NEW"; do
		for module in kpool kpool_hello; do
			equal "$(modinfo -k "$release" -F signer $module)" "DKMS module signing key"
		done
	done
}

consumer_leaves_dkms() {
	dkms remove hello/1.0 --all
	equal "$(dkms status hello)" ""
}

purge_leaves_nothing() {
	offline_apt purge kpool-dkms kpoolctl kpool-port
	nothing_is_left
}

# From the clone

packages_build() {
	offline_apt install build-essential debhelper dh-dkms
	make -C /trial/kpool deb
}

missing_kpool_is_explained() {
	upgrade_kernel
	make -C /trial/kpool install-include
	fails_with "kpool is not installed for Linux $OLD" kbuild "$OLD" modules
	kbuild "$OLD" clean
	make -C /trial/kpool uninstall
}

destdir_gets_everything() {
	kpool_make "$OLD" install DESTDIR=/trial/staged
	equal "$(files_in /trial/staged)" "lib/modules/$OLD/extra/kpool.ko
lib/modules/$OLD/kpool/Module.symvers
lib/modules/$OLD/kpool/include/linux/kpool.h
usr/local/include/kpool.mk
usr/local/sbin/kpoolctl
usr/local/share/man/man8/kpoolctl.8"
	nothing_is_left
}

consumer_builds_against_destdir() {
	kbuild "$OLD" -I /trial/staged/usr/local/include modules \
		KPOOL_DEVEL="/trial/staged/lib/modules/$OLD/kpool"
	kbuild "$OLD" -I /trial/staged/usr/local/include clean
}

destdir_is_emptied() {
	make -C /trial/kpool uninstall DESTDIR=/trial/staged
	equal "$(files_in /trial/staged)" ""
}

# both_install RELEASE
both_install() {
	kpool_make "$1" install
	kbuild "$1" modules
	install -m 644 /trial/hello/kpool_hello.ko "/lib/modules/$1/extra"
	depmod "$1"
}

module_is_signed_by_hand() {
	openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 -subj "/CN=Local modules" \
		-keyout /root/mok.key -outform DER -out /root/mok.der
	"/lib/modules/$NEW/build/scripts/sign-file" sha256 /root/mok.key /root/mok.der \
		"/lib/modules/$NEW/extra/kpool.ko"
	equal "$(modinfo -k "$NEW" -F signer kpool)" "Local modules"
}

dkms_source_comes_and_goes() {
	make -C /trial/kpool install-dkms
	dkms add "kpool/$version"
	equal "$(dkms status)" "kpool/$version: added"
	dkms remove "kpool/$version" --all
	make -C /trial/kpool uninstall-dkms
	nothing_is_left
}

uninstall_leaves_nothing() {
	make -C /trial/kpool uninstall
	nothing_is_left
}
