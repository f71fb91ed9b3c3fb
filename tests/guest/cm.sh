#!/bin/bash
# The ops of librdmacm, and threads and peers, on real rxe. "# -> X" is a call's result if not ok.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/verbs_lib.sh
. "$ROOT/tests/verbs_lib.sh"

# listener [PORT_SPACE]
listener() {
	cat <<-EOF
		server_ch = rdma_create_event_channel()
		listener = rdma_create_id(server_ch, ps=${1:-tcp})
		rdma_bind_addr(listener, addr=dev1, port=7471)
		rdma_listen(listener)
	EOF
}

# client [PORT_SPACE]: prints the lines that give a client a route and a QP.
client() {
	cat <<-EOF
		client_ch = rdma_create_event_channel()
		client = rdma_create_id(client_ch, ps=${1:-tcp})
		rdma_resolve_addr(client, src=dev0, dst=dev1, port=7471)
		expect(client_ch, event=addr_resolved)
		rdma_resolve_route(client)
		expect(client_ch, event=route_resolved)
		rdma_create_qp(client)
	EOF
}

# after_request NAME [PORT_SPACE]: a request has arrived as the id "server"; standard input follows.
after_request() {
	{
		listener "${2:-}"
		client "${2:-}"
		echo 'rdma_connect(client)'
		echo 'server = expect(server_ch, event=connect_request)'
		cat
	} >"$1.rxe"
}

test_the_seeds_give_the_results_of_their_comments() {
	cp "$ROOT"/corpus/{cm-*,endpoint,rsocket,process}.rxe .
	run_as_annotated
}

test_each_port_space_connects_and_the_rarer_calls_work() {
	local space
	for space in tcp ib udp; do
		after_request "$space" "$space" <<-EOF
			rdma_create_qp(server)
			rdma_accept(server, conn_param=0)
			expect(client_ch, event=established)
		EOF
	done
	after_request datagram udp <<-EOF
		rdma_create_srq(server)
		srq = rdma_id_srq(server)
		rdma_create_qp(server)
		rdma_destroy_srq(server) # -> skipped
		rdma_accept(server)
		expect(client_ch, event=established)
		from = rdma_reg_msgs(client)
		to = rdma_reg_msgs(server)
		pd = rdma_id_pd(client)
		ah = ibv_create_ah(pd, dst=dev1)
		qp = rdma_id_qp(server)
		sent = rdma_id_send_cq(client)
		received = rdma_id_recv_cq(server)
		mr_fill(from)
		rdma_post_recv(server, to, length=104)
		rdma_post_ud_send(client, from, ah, qp)
		ibv_poll_cq(sent)
		ibv_poll_cq(received, byte_len=104)
		rdma_destroy_qp(server)
		ibv_query_qp(qp) # -> skipped
		rdma_destroy_srq(server)
		rdma_create_srq_ex(server)
	EOF
	after_request notify <<-EOF
		rdma_accept(server)
		rdma_notify(server)
		expect(server_ch, event=established)
		rdma_event_str()
	EOF
	after_request reject <<-EOF
		rdma_reject_ece(server, private_data_len=8)
		expect(client_ch, event=rejected, private_data_len=9) # -> EBADMSG
		rdma_get_peer_addr(server, addr=dev1) # -> ENOMSG
	EOF
	cat >options.rxe <<-EOF
		a = rdma_create_id()
		b = rdma_create_id()
		rdma_set_option(a, optname=reuseaddr)
		rdma_bind_addr(a, port=7471)
		rdma_bind_addr(b, port=7471) # -> EADDRINUSE
		rdma_set_option(b, optname=reuseaddr)
		rdma_bind_addr(b, port=7471)
		rdma_resolve_addr(b, dst=dev1)
		rdma_set_option(b, level=ib)
		infiniband_only = rdma_create_id(ps=ipoib)
		rdma_bind_addr(infiniband_only) # -> EINVAL
	EOF
	# The library makes an address handle without a GRH, which RoCE refuses.
	cat >datagram-rsocket.rxe <<-EOF
		warm_up_rsockets()
		sock = rsocket(type=dgram)
		rbind(sock, addr=dev0, port=7471)
		rgetsockname(sock, addr=dev0, port=7471)
		rsendto(sock, addr=dev1, port=7472) # -> ENOENT
		rrecvfrom(sock, timeout=0) # -> timeout
	EOF
	run_as_annotated
}

test_a_wait_that_nobody_answers_is_a_timeout_and_no_hang() {
	cat >endpoint.rxe <<-EOF
		$(listener)
		rdma_migrate_id(listener)
		there = rdma_getaddrinfo(node=dev1, port=7471)
		client = rdma_create_ep(there)
		rdma_get_recv_comp(client, timeout=50) # -> timeout
		rdma_connect(client, timeout=0) # -> timeout
		rdma_disconnect(listener) # -> skipped
		server = rdma_get_request(listener)
		rdma_destroy_id(listener) # -> skipped
		thread()
		rdma_get_request(listener, timeout=0) # -> timeout
	EOF
	cat >rsocket.rxe <<-EOF
		listener = rsocket()
		rlisten(listener)
		raccept(listener, timeout=0) # -> timeout
		rpoll(listener, timeout=0) # -> timeout
		rsend(listener) # -> skipped
	EOF
	run_as_annotated
}

test_closing_a_channel_under_live_objects_blames_nobody() {
	after_request ids <<-EOF
		rdma_accept(server)
		event = rdma_get_cm_event(client_ch)
		rdma_destroy_event_channel(client_ch)
		rdma_ack_cm_event(event) # -> skipped
		rdma_destroy_id(client) # -> skipped
		expect(server_ch, event=established)
		expect(server_ch, event=disconnected)
	EOF
	run_as_annotated
}

test_the_survivor_hears_of_a_peer_that_is_killed_at_each_step() {
	local request='server = expect(server_ch, event=connect_request)'
	local accept=$'rdma_create_qp(server)\nrdma_accept(server)'
	# survivor SIDE UNTIL EVENT BEFORE_THE_KILL
	survivor() {
		if [ "$1" = server ]; then
			listener
			echo "peer = peer_connect(src=dev0, dst=dev1, port=7471, until=$2)"
		else
			echo "peer = peer_listen(addr=dev1, port=7471, until=$2)"
			client
			echo 'rdma_connect(client)'
		fi
		printf '%s\n' "${@:4}" 'kill(peer)' "expect($1_ch, event=$3)"
	}
	# The server gets no event until it has accepted.
	survivor server request rejected "$request" | sed '$s/)$/, timeout=200) # -> timeout/' >req.rxe
	survivor server request rejected "$request" "$accept" >after-rep.rxe
	survivor server accept disconnected "$request" "$accept" 'expect(server_ch)' >after-rtu.rxe
	survivor server disconnect disconnected "$request" "$accept" 'expect(server_ch)' >dreq.rxe
	survivor client address rejected 'expect(client_ch, timeout=200) # -> timeout' >unread.rxe
	survivor client request rejected 'expect(client_ch, timeout=200) # -> timeout' >unanswered.rxe
	survivor client accept disconnected 'expect(client_ch)' >connected.rxe
	run_as_annotated
}

# The scenario also shows a leak of rdma-core, which is no concern here.
test_bytes_reach_memory_that_an_rsocket_has_mapped() {
	timeout 600 "$RXEFUZZ" repro --json "$ROOT/corpus/known/riomap-table.rxe" >out || [ $? = 1 ]
	json '(.calls | length > 0) and all(.calls[]; .result == "ok")'
}

run_tests
