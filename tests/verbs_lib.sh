# shellcheck shell=bash
# Writes scenarios for the tests of the verbs ops, and checks each call against its annotation.

ALL_ACCESS='local_write|remote_write|remote_read|remote_atomic|mw_bind'

# objects PREFIX DEVICE
objects() {
	cat <<-EOF
		$1ctx = ibv_open_device(dev=$2)
		$1pd = ibv_alloc_pd($1ctx)
		$1cq = ibv_create_cq_ex($1ctx)
		$1mr = ibv_reg_mr($1pd, access=$ALL_ACCESS)
	EOF
}

# ready QP [PATH]: moves the QP to RTS, connected to itself unless PATH says otherwise.
ready() {
	cat <<-EOF
		ibv_modify_qp($1, qp_state=init)
		ibv_modify_qp($1, qp_state=rtr${2:+, $2})
		ibv_modify_qp($1, qp_state=rts)
	EOF
}

# with_device NAME: writes NAME.rxe, in which standard input can use ctx, pd, cq and mr.
with_device() {
	{
		objects "" 0
		cat
	} >"$1.rxe"
}

# with_pair NAME TYPE [ARGUMENT]: with_device, plus qp, and peer, peer_pd etc. on the other device.
with_pair() {
	local arguments="type=$2, max_inline_data=64${3:+, $3}"
	{
		objects peer_ 1
		echo "qp = ibv_create_qp_ex(pd, cq, cq, $arguments)"
		echo "peer = ibv_create_qp_ex(peer_pd, peer_cq, peer_cq, $arguments)"
		ready qp "dest_qp=peer, dst=dev1"
		ready peer "dest_qp=qp, dst=dev0"
		cat
	} | with_device "$1"
}

# Every scenario of this folder is clean, and each call gives the result that follows "# -> " on
# its line, or else ok. RDMA_CORE may name a prefix to use in place of the host's.
run_as_annotated() {
	rxefuzz 0 repro --json ${RDMA_CORE:+--rdma-core "$RDMA_CORE"} ./*.rxe
	jq -r '.input as $input | .calls[] | "\($input):\(.line): \(.result)"' out >results
	awk '/^[a-z]/ { print FILENAME ":" FNR ": " (/# -> / ? $NF : "ok") }' ./*.rxe >annotations
	diff annotations results >out || fail "results differ from the annotations"
}
