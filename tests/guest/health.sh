#!/bin/bash
# A campaign that could not do its job is not clean, and says why.
# shellcheck source=tests/campaign_lib.sh
. "$(dirname "$0")/../campaign_lib.sh"
# shellcheck source=tests/verdict_lib.sh
. "$ROOT/tests/verdict_lib.sh"

# or $-1, %eax; ret
ALWAYS_FAILS='\x83\xc8\xff\xc3'

test_a_library_that_crashes_on_every_event_gives_a_new_crash() {
	break_on_disk broken rdma_ack_cm_event
	rxefuzz 1 fuzz --iterations 30 --vms 1 --confirm-only --json --rdma-core broken \
		--known "$ROOT/corpus/known"
	json 'any(.findings[]; .title == "SIGILL in rdma_ack_cm_event" and (.known | not))'
}

test_a_list_that_accepts_the_crash_of_a_seed_leaves_the_campaign_untested() {
	break_on_disk broken rdma_ack_cm_event
	printf '%s\n' '* in *' '* is never *' 'unloading *' >list
	rxefuzz 125 fuzz --iterations 3 --vms 1 --confirm-only --json --rdma-core broken --known list
	json '.verdict == "untested" and (.reason | test("no longer gives its result: SIGILL"))'
}

test_a_campaign_that_never_connects_is_untested() {
	local i
	break_on_disk broken rdma_accept "$ALWAYS_FAILS"
	mkdir -p rxefuzz-work/corpus
	for i in $(seq 32); do
		sed 's/^\(.*expect(.*\))$/\1, timeout=0)/' "$ROOT/corpus/connect.rxe" >"rxefuzz-work/corpus/$i.rxe"
	done
	echo 'rdma_accept *' >list
	rxefuzz 125 fuzz --empty-corpus --iterations 32 --vms 1 --confirm-only --json --rdma-core broken \
		--known list
	json '.stats.connected == 0 and (.reason | test("no connection was made"))'
}

test_a_damaged_finding_is_set_aside_and_found_again() {
	local id
	with_corpus rxefuzz-work reload
	rxefuzz 1 fuzz --empty-corpus --confirm-only --vms 1 --iterations 1 --json
	id=$(jq -r '.findings[0].id' out)
	rm rxefuzz-work/corpus/*
	with_corpus rxefuzz-work verbs
	truncate -s 40 "rxefuzz-work/findings/$id/finding.json"
	rxefuzz 1 fuzz --empty-corpus --confirm-only --vms 1 --iterations 1 --json
	json "[.findings[].id] == [\"$id\"]"
	contains err "set aside as"
	[ "$(stat -c %s "rxefuzz-work/damaged/$id.1/finding.json")" = 40 ]

	truncate -s 0 "rxefuzz-work/findings/$id"/*
	rm "rxefuzz-work/damaged/$id.1/scenario.rxe"
	rxefuzz 125 fuzz --empty-corpus --confirm-only --vms 1 --iterations 1 --json
	json '.reason | test("damaged finding .* has not been found again")'
}

test_a_signal_while_a_hang_waits_to_be_confirmed_is_not_clean() {
	local status=0
	mkdir -p rxefuzz-work/corpus
	cp "$ROOT/corpus/known/sync-leave.rxe" rxefuzz-work/corpus/
	"$RXEFUZZ" fuzz --empty-corpus --iterations 1 --vms 1 --json >out 2>err &
	campaign=$!
	kill_jobs_at_exit
	eventually 300 compgen -G 'rxefuzz-work/unconfirmed/*' >/dev/null
	kill -TERM "$campaign"
	eventually 60 all_gone "$campaign"
	wait "$campaign" || status=$?
	[ "$status" = 125 ] || fail "exit $status"
	json '.reason | test("1 candidate was never tried")'
	# Accepted by its title, it is confirmed but not minimized.
	echo 'hang in rdma_leave_multicast' >list.txt
	rxefuzz 0 triage --json --known list.txt
	json '[.findings[] | [.listed_as, .hits]] == [["sync-leave", 2]]'
}

run_tests
