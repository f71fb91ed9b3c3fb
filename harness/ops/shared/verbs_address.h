/* How verbs name a destination: by GID. */
#pragma once

#include "ops/shared/support.h"
#include "ops/verbs.h"

/* The addresses that resolve or fail at once. The kernel waits a second for `unreachable`. */
static const struct constant peer_names[] MAYBE_UNUSED = {
	{ "dev0", ADDRESS_dev0, NULL },	      { "dev1", ADDRESS_dev1, NULL },
	{ "dev0_v6", ADDRESS_dev0_v6, NULL }, { "dev1_v6", ADDRESS_dev1_v6, NULL },
	{ "foreign", ADDRESS_foreign, NULL }, { 0 },
};

/* Packets reach rxe only for groups that the interface has joined, as it has the first two. */
static const struct constant group_names[] MAYBE_UNUSED = {
	{ "all_hosts", 0, NULL },
	{ "all_nodes", 1, NULL },
	{ "unjoined", 2, NULL },
	{ "none", 3, NULL },
	{ 0 },
};

const char *group_string(int64_t group);

#define PEER(name) STRING(name, peer_names, address_string, ADDRESS_dev0)
#define GROUP(name) STRING(name, group_names, group_string, 0)
#define OPTIONAL_GROUP(name) STRING(name, group_names, group_string, 3)

/* RoCE v2 carries an IPv4 address as a mapped IPv6 one. */
union ibv_gid gid_of(const char *address);
/* A device's GIDs are its link-local, its IPv4 and its IPv6 address, in that order. */
struct ibv_ah_attr path_to(const char *address);
