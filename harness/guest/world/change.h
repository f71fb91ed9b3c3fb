/*
 * Making and changing the network and its RDMA devices. Plain C, which reproducers carry too.
 * All return 0 or a negative errno.
 */
#pragma once

#include "guest/world/netlink.h"
#include "guest/world/nldev.h"
#include "scenario/network.h"

/* The process in which a device's removal waits for its users. */
#define REMOVER_NAME "link-remover"
#define OWN_NETNS "/proc/thread-self/ns/net"

int setting_write(const char *path, const char *value);
int setting_is(const char *path, const char *value);
/* Pins the other end's MAC address: a packet that waited for ARP would hold its QP for seconds. */
int interface_learn_peer(int dev);
int interface_set(int dev, int up);
/* @change is RTM_NEWADDR or RTM_DELADDR, and @address that of one of the ends. */
int address_change(int change, const char *address);
int network_make(void);
int device_add(int dev);
/* In a forked child, closes and unmaps the parent's devices. Only @kept_fd stays open. */
void let_go_of_devices(int kept_fd);
/*
 * Unless the driver can take a context away, a removal sleeps until the last one is
 * closed. If a context is open, a helper process does the removal, so the caller sees the events.
 */
int device_delete(int dev);
/* The same for an end's interface, whose removal takes the other end and both devices with it. */
int interface_delete(int dev);
/* The same, but the interface is moved into a network namespace, which is then deleted. */
int interface_banish(int dev);
int driver_unload(void);
int driver_load(void);
