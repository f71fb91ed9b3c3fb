# Subtracts one in place of a decrement.
# file: drivers/infiniband/sw/rxe/rxe_mcast.c
# lines: -1 +1
/^[a-z].*\brxe_get_mcg\(.*[^;]$/,/^\}/ {
	/^err_dec:/,/return/ s/atomic_dec\(/atomic_sub(1, /
}
