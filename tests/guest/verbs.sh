#!/bin/bash
# The ops of libibverbs on real rxe. A call must be ok unless its line ends in "# -> RESULT".
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/verbs_lib.sh
. "$ROOT/tests/verbs_lib.sh"

test_the_seeds_move_their_bytes() {
	cp "$ROOT"/corpus/{verbs,data,data-over-cm,atomic,events,attach-mcast,dmabuf}.rxe .
	run_as_annotated
}

test_queries_answer_and_what_rxe_lacks_is_refused() {
	with_device queries <<-'EOF'
		list = ibv_get_device_list()
		ibv_free_device_list(list)
		ibv_is_fork_initialized()
		ibv_get_device_guid(ctx)
		ibv_get_device_index(ctx)
		ibv_query_device(ctx)
		ibv_query_device_ex(ctx, with_input=1)
		ibv_query_port(ctx)
		ibv_query_port(ctx, port_num=2) # -> EINVAL
		ibv_query_gid(ctx)
		ibv_query_gid_ex(ctx, index=2)
		ibv_query_gid_ex(ctx, index=100) # -> ENODATA
		ibv_query_gid_table(ctx)
		ibv_query_gid_table(ctx, max_entries=1) # -> EINVAL
		ibv_query_pkey(ctx)
		ibv_resolve_eth_l2_from_gid(ctx, dst=dev0)
		ibv_get_pkey_index(ctx)
		ibv_get_pkey_index(ctx, pkey=5) # -> ENOENT
	EOF
	with_device refused <<-'EOF'
		ibv_import_device(ctx) # -> EOPNOTSUPP
		ibv_import_pd(pd) # -> EOPNOTSUPP
		ibv_import_mr(mr) # -> EOPNOTSUPP
		ibv_rereg_mr(mr) # -> EOPNOTSUPP
		ibv_rereg_mr(mr, flags=change_translation|change_pd, pd=pd) # -> EOPNOTSUPP
		ibv_rereg_mr(mr, flags=change_pd) # -> skipped
		ibv_create_srq_ex(pd, srq_type=xrc, cq=cq) # -> EINVAL
		ibv_create_cq_ex(ctx, wc_flags=completion_timestamp) # -> EOPNOTSUPP
		ibv_create_qp_ex(pd, cq, cq, type=ud) # -> EOPNOTSUPP
	EOF
	echo 'ibv_fork_init()' >fork.rxe
	run_as_annotated
}

test_advice_on_a_pinned_region_is_refused() {
	local refusal=EFAULT status=0
	"$RXEFUZZ" repro ${RDMA_CORE:+--rdma-core "$RDMA_CORE"} "$ROOT/corpus/newer/prefetch.rxe" >out 2>err ||
		status=$?
	# Only a stack that can prefetch looks at the region at all.
	[ "$status" != 125 ] || refusal=EOPNOTSUPP
	with_device advice <<<"ibv_advise_mr(mr) # -> $refusal"
	run_as_annotated
}

test_queues_change_state_and_size() {
	with_device states <<-'EOF'
		qp = ibv_create_qp(pd, cq, cq)
		ibv_query_qp(qp, qp_state=reset)
		ibv_post_recv(qp, mr) # -> EINVAL
		ibv_modify_qp(qp, qp_state=rts) # -> EINVAL
		ibv_modify_qp(qp, qp_state=init, without=port) # -> EINVAL
		ibv_modify_qp(qp, qp_state=init)
		ibv_query_qp(qp, qp_state=rts) # -> ENOMSG
		ibv_modify_qp(qp, qp_state=rtr)
		ibv_query_qp(qp, qp_state=rtr)
		ibv_modify_qp(qp, qp_state=rts)
		ibv_modify_qp(qp, qp_state=sqd, attr_mask=en_sqd_async_notify)
		ibv_query_qp(qp, qp_state=sqd)
		ibv_post_recv(qp, mr, count=3)
		ibv_modify_qp(qp, qp_state=err)
		ibv_poll_cq(cq, num_entries=3, status=wr_flush_err)
		ibv_modify_qp(qp, qp_state=reset)
		ibv_modify_qp(qp, qp_state=init)
	EOF
	with_device sizes <<-EOF
		srq = ibv_create_srq_ex(pd, max_wr=3)
		qp = ibv_create_qp(pd, cq, cq, srq=srq)
		$(ready qp)
		ibv_post_recv(qp, mr) # -> skipped
		ibv_post_srq_recv(srq, mr, offset=1024, length=64, count=4) # -> ENOMEM
		ibv_modify_srq(srq, attr_mask=max_wr, max_wr=16)
		ibv_query_srq(srq)
		ibv_post_srq_recv(srq, mr, offset=1024, length=64)
		mr_fill(mr)
		ibv_post_send(qp, mr, opcode=send, count=4)
		mr_check(mr, offset=1024, timeout=2000)
		ibv_resize_cq(cq, cqe=200)
		ibv_poll_cq(cq, num_entries=8)
		ibv_poll_cq(cq, timeout=0) # -> timeout
		ibv_resize_cq(cq, cqe=0) # -> EINVAL
	EOF
	run_as_annotated
}

test_every_opcode_moves_the_right_bytes() {
	with_pair lists rc <<-'EOF'
		mr_fill(mr, length=3000, pattern=3)
		mr_check(peer_mr, length=3000, pattern=3) # -> EBADMSG
		ibv_post_recv(peer, peer_mr, num_sge=2)
		ibv_post_send(qp, mr, opcode=send_with_imm, length=3000, num_sge=2)
		ibv_poll_cq(peer_cq, byte_len=3000)
		mr_check(peer_mr, length=3000, pattern=3)
		mr_check(peer_mr, offset=3000, pattern=0)
		mr_fill(mr, pattern=4)
		ibv_post_recv(peer, peer_mr, num_sge=0)
		ibv_post_send(qp, mr, opcode=rdma_write_with_imm, remote=peer_mr, send_flags=inline|signaled)
		ibv_poll_cq(peer_cq, byte_len=1) # -> EBADMSG
		mr_check(peer_mr, pattern=4)
		mr_fill_word(peer_mr, value=5)
		ibv_post_send(qp, mr, opcode=atomic_fetch_and_add, length=8, remote=peer_mr, compare_add=2)
		ibv_post_send(qp, mr, opcode=atomic_cmp_and_swp, length=8, remote=peer_mr, compare_add=7, swap=1)
		ibv_poll_cq(cq, num_entries=4)
		mr_check_word(mr, value=7)
		mr_check_word(peer_mr, value=1)
		mr_check_word(peer_mr, value=2) # -> EBADMSG
	EOF
	with_pair builders rc <<-'EOF'
		mr_fill(mr, length=2048, pattern=5)
		ibv_post_recv(peer, peer_mr, length=2048, count=3)
		ibv_wr_send(qp, mr, abort=1)
		ibv_poll_cq(peer_cq, timeout=0) # -> timeout
		ibv_wr_send(qp, mr, length=2048, num_sge=2)
		ibv_start_poll(peer_cq, byte_len=2048)
		mr_check(peer_mr, length=2048, pattern=5)
		mr_fill(mr, pattern=6)
		ibv_wr_send_imm(qp, mr, send_flags=inline|signaled)
		ibv_start_poll(peer_cq, byte_len=64)
		mr_check(peer_mr, pattern=6)
		ibv_wr_rdma_write(qp, mr, remote=peer_mr, remote_offset=3000)
		ibv_wr_rdma_write_imm(qp, mr, remote=peer_mr, remote_offset=3100)
		ibv_wr_rdma_read(qp, mr, offset=3000, remote=peer_mr, remote_offset=3000)
		ibv_poll_cq(cq, num_entries=5)
		ibv_start_poll(peer_cq)
		mr_check(peer_mr, offset=3100, pattern=6)
		mr_check(mr, offset=3000, pattern=6)
		ibv_wr_send(qp, mr, count=32) # -> ENOSPC
		ibv_wr_flush(qp, peer_mr) # -> skipped
	EOF
	with_pair iova rc <<-'EOF'
		moved = ibv_reg_mr_iova(peer_pd, access=local_write|remote_write, iova=65536)
		mr_fill(mr)
		ibv_post_send(qp, mr, opcode=rdma_write, remote=moved, remote_offset=100)
		ibv_poll_cq(cq)
		mr_check(moved, offset=100)
	EOF
	with_pair unreliable uc send_ops_flags=send <<-'EOF'
		mr_fill(mr, length=2000)
		ibv_post_send(qp, mr, opcode=rdma_write, length=2000, remote=peer_mr, remote_offset=2048)
		ibv_post_recv(peer, peer_mr)
		ibv_wr_send(qp, mr, length=2000)
		ibv_poll_cq(peer_cq, byte_len=2000)
		mr_check(peer_mr, length=2000)
		mr_check(peer_mr, offset=2048, length=2000)
		ibv_wr_rdma_read(qp, mr) # -> skipped
	EOF
	with_pair datagram ud send_ops_flags=send <<-'EOF'
		ah = ibv_create_ah(pd, dst=dev1)
		mr_fill(mr)
		ibv_post_recv(peer, peer_mr)
		ibv_post_send(qp, mr, opcode=send) # -> skipped
		ibv_post_send(qp, mr, opcode=send, ah=ah, remote_qp=peer, length=9, spoil=wrong_qkey)
		ibv_wr_send(qp, mr, ah=ah, remote_qp=peer)
		ibv_poll_cq(peer_cq, byte_len=104)
		mr_check(peer_mr, offset=40)
		ibv_poll_cq(cq, num_entries=2)
		back = ibv_create_ah_from_wc(peer_pd, peer_mr)
		ibv_post_recv(qp, mr, offset=1000, length=200)
		ibv_post_send(peer, peer_mr, offset=40, opcode=send, ah=back, remote_qp=qp)
		ibv_poll_cq(cq, byte_len=104)
		mr_check(mr, offset=1040)
	EOF
	run_as_annotated
}

test_a_flush_completes_where_the_library_has_one_and_is_refused_elsewhere() {
	local create='qp = ibv_create_qp_ex(pd, cq, cq, send_ops_flags=rdma_write|flush)'
	if grep -qw ibv_wr_flush "${RDMA_CORE:-/usr}/include/infiniband/verbs.h"; then
		with_device flush <<-EOF
			target = ibv_reg_mr(pd, access=local_write|remote_write|flush_global)
			$create
			ibv_modify_qp(qp, qp_state=init, qp_access_flags=remote_write|flush_global)
			ibv_modify_qp(qp, qp_state=rtr)
			ibv_modify_qp(qp, qp_state=rts)
			mr_fill(mr)
			ibv_wr_rdma_write(qp, mr, remote=target)
			ibv_wr_flush(qp, target)
			ibv_start_poll(cq, num_entries=2)
			mr_check(target)
			ibv_wr_flush(qp, mr)
			ibv_poll_cq(cq) # -> ENOMSG
		EOF
	else
		with_device flush <<<"$create # -> EOPNOTSUPP"
	fi
	run_as_annotated
}

test_a_window_opens_and_closes() {
	with_pair type1 rc <<-'EOF'
		mw = ibv_alloc_mw(peer_pd, type=1)
		ibv_bind_mw(peer, mw, mr=peer_mr, offset=1024, length=64)
		ibv_poll_cq(peer_cq)
		mr_fill(mr)
		ibv_post_send(qp, mr, opcode=rdma_write, remote=peer_mr, mw=mw, remote_offset=1024)
		ibv_poll_cq(cq)
		mr_check(peer_mr, offset=1024)
		ibv_dereg_mr(peer_mr) # -> EINVAL
		ibv_post_send(qp, mr, opcode=rdma_write, remote=peer_mr, mw=mw, spoil=wrong_rkey)
		ibv_poll_cq(cq, status=rem_access_err)
	EOF
	local closing
	for closing in 'ibv_wr_send_inv(qp, mr, mw=mw)' 'ibv_wr_local_inv(peer, mw=mw)' \
		'ibv_post_send(qp, mr, opcode=send_with_inv, mw=mw)' \
		'ibv_post_send(peer, peer_mr, opcode=local_inv, mw=mw)'; do
		with_pair "type2-${closing//[^a-z]/}" rc <<-EOF
			mw = ibv_alloc_mw(peer_pd, type=2)
			ibv_wr_bind_mw(peer, mw, peer_mr)
			ibv_poll_cq(peer_cq)
			mr_fill(peer_mr, offset=128)
			ibv_wr_rdma_read(qp, mr, remote=peer_mr, mw=mw, remote_offset=128)
			ibv_poll_cq(cq)
			mr_check(mr)
			ibv_post_recv(peer, peer_mr)
			${closing%)}, send_flags=$([[ $closing == *local* ]] && echo signaled || echo 0))
			ibv_poll_cq(peer_cq)
			ibv_wr_rdma_read(qp, mr, remote=peer_mr, mw=mw)
			ibv_poll_cq(cq, status=rem_access_err)
		EOF
	done
	run_as_annotated
}

test_wrong_keys_and_ranges_complete_in_error_and_move_nothing() {
	local status flaw
	# For a local error, Linux 6.12 reports only that the request was flushed.
	while read -r status flaw; do
		with_pair "${flaw//[^a-z0-9]/}" rc <<-EOF
			mr_fill(mr, length=4096)
			ibv_post_send(qp, mr, opcode=rdma_write, remote=peer_mr, $flaw)
			ibv_poll_cq(cq, status=$status)
			ibv_query_qp(qp, qp_state=err)
			mr_check(peer_mr, length=4096, pattern=0)
		EOF
	done <<-'EOF'
		rem_access_err spoil=wrong_rkey
		rem_access_err spoil=unknown_rkey
		rem_access_err remote_offset=4090
		rem_access_err remote_offset=-1
		wr_flush_err spoil=wrong_lkey
		wr_flush_err spoil=unknown_lkey
		wr_flush_err offset=4090
	EOF
	with_pair inline rc <<-'EOF'
		ibv_post_send(qp, mr, opcode=send, send_flags=inline, offset=4090) # -> skipped
		ibv_post_send(qp, mr, opcode=send, send_flags=inline, length=4096) # -> EINVAL
		ibv_wr_atomic_fetch_add(qp, mr, remote=peer_mr, remote_offset=4)
		ibv_poll_cq(cq) # -> ENOMSG
	EOF
	run_as_annotated
}

test_what_is_in_use_is_not_destroyed_and_stays_usable() {
	with_device in-use <<-EOF
		comp = ibv_create_comp_channel(ctx)
		armed = ibv_create_cq(ctx, channel=comp)
		srq = ibv_create_srq(pd)
		qp = ibv_create_qp(pd, cq, armed, type=ud, srq=srq)
		$(ready qp)
		ibv_attach_mcast(qp, group=all_hosts)
		ibv_attach_mcast(qp, group=all_hosts) # -> skipped
		ibv_detach_mcast(qp, group=all_nodes) # -> skipped
		ibv_destroy_qp(qp) # -> EBUSY
		ibv_destroy_srq(srq) # -> EBUSY
		ibv_destroy_cq(armed) # -> EBUSY
		ibv_destroy_comp_channel(comp) # -> EBUSY
		ibv_dealloc_pd(pd) # -> EBUSY
		ah = ibv_create_ah(pd)
		mr_fill(mr)
		ibv_post_srq_recv(srq, mr, offset=1000, length=200)
		ibv_req_notify_cq(armed)
		ibv_post_send(qp, mr, opcode=send, ah=ah, remote_qp=qp)
		event = ibv_get_cq_event(comp)
		ibv_poll_cq(armed)
		mr_check(mr, offset=1040)
	EOF
	with_pair in-flight rc <<-'EOF'
		ibv_post_send(qp, mr, opcode=send, count=4)
		ibv_post_send(peer, peer_mr, opcode=rdma_read, length=4096, remote=mr, count=4)
		ibv_dereg_mr(mr)
		ibv_destroy_qp(qp)
	EOF
	run_as_annotated
}

test_an_unacknowledged_event_keeps_its_object() {
	with_device completion <<-EOF
		comp = ibv_create_comp_channel(ctx)
		small = ibv_create_cq(ctx, cqe=1, channel=comp)
		qp = ibv_create_qp(pd, small, small)
		$(ready qp)
		ibv_get_cq_event(comp, timeout=0) # -> timeout
		ibv_req_notify_cq(small)
		ibv_post_send(qp, mr, opcode=rdma_write, count=2)
		event = ibv_get_cq_event(comp)
		overrun = ibv_get_async_event(ctx, event=cq_err)
		ibv_destroy_qp(qp)
		ibv_destroy_cq(small) # -> skipped
		ibv_ack_cq_events(event)
		ibv_destroy_cq(small) # -> skipped
		ibv_ack_async_event(overrun)
		ibv_destroy_cq(small)
	EOF
	with_device asynchronous <<-EOF
		srq = ibv_create_srq(pd)
		qp = ibv_create_qp(pd, cq, cq, srq=srq)
		$(ready qp)
		ibv_modify_qp(qp, qp_state=sqd)
		drained = ibv_get_async_event(ctx, event=sq_drained)
		ibv_modify_qp(qp, qp_state=err)
		last = ibv_get_async_event(ctx, event=port_err) # -> ENOMSG
		ibv_ack_async_event(drained)
		ibv_destroy_qp(qp) # -> skipped
	EOF
	run_as_annotated
}

run_tests
