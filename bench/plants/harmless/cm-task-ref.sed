# Asserts that the id has a namespace.
# file: drivers/infiniband/core/cma.c
# lines: -0 +1
/^[a-z].*\b_destroy_id\(.*[^;]$/,/^\}/ {
	/rdma_restrack_del/i WARN_ON_ONCE(!id_priv->id.route.addr.dev_addr.net);
}
