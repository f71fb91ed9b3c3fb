/* Changing links, addresses, namespaces, devices and the driver under a running program. */
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "guest/world/change.h"
#include "guest/world/idle.h"
#include "guest/world/vlan.h"
#include "ops/shared/support.h"
#include "ops/world.h"

#define OP_FAMILY world_family

static const struct constant own_addresses[] = {
	{ "dev0", ADDRESS_dev0, NULL },
	{ "dev1", ADDRESS_dev1, NULL },
	{ "dev0_v6", ADDRESS_dev0_v6, NULL },
	{ "dev1_v6", ADDRESS_dev1_v6, NULL },
	{ 0 },
};

/*
 * Cutting such a connection would look like a hang: see struct kernel_user. One that has ended
 * closes in the background, so this lets that finish.
 */
static inline bool kernel_needs_peer(const struct step *step)
{
	for_each_kernel_user(user) {
		for (size_t i = 0; user->waits_for_peer && i < step->index; i++) {
			if (call_op(&step->objects->scenario->calls[i])->makes !=
			    user->waits_for_peer)
				continue;
			if (object_exists(&step->objects->at[i]))
				return true;
			idle_wait_patiently();
		}
	}
	return false;
}

#define OWN_ADDRESS(name) \
	STRING(name, own_addresses, address_string, ADDRESS_dev0, .always_shown = true)
/* Each costs a fresh process and new devices, so the generator picks them seldom. */
#define CHANGES(how) ROW(.flags = OP_DISTURBS | (how), .requires = CAN_CHANGE_LINKS, .weight = 1)

OP(link_down, RETURNS(returned_errno), END(dev), SKIP_IF(kernel_needs_peer(step)), CHANGES(0))
{
	return interface_set(dev, 0);
}

OP(link_up, RETURNS(returned_errno), END(dev), CHANGES(0))
{
	return interface_set(dev, 1);
}

static const struct constant link_mtus[] = {
	{ "68", 68, NULL },	{ "576", 576, NULL },	{ "1280", 1280, NULL },
	{ "1500", 1500, NULL }, { "9000", 9000, NULL }, { 0 },
};

/* Below 1280 the interface loses its IPv6 addresses. */
OP(link_set_mtu, RETURNS(returned_errno), END(dev),
   CHOICE(mtu, link_mtus, 576, .always_shown = true), SKIP_IF(kernel_needs_peer(step)), CHANGES(0))
{
	return netlink_set_link(network_end(dev)->interface, IFLA_MTU, &mtu, sizeof(mtu));
}

/* The interface gets another name, and then its own again. */
OP(link_rename, RETURNS(returned_errno), END(dev),
   ROW(.flags = OP_NO_FAULTS | OP_ALONE, .requires = CAN_CHANGE_LINKS, .weight = 1))
{
	static const char other[] = "renamed";
	const char *own = network_end(dev)->interface;
	int err = netlink_set_link(own, IFLA_IFNAME, other, sizeof(other));

	return err ? err : netlink_set_link(other, IFLA_IFNAME, own, strlen(own) + 1);
}

OP(link_delete, RETURNS(returned_errno), END(dev), SKIP_IF(kernel_needs_peer(step)),
   CHANGES(OP_REVOKES))
{
	return interface_delete(dev);
}

OP(link_set_netns, RETURNS(returned_errno), END(dev), SKIP_IF(kernel_needs_peer(step)),
   CHANGES(OP_REVOKES))
{
	return interface_banish(dev);
}

/* Its handle is a descriptor of the namespace that was left. */
KIND(netns, int, "netns", .flags = KIND_DESCRIPTOR | KIND_CONTAINER);

#define NETNS_ROW ROW(.flags = OP_FRESH | OP_NEEDS_MAIN, .requires = CAN_CHANGE_LINKS, .weight = 1)

/* The calls that follow are made in a new network namespace, which has the devices but no link. */
OP(netns_enter, MAKES(netns), NETNS_ROW)
{
	int home = open(OWN_NETNS, O_RDONLY | O_CLOEXEC);

	if (home < 0 || unshare(CLONE_NEWNET) == 0)
		return home;

	int error = errno;

	close(home);
	return fail_with(error);
}

OP(netns_leave, RETURNS(minus_one), RELEASES(netns, netns), NETNS_ROW)
{
	return setns(netns, CLONE_NEWNET) ? -1 : close(netns);
}

OP(address_remove, RETURNS(returned_errno), OWN_ADDRESS(addr), SKIP_IF(kernel_needs_peer(step)),
   CHANGES(0))
{
	return address_change(RTM_DELADDR, addr);
}

OP(address_add, RETURNS(returned_errno), OWN_ADDRESS(addr), CHANGES(0))
{
	return address_change(RTM_NEWADDR, addr);
}

OP(rdma_link_delete, RETURNS(returned_errno), END(dev), SKIP_IF(kernel_needs_peer(step)),
   CHANGES(OP_REVOKES))
{
	return device_delete(dev);
}

OP(rdma_link_add, RETURNS(returned_errno), END(dev), CHANGES(0))
{
	return device_add(dev);
}

OP(module_unload, RETURNS(returned_errno), SKIP_IF(kernel_needs_peer(step)), CHANGES(OP_REVOKES))
{
	return driver_unload();
}

OP(module_load, RETURNS(returned_errno), CHANGES(0))
{
	return driver_load();
}

/* The other end seems to have moved, and to have come back. Routed ids hear of it. */
OP(neighbour_flap, RETURNS(returned_errno), END(dev), SKIP_IF(kernel_needs_peer(step)),
   ROW(.flags = OP_NO_FAULTS, .requires = CAN_CHANGE_LINKS, .weight = 4))
{
	static const unsigned char elsewhere[] = { 2, 0, 0, 0, 0, 99 };

	for (int version = 0; version < 2; version++)
		netlink_add_neighbour(network_end(dev)->interface,
				      network_end(!dev)->addresses[version], elsewhere);
	return interface_learn_peer(dev);
}

/* Only built kernels have VLANs. */
#define VLAN_ROW ROW(.requires = CAN_CHANGE_LINKS | CAN_PREEMPT_KERNEL, .weight = 1)

/* Its handle is the end that it lies on. It is released last, when no packet needs it any more. */
KIND(vlan, int, "vlan", .flags = KIND_DESCRIPTOR | KIND_CONTAINER);

/* The device gets a GID for the VLAN's address, vlan0 or vlan1. */
OP(vlan_add, MAKES(vlan), END(dev), VLAN_ROW)
{
	int err = vlan_make(dev);

	return err ? fail_with(-err) : dev;
}

/* Unlike a device's own interface, a VLAN is freed while the device's contexts are open. */
OP(vlan_delete, RETURNS(returned_errno), RELEASES(vlan, vlan), VLAN_ROW)
{
	return vlan_remove(vlan);
}
