/* A check's diff, with each changed line marked. @change is what its change.json holds. */
#pragma once

#include <jansson.h>

#include "base/text.h"

/* For a terminal. */
void change_describe(const json_t *change, struct text *out);
/* A section of the page; nothing if @change is NULL. */
void change_add_section(const json_t *change, struct text *out);
