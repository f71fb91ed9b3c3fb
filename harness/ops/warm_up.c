/* Makes the libraries do all that they do only once, and so take all that they keep by design. */
#include "ops/cm.h"

#define OP_FAMILY cm_family

OP(warm_up, RETURNS(minus_one), ROW(.flags = OP_LEADS | OP_WARMS | OP_NO_FAULTS, .weight = 150))
{
	struct ibv_context **contexts = rdma_get_devices(NULL);

	if (contexts)
		rdma_free_devices(contexts);
	return contexts ? 0 : -1;
}
