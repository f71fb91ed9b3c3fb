/* What an administrator can do under a running program. */
#include "guest/world/change.h"
#include "host/generate/recipe.h"
#include "ops/rnbd.h"

FAMILY(world, NULL);

#define OP_FAMILY world_family

static const struct constant own_addresses[] = {
	{ "dev0", ADDRESS_dev0, NULL },
	{ "dev1", ADDRESS_dev1, NULL },
	{ "dev0_v6", ADDRESS_dev0_v6, NULL },
	{ "dev1_v6", ADDRESS_dev1_v6, NULL },
	{ 0 },
};

/* rtrs gives a peer that it cannot reach 30 s, by design and uninterruptibly. */
static inline bool has_mapped_disk(const struct step *step)
{
	for (size_t i = 0; i < step->index; i++)
		if (step->objects->at[i].kind == &rnbd_disk_kind &&
		    step->objects->at[i].life != LIFE_GONE)
			return true;
	return false;
}

#define END(name) RANGE(name, 0, 0, DEVICE_COUNT - 1, .always_shown = true)
#define OWN_ADDRESS(name) \
	STRING(name, own_addresses, address_string, ADDRESS_dev0, .always_shown = true)
/* Each costs a fresh process and new devices, so the generator picks them seldom. */
#define CHANGES(how) ROW(.flags = OP_DISTURBS | (how), .requires = CAN_CHANGE_LINKS, .weight = 1)

OP(link_down, RETURNS(returned_errno), END(dev), SKIP_IF(has_mapped_disk(step)), CHANGES(0))
{
	return interface_set(dev, 0);
}

OP(link_up, RETURNS(returned_errno), END(dev), CHANGES(0))
{
	return interface_set(dev, 1);
}

OP(address_remove, RETURNS(returned_errno), OWN_ADDRESS(addr), SKIP_IF(has_mapped_disk(step)),
   CHANGES(0))
{
	return address_change(RTM_DELADDR, addr);
}

OP(address_add, RETURNS(returned_errno), OWN_ADDRESS(addr), CHANGES(0))
{
	return address_change(RTM_NEWADDR, addr);
}

OP(rdma_link_delete, RETURNS(returned_errno), END(dev), SKIP_IF(has_mapped_disk(step)),
   CHANGES(OP_REVOKES))
{
	return device_delete(dev);
}

OP(rdma_link_add, RETURNS(returned_errno), END(dev), CHANGES(0))
{
	return device_add(dev);
}

OP(module_unload, RETURNS(returned_errno), SKIP_IF(has_mapped_disk(step)), CHANGES(OP_REVOKES))
{
	return driver_unload();
}

OP(module_load, RETURNS(returned_errno), CHANGES(0))
{
	return driver_load();
}

/* The other end seems to have moved, and to have come back. Routed ids hear of it. */
OP(neighbour_flap, RETURNS(returned_errno), END(dev), SKIP_IF(has_mapped_disk(step)),
   ROW(.flags = OP_NO_FAULTS, .requires = CAN_CHANGE_LINKS, .weight = 4))
{
	static const unsigned char elsewhere[] = { 2, 0, 0, 0, 0, 99 };

	for (int version = 0; version < 2; version++)
		netlink_add_neighbour(network_end(dev)->interface,
				      network_end(!dev)->addresses[version], elsewhere);
	return interface_learn_peer(dev);
}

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
