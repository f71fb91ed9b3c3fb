# shellcheck shell=bash
# Shared by the tests that run campaigns.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=scripts/lib.sh
. "$ROOT/scripts/lib.sh"

guests_of() {
	local pid
	for pid in $(descendants "$1"); do
		if [[ $(cat "/proc/$pid/comm" 2>/dev/null) == qemu* ]]; then echo "$pid"; fi
	done
}

all_gone() {
	local pid
	for pid in "$@"; do
		[[ $(ps -o stat= -p "$pid") != [!Z]* ]] || return 1
	done
}

has_corpus() {
	[ "$(find rxefuzz-work/corpus -name '*.rxe' 2>/dev/null | wc -l)" -ge "$1" ]
}

# Starts a campaign in the background, as $campaign, and waits until it is fuzzing.
start_campaign() {
	set -m
	"$RXEFUZZ" fuzz --time 10m --seed 1 --vms 1 --json "$@" >out 2>err &
	# shellcheck disable=SC2034
	campaign=$!
	set +m
	kill_jobs_at_exit
	eventually 300 has_corpus 10
}

# campaign ARGS...: runs a campaign to its end. It may find real bugs.
campaign() {
	local status=0
	timeout -k 5 "${DEADLINE:-600}" "$RXEFUZZ" fuzz --vms 1 --confirm-only --json "$@" >out 2>err ||
		status=$?
	[ "$status" -le 1 ] || fail "exit $status: fuzz $*"
}

# with_corpus WORK SEED...: copies the named seeds into the work folder's corpus.
with_corpus() {
	local seed
	mkdir -p "$1/corpus"
	for seed in "${@:2}"; do cp "$ROOT/corpus/$seed.rxe" "$1/corpus/"; done
}
