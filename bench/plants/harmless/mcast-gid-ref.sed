# Yields after dropping the GID reference.
# file: drivers/infiniband/core/cma.c
# lines: -1 +1
/^[a-z].*\bdestroy_mc\(.*[^;]$/,/^\}/ {
	s/rdma_destroy_ah_attr.*/{ & cond_resched(); }/
}
