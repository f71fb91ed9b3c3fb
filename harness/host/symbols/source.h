/* The source lines behind a map's points, where its file has DWARF. */
#pragma once

#include "host/symbols/map.h"

struct source_line {
	/* Both belong to the struct source. An inlined function counts as itself. */
	const char *file, *function;
	uint32_t number;
	/* A line can have code behind several points, and then comes once for each. */
	size_t point;
	/* It follows a label such as "err_free". */
	bool unwinds;
};

struct source {
	struct source_line *lines;
	size_t count;
	struct names strings;
};

#define auto_source AUTO(source_free) struct source

/* Takes the lines of the C files themselves, and those of @headers, which may be NULL. */
struct source source_read(const struct code_map *map, const struct names *headers);
void source_free(struct source *source);
