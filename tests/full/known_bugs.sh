#!/bin/bash
# Each real bug's scenario gives its own finding and no other, on a stack that has the bug.
# RXEFUZZ_KERNELS names a folder that keeps built kernels. RDMA_CORE names an rdma-core 65.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

KNOWN=$ROOT/corpus/known
KERNELS=${RXEFUZZ_KERNELS:-$BUILD/kernels}
NEEDS_65='Needs rdma-core 65'
NEEDS_DEBUG='debug kernel'
NEEDS_7_3='on a built 7.3'

# built_kernel PROFILE: builds it if it is not there, and prints its folder.
built_kernel() {
	[ -d "$KERNELS/$1" ] || "$RXEFUZZ" kernel build --profile "$1" -o "$KERNELS/$1" >&2
	echo "$KERNELS/$1"
}

built_7_3() {
	[ -d "$KERNELS/memory-7.3" ] || "$RXEFUZZ" kernel build --profile memory -o "$KERNELS/memory-7.3" \
		--source "$("$ROOT/scripts/fetch-kernel" --source 7.3)" >&2
	echo "$KERNELS/memory-7.3"
}

# is_not_new SCENARIO OPTION...: it must run, though its fault may miss.
is_not_new() {
	timeout -k 5 1800 "$RXEFUZZ" repro --json --known "$KNOWN" "${@:2}" "$1" >out 2>err ||
		[ $? = 125 ] || fail "$(basename "$1" .rxe) gives a new finding"
	json '.stats.iterations > 0'
}

# shows_its_bug SCENARIO OPTION...
shows_its_bug() {
	local name title options
	name=$(basename "$1" .rxe)
	title=$(sed -n '1s/[^"]*"\([^"]*\)".*/\1/p' "$1")
	! grep -q 'The title varies' "$1" || title=
	mapfile -t options < <(sed -n 's/^# Option: //p' "$1")
	# A race may go the other way, and background allocations vary in number.
	for _ in 1 2 3 4 5 6; do
		is_not_new "$@" "${options[@]}"
		json "all(.findings[]; .known and .listed_as == \"$name\")"
		if jq -e --arg title "$title" \
			'any(.findings[] | ., .symptoms[]?; $title == "" or .title == $title)' out >/dev/null; then
			return
		fi
	done
	fail "$name does not give ${title:-a finding}"
}

# each_shows_its_bug OPTION...: for each scenario that standard input names; there must be one.
each_shows_its_bug() {
	local scenarios scenario
	mapfile -t scenarios
	[ "${#scenarios[@]}" != 0 ] || fail "there is no such scenario"
	for scenario in "${scenarios[@]}"; do
		shows_its_bug "$scenario" "$@"
	done
}

test_the_bugs_of_the_stock_stack() {
	grep -L -e "$NEEDS_65" -e "$NEEDS_7_3" "$KNOWN"/*.rxe "$KNOWN"/races/*.rxe | each_shows_its_bug
}

test_the_bugs_that_need_a_fast_kernel() {
	grep -L -e "$NEEDS_DEBUG" -e "$NEEDS_7_3" "$KNOWN"/built-kernel/*.rxe |
		each_shows_its_bug --kernel "$(built_kernel fast)"
}

test_the_bugs_that_need_a_debug_kernel() {
	grep -l "$NEEDS_DEBUG" "$KNOWN"/built-kernel/*.rxe |
		each_shows_its_bug --kernel "$(built_kernel debug)"
}

test_the_bugs_that_need_a_built_7_3() {
	grep -l "$NEEDS_7_3" "$KNOWN"/{races,built-kernel}/*.rxe |
		each_shows_its_bug --kernel "$(built_7_3)"
}

# KASAN and a newer kernel give a bug other titles, and its entry must have those too.
test_no_listed_scenario_is_new_on_7_3_with_kasan() {
	local kernel scenario scenarios options
	kernel=$(built_7_3)
	mapfile -t scenarios < <(grep -L "$NEEDS_65" "$KNOWN"/*.rxe "$KNOWN"/*/*.rxe)
	for scenario in "${scenarios[@]}"; do
		mapfile -t options < <(sed -n 's/^# Option: //p' "$scenario")
		is_not_new "$scenario" --kernel "$kernel" "${options[@]}"
	done
}

test_the_bugs_of_rdma_core_65_or_else_that_they_are_untested() {
	local scenarios kernel
	mapfile -t scenarios < <(grep -l "$NEEDS_65" "$KNOWN"/*.rxe)
	kernel=$("$ROOT/scripts/fetch-kernel" 7.3)
	nm -D --defined-only "$(find "${RDMA_CORE:-/usr/lib}" -name librdmacm.so.1 -print -quit)" >functions
	if grep -qw repoll_create functions; then
		printf '%s\n' "${scenarios[@]}" |
			each_shows_its_bug --kernel "$kernel" ${RDMA_CORE:+--rdma-core "$RDMA_CORE"}
		return
	fi
	rxefuzz 125 repro --json --known "$KNOWN" --kernel "$kernel" "${scenarios[@]}"
	json '.verdict == "untested"'
	echo "untested, since RDMA_CORE names no rdma-core 65: ${scenarios[*]##*/}"
}

test_each_scenario_has_a_row_in_the_docs() {
	local scenario
	for scenario in "$KNOWN"/*.rxe "$KNOWN"/*/*.rxe; do
		contains "$ROOT/docs/bugs.md" "\`$(basename "$scenario" .rxe)\`"
	done
}

run_tests
