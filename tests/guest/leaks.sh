#!/bin/bash
# What excuses a leak and what does not, and which leaks are one finding.
# The excuses are used by name, and jq has variables of its own.
# shellcheck disable=SC2034,SC2016

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# librdmacm never frees the send CQ that it makes here.
LEAKED_CQ='ch = rdma_create_event_channel()
id = rdma_create_id(ch)
rdma_bind_addr(id, addr=dev0)
ctx = rdma_id_context(id)
cq = ibv_create_cq(ctx)
rdma_create_qp(id, recv_cq=cq)'
CQ_TITLE='cq from rdma_create_qp is never freed'

# Each of these leaves something that nobody could release.
CLOSED_CONTEXT='other = ibv_open_device(dev=1)
other_pd = ibv_alloc_pd(other)
ibv_create_cq(other)
ibv_close_device(other)'
CLOSED_CHANNEL='other_ch = rdma_create_event_channel()
other = rdma_create_id(other_ch)
rdma_bind_addr(other, addr=dev1)
rdma_create_qp(other)
rdma_destroy_event_channel(other_ch)'
HIDDEN_FAILURE='other = rdma_create_id()
rdma_bind_addr(other, addr=dev1)
rdma_create_qp(other)
rdma_destroy_qp(other) fail(syscall=1)'
FAILED_DESTROY='other = ibv_open_device(dev=0)
other_cq = ibv_create_cq(other)
ibv_destroy_cq(other_cq) fail(syscall=1)'
REMOVED_DEVICE='other = rdma_create_id()
rdma_bind_addr(other, addr=dev1)
rdma_create_qp(other)
rdma_link_delete(dev=1)'
# The fault makes librdmacm take a device for a new one, while an id still uses the old context.
REPLACED_DEVICE="warm_up()
ibv_open_device(dev=0) fail(alloc=1)
$CLOSED_CHANNEL"
EXCUSES=(REPLACED_DEVICE CLOSED_CONTEXT CLOSED_CHANNEL HIDDEN_FAILURE FAILED_DESTROY REMOVED_DEVICE)

test_an_excuse_covers_its_own_objects_and_no_others() {
	local excuse
	for excuse in "${EXCUSES[@]}"; do
		echo "${!excuse}" >"alone-$excuse.rxe"
		printf '%s\n' "$LEAKED_CQ" "${!excuse}" >"library-$excuse.rxe"
		printf '%s\n' 'lost = rdma_create_event_channel()' 'forget(lost)' "${!excuse}" \
			>"caller-$excuse.rxe"
	done
	rxefuzz 1 repro --json ./*.rxe
	json '(.input | contains("REMOVED")) or .stats.excused > 0'
	json "[.findings[] | [.blame, .title, .leaked[0].made_by.line]] ==
		if .input | contains(\"alone\") then []
		elif .input | contains(\"library\") then [[\"library\", \"$CQ_TITLE\", 6]]
		else [[\"caller\", \"fd from rdma_create_event_channel is never closed\", 1]] end"
}

test_the_memory_of_a_default_pd_is_excused_with_the_release_that_failed_to_free_it() {
	cat >pd.rxe <<-'EOF'
		warm_up()
		first = rdma_create_id()
		rdma_bind_addr(first, addr=dev0)
		last = rdma_create_id()
		rdma_bind_addr(last, addr=dev0)
		rdma_destroy_id(first)
		rdma_destroy_id(last) fail(syscall=2, errno=ENOMEM)
		next = rdma_create_id()
		rdma_bind_addr(next, addr=dev0)
	EOF
	rxefuzz 0 repro --json pd.rxe
	json '.stats.excused > 0'
}

test_separate_leaks_in_one_scenario_are_separate_findings() {
	printf '%s\n' 'lib = dlopen(name=librdmacm)' "$LEAKED_CQ" 'rdma_destroy_qp(id)' \
		'ibv_destroy_cq(cq)' 'rdma_destroy_id(id)' 'rdma_destroy_event_channel(ch)' \
		'dlclose(lib)' >1.rxe
	printf '%s\n' "$LEAKED_CQ" 'member = rdma_create_id(ch, ps=udp)' \
		'rdma_bind_addr(member, addr=dev0)' 'rdma_join_multicast(member, addr=all_hosts)' \
		'rdma_destroy_id(member)' >2.rxe
	printf '%s\n' "$LEAKED_CQ" 'list = ibv_get_device_list()' 'forget(list)' >3.rxe
	rxefuzz 1 repro --json 1.rxe 2.rxe 3.rxe
	json "[.findings[] | select(.title == \"$CQ_TITLE\") | .blame] == [\"library\"]"
	jq -r ".findings[] | select(.title != \"$CQ_TITLE\") | \"\(.blame): \(.title)\"" out >others
	diff - others <<-'END'
		library: unloading librdmacm leaves its devices open
		library: heap from rdma_join_multicast is never freed
		caller: heap from ibv_get_device_list is never freed
	END
}

test_closing_its_container_does_not_hide_a_forgotten_object() {
	printf '%s\n' 'ctx = ibv_open_device(dev=0)' 'pd = ibv_alloc_pd(ctx)' 'forget(pd)' \
		'ibv_close_device(ctx)' >pd.rxe
	printf '%s\n' 'ch = rdma_create_event_channel()' 'id = rdma_create_id(ch)' 'forget(id)' \
		'rdma_destroy_event_channel(ch)' >id.rxe
	rxefuzz 1 repro --json pd.rxe id.rxe
	json '[.findings[] | [.blame, .leaked[0].made_by.line]] == [["caller", 2]]'
}

test_an_id_that_the_kernel_refuses_to_destroy_is_the_kernels_and_keeps_its_id() {
	rxefuzz 1 repro --json "$ROOT/corpus/known/migrate-pending-request.rxe"
	json '[.findings[] | [.id, .blame, .title]] ==
		[["0a5ee2dcf38517b6", "kernel", "cm_id of a connect request is never freed"]]'
}

# many_domains COUNT: that many PDs, with a forgotten one in the middle.
many_domains() {
	echo 'ctx = ibv_open_device(dev=0)'
	seq "$1" | sed "s/.*/pd& = ibv_alloc_pd(ctx)/"
	echo "forget(pd$(($1 / 2)))"
}

test_the_work_of_a_long_scenario_is_in_step_with_its_length() {
	many_domains 1800 >1800.rxe
	many_domains 9000 >9000.rxe
	rxefuzz 1 repro --json 1800.rxe 9000.rxe
	json '(.calls | length / 2) as $middle |
		[.findings[].leaked[0] | [.resource, .count, .made_by.line]] == [["pool:pd", 1, $middle]]'
	jq -es '.[0].stats.counted > 0 and .[1].stats.counted <= 5 * .[0].stats.counted' out >/dev/null
}

run_tests
