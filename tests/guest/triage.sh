#!/bin/bash
# minimize, repro and a campaign's own triage, on the distribution's kernel.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# around LINE...: prints those lines, surrounded by unrelated calls.
around() {
	printf '%s\n' 'ctx = ibv_open_device(dev=1)' 'pd = ibv_alloc_pd(ctx)' \
		'cq = ibv_create_cq(ctx, cqe=99)' "$@" 'ibv_query_port(ctx)'
}

has_lines() {
	[ "$(wc -l <"$1")" = "$2" ] || fail "$1 is not $2 lines: $(cat "$1")"
}

test_the_reload_leak_shrinks_to_at_most_six_calls() {
	local id
	rxefuzz 0 minimize --json "$ROOT/corpus/reload.rxe" -o small.rxe
	json '.complete and (.calls | length <= 6) and .stats.trials > 0'
	id=$(jq -r '.findings[0].id' out)
	rxefuzz 1 repro --json "$ROOT/corpus/reload.rxe" small.rxe
	json "[.findings[].id] == [\"$id\"]"
}

test_the_chosen_finding_is_kept_and_a_clean_input_is_refused() {
	around 'forget(pd)' 'forget(cq)' >two.rxe
	rxefuzz 0 minimize two.rxe --finding "cq from ibv_create_cq is never freed" -o cq.rxe
	contains err "pd from ibv_alloc_pd is never freed"
	diff - cq.rxe <<-EOF
		ctx = ibv_open_device(dev=0)
		cq = ibv_create_cq(ctx)
		forget(cq)
	EOF
	echo 'ibv_open_device()' >clean.rxe
	rxefuzz 1 minimize clean.rxe -o none.rxe
	[ ! -e none.rxe ] || fail "a clean input left a file"
}

test_a_crash_keeps_its_fault_and_loses_its_warm_up() {
	{ echo 'warm_up()' && cat "$ROOT/corpus/known/resize-cq-unmapped.rxe"; } >crash.rxe
	around >earlier.rxe
	rxefuzz 0 minimize --json earlier.rxe crash.rxe -o small.rxe
	json '.findings[0] | .kind == "crash" and (.faults | length == 1)'
	lacks small.rxe warm_up
	has_lines small.rxe 4
}

test_a_panic_is_minimized_across_guest_restarts() {
	around 'provoke(bug=panic)' >panic.rxe
	rxefuzz 0 minimize --json panic.rxe -o small.rxe
	json '.findings[0].kind == "kernel"'
	diff - small.rxe <<<'provoke(bug=panic)'
}

test_an_interrupted_hang_leaves_the_best_so_far() {
	local pid
	around 'provoke(bug=hang)' >hang.rxe
	"$RXEFUZZ" minimize --json hang.rxe -o best.rxe >out 2>err &
	pid=$!
	eventually 300 test -e best.rxe
	kill -TERM "$pid"
	wait "$pid"
	json '.complete == false and .findings[0].kind == "hang"'
	contains err "the best so far"
	contains best.rxe 'provoke(bug=hang)'
}

test_repro_takes_raw_inputs_counts_runs_and_compares_targets() {
	around 'forget(pd)' >'id:000001,src:000000,op:havoc'
	around 'ibv_alloc_pd(ctx) fail(alloc=999)' >unfired.rxe
	rxefuzz 1 repro --json --runs 2 --rdma-core default --rdma-core /usr id:* unfired.rxe
	json '[.targets[].rdma_core] == ["default", "/usr"] and .stats.iterations == 2'
	# shellcheck disable=SC2016
	json '.verdict as $all | all(.targets[]; .verdict == $all and .versions.kernel)'
	[ "$(jq -r .verdict out | xargs)" = "finding untested" ] || fail "wrong verdicts"
	rxefuzz 125 repro --finding 0000 --kernel default --kernel default id:*
	[ "$(grep -c 'untested: another finding came' out)" = 2 ] || fail "not two rows"
}

test_git_bisect_run_finds_the_commit_and_skips_what_cannot_be_tested() {
	local step
	export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.org}
	git init -q .
	for step in 1 2 3 4 5 6 7; do
		case $step in
		4) around 'ibv_alloc_pd(ctx) fail(alloc=999)' ;;
		[67]) around 'forget(pd)' ;;
		*) around ;;
		esac >program.rxe
		git add program.rxe
		git commit -q --allow-empty -m "step $step"
	done
	git bisect start HEAD HEAD~6 >/dev/null
	expect_exit 0 git bisect run "$RXEFUZZ" repro program.rxe
	git bisect log >steps
	grep -q '^# skip: .* step 4$' steps || fail "step 4 was not skipped"
	grep -qE "^# first '?bad'? commit: .* step 6$" steps || fail "step 6 was not blamed"
}

test_a_campaign_minimizes_and_exports_and_the_next_takes_up_what_was_left() {
	local folder
	mkdir -p rxefuzz-work/corpus
	cp "$ROOT/corpus/reload.rxe" rxefuzz-work/corpus/
	echo "unloading librdmacm leaves its devices open" >known
	rxefuzz 0 fuzz --vms 1 --empty-corpus --iterations 1 --known known --json
	json '.findings[0] | .pending == "minimize" and .versions.kernel and .versions.rdma_core'
	folder=rxefuzz-work/findings/$(jq -r '.findings[0].id' out)
	[ ! -e "$folder/minimal.rxe" ] || fail "a known finding was given time"

	rxefuzz 1 fuzz --vms 1 --empty-corpus --iterations 1 --json
	json '.findings[0] | .pending == null and .minimal.complete and .reproducer.verified'
	[ "$(wc -l <"$folder/minimal.rxe")" -le 6 ] || fail "it was not minimized"
	contains "$folder/repro.c" dlopen
	rxefuzz 0 report -o report.html
	contains report.html "Minimal scenario"
	contains report.html "Coverage"
}

test_a_candidate_that_does_not_come_alone_is_tried_after_the_earlier_inputs() {
	local id candidate
	around 'provoke(bug=panic)' >earlier.rxe
	rxefuzz 1 repro --json earlier.rxe
	id=$(jq -r '.findings[0].id' out)
	candidate=rxefuzz-work/unconfirmed/$id
	mkdir -p "$candidate" rxefuzz-work/corpus
	jq '.findings[0] + {versions, options: [], pending: "confirm"}' out >"$candidate/finding.json"
	mv earlier.rxe "$candidate"
	around | tee "$candidate/scenario.rxe" >rxefuzz-work/corpus/clean.rxe
	rxefuzz 1 fuzz --vms 1 --empty-corpus --iterations 1 --json
	json "[.findings[].id] == [\"$id\"] and .stats.unconfirmed == 0"
	contains "rxefuzz-work/findings/$id/scenario.rxe" 'provoke(bug=panic)'
}

run_tests
