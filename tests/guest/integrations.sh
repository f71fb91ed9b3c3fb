#!/bin/bash
# What AFL++ and the systemd unit need of a campaign.
# shellcheck source=tests/campaign_lib.sh
. "$(dirname "$0")/../campaign_lib.sh"

# With a fixed seed, AFL++ takes every input to be as slow as its time-out.
test_afl_gets_no_fixed_seed() {
	mkdir bin
	printf '#!/bin/sh\nprintf "%%s\\n" "$@" >"%s"\nexec %s "$@"\n' "$PWD/arguments" \
		"$(command -v afl-fuzz)" >bin/afl-fuzz
	chmod +x bin/afl-fuzz
	PATH=$PWD/bin:$PATH campaign --engine afl --seed 1 --empty-corpus --focus verbs --iterations 5
	json '.stats.iterations == 5'
	contains arguments rxefuzz-afl
	if grep -qx -- -s arguments; then fail "afl-fuzz was given -s"; fi
}

# Of a dynamic user's folders, others can enter only the runtime one.
test_the_unit_leaves_its_metrics_where_a_collector_can_read_them() {
	local unit=$BUILD/rxefuzz.service folder options
	folder=run/$(sed -n 's/^RuntimeDirectory=//p' "$unit")
	# shellcheck disable=SC2016
	read -ra options < <(sed -n '/^ExecStart=/{s/.* fuzz //; s/ $OPTIONS//; s, /, ,g; p}' "$unit")
	mkdir -p "$folder" var/lib
	umask 022
	campaign "${options[@]}" --empty-corpus --focus verbs --iterations 5
	contains "$folder/metrics.prom" "rxefuzz_iterations_total"
	[ "$(stat -c %a "$folder/metrics.prom")" = 644 ] || fail "others cannot read the metrics"
}

run_tests
