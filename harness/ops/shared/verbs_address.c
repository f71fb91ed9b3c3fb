#include "ops/shared/verbs_address.h"

union ibv_gid gid_of(const char *address)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };

	if (inet_pton(AF_INET, address, &gid.raw[12]) != 1)
		inet_pton(AF_INET6, address, gid.raw);
	return gid;
}

struct ibv_ah_attr path_to(const char *address)
{
	struct ibv_global_route grh = { .dgid = gid_of(address), .hop_limit = 64 };

	grh.sgid_index = strchr(address, ':') ? 2 : 1;
	return (struct ibv_ah_attr){ .grh = grh, .is_global = 1, .port_num = 1 };
}
