#!/bin/bash
# The ops that need a newer kernel or rdma-core give their results there, and are untested elsewhere.
# KERNEL and RDMA_CORE choose the stack; the default is the distribution's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

STACK=(${KERNEL:+--kernel "$KERNEL"} ${RDMA_CORE:+--rdma-core "$RDMA_CORE"})

# gives SEED CURE CONDITION: the seed is untested with that cure, or else meets the condition.
gives() {
	jq -c --arg seed "$ROOT/corpus/newer/$1.rxe" 'select(.input == $seed)' all >out
	if [ "$(jq -r .verdict out)" = untested ]; then
		[ -z "${ALL_SUPPORTED:-}" ] || fail "$1 is untested"
		json "(.reason | test(\"$2\")) and all(.calls[]?; .result != \"ok\")"
	else
		json "$3"
	fi
}

test_each_seed_gives_its_results_or_says_what_the_stack_lacks() {
	local failures='[.calls[].result | select(. != "ok")]'
	# rxe refuses a region over the whole address space, and its errno changed in 7.3.
	local implicit='(if [.versions.kernel | scan("[0-9]+") | tonumber] < [7, 3] then "EINVAL" else "EOPNOTSUPP" end)'
	"$RXEFUZZ" repro --json "${STACK[@]}" "$ROOT"/corpus/newer/*.rxe >all || true
	gives paging 'on-demand paging' ".verdict == \"clean\" and $failures == []"
	gives prefetch 'on-demand paging|ibv_advise_mr' \
		".verdict == \"clean\" and $failures == [\"EINVAL\", \"EFAULT\", $implicit]"
	gives addrinfo rdma_write_cm_event ".verdict == \"clean\" and $failures == []"
	gives buffers ibv_alloc_buf \
		".verdict == \"clean\" and $failures == [\"ENODATA\", \"EOPNOTSUPP\", \"EOPNOTSUPP\", \"EOPNOTSUPP\"]"
	gives repoll repoll_create \
		"$failures == [] and all(.findings[].leaked[]; .made_by.op == \"repoll_ctl_add\")"
}

# Whether the library has the function is read from the library, and not from rxefuzz.
test_a_scenario_is_untested_only_if_the_library_lacks_its_function() {
	local library wanted=125
	library=$(find "${RDMA_CORE:-/usr/lib}" -name librdmacm.so.1 -print -quit)
	nm -D --defined-only "$library" >functions
	if grep -qw repoll_create functions; then wanted=0; fi
	printf 'ep = repoll_create()\nrepoll_close(ep)\n' >set.rxe
	rxefuzz "$wanted" repro "${STACK[@]}" set.rxe
}

run_tests
