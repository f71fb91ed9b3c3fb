# shellcheck shell=bash
# Plants bugs, and checks that the verdict shows each. Shared by the sample and the whole run.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# bury_and_find GENERATED WANTED: of so many generated scenarios, at least WANTED get as far as
# forgetting their object. None of those is clean, and unless it crashes or hangs, a leak of the
# caller names the line that made the object.
# shellcheck disable=SC2016
bury_and_find() {
	"$BUILD/tests/tools/bury" 1 "$1"
	DEADLINE=3600 rxefuzz 1 repro --json ./*.rxe
	jq -c 'select(any(.calls[]; .op == "forget" and .result == "ok"))' out >buried
	[ "$(wc -l <buried)" -ge "$2" ] || fail "only $(wc -l <buried) scenarios forgot their object"
	jq -r '(.input | capture("-(?<line>[0-9]+).rxe").line | tonumber) as $line |
		select(.verdict != "finding" or
			(all(.findings[]; .kind == "leak" or .kind == "contract") and
			 all(.findings[] | select(.blame == "caller") | .leaked[]; .made_by.line != $line)))
		| "\(.input): \(.verdict): \([.findings[].title])"' buried >out
	[ ! -s out ] || fail "$(wc -l <out) forgotten objects were missed"
}

# write_mutant SEED MUTATION FILE: the seed, with its first handle renamed to the mutation.
write_mutant() {
	local handle
	handle=$(sed -n 's/^\([a-z_0-9]*\) = .*/\1/p' "$1" | head -n 1)
	sed -E "s/\\b$handle\\b([^=(]|\$)/$2\\1/g" "$1" >"$3"
}

# replay CODE FILE...: as a user's gate would, but with the agent that mutates rdma-core.
replay() {
	DEADLINE=3600 expect_exit "$1" mutating/rxefuzz repro --json --known "$ROOT/corpus/known" "${@:2}"
}

# trace_seeds SEED...: writes "FUNCTION SEED" to the file callers, for each function that a seed
# calls. Only seeds that are clean count, and the quickest come first.
trace_seeds() {
	local seed
	mkdir mutating traced
	cp "$RXEFUZZ" mutating/
	cp "$BUILD/tests/tools/mutating-agent" mutating/rxefuzz-agent
	replay 0 "$@"
	for seed in $(jq -rs 'sort_by(.stats.seconds)[].input' out); do
		write_mutant "$seed" trace__all "traced/$(basename "$seed")"
		echo "traced/$(basename "$seed")"
	done >order
	mapfile -t traced <order
	expect_exit 1 mutating/rxefuzz repro --json "${traced[@]}"
	jq -r '(.input | ltrimstr("traced/")) as $seed | .findings[].leaked[] | select(.made_by) |
		"\(.what | capture("^/memfd:(?<name>[a-z_0-9]+)").name) \($seed)"' out >callers
}

# try_mutants: replays each "MUTATION SEED" of standard input. Adds to the file caught those
# mutations that gave a new finding of the right kind.
try_mutants() {
	local mutation seed
	rm -rf mutants
	mkdir mutants
	while read -r mutation seed; do
		write_mutant "$ROOT/corpus/$seed" "$mutation" "mutants/$mutation-$seed"
	done
	replay 1 mutants/*.rxe
	jq -r '(.input | capture("/(?<name>(?<kind>crash|leak)__[a-z_0-9]+)-")) as $mutant |
		select(.verdict == "finding" and
			any(.findings[]; (.known | not) and .kind == $mutant.kind)) | $mutant.name' out >>caught
}

# catch_mutants LEAST: each function of the file callers, of which there are at least so many, is
# caught as it crashes and as it leaks: by its quickest seed, or else by another that calls it.
catch_mutants() {
	awk '{ print "crash__" $0; print "leak__" $0 }' callers >candidates
	cut -d ' ' -f 1 candidates | sort -u >mutations
	[ "$(wc -l <mutations)" -ge $((2 * $1)) ] || fail "only $(wc -l <mutations) mutants"
	awk '!seen[$1]++' candidates | try_mutants
	awk 'FILENAME == "caught" { caught[$1]; next } !($1 in caught)' caught candidates >again
	[ ! -s again ] || try_mutants <again
	sort -u caught | comm -23 mutations - >out
	[ ! -s out ] || fail "$(wc -l <out) of $(wc -l <mutations) mutants survived"
	echo "$(wc -l <mutations) mutants were caught"
}

# break_on_disk FOLDER FUNCTION [CODE]: a copy of the host's rdma-core in which the function starts
# with that machine code. By default it dies of SIGILL.
break_on_disk() {
	local from=/usr/lib/x86_64-linux-gnu library address
	mkdir -p "$1/lib"
	cp -L "$from"/lib{ibverbs,rdmacm}.so.1 "$from"/libibverbs/librxe-rdmav*.so "$1/lib/"
	for library in "$1"/lib/*.so.1; do
		address=$(nm -D --defined-only "$library" | sed -n "s/^\\([0-9a-f]*\\) T $2@@.*/\\1/p")
		[ -z "$address" ] ||
			printf '%b' "${3:-\x06}" | dd of="$library" bs=1 seek=$((16#$address)) conv=notrunc status=none
	done
}
