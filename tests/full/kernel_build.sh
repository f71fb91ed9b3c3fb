#!/bin/bash
# Real builds of the distribution's source. They share the user's cache, so only the
# first run is slow.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

DEADLINE=7200

# The files of lib/, and vmlinuz, with their hashes.
guest_files() {
	(cd "$1" && find vmlinuz lib -type f -exec sha256sum {} + | sort -k2)
}

test_the_fast_kernel_has_all_that_a_guest_needs() {
	rxefuzz 0 kernel build --json -o kernel
	json '.profile == "fast" and .patches == [] and .probe > 0'
	json '.not_compiled | index("drivers/infiniband/core/security.c") and
		(index("drivers/infiniband/core/cma.c") | not)'
	local modules module
	modules=kernel/lib/modules/$(jq -r .release out)
	[ -s kernel/vmlinuz ]
	lacks kernel/config CONFIG_KASAN=y
	for module in rdma_rxe siw rdma_ucm rtrs-client rtrs-server rnbd-client rnbd-server; do
		contains "$modules/modules.dep" "/$module.ko:"
	done
	for module in rdma_rxe siw ib_core ib_uverbs rdma_cm rdma_ucm; do
		nm -u "kernel/debug/$module.ko" >symbols
		contains symbols __sanitizer_cov_trace_pc
		readelf -S "kernel/debug/$module.ko" >sections
		contains sections .debug_line
		[ -s "kernel/guest/btf/$module" ]
	done
	pahole -F btf -C rxe_pool kernel/guest/btf/rdma_rxe >layout
	contains layout num_elem
	nm kernel/vmlinux >symbols
	contains symbols rxefuzz_should_failslab
}

test_the_debug_kernel_has_the_sanitizers() {
	rxefuzz 0 kernel build --profile debug -o kernel
	contains kernel/config CONFIG_DEBUG_KMEMLEAK=y
	contains kernel/config CONFIG_PROVE_LOCKING=y
	nm -u kernel/debug/rdma_rxe.ko >symbols
	contains symbols __asan_report_load8
}

test_a_patch_changes_one_module_and_only_for_its_own_build() {
	rxefuzz 0 kernel build -o kernel
	guest_files kernel >before

	expect_exit 0 "$ROOT/bench/plants/build" atomic-ref kernel --json
	json '.patches == ["atomic-ref.patch"]'
	guest_files kernel >patched
	[ "$(grep -vFf before patched | sed 's,.*/,,')" = rdma_rxe.ko ]

	rxefuzz 0 kernel build -o kernel
	guest_files kernel | diff before -
}

test_every_plant_builds_and_changes_a_module() {
	rxefuzz 0 kernel build -o kernel
	guest_files kernel >before
	local rule
	for rule in "$ROOT"/bench/plants/*.sed; do
		expect_exit 0 "$ROOT/bench/plants/build" "$(basename "$rule" .sed)" kernel
		guest_files kernel >planted
		grep -vFf before planted | grep -q '\.ko$' || fail "$rule changes nothing"
	done
}

run_tests
