#!/bin/bash
# Every scenario that ships gives the verdict of its first comment, on the real stack.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/oracles_lib.sh
. "$ROOT/tests/oracles_lib.sh"

test_each_seed_gives_the_verdict_of_its_first_comment() {
	check_seeds --kernel default
}

test_a_fault_fails_its_call_and_skips_what_needs_it() {
	rxefuzz 0 repro --json "$ROOT/corpus/alloc-fault.rxe"
	json '[.calls[] | [.line, .result, .fault_fired]] ==
		[[3, "ok", false], [4, "ENOMEM", true], [5, "skipped", false], [6, "ok", false]]'
}

test_each_reload_leaks_a_context_and_two_descriptors() {
	rxefuzz 1 repro --json --runs 2 "$ROOT/corpus/reload.rxe"
	json '.findings | length == 1 and .[0].hits == 2 and .[0].runs == 2'
	json '[.findings[0].leaked[] | select(.resource == "fd") | .count] | add == 8'
	json '[.findings[0].leaked[] | select(.resource == "pool:uc") | .made_by.line] | sort == [7, 15, 23, 31]'
}

run_tests
