/* A connection as text, for the recipes of other families to build on. */
#pragma once

#include "host/generate/recipe.h"

/*
 * Writes an established RC connection between the ids `client` and `server`. For each it
 * defines ID_ch, ID_pd, ID_qp, ID_send_cq and ID_recv_cq. It also uses the name `listener`.
 */
void cm_write_connection(struct rng *rng, struct text *out);
/* The same, with queue pairs that take the ibv_wr_*() calls. */
void cm_write_extended_connection(struct rng *rng, struct text *out);

/* A way from a client to a listener, in the scenario's names for addresses. */
struct route {
	const char *listen, *src, *dst;
	size_t port;
};

struct route cm_pick_route(struct rng *rng);
/* Writes `listener` on `server_ch`. */
void cm_write_listener(struct text *out, const struct route *route, const char *ps);
/* Writes the id @name on `client_ch`, with its route resolved. */
void cm_write_client(struct text *out, const struct route *route, const char *ps, const char *name);
/* Writes the lines in a random order, leaving some out. */
void write_some_of(struct rng *rng, struct text *out, const char **lines, size_t count);
#define SOME_OF(rng, out, ...)                                     \
	do {                                                       \
		const char *lines[] = { __VA_ARGS__ };             \
		write_some_of(rng, out, lines, ARRAY_SIZE(lines)); \
	} while (0)
