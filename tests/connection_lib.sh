# shellcheck shell=bash
# Writes scenarios about one connection from dev0 to dev1, for run_as_annotated.
# shellcheck source=tests/verbs_lib.sh
. "$ROOT/tests/verbs_lib.sh"

# handshake [ADDRESS_SUFFIX]
handshake() {
	cat <<-EOF
		server_ch = rdma_create_event_channel()
		client_ch = rdma_create_event_channel()
		listener = rdma_create_id(server_ch)
		client = rdma_create_id(client_ch)
		rdma_resolve_addr(client, src=dev0${1:-}, dst=dev1${1:-}, port=7471)
		expect(client_ch, event=addr_resolved)
		rdma_resolve_route(client)
		expect(client_ch, event=route_resolved)
		rdma_create_qp(client)
		client_qp = rdma_id_qp(client)
		rdma_bind_addr(listener, addr=dev1${1:-}, port=7471)
		rdma_listen(listener)
		rdma_connect(client)
		server = expect(server_ch, event=connect_request)
		rdma_create_qp(server)
		server_qp = rdma_id_qp(server)
		rdma_accept(server)
		expect(client_ch, event=established)
		expect(server_ch, event=established)
	EOF
}

# stop_at NAME CALL TEXT [ADDRESS_SUFFIX]: writes NAME.rxe. It is the handshake up to the line
# that has CALL, with TEXT appended to that line, followed by standard input.
stop_at() {
	{
		handshake "${4:-}" | awk -v call="$2" -v text="$3" \
			'!stopped { stopped = index($0, call); print $0 (stopped ? " " text : "") }'
		cat
	} >"$1.rxe"
}

# connected NAME: writes NAME.rxe, the whole handshake and then standard input.
connected() {
	stop_at "$1" 'expect(server_ch, event=established)' ''
}

# silent SIDE: prints a line that checks that no event is pending for the client or the server.
silent() {
	echo "expect($1_ch, event=established, timeout=0) # -> timeout"
}

# qp_is SIDE STATE
qp_is() {
	echo "ibv_query_qp($1_qp, qp_state=$2)"
}
