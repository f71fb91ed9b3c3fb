# Yields before it cancels the listeners.
# file: drivers/infiniband/core/cma.c
# lines: -1 +1
/^[a-z].*\bcma_listen_on_all\(.*[^;]$/,/^\}/ {
	s/_cma_cancel_listens.*/cond_resched(); &/
}
