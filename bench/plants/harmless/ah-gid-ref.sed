# Asserts that the PD has a device.
# file: drivers/infiniband/core/verbs.c
# lines: -0 +2
/^[a-z].*\b_rdma_create_ah\(.*[^;]$/,/^\}/ {
	s/^\tmight_sleep_if.*/&\n\tif (WARN_ON_ONCE(!device))\n\t\treturn ERR_PTR(-EINVAL);/
}
