#!/bin/bash
# Guests, engines and the supervisor are killed at random moments. RXEFUZZ_SEED repeats a run.
# shellcheck source=tests/campaign_lib.sh
. "$(dirname "$0")/../campaign_lib.sh"

KILLS=50
RANDOM=${RXEFUZZ_SEED:-1}

# Every process of a campaign has RXEFUZZ_TEST_MARK in its environment, even an orphan.
marked() {
	{ grep -lsazxF "RXEFUZZ_TEST_MARK=$PWD" /proc/[0-9]*/environ || true; } | cut -d/ -f3
}

none_marked() {
	[ -z "$(marked)" ]
}

# Picks one of the campaign's processes whose name matches, as $victim.
pick() {
	local pid pids=()
	for pid in $(marked); do
		if [[ $(cat "/proc/$pid/comm" 2>/dev/null) =~ $1 ]]; then pids+=("$pid"); fi
	done
	[ "${#pids[@]}" -gt 0 ] && victim=${pids[RANDOM % ${#pids[@]}]}
}

start() {
	RXEFUZZ_TEST_MARK=$PWD "$RXEFUZZ" fuzz --time 20m --vms 2 --engine "$1" --sync shared \
		--sync-every 2s --empty-corpus >>out 2>>err &
	campaign=$!
	kill_jobs_at_exit
	# Wait until the replay is over, so that the kills interrupt files being written.
	eventually 300 has_corpus "$(($(grep -c work/corpus checked) + 3))"
}

stored() {
	find {rxefuzz-work,shared}/{corpus,findings} -mindepth 1 -maxdepth 1 ! -name '.*' 2>/dev/null |
		sort || true
}

check_nothing_is_lost_or_damaged() {
	local work
	stored >after
	[ -z "$(comm -23 before after)" ] || fail "lost: $(comm -23 before after)"
	comm -13 checked after | { grep '/corpus/' || true; } | xargs -r -n 1 "$RXEFUZZ" fmt >/dev/null
	cp after checked
	for work in rxefuzz-work shared; do
		[ -d "$work" ] || continue
		"$RXEFUZZ" report --work "$work" -o page.html >/dev/null 2>complaints
		[ ! -s complaints ] || fail "$(cat complaints)"
		find "$work/findings" -name '*.rxe' ! -path '*/.*' -print0 |
			xargs -0 -r -n 1 "$RXEFUZZ" fmt >/dev/null
	done
}

test_fifty_kills_lose_nothing_and_leave_no_process() {
	local kill engines=(libfuzzer afl) status=0
	: >checked
	start libfuzzer
	for ((kill = 1; kill <= KILLS; kill++)); do
		# This sleep only picks a random moment; it synchronises nothing.
		sleep "$((RANDOM % 2)).$((RANDOM % 10))"
		stored >before
		case $((kill % 5)) in
		0) victim=$campaign ;;
		1 | 3) eventually 300 pick '^qemu' ;;
		*) eventually 300 pick '^(rxefuzz-libf|rxefuzz-afl|afl-fuzz)' ;;
		esac
		kill -0 "$campaign" || fail "the campaign did not survive kill $((kill - 1))"
		kill -KILL "$victim" || true
		[ "$victim" = "$campaign" ] || continue
		wait "$campaign" 2>/dev/null || true
		eventually 30 none_marked
		check_nothing_is_lost_or_damaged
		start "${engines[kill / 5 % 2]}"
	done
	kill -TERM "$campaign"
	wait "$campaign" || status=$?
	[ "$status" -le 1 ] || fail "exit $status"
	none_marked
	check_nothing_is_lost_or_damaged
	has_corpus 30
	echo "kept $(grep -c work/corpus after) inputs and $(grep -c work/findings after) findings"
	# Killing a guest from outside must not produce a finding.
	rxefuzz 0 findings
	lacks out "guest"
}

run_tests
