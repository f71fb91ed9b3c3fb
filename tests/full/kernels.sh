#!/bin/bash
# The oracles and kernel faults on built kernels, with and without planted bugs.
# RXEFUZZ_KERNELS names a folder that keeps the kernels from one run to the next. A kernel that is
# already there, under a name such as fast or debug-7.3, is used as it is.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/oracles_lib.sh
. "$ROOT/tests/oracles_lib.sh"

KERNELS=${RXEFUZZ_KERNELS:-$BUILD/kernels}
SCENARIOS=$ROOT/bench/plants/scenarios
DEADLINE=3600

# kernel fast|debug|fast-SERIES|debug-SERIES|plant-NAME: builds it if it is not there, and prints
# its folder.
kernel() {
	if [ -d "$KERNELS/$1" ]; then
		:
	elif [[ $1 == plant-* ]]; then
		"$ROOT/bench/plants/build" "${1#plant-}" "$KERNELS/$1" >&2
	elif [[ $1 == *-* ]]; then
		"$RXEFUZZ" kernel build --source "$("$ROOT/scripts/fetch-kernel" --source "${1#*-}")" \
			--profile "${1%-*}" -o "$KERNELS/$1" >&2
	else
		"$RXEFUZZ" kernel build --profile "$1" -o "$KERNELS/$1" >&2
	fi
	echo "$KERNELS/$1"
}

# works_on KERNEL SERIES 'NAME,...': doctor proves all but those oracles, and a leak is found.
works_on() {
	rxefuzz 0 doctor --json --kernel "$1"
	json ".kernel | startswith(\"$2.\")"
	proves_all_but "$3"
	rxefuzz 1 repro --json --kernel "$1" "$ROOT/corpus/known/notify-path-migrated.rxe"
	json 'any(.findings[]; .kind == "leak" and .blame == "kernel" and any(.leaked[]; .what == "GID"))'
}

test_the_oracles_work_on_stock_7_3() {
	works_on "$("$ROOT/scripts/fetch-kernel" 7.3)" 7.3 "$NOT_ON_STOCK"
}

test_the_oracles_work_on_fast_7_3() {
	works_on "$(kernel fast-7.3)" 7.3 "$NOT_ON_FAST"
}

test_coverage_on_7_3_has_its_new_module_and_names_what_was_not_compiled() {
	rxefuzz 0 fuzz --kernel "$(kernel fast-7.3)" --vms 1 --empty-corpus --focus verbs --no-faults \
		--iterations 5 --seed 1 --confirm-only --known "$ROOT/corpus/known"
	rxefuzz 0 report -o report.html
	contains report.html rdma_core.c
	contains report.html "<li>drivers/infiniband/core/security.c"
}

test_the_oracles_work_on_debug_7_3() {
	works_on "$(kernel debug-7.3)" 7.3 ''
}

test_the_oracles_work_on_stock_6_1() {
	works_on "$("$ROOT/scripts/fetch-kernel" 6.1)" 6.1 "$NOT_ON_STOCK"
}

test_the_oracles_work_on_fast_6_1() {
	works_on "$(kernel fast-6.1)" 6.1 "$NOT_ON_FAST"
}

test_each_plant_gives_a_finding_against_the_kernel_that_is_not_there_without_it() {
	local scenario name
	for scenario in "$SCENARIOS"/*.rxe; do
		name=$(basename "$scenario" .rxe)
		rxefuzz 1 repro --json --kernel "$(kernel "plant-$name")" "$scenario"
		jq -r '.findings[] | select(.blame == "kernel") | .id' out >planted
		"$RXEFUZZ" repro --json --kernel "$(kernel fast)" "$scenario" >out || [ $? = 1 ]
		jq -r '.findings[].id' out >sound
		grep -qvxFf sound planted || fail "$name shows nothing of its own"
	done
}

test_the_three_reference_scenarios_are_clean_without_their_plants() {
	rxefuzz 0 repro --json --kernel "$(kernel fast)" "$SCENARIOS"/{atomic-ref,cm-task-ref,shared-pd}.rxe
}

test_a_leaked_reference_is_named_with_the_call_that_made_its_object() {
	rxefuzz 1 repro --json --kernel "$(kernel plant-atomic-ref)" "$SCENARIOS/atomic-ref.rxe"
	json '[.findings[].leaked[] | [.resource, .made_by.op]] == [["ref", "ibv_create_qp_ex"]]'
}

test_a_kernel_report_has_source_lines() {
	rxefuzz 1 repro --kernel "$(kernel plant-cq-double-free)" "$SCENARIOS/cq-double-free.rxe"
	contains out drivers/infiniband/sw/rxe/rxe_verbs.c:
}

test_a_kernel_fault_fails_its_call_and_is_named_by_its_site() {
	rxefuzz 0 repro --kernel "$(kernel fast)" "$SCENARIOS/cq-double-free.rxe"
	contains out "ENOMEM"
	contains out "fired: kmalloc in rxe_create_mmap_info"
}

test_doctor_proves_every_oracle_on_the_debug_kernel() {
	rxefuzz 0 doctor --json --kernel "$(kernel debug)"
	json '.oracles | length > 20 and all(.[]; .status == "proven")'
	proves_all_but ''
	json '.oracle_states.off == []'
}

test_a_leak_of_kernel_memory_comes_with_the_kernels_own_account() {
	printf '%s\n' 'provoke(bug=memory_leak)' 'check_kmem()' >leak.rxe
	rxefuzz 1 repro --kernel "$(kernel debug)" leak.rxe
	contains out "unreferenced object"
}

test_the_oracles_work_on_siw() {
	rxefuzz 0 doctor --json --device siw --kernel "$(kernel fast)"
	json 'any(.oracles[]; .name == "pool" and .status == "proven")'
	proves_all_but "$NOT_ON_SIW,$NOT_ON_FAST"
}

run_tests
