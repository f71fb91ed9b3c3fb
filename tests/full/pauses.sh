#!/bin/bash
# A pause is no kernel bug, and a guest that really stops answering shows its stack.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/hosts_lib.sh
. "$ROOT/tests/hosts_lib.sh"

qemus_of() {
	pgrep -P "$1" -f -- '-incoming'
}

# repro_paused SECONDS qemu|rxefuzz|both ARGS...: stops that for a while; the verdict must be clean.
repro_paused() {
	local pid status=0 stopped=()
	kill_jobs_at_exit
	rxefuzz 0 repro /dev/null
	"$RXEFUZZ" repro "${@:3}" >out 2>err &
	pid=$!
	eventually 120 qemus_of "$pid" >/dev/null
	eventually 120 has_worked "$(qemus_of "$pid")"
	[ "$2" = rxefuzz ] || stopped+=("$(qemus_of "$pid")")
	[ "$2" = qemu ] || stopped+=("$pid")
	kill -STOP "${stopped[@]}"
	sleep "$1"
	kill -CONT "${stopped[@]}"
	wait "$pid" || status=$?
	[ "$status" = 0 ] || fail "exit $status after a pause of $2"
}

# Resuming takes far less than a second of CPU time.
has_worked() {
	[ "$(ps -o cputimes= -p "$1")" -ge 1 ]
}

test_a_pause_of_everything_is_no_soft_lockup() {
	repro_paused 25 both --runs 150 "$ROOT/corpus/verbs.rxe"
	contains out clean
}

test_a_stopped_qemu_is_no_silent_guest() {
	repro_paused 35 qemu --runs 150 "$ROOT/corpus/verbs.rxe"
	contains out clean
}

test_a_pause_of_rxefuzz_alone_loses_no_guest() {
	repro_paused 35 rxefuzz --runs 150 "$ROOT/corpus/verbs.rxe"
	contains out clean
}

test_a_guest_that_stops_answering_shows_its_stack() {
	rxefuzz 1 watch --json -- sh -c 'kill -STOP -1'
	json '.findings[0].title | startswith("the guest stops answering")'
	grep -rq 'RIP: 0010:' out err rxefuzz-work || fail "no stack was kept"
}

test_guests_are_emulated_if_kvm_hangs() {
	stand_in '[[ $* != *"-accel kvm"* ]] || exec sleep 600'
	mounted 0 "$FAKE_KVM" repro --accel auto "$ROOT/corpus/verbs.rxe"
	contains err "guests are emulated: the guest stopped answering while booting"
	contains out clean
}

run_tests
