# Finds the send CQ in another way.
# file: drivers/infiniband/sw/rxe/rxe_qp.c
# lines: -1 +1
/^[a-z].*\brxe_qp_from_init\(.*[^;]$/,/^\}/ {
	s/rxe_put\(scq\);/rxe_put(init->send_cq ? to_rcq(init->send_cq) : scq);/
}
