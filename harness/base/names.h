/* A growable list that owns its strings. */
#pragma once

#include "base/util.h"

struct names {
	char **at;
	size_t count;
};

#define auto_names AUTO(names_free) struct names

void names_add(struct names *names, const char *name);
bool names_contain(const struct names *names, const char *name);
/* A binary search, for a list that is sorted by strcmp(). */
bool names_in_order_contain(const struct names *names, const char *name);
void names_free(struct names *names);
