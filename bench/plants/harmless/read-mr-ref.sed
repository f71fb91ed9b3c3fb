# Would take an error pointer for a failure too.
# file: drivers/infiniband/sw/rxe/rxe_resp.c
# lines: -1 +1
/^[a-z].*\bread_reply\(.*[^;]$/,/^\}/ {
	s/if \(!skb\)/if (IS_ERR_OR_NULL(skb))/
}
