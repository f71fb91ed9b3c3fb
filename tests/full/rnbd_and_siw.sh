#!/bin/bash
# What only a built kernel has: rnbd, siw, and a sweep of the kernel's allocations.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/connection_lib.sh
. "$ROOT/tests/connection_lib.sh"

build_kernel() {
	DEADLINE=7200 rxefuzz 0 kernel build -o kernel
}

# annotated_with OPTION...: run_as_annotated, with more options for rxefuzz.
annotated_with() (
	options=("$@")
	# shellcheck disable=SC2317
	rxefuzz() {
		expect_exit "$1" "$RXEFUZZ" "${@:2}" "${options[@]}"
	}
	run_as_annotated
)

test_the_cqs_of_a_mapping_are_not_put_down_to_a_call_that_runs_beside_it() {
	build_kernel
	printf '%s\n' 'warm_up()' 'ctx = ibv_open_device(dev=0)' 'thread()' 'id = rdma_create_id()' \
		'cq = ibv_create_cq(ctx)' 'disk = rnbd_map(timeout=0)' >beside.rxe
	rxefuzz 0 repro --kernel kernel beside.rxe
	echo 'forget(cq)' >>beside.rxe
	rxefuzz 1 repro --json --kernel kernel beside.rxe
	json 'any(.findings[].leaked[]; .resource == "pool:cq" and .made_by.line == 5)'
}

test_bytes_written_over_one_session_are_read_over_another() {
	build_kernel
	cat >disk.rxe <<-EOF
		one = rnbd_map(nr_poll_queues=1)
		two = rnbd_map(src=dev0_v6, dst=dev1_v6, paths=2, session=1, read_only=1)
		rnbd_write(one, sector=8, count=64, fill=7)
		rnbd_read(two, sector=8, count=64, fill=7)
		rnbd_read(two, sector=8, count=64, fill=8) # -> EILSEQ
		link_down(dev=0) # -> skipped
		rnbd_unmap(two, force=1)
	EOF
	annotated_with --kernel kernel
}

test_a_failed_second_connection_shows_the_shared_pd_plant_and_only_that() {
	echo 'disk = rnbd_map() fail(kalloc=48)' >second.rxe
	build_kernel
	rxefuzz 0 repro --json --runs 3 --kernel kernel second.rxe
	DEADLINE=7200 expect_exit 0 "$ROOT/bench/plants/build" shared-pd planted
	rxefuzz 1 repro --json --kernel planted second.rxe
	json '.findings[0] | .blame == "kernel" and (.title | contains("pd"))'
}

test_siw_connects_and_survives_the_removal_of_its_devices() {
	build_kernel
	connected 1_removal <<-EOF
		rdma_link_delete(dev=1)
		expect(server_ch, event=device_removal)
	EOF
	connected 2_iwarp <<-EOF
		ctx = rdma_id_context(client)
		pd = ibv_alloc_pd(ctx)
		only_on_rxe = ibv_alloc_mw(pd) # -> EOPNOTSUPP
	EOF
	annotated_with --kernel kernel --device siw
}

test_sweep_fails_the_kernels_allocations() {
	build_kernel
	printf '%s\n' 'ctx = ibv_open_device(dev=0)' 'pd = ibv_alloc_pd(ctx)' >pd.rxe
	rxefuzz 0 sweep --json --faults kalloc --kernel kernel pd.rxe
	json 'any(.points[]; .op == "ibv_alloc_pd" and .kind == "kalloc" and .once.result == "ENOMEM")'
}

unanswered_connect() {
	cat <<-EOF
		server_ch = rdma_create_event_channel()
		listener = rdma_create_id(server_ch)
		rdma_bind_addr(listener, addr=dev1, port=7471)
		rdma_listen(listener)
		ch = rdma_create_event_channel()
		id = rdma_create_id(ch)
		rdma_resolve_addr(id, dst=dev1, port=7471)
		expect(ch, event=addr_resolved)
		rdma_resolve_route(id)
		expect(ch, event=route_resolved)
		rdma_create_qp(id)
		rdma_connect(id)
	EOF
}

test_ending_a_connect_that_siw_cannot_cancel_is_no_hang() {
	build_kernel
	{ unanswered_connect && echo 'rdma_disconnect(id)'; } >unanswered.rxe
	annotated_with --kernel kernel --device siw
}

test_a_tcp_connect_that_nobody_answers_is_no_hang() {
	build_kernel
	{ echo 'vlan_add(dev=0)' && unanswered_connect | sed 's/dst=dev1/src=vlan0, dst=vlan1/'; } >silent.rxe
	rxefuzz 0 repro --json --kernel kernel --device siw silent.rxe
	json '.calls[-1].result == "ETIMEDOUT"'
}

test_siw_has_no_builders_of_work_requests() {
	build_kernel
	cat >builder.rxe <<-EOF
		ctx = ibv_open_device(dev=0)
		pd = ibv_alloc_pd(ctx)
		mr = ibv_reg_mr(pd)
		cq = ibv_create_cq(ctx)
		srq = ibv_create_srq(pd)
		qp = ibv_create_qp(pd, cq, cq, srq=srq)
		ibv_wr_rdma_write(qp, mr)
	EOF
	rxefuzz 0 repro --json --kernel kernel --device siw builder.rxe
	json '.calls[-1].result == "skipped"'
}

test_waiting_for_memory_under_a_sticky_fault_is_no_hang() {
	build_kernel
	cat <(unanswered_connect) - >starved.rxe <<-EOF
		request = expect(server_ch, event=connect_request)
		rdma_reject(request) fail(kalloc=1, sticky=1)
	EOF
	rxefuzz 0 repro --json --kernel kernel --device siw starved.rxe
	json '.calls[-1] | .fault_fired and .result == "ok"'
}

test_waiting_for_heartbeats_after_a_lost_packet_is_no_hang() {
	build_kernel
	printf '%s\n' 'warm_up()' 'disk = rnbd_map()' 'rnbd_write(disk)' 'rnbd_read(disk)' \
		'rnbd_unmap(disk) fail(kwork=2)' >lost.rxe
	rxefuzz 0 repro --json --kernel kernel lost.rxe
	json '.calls[-1] | .fault_fired and .result == "ok"'
}

run_tests
