/* A reproducer's includes. */
#pragma once

#include "base/names.h"
#include "base/text.h"

/* Sorts @headers, and prints an include for each that @code needs. */
void headers_print(struct names *headers, const char *code, struct text *out);
