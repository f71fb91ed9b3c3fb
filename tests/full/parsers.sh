#!/bin/bash
# Our own parsers, fuzzed under the address, leak and undefined-behaviour sanitizers.
# RXEFUZZ_SECONDS is the time for each.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

SANITIZED=$BUILD/sanitized
TIME=${RXEFUZZ_SECONDS:-600}
DEADLINE=$((TIME + 300))

cmake -S "$ROOT" -B "$SANITIZED" -G Ninja -DCMAKE_C_COMPILER=clang -DRXEFUZZ_TESTS=ON \
	-DCMAKE_C_FLAGS='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all' >/dev/null &&
	cmake --build "$SANITIZED" --target fuzz-parsers >/dev/null || exit 1

# fuzz PARSER: starts from the inputs in ./seeds and from the parser's regression inputs.
fuzz() {
	mkdir -p seeds
	cp "$ROOT/tests/data/broke-parsers/$1"-* seeds/ 2>/dev/null || true
	expect_exit 0 env RXEFUZZ_PARSER="$1" "$SANITIZED/tests/fuzz-parsers" -max_total_time="$TIME" \
		-timeout=60 -max_len=16384 -close_fd_mask=2 -artifact_prefix="$SANITIZED/$1-" seeds
	echo "$1: $(grep -a '^Done' err)"
}

with_scenarios() {
	mkdir seeds
	find "$ROOT/corpus" -name '*.rxe' -exec cp {} seeds/ \;
}

test_the_scenario_parser() {
	with_scenarios
	fuzz scenario
}

test_an_engines_raw_input() {
	with_scenarios
	fuzz input
}

test_a_stored_finding() {
	local work=$ROOT/tests/data/work-1 dir file
	mkdir seeds
	for dir in "$work"/findings/*; do
		for file in "$dir"/{finding.json,scenario.rxe,kernel.log} "$work"/{history,coverage/librxe}.json; do
			cat "$file" 2>/dev/null || true
			printf '\0'
		done >"seeds/${dir##*/}"
		echo '* in *cq # reason' >>"seeds/${dir##*/}"
	done
	fuzz finding
}

test_a_guests_message() {
	mkdir seeds
	{ printf '\1\1\1' && head -c 2800 /dev/zero; } >seeds/clean
	fuzz guest
}

test_a_kernel_log() {
	cp -r "$ROOT/tests/data/kernel-logs" seeds
	fuzz kernel-log
}

run_tests
