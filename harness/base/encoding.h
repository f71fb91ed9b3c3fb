/* Text files as people save them. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/*
 * Converts UTF-16 that starts with a byte-order mark, as Windows saves it, to UTF-8, and drops
 * the mark of either encoding. Other bytes stay as they are. @file is for the error's message.
 */
int text_to_utf8(struct text *text, const char *file, struct error *error);
