#!/bin/bash
# A sample of full/planted_verdicts.sh.
# shellcheck source=tests/verdict_lib.sh
. "$(dirname "$0")/../verdict_lib.sh"

test_a_forgotten_object_is_found_among_faults_closes_and_removals() {
	bury_and_find 30 24
}

test_each_function_that_two_seeds_call_is_caught_when_it_crashes_or_leaks() {
	trace_seeds "$ROOT"/corpus/{held-work,verbs}.rxe
	catch_mutants 20
}

run_tests
