#!/bin/bash
# Tests --native inside a guest, never on the host.
# The lines are for the guest's shell to expand.
# shellcheck disable=SC2016
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
export SHELL=/bin/bash RXEFUZZ ROOT

test_it_finds_leaks_and_changes_links_only_when_allowed() {
	rxefuzz 0 shell <<-'END'
		for seed in connect forget-ah reload link-delete; do
			"$RXEFUZZ" repro --native --json "$ROOT/corpus/$seed.rxe"
		done
		"$RXEFUZZ" repro --native --allow-link-changes --json "$ROOT"/corpus/{link-delete,connect}.rxe
		echo 'provoke(bug=panic)' | "$RXEFUZZ" repro --native --json /dev/stdin
		"$RXEFUZZ" export "$ROOT/corpus/reload.rxe" --native -o /tmp/reload.c >&2
		"$RXEFUZZ" verify --native /tmp/reload.c >&2 || true
	END
	contains err "only in a guest"
	jq -es '[.[].verdict] == ["clean", "finding", "finding", "untested", "clean", "clean", "clean"]
		and .[1].findings[0].leaked[0].resource == "pool:ah"
		and (.[3].reason | contains("--allow-link-changes"))
		and .[6].calls[0].result == "skipped"' out >/dev/null
}

test_it_fuzzes_one_device_of_any_name_and_leaves_the_machine_as_it_was() {
	rxefuzz 0 shell <<-'END'
		set -e
		rdma link delete rxe0
		rdma link delete rxe1
		"$RXEFUZZ" repro --native "$ROOT/corpus/verbs.rxe" >&2 || echo "code $?" >&2
		ip link add own type veth peer name other
		ip address add 10.9.8.7/24 dev own
		ip link set own up
		ip link set other up
		rdma link add mine type rxe netdev own
		before=$(rdma link; md5sum /usr/lib/x86_64-linux-gnu/librdmacm.so.1)
		"$RXEFUZZ" fuzz --native --allow-link-changes --confirm-only --empty-corpus --seed 1 \
			--focus cm,world --no-faults --without dlopen --iterations 40 --json || [ $? = 1 ]
		[ "$before" = "$(rdma link; md5sum /usr/lib/x86_64-linux-gnu/librdmacm.so.1)" ]
	END
	contains err "has no rxe device"
	contains err "code 125"
	json '.stats | .iterations == 40 and .connected > 0'
}

test_it_refuses_a_machine_where_another_process_uses_rdma() {
	rxefuzz 125 shell <<-'END'
		exec 9<>/dev/infiniband/rdma_cm
		echo "process $$ uses RDMA too"
		"$RXEFUZZ" repro --native "$ROOT/corpus/verbs.rxe" 9>&- >&2
	END
	contains err "$(cat out)"
}

run_tests
