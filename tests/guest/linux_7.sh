#!/bin/bash
# The oracles and the seeds on Debian's stock Linux 7.3.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/oracles_lib.sh
. "$ROOT/tests/oracles_lib.sh"

KERNEL=$("$ROOT/scripts/fetch-kernel" 7.3) || exit 1

test_doctor_proves_every_oracle_that_a_stock_kernel_supports() {
	rxefuzz 0 doctor --json --kernel "$KERNEL"
	json '.kernel | startswith("7.3.")'
	proves_all_but "$NOT_ON_STOCK"
}

test_each_seed_gives_the_verdict_of_its_first_comment() {
	check_seeds --kernel "$KERNEL"
}

test_a_leaked_gid_reference_is_found_without_an_unload() {
	rxefuzz 1 repro --json --kernel "$KERNEL" "$ROOT/corpus/known/notify-path-migrated.rxe"
	json '[.findings[] | [.kind, .blame, .title]] == [["leak", "kernel", "GID reference is never dropped"]]'
}

test_the_kernel_confirms_that_leak_when_the_driver_is_unloaded() {
	{
		cat "$ROOT/corpus/known/notify-path-migrated.rxe"
		printf 'rdma_destroy_qp(%s)\n' server client
		printf 'rdma_destroy_id(%s)\n' server client listener
		echo 'module_unload()'
	} >unload.rxe
	rxefuzz 1 repro --json --kernel "$KERNEL" unload.rxe
	json 'any(.findings[]; .kind == "kernel" and (.title | startswith("GID reference leak")))'
}

test_no_refusal_is_expected_of_a_removed_device() {
	cat >removed.rxe <<-EOF
		ctx = ibv_open_device(dev=1)
		pd = ibv_alloc_pd(ctx)
		cq = ibv_create_cq(ctx)
		qp = ibv_create_qp(pd, cq, cq)
		rdma_link_delete(dev=0)
		ibv_destroy_cq(cq)
		rdma_link_delete(dev=1)
		ibv_destroy_cq(cq)
	EOF
	rxefuzz 0 repro --json --kernel "$KERNEL" removed.rxe
	json '[.calls[-3:][].result] == ["EBUSY", "ok", "skipped"]'
}

run_tests
