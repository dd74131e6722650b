#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: cache.sh KERNEL | source-SERIES | busybox | promtool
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

# field PACKAGE NAME: a field of the version that apt would install.
field() {
	apt-cache show --no-all-versions "$1" | sed -n "s/^$2: //p" | grep . ||
		die "Cannot find $1. On Debian 12, enable bookworm-security and run apt-get update." \
			"Elsewhere, name a kernel source tree with KSRC=."
}

# unpack PACKAGE...: into root/, installing nothing.
unpack() {
	local deb

	say "Downloading $* into $PWD"
	apt-get -o APT::Sandbox::User="$(id -un)" download "$@" ||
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

# stock NAME META-PACKAGE
stock() {
	local image version

	if [ -n "${KSRC:-}" ]; then
		[[ $1 = stock-* ]] || die "$1 is Debian's own, and cannot be built from KSRC."
		built "$1" stock drivers
		return
	fi
	image=$(field "$2" Depends)
	image=${image%% *}
	version=$(field "$2" Version)
	cached "$1_${version//\~/-}" unpack_stock "${image#linux-image-}"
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

# Installing busybox-static would replace the host's busybox and rebuild its initramfs.
unpack_busybox() {
	if [ -n "${KSRC:-}" ]; then
		"$scripts/need.sh" busybox-static:busybox
		! ldd "$(command -v busybox)" &>/dev/null || die "The guest needs a static busybox."
		cp "$(command -v busybox)" busybox
	else
		unpack busybox-static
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

# The caller's make variables are not meant for the kernel's build.
unset MAKEFLAGS MAKELEVEL MFLAGS

case ${1:-} in
stock-6.1) stock "$1" linux-image-amd64 ;;
stock-6.12) stock "$1" linux-image-6.12-amd64 ;;
rt-6.12) stock "$1" linux-image-6.12-rt-amd64 ;;
debug-6.1 | debug-6.12 | kcsan-6.12 | nopreempt-6.12) built "$1" "${1%-*}" ;;
drivers-6.12) built "$1" debug drivers ;;
source-6.1 | source-6.12) source_tree "${1#*-}" ;;
busybox) cached busybox unpack_busybox ;;
promtool) cached promtool unpack_promtool ;;
*) die "No kernel is called '${1:-}'; docs/testing.md lists them." ;;
esac
