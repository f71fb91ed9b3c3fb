/* How much of each function of a module or library has been reached. */
#pragma once

#include <jansson.h>

#include "host/symbols/map.h"

/*
 * Gives {"counts", "functions"}, as docs/coverage.md describes them. @reached has a flag for
 * each of the map's points.
 */
json_t *code_tally(const struct code_map *map, const bool *reached);
/* The source files beside those of the unit that the kernel's build did not compile. */
json_t *code_not_compiled(const struct image *image, size_t unit);
/* The text of each file that @tally has reached, by its path, if the kernel has kept it. */
json_t *code_texts(const struct image *image, const json_t *tally);
