# Allocates once more, which moves the number of every later fault.
# file: drivers/infiniband/sw/rxe/rxe_mr.c
# lines: -0 +1
/^[a-z].*\brxe_mr_init_user\(.*[^;]$/,/^\}/ {
	s/^\t(umem = ib_umem_get)/\tkfree(kmalloc(64, GFP_KERNEL | __GFP_NOWARN));\n&/
}
