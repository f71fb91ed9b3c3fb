# shellcheck shell=bash
# Made-up hosts. None of them can reach the real /dev/kvm.

# stand_in LINE: puts a QEMU into PATH that runs the line of shell first, and can only emulate.
stand_in() {
	mkdir bin
	cat >bin/qemu-system-x86_64 <<-EOF
		#!/bin/bash
		$1
		[[ " \$* " != *" -accel kvm "* ]] || exit 1
		exec $(command -v qemu-system-x86_64) "\$@"
	EOF
	chmod +x bin/qemu-system-x86_64
	PATH=$PWD/bin:$PATH
}

# mounted CODE SETUP ARGS...: runs rxefuzz after the shell line SETUP, with mounts of its own.
mounted() {
	expect_exit "$1" unshare -rm bash -ec "$2"'; exec "$@"' - "$RXEFUZZ" "${@:3}"
}

# The CPU, of model $MODEL, claims to virtualise, and /dev/kvm is an empty file.
# shellcheck disable=SC2016,SC2034
FAKE_KVM='printf "model : %s\nflags : vmx\n" "$MODEL" >cpuinfo; mount --bind cpuinfo /proc/cpuinfo
	mkdir -p dev; touch dev/kvm
	for name in null urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
	mount --rbind dev /dev'
