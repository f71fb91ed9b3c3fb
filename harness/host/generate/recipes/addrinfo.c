/* Resolving a name through an id's events, and events that the program writes itself. */
#include "host/generate/recipes/cm.h"
#include "ops/cm.h"

#define OP_FAMILY addrinfo_family

RECIPE(resolved_name, 3)
{
	bool synchronous = rng_percent(rng, 30);

	text_printf(
		out,
		"%srdma_resolve_addrinfo(id, node=%s, port=7471%s)\n%sres = rdma_query_addrinfo(id)\n",
		synchronous ? "id = rdma_create_id()\n" :
			      "ch = rdma_create_event_channel()\nid = rdma_create_id(ch)\n",
		ONE_OF(rng, "dev0", "dev1", "dev1_v6"),
		ONE_OF(rng, "", ", flags=passive", ", flags=dns", ", hints=0"),
		synchronous || rng_percent(rng, 20) ?
			"" :
			"expect(ch, event=addrinfo_resolved, timeout=0)\n");
	SOME_OF(rng, out, "ep = rdma_create_ep(res)\n", "rdma_resolve_addrinfo(id, node=dev0)\n");
}

RECIPE(user_events, 2)
{
	cm_write_connection(rng, out);
	SOME_OF(rng, out, "rdma_write_cm_event(client)\n",
		"rdma_write_cm_event(server, status=1)\n", "rdma_write_cm_event(listener)\n",
		"expect(client_ch, event=user, timeout=0)\n",
		"rdma_migrate_id(server, client_ch)\n", "rdma_disconnect(client)\n");
}
