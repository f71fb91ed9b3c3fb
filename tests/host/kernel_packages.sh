#!/bin/bash
# How --kernel and the default kernel find their files. No kernel here can boot.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# A QEMU that notes the kernel that it was given, and fails.
set_up() {
	export XDG_CACHE_HOME=$PWD/cache PATH=$PWD/bin:$PATH
	mkdir bin
	stand_in qemu-system-x86_64 <<-EOF
		case \$1 in *-version) exec echo QEMU emulator version 7.2.0 ;; esac
		while [ \$# -gt 0 ]; do [ "\$1" != -kernel ] || cat "\$2" >>"$PWD/booted"; shift; done
		exit 1
	EOF
}

stand_in() {
	{ echo '#!/bin/sh' && cat; } >"bin/$1"
	chmod +x "bin/$1"
}

# package FILE NAME [PATH...]: each PATH holds the package's file name.
package() {
	local path scratch
	scratch=$(mktemp -d -p .)
	mkdir "$scratch/data"
	for path in "${@:3}"; do
		mkdir -p "$(dirname "$scratch/data/$path")"
		echo "$1" >"$scratch/data/$path"
	done
	echo 2.0 >"$scratch/debian-binary"
	echo "Package: $2" >"$scratch/control"
	tar -C "$scratch" -czf "$scratch/control.tar.gz" ./control
	tar -C "$scratch/data" -czf "$scratch/data.tar.gz" .
	ar rc "$1" "$scratch"/{debian-binary,control.tar.gz,data.tar.gz}
	rm -r "$scratch"
}

# split_kernel FOLDER RELEASE
split_kernel() {
	local at=usr/lib/modules/$2
	mkdir -p "$1"
	package "$1/linux-image-$2_1.deb" "linux-image-$2"
	package "$1/linux-base-$2_1.deb" "linux-base-$2" "$at/config"
	package "$1/linux-binary-$2_1.deb" "linux-binary-$2" "$at/vmlinuz"
	package "$1/linux-modules-$2_1.deb" "linux-modules-$2" "$at/kernel/rdma_rxe.ko"
}

try() {
	rxefuzz "$1" repro "${@:2}" "$ROOT/corpus/verbs.rxe"
}

test_the_packages_of_one_release_are_one_kernel() {
	set_up
	split_kernel a:b 7.3-amd64
	mv a:b/linux-modules-* renamed
	try 125 --kernel renamed --kernel a:b/linux-base-* --kernel a:b/linux-binary-*
	contains booted linux-binary-7.3
	lacks err "trying kernel"
}

test_two_kernels_are_still_compared() {
	set_up
	split_kernel a 7.2-amd64
	split_kernel b 7.3-amd64
	try 125 --kernel a/linux-binary-* --kernel b/linux-binary-* --kernel a/linux-modules-* \
		--kernel b/linux-modules-*
	[ "$(sort -u booted | wc -l)" = 2 ]
	for name in before after; do
		package $name.deb linux-image-6.1 boot/vmlinuz-6.1 lib/modules/6.1/rdma_rxe.ko
	done
	try 125 --kernel before.deb --kernel after.deb
	contains booted before.deb
	contains booted after.deb
}

test_a_folder_of_packages_must_hold_one_kernel() {
	set_up
	split_kernel debs 7.3-amd64
	package debs/source.deb linux-source-7.3 usr/src/tarball
	try 125 --kernel debs
	contains booted linux-binary-7.3
	split_kernel debs 7.2-amd64
	try 2 --kernel debs
	contains err "debs has packages of several kernels"
}

test_errors_name_the_file_that_was_given() {
	set_up
	split_kernel . 7.3-amd64
	try 2 --kernel linux-binary-*
	contains err "linux-binary-7.3-amd64_1.deb holds no modules"
	try 2 --kernel linux-modules-*
	contains err "linux-modules-7.3-amd64_1.deb holds no kernel image"
	lacks err cache
	head -c -40 linux-modules-* >short.deb
	echo text >text.deb
	for file in short.deb text.deb; do
		try 2 --kernel $file
		contains err "cannot unpack $file"
	done
}

test_an_archive_cannot_write_outside_the_cache() {
	set_up
	mkdir outside
	echo text >file
	ln -s "$PWD/outside" link
	tar -cf by-link.tar --transform 's,^file,link/file,' link file
	tar -Pcf by-dots.tar --transform 's,^,../../../../outside/,' file
	for archive in by-link.tar by-dots.tar; do
		try 2 --kernel $archive
		contains err "cannot unpack $archive"
	done
	[ ! -e outside/file ]
}

test_the_default_kernel_is_fetched_with_all_its_packages() {
	set_up
	split_kernel mirror 7.3-amd64
	stand_in apt-cache <<-'EOF'
		echo "$3"
		case $3 in
		linux-image-amd64) printf '  Depends: %s\n' linux-base-amd64 linux-image-7.3-amd64 ;;
		linux-image-7.3-amd64) printf '  Depends: %s\n' linux-base dracut linux-base-7.3-amd64 \
			linux-binary-7.3-amd64 linux-modules-7.3-amd64 ;;
		*) exit 100 ;;
		esac
	EOF
	stand_in apt-get <<<"cp '$PWD'/mirror/\"\$3\"_*.deb ."
	try 125
	contains booted linux-binary-7.3
}

test_without_apt_the_default_source_says_what_to_pass() {
	set_up
	stand_in apt-cache <<<'exit 127'
	rxefuzz 125 kernel source
	contains err "pass --source"
}

test_fetch_kernel_needs_no_network_for_a_cached_series() {
	set_up
	stand_in apt-get <<<'exit 0'
	expect_exit 125 "$ROOT/scripts/fetch-kernel"
	contains err "no Debian mirror"
	mkdir cache/rxefuzz/stock/7.3
	expect_exit 0 "$ROOT/scripts/fetch-kernel"
	[ "$(cat out)" = "$PWD/cache/rxefuzz/stock/7.3" ]
	expect_exit 2 "$ROOT/scripts/fetch-kernel" ../7
}

run_tests
