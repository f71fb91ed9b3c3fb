# A QP's table of reads is replaced while its responder is answering one.
# file: drivers/infiniband/sw/rxe/rxe_qp.c
# lines: -2 +0
/^\tif \(mask & IB_QP_MAX_DEST_RD_ATOMIC\) \{/,/^\t\}/ {
	/rxe_(dis|en)able_task\(/d
}
