#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: cache.sh KERNEL | source-SERIES | busybox[-arm64] | promtool | udev
#        cache.sh system PACKAGES LATER
#
# Puts the named thing in the cache unless it is there, and prints its directory.
# That of a kernel has:
#
#   vmlinuz   the image
#   build/    what modules are built against
#   modules/  its own modules, as in /lib/modules/RELEASE
#   source/   the source tree, if the kernel was built here
#
# A kernel's directory is named for all that went into it. A finished one never
# changes, so any number of checkouts can share the cache.
set -euo pipefail
shopt -s inherit_errexit

scripts=$(dirname "$(realpath "$0")")
cache=$(realpath -m "${KPOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kpool}")
apt=(-o APT::Sandbox::User="$(id -un)")

say() { echo "$*" >&2; }
die() { say "$*"; exit 1; }

# cached NAME COMMAND...: has COMMAND fill the directory NAME once, and prints its path.
cached() {
	local dir=$cache/$1

	mkdir -p "$cache"
	(
		flock -n 9 || { say "Waiting for another run to finish $dir"; flock 9; }
		[ ! -e "$dir/done" ] || exit 0
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir"
		"${@:2}" >&2
		touch "done"
	) 9>"$dir.lock"
	echo "$dir"
}

# mirror SUITE: where the host's apt gets Debian's packages, or their security updates.
mirror() {
	local known=bookworm

	[[ $1 != *-security ]] || known=bookworm-security
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Origin: Debian" "Codename: $known" |
		sed -n 1p | grep . || die "This needs Debian 12, with $known among apt's sources."
}

# use_lists NAME ARCHITECTURES SUITE...: gives apt package lists of its own, so that the host's
# never learns of other releases or architectures. They are updated whenever the host's have been.
use_lists() {
	local dir=$cache/lists-$1 suite uri

	apt+=(-o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null
	      -o Dir::State::Lists="$dir/lists" -o Dir::State::Status=/dev/null
	      -o Dir::Cache="$dir" -o Dir::Cache::pkgcache=pkgcache.bin -o APT::Architectures="$2")
	mkdir -p "$dir/lists/partial"
	(
		flock 9
		[ ! "$dir/done" -nt /var/lib/apt/lists ] || exit 0
		for suite in "${@:3}"; do
			uri=$(mirror "$suite")
			echo "deb $uri $suite main"
		done >"$dir/sources.list"
		apt-get "${apt[@]}" -qq --error-on=any update >&2
		touch "$dir/done"
	) 9>"$dir.lock"
}

use_arm_lists() { use_lists arm amd64,arm64,armhf bookworm bookworm-security; }

# field PACKAGE NAME: a field of the version that apt would install.
field() {
	apt-cache "${apt[@]}" show --no-all-versions "$1" | sed -n "s/^$2: //p" | grep . ||
		die "Cannot find $1. On Debian 12, enable bookworm-security and run apt-get update." \
			"Elsewhere, name a kernel source tree with KSRC=."
}

# unpack PACKAGE...: into root/, installing nothing.
unpack() {
	local deb

	say "Downloading $* into $PWD"
	apt-get "${apt[@]}" download "$@" ||
		die "If Debian has replaced these versions, run apt-get update."
	for deb in *.deb; do
		dpkg-deb -x "$deb" root
		rm "$deb"
	done
}

unpack_stock() {
	local release=$1 support

	mapfile -t support < <(field "linux-headers-$release" Depends |
		grep -oE 'linux-(headers|kbuild)-[^ ,]+')
	unpack "linux-image-$release" "linux-headers-$release" "${support[@]}"
	sed -i "s| /usr/src/| $PWD/root/usr/src/|" "root/usr/src/linux-headers-$release/Makefile"
	ln -s "root/boot/vmlinuz-$release" vmlinuz
	ln -s "root/usr/src/linux-headers-$release" build
	ln -s "root/lib/modules/$release" modules
	/sbin/depmod -b root "$release"
}

# Its headers need the compiler of its own release, which needs that release's C library.
unpack_backport() {
	local release=$1 root=$PWD/root packages headers program

	"$scripts/need.sh" patchelf
	packages=$(apt-get "${apt[@]}" --simulate --no-install-recommends install \
		"linux-headers-$release" | awk '/^Inst / { print $2 }')
	# shellcheck disable=SC2086 # a list of words
	unpack "linux-binary-$release" "linux-modules-$release" $packages
	find "$root"/usr/{bin,libexec,lib/linux-kbuild-*} -type f -perm -u+x | while read -r program; do
		! patchelf --print-interpreter "$program" &>/dev/null ||
			patchelf --set-interpreter "$root/usr/lib64/ld-linux-x86-64.so.2" --force-rpath \
				--set-rpath "$root/usr/lib/x86_64-linux-gnu" "$program"
	done
	# gcc looks among its own programs before it takes the host's assembler.
	ln -s "$root/usr/bin/x86_64-linux-gnu-as" "$(echo "$root"/usr/libexec/gcc/*/*)/as"
	headers=$root/usr/src/linux-headers-$release
	sed -i "s|/usr/src/|$root&|" "$headers/Makefile"
	sed -i "s|CROSS_COMPILE = |&$root/usr/bin/|" "$headers/.kernelvariables"
	echo "PAHOLE = $root/usr/bin/pahole" >>"$headers/.kernelvariables"
	ln -s usr/lib root/lib
	ln -s modules/vmlinuz vmlinuz
	ln -s "$headers" build
	ln -s "root/lib/modules/$release" modules
	/sbin/depmod -b root "$release"
}

# stock NAME META-PACKAGE [UNPACKER]
stock() {
	local image version

	image=$(field "$2" Depends | grep -oE 'linux-image-[^ ,]+')
	version=$(field "$2" Version)
	cached "$1_${version//\~/-}" "${3:-unpack_stock}" "${image#linux-image-}"
}

unpack_source() {
	unpack "$1"
	say "Unpacking $1"
	mkdir source
	tar -xf "root/usr/src/$1.tar.xz" -I 'xz -T0' -C source --strip-components=1
	rm -r root
}

# source_tree SERIES
source_tree() {
	local version

	if [ -n "${KSRC:-}" ]; then
		version=$(make -s -C "$KSRC" kernelversion)
		cached "source-${version}_$(realpath "$KSRC" | digest)" \
			ln -s "$(realpath "$KSRC")" source
	else
		version=$(field "linux-source-$1" Version)
		cached "source-$1_${version//\~/-}" unpack_source "linux-source-$1"
	fi
}

digest() { sha256sum | cut -c1-12; }

# Kconfig drops an option whose dependencies are not met, and a checker must not go missing.
check_config() {
	local line

	while read -r line; do
		case $line in
		CONFIG_*) grep -qxF "$line" build/.config ;;
		*) ! grep -q "^$(cut -d' ' -f2 <<<"$line")=" build/.config ;;
		esac || die "Kconfig did not accept: $line"
	done <options
}

compile() {
	local kmake=(make -C "$1" O="$PWD/build" ARCH=x86_64)

	"$scripts/need.sh" flex bison bc perl:pod2man libelf-dev:/usr/include/gelf.h
	say "Building a kernel in $PWD: about 1,000 files, or five minutes on two cores, once"
	ln -s "$1" source
	echo "$2" >options
	"${kmake[@]}" tinyconfig >log
	source/scripts/kconfig/merge_config.sh -m -O build build/.config options >>log
	"${kmake[@]}" olddefconfig &>>log
	check_config
	"${kmake[@]}" -j"$(nproc)" bzImage modules | tee -a log |
		awk '/^  CC / && ++n % 100 == 0 { print "  " n " files compiled"; fflush() }'
	ln -s build/arch/x86/boot/bzImage vmlinuz
	"${kmake[@]}" INSTALL_MOD_PATH="$PWD/root" modules_install >>log
	ln -s root/lib/modules/* modules
}

# built NAME CONFIG...
built() {
	local name=$1 series=${1#*-} source options

	shift
	source=$(source_tree "$series")/source
	options=$(cd "$scripts/configs" &&
		grep -hE '^(# )?CONFIG_' ../../kunit/.kunitconfig guest.config "${@/%/.config}")
	# On 6.1 the serial console itself breaks this rule, whenever an interrupt prints.
	[ "$series" != 6.1 ] || options=$(grep -v PROVE_RAW_LOCK_NESTING <<<"$options")
	cached "${name}_$(digest <<<"$source $options")" compile "$source" "$options"
}

# unpack_busybox ARCHITECTURE
# Installing busybox-static would replace the host's busybox and rebuild its initramfs.
unpack_busybox() {
	if [ -n "${KSRC:-}" ]; then
		"$scripts/need.sh" busybox-static:busybox
		! ldd "$(command -v busybox)" &>/dev/null || die "The guest needs a static busybox."
		cp "$(command -v busybox)" busybox
	else
		unpack "busybox-static:$1"
		ln -s root/bin/busybox busybox
	fi
}

# Installing prometheus would start its server.
unpack_promtool() {
	if [ -n "${KSRC:-}" ]; then
		"$scripts/need.sh" prometheus:promtool
		cp "$(command -v promtool)" promtool
	else
		unpack prometheus
		mv root/usr/bin/promtool .
		rm -r root
	fi
}

# Installing udev would start its daemon, and can upgrade systemd.
unpack_udev() {
	if [ -n "${KSRC:-}" ]; then
		"$scripts/need.sh" udev:udevadm
		cp "$(command -v udevadm)" udevadm
	else
		unpack udev
		mv root/bin/udevadm .
		rm -r root
	fi
}

# bootstrap PACKAGES LATER: root.tar, a Debian 12 that has the first and can install the second
# offline. Nothing boots from its drivers or initramfs, and both are slow to process.
bootstrap() {
	local main security

	# Without root, mmdebstrap needs subordinate user IDs.
	"$scripts/need.sh" mmdebstrap uidmap:newuidmap
	main=$(mirror bookworm)
	security=$(mirror bookworm-security)
	say "Making a scratch Debian system in $PWD, once"
	mmdebstrap --quiet --variant=apt --skip=cleanup/apt --include="$1" --dpkgopt=force-unsafe-io \
		--dpkgopt=path-exclude={'/lib/modules/*/kernel/*','/etc/kernel/postinst.d/*initramfs*'} \
		--customize-hook="chroot \"\$1\" apt-get -qq install --download-only $2" bookworm root.tar \
		"deb $main bookworm main" "deb $security bookworm-security main"
}

# The caller's make variables are not meant for the kernel's build.
unset MAKEFLAGS MAKELEVEL MFLAGS

if [ -n "${KSRC:-}" ]; then
	case ${1:-} in
	rt-* | *-arm*) die "$1 is Debian's own, and cannot be built from KSRC." ;;
	stock-*) built "$1" stock drivers; exit ;;
	esac
fi

case ${1:-} in
stock-6.1) stock "$1" linux-image-amd64 ;;
stock-6.12) stock "$1" linux-image-6.12-amd64 ;;
rt-6.12) stock "$1" linux-image-6.12-rt-amd64 ;;
stock-newest)
	use_lists backports amd64 trixie trixie-backports
	apt+=(--target-release trixie-backports)
	stock "$1" linux-image-amd64 unpack_backport
	;;
stock-arm64)
	"$scripts/need.sh" gcc-12-aarch64-linux-gnu:aarch64-linux-gnu-gcc-12 \
		libc6-dev-arm64-cross:/usr/aarch64-linux-gnu/include/stdio.h \
		qemu-system-arm:qemu-system-aarch64
	use_arm_lists
	stock "$1" linux-image-6.12-arm64
	;;
stock-armhf)
	"$scripts/need.sh" gcc-12-arm-linux-gnueabihf:arm-linux-gnueabihf-gcc-12
	use_arm_lists
	stock "$1" linux-image-6.12-armmp
	;;
debug-6.1 | debug-6.12 | kcsan-6.12 | nopreempt-6.12) built "$1" "${1%-*}" ;;
drivers-6.12) built "$1" debug drivers ;;
source-6.1 | source-6.12) source_tree "${1#*-}" ;;
busybox) cached "$1" unpack_busybox amd64 ;;
busybox-arm64) use_arm_lists; cached "$1" unpack_busybox arm64 ;;
promtool) cached promtool unpack_promtool ;;
udev) cached udev unpack_udev ;;
system) cached "system_$(digest <<<"$*")" bootstrap "$2" "$3" ;;
*) die "No kernel is called '${1:-}'; docs/testing.md lists them." ;;
esac
