/* Where each op has been seen to have fault points, and how often each site was failed. */
#pragma once

#include "base/rng.h"
#include "scenario/scenario.h"

struct site_map;

struct site_map *site_map_new(void);
void site_map_free(struct site_map *map);
/*
 * Notes that point @nth of @kind in @op was @function, called from @site. A cold process
 * has other points than a warm one, as it initialises the libraries on the way.
 */
void site_map_saw(struct site_map *map, size_t op, bool warm, enum fault_kind kind, uint32_t nth,
		  uint32_t site, const char *function);
void site_map_failed(struct site_map *map, uint32_t site);
/*
 * Aims @fault, whose kind is set, at a known point of @op. Returns how often that site
 * has been failed, or -1 if @op has no known point of that kind.
 */
int64_t site_map_aim(const struct site_map *map, struct rng *rng, size_t op, bool warm,
		     struct fault *fault);
