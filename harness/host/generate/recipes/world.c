/* Outages of links, addresses, devices and the driver. */
#include "host/generate/recipe.h"
#include "scenario/network.h"

extern const struct family world_family;

#define OP_FAMILY world_family

/* Spliced into a scenario, each lands under whatever objects are alive there. */
RECIPE(outage, 2)
{
	static const char *const outages[] = {
		"link_down(dev=%1$zu)\nlink_up(dev=%1$zu)\n",
		"address_remove(addr=dev%1$zu)\naddress_add(addr=dev%1$zu)\n",
		"address_remove(addr=dev%1$zu_v6)\naddress_add(addr=dev%1$zu_v6)\n",
		"rdma_link_delete(dev=%1$zu)\nrdma_link_add(dev=%1$zu)\n",
		"module_unload()\nmodule_load()\nrdma_link_add(dev=%1$zu)\n",
	};

	text_printf(out, outages[rng_below(rng, ARRAY_SIZE(outages))],
		    rng_below(rng, DEVICE_COUNT));
}
