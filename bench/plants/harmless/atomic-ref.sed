# Holds a reference to the QP for a moment.
# file: drivers/infiniband/sw/rxe/rxe_resp.c
# lines: -1 +1
/^[a-z].*\batomic_reply\(.*[^;]$/,/^\}/ {
	s/qp->resp.msn\+\+;/rxe_get(qp); & rxe_put(qp);/
}
