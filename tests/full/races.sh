#!/bin/bash
# Forced orders in Linux 7.3, with and without a race that was put back.
# RXEFUZZ_KERNELS names a folder that keeps the kernels, as for kernels.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

KERNELS=${RXEFUZZ_KERNELS:-$BUILD/kernels}
RACE=$ROOT/bench/plants/races/rd-atomic-swap.rxe
DEADLINE=3600

# kernel memory-7.3|race-NAME: builds it if it is not there, and prints its folder.
kernel() {
	local options=(--profile memory --source "$("$ROOT/scripts/fetch-kernel" --source 7.3)")
	if [ -d "$KERNELS/$1" ]; then
		:
	elif [[ $1 == race-* ]]; then
		"$ROOT/bench/plants/build" "races/${1#race-}" "$KERNELS/$1" "${options[@]}" >&2
	else
		"$RXEFUZZ" kernel build "${options[@]}" -o "$KERNELS/$1" >&2
	fi
	echo "$KERNELS/$1"
}

test_the_memory_profile_sees_a_use_after_free() {
	rxefuzz 0 doctor --json --kernel "$(kernel memory-7.3)"
	json 'any(.oracles[]; .name == "kasan" and .status == "proven")'
}

test_two_commands_on_one_id_race_without_harm() {
	rxefuzz 0 repro --json --kernel "$(kernel memory-7.3)" "$ROOT/corpus/built-kernel/raw-id.rxe"
	json '[.calls[] | select(.op == "ucma_query_route" or .op == "ucma_destroy_id") | .result] == ["ok", "ok"]'
}

test_a_sweep_finds_a_workers_race_and_its_c_forces_the_order() {
	local planted
	planted=$(kernel race-rd-atomic-swap)
	rxefuzz 0 repro --kernel "$planted" "$RACE"
	rxefuzz 1 sweep --json --faults preempt_work --kernel "$planted" "$RACE"
	json '.findings[0] | .blame == "kernel" and any(.order[]; .source // "" | contains("sw/rxe/"))'
	set -- rxefuzz-work/findings/*
	contains "$1/scenario.rxe" ', in=rxe_'
	rxefuzz 0 repro --kernel "$(kernel memory-7.3)" "$1"
	rxefuzz 0 export --json --runs 1 --kernel "$planted" "$1" -o race.c
	json '.reproducer.verified'
	rxefuzz 0 verify --kernel "$(kernel memory-7.3)" race.c
	rxefuzz 0 verify race.c
	contains out 'this kernel cannot force the order: 0 of 500 rounds'
}

run_tests
