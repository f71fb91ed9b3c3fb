# An id asks for a second address while its first request is still listed, so its destroy cancels
# the wrong one.
# file: drivers/infiniband/core/cma.c
# lines: -1 +1
s/if \(id_priv->used_resolve_ip\)/if (0)/
