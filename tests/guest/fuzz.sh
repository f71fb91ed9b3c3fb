#!/bin/bash
# Whole campaigns on the distribution's kernel.
# shellcheck source=tests/campaign_lib.sh
. "$(dirname "$0")/../campaign_lib.sh"

test_a_campaign_from_nothing_connects_fires_faults_and_resumes() {
	local status=0 kept
	timeout 600 "$RXEFUZZ" fuzz --empty-corpus --iterations 400 --seed 1 --focus cm \
		--without dlopen --confirm-only --json >out 2>err || status=$?
	[ "$status" -le 1 ] || fail "exit $status"
	json '.stats | .iterations == 400 and .connected >= 40 and .faulted >= 40 and .corpus > 20'
	contains err "summary: "
	lacks err $'\e'
	kept=$(jq .stats.corpus out)
	find rxefuzz-work/corpus -name '*.rxe' -print0 | xargs -0 -n 1 "$RXEFUZZ" fmt >/dev/null
	timeout 600 "$RXEFUZZ" fuzz --empty-corpus --iterations 10 --confirm-only --json >out 2>err || true
	json ".stats.corpus >= $kept"
}

test_a_leak_is_confirmed_stored_once_and_reproduces_by_its_id() {
	local id
	mkdir -p rxefuzz-work/corpus
	cp "$ROOT/corpus/reload.rxe" rxefuzz-work/corpus/a.rxe
	cp "$ROOT/corpus/reload.rxe" rxefuzz-work/corpus/b.rxe
	rxefuzz 1 fuzz --empty-corpus --confirm-only --vms 1 --iterations 2 --json
	json '[.findings[] | [.kind, .blame]] == [["leak", "library"]] and .stats.iterations == 2'
	id=$(jq -r '.findings[0].id' out)
	rxefuzz 0 findings
	contains out "$id"
	rxefuzz 1 repro --json "$id" "rxefuzz-work/findings/$id"
	json "[.findings[].id] == [\"$id\"]"
	echo "$id # accepted" >known
	rxefuzz 0 fuzz --empty-corpus --confirm-only --vms 1 --iterations 2 --known known --json
	json '.verdict == "clean" and .findings[0].known'
}

test_ctrl_c_ends_with_the_summary_and_keeps_the_corpus() {
	local status=0
	start_campaign
	kill -INT "$campaign"
	eventually 60 all_gone "$campaign"
	wait "$campaign" || status=$?
	[ "$status" -le 1 ] || json '.reason | test("^[0-9]+ candidates? (was|were) never tried[^;]*$")'
	contains err "summary: "
	json '.stats.iterations >= 10'
	has_corpus "$(jq .stats.corpus out)"
}

test_a_hangup_that_is_ignored_does_not_end_it() {
	trap '' HUP
	start_campaign --confirm-only --empty-corpus --focus verbs
	kill -HUP "$campaign"
	eventually 120 has_corpus "$(($(find rxefuzz-work/corpus -name '*.rxe' | wc -l) + 40))"
	kill -0 "$campaign"
}

has_restarted() {
	grep -q 'restarts [1-9]' err
}

test_a_killed_guest_is_replaced_and_nothing_outlives_a_killed_campaign() {
	local processes
	start_campaign
	guests_of "$campaign" | xargs kill -KILL
	eventually 120 has_restarted
	eventually 60 has_corpus "$(($(find rxefuzz-work/corpus -name '*.rxe' | wc -l) + 3))"
	mapfile -t processes < <(descendants "$campaign")
	[ "${#processes[@]}" -ge 1 ] || fail "the campaign has no worker"
	kill -KILL "$campaign"
	eventually 20 all_gone "${processes[@]}"
}

run_tests
