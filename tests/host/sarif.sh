#!/bin/bash
# What GitHub's code scanning needs of a SARIF report, beyond the standard.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

RELOAD=a0e4ab828f22fab2

test_locations_are_relative_to_the_checkout() {
	mkdir -p .git ci/deeper
	cp -r "$ROOT/tests/data/work-1" ci/work
	cd ci/deeper
	rxefuzz 0 report --format sarif --work "$PWD/../work" -o -
	json '[.runs[0].results[].locations[0].physicalLocation.artifactLocation.uri]
		| length > 0 and all(startswith("ci/work/findings/"))'
}

test_each_result_has_a_line_hash_of_its_own() {
	cp -r "$ROOT/tests/data/work-1" rxefuzz-work
	rxefuzz 0 report --format sarif -o -
	json '.runs[0].results | length > 1 and
		length == (map(.partialFingerprints.primaryLocationLineHash | strings) | unique | length)'
}

test_a_known_finding_is_only_a_note() {
	cp -r "$ROOT/tests/data/work-1" rxefuzz-work
	echo "$RELOAD" >known
	rxefuzz 0 report --format sarif --known known -o -
	json '[.runs[0].results[] | [.level, (.suppressions | length)]] | unique == [["error", 0], ["note", 1]]'
}

run_tests
