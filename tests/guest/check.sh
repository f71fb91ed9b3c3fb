#!/bin/bash
# `check` on two builds of rdma-core, faults by site, and one scenario's coverage.
# shellcheck source=tests/verdict_lib.sh
. "$(dirname "$0")/../verdict_lib.sh"

BOUNDS=(--iterations 60 --seed 1 --vms 1 --confirm-only)

write_scenario() {
	printf '%s\n' 'ctx = ibv_open_device()' 'cq = ibv_create_cq(ctx)' 'ibv_resize_cq(cq)' >resize.rxe
}

test_a_crash_that_only_the_new_library_has_is_introduced() {
	break_on_disk broken ibv_alloc_pd
	rxefuzz 1 check --json --rdma-core default --rdma-core broken --until-finding "${BOUNDS[@]}"
	json '[.findings[] | select(.change == "introduced") | .title] == ["SIGILL in ibv_alloc_pd"]'
}

test_a_crash_that_only_the_old_library_has_is_fixed() {
	write_scenario
	break_on_disk broken ibv_resize_cq
	rxefuzz 0 check --json --rdma-core broken --rdma-core default --fixes resize.rxe --empty-corpus "${BOUNDS[@]}"
	json '.fixes[0].result == "fixed" and any(.changed_functions[]; .state == "reached")'
	json 'any(.findings[]; .change == "fixed" and .title == "SIGILL in ibv_resize_cq")'
}

test_a_fix_that_does_not_fix_fails_and_one_with_nothing_to_fix_is_untested() {
	local same=(check --json --rdma-core default --rdma-core default --empty-corpus --iterations 1 --vms 1)
	rxefuzz 1 "${same[@]}" --fixes "$ROOT/corpus/known/create-qp-no-send-queue.rxe"
	json '.verdict == "finding" and .fixes[0].result == "not_fixed"'
	write_scenario
	rxefuzz 125 "${same[@]}" --fixes resize.rxe
	json '.reason | contains("the base does not give its finding")'
}

test_changed_code_that_did_not_run_is_never_clean() {
	break_on_disk broken ibv_resize_cq '\xf4'
	rxefuzz 125 check --json --rdma-core default --rdma-core broken --empty-corpus \
		--without ibv_resize_cq --iterations 3 --vms 1
	json '.reason | contains("none of the changed code was reached")'
}

test_a_fault_by_site_lands_there_whether_the_process_is_cold_or_warm() {
	local call='rdma_create_event_channel() fail(alloc=1, in=rdma_create_event_channel)'
	echo "$call" >cold.rxe
	printf '%s\n' 'warm_up()' "$call" >warm.rxe
	rxefuzz 0 repro warm.rxe cold.rxe
	[ "$(grep -c 'fired: .*alloc in rdma_create_event_channel' out)" = 2 ] || fail "it landed elsewhere"
	echo 'rdma_create_event_channel() fail(alloc=1, in=nowhere)' >nowhere.rxe
	rxefuzz 125 repro --json nowhere.rxe
	json '.calls[0] | .result == "ok" and (.fault_fired | not)'
}

test_minimize_names_a_faults_site_and_the_result_gives_the_finding() {
	rxefuzz 0 minimize --by-site -o sited.rxe "$ROOT/corpus/known/datagram-bind-again.rxe"
	contains sited.rxe ', in='
	rxefuzz 1 repro --finding dbc2a21f sited.rxe
}

test_repro_adds_what_a_scenario_reaches_to_the_coverage() {
	write_scenario
	rxefuzz 0 repro --coverage resize.rxe
	cp rxefuzz-work/coverage/rdma_rxe.json out
	json '[.functions[] | select(.reached > 0) | .name] | index("rxe_resize_cq") and (index("rxe_create_srq") | not)'
}

run_tests
