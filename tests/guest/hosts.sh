#!/bin/bash
# Hosts with KVM, and hosts on which KVM, snapshots, the cache or the standard streams do not work.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/hosts_lib.sh
. "$ROOT/tests/hosts_lib.sh"

SEED=$ROOT/corpus/verbs.rxe
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/rxefuzz

test_guests_are_emulated_if_kvm_does_not_start_unless_it_was_asked_for() {
	stand_in '[[ $* != *"-accel kvm"* ]] || echo "failed to initialize kvm: busy" >&2'
	mounted 0 "$FAKE_KVM" repro --accel auto "$SEED"
	contains err "guests are emulated"
	contains err "failed to initialize kvm: busy"
	mounted 125 "$FAKE_KVM" repro --accel kvm "$SEED"
	contains err "failed to initialize kvm: busy"
}

# With -icount the guest's clock counts instructions, so it finds itself as fast as real hardware.
test_a_fast_guest_gives_the_same_verdicts_and_each_cpu_model_has_its_own_snapshot() {
	local seeds=("$ROOT"/corpus/{connect,forget-ah,process}.rxe)
	# shellcheck disable=SC2016
	stand_in '[[ $* == --version || $* == *"-accel kvm"* ]] || exit 1
		set -- "${@/#kvm/tcg}" -icount shift=0; set -- "${@/#host,pmu=off/qemu64,cx16=off}"'
	mkdir snapshots
	FAKE_KVM+="; mount --bind snapshots '$CACHE/snapshots'"
	MODEL=1 mounted 1 "$FAKE_KVM" repro --json --accel auto "${seeds[@]}"
	[ "$(jq -r .verdict out | xargs)" = "clean finding clean" ] || fail "other verdicts"
	lacks err emulated
	MODEL=1 mounted 0 "$FAKE_KVM" repro --accel auto "$SEED"
	lacks err booting
	MODEL=2 mounted 0 "$FAKE_KVM" repro --accel auto "$SEED"
	contains err booting
}

test_a_snapshot_that_qemu_refuses_is_told_in_its_words_and_the_run_goes_on() {
	# shellcheck disable=SC2016
	stand_in 'set -- "${@/master=on/master=off}"'
	mounted 0 "mount -t tmpfs none '$CACHE/snapshots'" repro "$SEED"
	contains err "peer mode"
	contains out clean
}

test_a_cache_too_full_for_the_kernel_is_named() {
	local kernel
	kernel=$("$ROOT/scripts/fetch-kernel" 7.3)
	mkdir cache
	XDG_CACHE_HOME=$PWD/cache mounted 125 "mount -t tmpfs -o size=64k none cache" \
		repro --kernel "$kernel" "$SEED"
	contains err "No space left"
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
