# Yields after a failed mapping.
# file: drivers/infiniband/sw/rxe/rxe_cq.c
# lines: -1 +1
/^[a-z].*\brxe_cq_from_init\(.*[^;]$/,/^\}/ {
	s/return err;/{ pr_debug("no mapping\\n"); cond_resched(); & }/
}
