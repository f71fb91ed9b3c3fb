#!/bin/bash
# Every result says which oracles were on, and a broken one is never passed over in silence.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

LEAK=$ROOT/corpus/forget-channel.rxe
CLEAN=$ROOT/corpus/alloc-fault.rxe

# off NAME REASON: the result has that oracle off, with those words in its reason.
off() {
	json "(.oracles.on | index(\"$1\") | not) and any(.oracles.off[]; .name == \"$1\" and (.reason | contains(\"$2\")))"
}

# lists_oracles CODE COMMAND ARGUMENT...
lists_oracles() {
	rxefuzz "$1" "$2" --json "${@:3}"
	json '(["pool", "ref", "kernel-log"] - .oracles.on) == []'
	off kmem 'no kmemleak'
}

test_each_command_that_runs_a_guest_lists_the_oracles() {
	lists_oracles 0 repro "$CLEAN"
	lists_oracles 0 minimize "$LEAK" -o small.rxe
	lists_oracles 0 export --runs 1 "$LEAK" -o leak.c
	lists_oracles 0 watch -- true
	rxefuzz 1 verify --json leak.c
	off pool 'its own checking'
	rxefuzz 0 repro "$CLEAN"
	contains err 'oracles on: fd context pool'
	contains err 'off: kmem'
}

test_an_oracle_that_cannot_start_gives_125_until_it_is_named() {
	rxefuzz 0 repro "$CLEAN"
	mkdir -p kernel/guest/btf
	ln -s "$(printf '%s\n' "${XDG_CACHE_HOME:-$HOME/.cache}"/rxefuzz/kernels/linux-image-* | sort -V | tail -n 1)"/* kernel
	echo 'these are no types' >kernel/guest/btf/rdma_cm
	rxefuzz 125 repro --json --kernel kernel "$CLEAN"
	json '.verdict == "untested" and (.reason | contains("--without-oracle ref"))'
	off ref 'no types for rdma_cm'
	rxefuzz 125 fuzz --json --kernel kernel --time 5s
	off ref 'no types for rdma_cm'
	rxefuzz 125 repro --kernel kernel --without-oracle task "$CLEAN"
	rxefuzz 0 repro --json --kernel kernel --without-oracle ref "$CLEAN"
	off ref --without-oracle
	rxefuzz 1 repro --kernel kernel --without-oracle ref "$LEAK"
}

test_no_command_passes_with_a_blinded_oracle() {
	export RXEFUZZ_BLIND_ORACLE=pool
	rxefuzz 125 sweep --json "$CLEAN"
	off pool blinds
	rxefuzz 125 minimize --json "$LEAK" -o small.rxe
	off pool blinds
	rxefuzz 125 export --json "$LEAK" -o leak.c
	off pool blinds
	rxefuzz 125 watch --json -- true
	off pool blinds
}

test_an_oracle_that_is_named_is_switched_off() {
	rxefuzz 0 repro --json --without-oracle fd --without-oracle heap "$LEAK"
	off fd --without-oracle
	off heap --without-oracle
	rxefuzz 2 repro --without-oracle nothing "$LEAK"
	contains err 'takes one of: fd, context'
}

run_tests
