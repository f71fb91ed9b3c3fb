#!/bin/bash
# 'rxefuzz watch' on Debian's RDMA programs, and whole sweeps.
# The lines in single quotes are for the guest's shell, or for jq.
# shellcheck disable=SC2016
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

DATA=$ROOT/tests/data/watch
export PATH=$BUILD:$PATH
exec </dev/null

# pair CODE SERVER CLIENT: both programs succeed under watch, and watch exits with CODE.
pair() {
	rxefuzz "$1" watch --json --timeout 5m -- "$DATA/pair" "$2" "$3"
	json '.exit_status == 0'
}

# Checks that each finding in the file "out" is reproduced by its own replay command.
replay_findings() {
	local id command
	jq -r '.findings[] | "\(.id) \(.replay)"' out >replays
	while read -r id command <&3; do
		expect_exit 1 bash -c "$command"
		contains out "$id"
	done 3<replays
}

test_the_examples_of_rdma_core_are_clean() {
	pair 0 'rping -s -C3' 'rping -c -C3 -a $RXEFUZZ_ADDR'
	pair 0 ucmatose 'ucmatose -s $RXEFUZZ_ADDR'
	pair 0 'ibv_rc_pingpong -g 1 -n 50' 'ibv_rc_pingpong -g 1 -n 50 $RXEFUZZ_ADDR'
	pair 0 rdma_server 'rdma_client -s $RXEFUZZ_ADDR'
}

test_fi_pingpong_is_clean() {
	pair 0 'fi_pingpong -p verbs -e msg -I 10 -S 64' 'fi_pingpong -p verbs -e msg -I 10 -S 64 $RXEFUZZ_ADDR'
}

# docs/watch.md says where each of these is in perftest's source.
test_ib_write_bw_leaks_its_device_list_its_first_context_and_its_control_connection() {
	pair 1 'ib_write_bw -R -n 100 -s 4096' 'ib_write_bw -R -n 100 -s 4096 $RXEFUZZ_ADDR'
	json '[.findings[] | [.leaked[] | [.made_by.op, .count]] | unique] | sort == [
		[["ibv_get_device_list", 2]], [["ibv_open_device", 2]],
		[["rdma_create_event_channel", 1], ["rdma_create_id", 1]],
		[["rdma_create_event_channel", 1], ["rdma_get_cm_event", 1]]]'
}

# The recipe in docs/watch.md.
test_the_suite_of_pyverbs_runs_whole_and_each_added_leak_names_its_test() {
	cp -r /usr/share/doc/rdma-core/tests . && gunzip tests/*.gz
	cp "$DATA/test_pyverbs_leaks.py" tests
	DEADLINE=1800 rxefuzz 1 watch --json -- sh -c 'echo 16 >/proc/sys/vm/nr_hugepages &&
		/usr/bin/python3 tests/run_tests.py -v --dev $RXEFUZZ_DEVICE'
	grep '^Ran ' err
	# That test does not wait for its sends, so it sometimes fails, watched or not.
	if grep '^FAIL: \|^ERROR: ' err | grep -v ' test_resize_cq '; then fail "a test of the suite failed"; fi
	json '[.findings[].test] ==
		(["a_cq", "an_mr"] | map("tests.test_pyverbs_leaks.LeakTest.test_keeps_" + .))'
	[ "$(grep -c 'test_rdmacm\.CMTestCase.* ok$' err)" = "$(grep -c 'def test_' tests/test_rdmacm.py)" ] ||
		fail "a test of test_rdmacm did not pass"
	lacks err 'no huge pages'
}

test_a_program_with_the_address_sanitizer_can_be_watched() {
	cc -g -fsanitize=address -o programs "$DATA/programs.c" -libverbs -lrdmacm -pthread
	ASAN_OPTIONS=detect_leaks=0 rxefuzz 1 watch --json -- ./programs bound_id
	json '.exit_status == 0 and [.findings[].leaked[].resource] == ["cm_id"]'
}

test_a_sweep_finds_each_bad_error_path_once_and_none_in_the_mended_program() {
	local callers='[.findings[] | select(.blame == "caller") | [.kind, .faults[0].op]] | sort'
	cc -g -o programs "$DATA/programs.c" -libverbs -lrdmacm -pthread
	rxefuzz 1 watch --json --sweep -- ./programs error_paths
	json "$callers"' == [["crash", "ibv_create_cq"], ["hang", "ibv_query_device"], ["leak", "ibv_reg_mr"]]'
	json '.stats.fault_points > 10 and .stats.unfired == 0'
	replay_findings
	rxefuzz 0 watch --json --sweep -- ./programs error_paths mended
}

test_a_sweep_leaves_out_what_the_fault_free_run_has_shown() {
	cc -g -o programs "$DATA/programs.c" -libverbs -lrdmacm -pthread
	rxefuzz 1 watch --json --sweep -- ./programs foreign_fd
	json '[.findings[] | [.leaked[].resource, .faults]] == [["fd", []]]'
}

test_the_findings_of_a_sweep_of_rping_replay() {
	DEADLINE=3600 rxefuzz 1 watch --json --sweep -- "$DATA/pair" 'rping -s -C1' 'rping -c -C1 -a $RXEFUZZ_ADDR'
	jq -c '.stats, .findings[].title' out
	json '.exit_status == 0 and .stats.fault_points > 50'
	replay_findings
}

run_tests
