#!/bin/bash
# Exports every seed, runs the C in a guest, and compares its results with the executor's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# These ops make no call, so the program prints no line for them.
SILENT='["forget", "thread", "thread_join", "warm_up_rsockets"]'

# same_results SEED: the results in executor.json come first among those in the file out.
same_results() {
	jq -r --arg seed "$1" --argjson silent "$SILENT" 'select(.input == $seed) | .calls[]
		| select(.result != "skipped" and (.op | IN($silent[]) | not)) | .result' \
		executor.json >wanted
	[ -s wanted ] || fail "the executor made no call of $1"
	jq -r .run.printed out | sed -nE '/^again, /d; s/.*: (ok|failed|E[A-Z0-9]+)$/\1/p' |
		sed -E 's/^(ETIME|EINTR)$/timeout/; s/^failed$/EIO/' |
		sed -n "1,$(wc -l <wanted)p" >got
	# A second thread prints its line when its call returns.
	if grep -q '^thread(' "$1"; then
		sort -o wanted wanted
		sort -o got got
	fi
	diff wanted got >&2 || fail "the C of $1 gives other results than the executor"
}

test_the_c_of_each_seed_gives_the_executors_results_and_its_verdict() {
	local seed
	rxefuzz 1 repro --json "$ROOT"/corpus/*.rxe
	mv out executor.json
	for seed in "$ROOT"/corpus/*.rxe; do
		rxefuzz 0 export --json --runs 1 "$seed" -o seed.c
		same_results "$seed"
		if grep -q '^# Expected: clean' "$seed"; then
			json '.run.exit_code == 0 and .reproducer.verified == false'
		else
			json '.run.exit_code == 1 and .reproducer.verified'
		fi
	done
}

run_tests
