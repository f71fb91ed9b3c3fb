#!/bin/bash
# Hosts on which KVM, snapshots, the cache or the standard streams do not work.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

SEED=$ROOT/corpus/verbs.rxe
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/rxefuzz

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

# The CPU claims to virtualise, and /dev/kvm is an empty file.
# shellcheck disable=SC2016
FAKE_KVM='echo "flags : vmx" >cpuinfo; mount --bind cpuinfo /proc/cpuinfo; mkdir -p dev; touch dev/kvm
	for name in null urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
	mount --rbind dev /dev'

test_guests_are_emulated_if_kvm_does_not_start_unless_it_was_asked_for() {
	stand_in '[[ $* != *"-accel kvm"* ]] || echo "failed to initialize kvm: busy" >&2'
	mounted 0 "$FAKE_KVM" repro --accel auto "$SEED"
	contains err "guests are emulated"
	contains err "failed to initialize kvm: busy"
	mounted 125 "$FAKE_KVM" repro --accel kvm "$SEED"
	contains err "failed to initialize kvm: busy"
}

test_a_snapshot_that_qemu_refuses_is_told_in_its_words_and_the_run_goes_on() {
	# shellcheck disable=SC2016
	stand_in 'set -- "${@/master=on/master=off}"'
	mounted 0 "mount -t tmpfs none '$CACHE/snapshots'" repro "$SEED"
	contains err "peer mode"
	contains out clean
}

test_a_full_cache_is_named_and_the_run_goes_on() {
	mounted 0 "mount -t tmpfs -o size=64k none '$CACHE/snapshots'" repro "$SEED"
	contains err "No space left"
	contains out clean
}

test_a_read_only_cache_serves_what_it_holds_and_is_named_if_it_is_empty() {
	rxefuzz 0 repro "$SEED"
	mounted 0 "mount --bind -o ro '$CACHE' '$CACHE'" repro "$SEED"
	lacks err booting
	mkdir cache
	XDG_CACHE_HOME=$PWD/cache mounted 125 "mount -t tmpfs -o ro none cache" repro "$SEED"
	contains err "Read-only file system"
}

test_closed_standard_streams_work_or_are_named() {
	mounted 0 "exec <&- 2>&-" repro "$SEED"
	contains out clean
	mounted 125 "exec <&- >&-" repro "$SEED"
	contains err "standard output"
}

test_the_shared_memory_is_cached_so_that_kvm_on_amd_reads_it_quickly() {
	rxefuzz 0 shell <<-'EOF'
		start=$(sed -n '3s/ .*//p' /sys/bus/pci/devices/0000:00:10.0/resource)
		grep "mem $start-" /sys/kernel/debug/x86/pat_memtype_list
	EOF
	contains out write-back
}

mkdir -p "$CACHE/snapshots"
run_tests
