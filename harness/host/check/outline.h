/* The shape of a C file, line by line: what is code, and which lines belong together. */
#pragma once

#include "base/text.h"

/* Lines count from 1. Both are 0 for none. */
struct line_range {
	uint32_t first, last;
};

struct outline_line {
	/* Its tokens, each followed by a space; empty for a blank line or a comment. */
	struct text code;
	bool is_in_macro;
	/* The statement, the function and the innermost branch of an #if that it lies in. */
	struct line_range statement, function, branch;
};

struct outline {
	/* Indexed by the line's number. */
	struct outline_line *lines;
	size_t count;
};

#define auto_outline AUTO(outline_free) struct outline

bool path_is_c(const char *path);
struct outline outline_read(const char *text);
/* A line that the file lacks has no code. */
bool outline_has_code(const struct outline *outline, uint32_t number);
void outline_add_code(const struct outline *outline, uint32_t number, struct text *out);
bool outline_has_same_code(const struct outline *one, const struct outline *other);
void outline_free(struct outline *outline);
