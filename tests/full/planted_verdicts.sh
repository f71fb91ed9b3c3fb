#!/bin/bash
# No planted bug is called clean or known: forgotten objects, and a broken rdma-core.
# shellcheck source=tests/verdict_lib.sh
. "$(dirname "$0")/../verdict_lib.sh"

test_none_of_500_scenarios_with_a_forgotten_object_is_clean() {
	bury_and_find 600 500
}

test_each_function_that_the_seeds_call_is_caught_when_it_crashes_or_leaks() {
	local seeds
	mapfile -t seeds < <(grep -l '^# Expected: clean' "$ROOT"/corpus/*.rxe)
	trace_seeds "${seeds[@]}"
	catch_mutants 80
}

# The second function is one that the guest itself calls as it boots.
test_a_library_that_is_broken_on_disk_gives_a_new_crash() {
	local function
	for function in rdma_ack_cm_event ibv_open_device; do
		break_on_disk "$function" "$function"
		rxefuzz 1 repro --json --known "$ROOT/corpus/known" --rdma-core "$function" \
			"$ROOT/corpus/connect.rxe"
		json "any(.findings[]; .title == \"SIGILL in $function\" and (.known | not))"
	done
}

run_tests
