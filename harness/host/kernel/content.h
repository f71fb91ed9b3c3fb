/* Hashing and copying whole files. */
#pragma once

#include "base/error.h"

int content_hash(const char *path, uint64_t *hash);
/* Makes @to a new file with the bytes of @from, executable if that is. Makes its folder too. */
int content_copy(const char *from, const char *to, struct error *error);
