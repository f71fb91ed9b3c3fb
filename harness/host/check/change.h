/* What a patch or a new rdma-core changes, and where that code is in the built stack. */
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "host/state/campaign.h"

struct places {
	uint32_t *at;
	size_t count;
};

enum line_sort {
	/* A line of context, a removed one, or the head of a hunk. */
	LINE_UNCHANGED,
	LINE_NO_CODE,
	LINE_NOT_BUILT,
	LINE_OF_CODE,
};

struct diff_line {
	/* ' ', '+', '-', or '@' for the head of a hunk. */
	char mark;
	/* In the file after the change, and before it; 0 where it is not. */
	uint32_t number, old_number;
	char *text;
	enum line_sort sort;
	/* Of a line of code. There are none outside the modules that have coverage. */
	struct places places;
};

struct changed_file {
	char *path;
	struct text before, after;
	/* More than comments and white space differs. */
	bool changes_code;
	bool is_left_out;
	struct diff_line *lines;
	size_t count;
};

struct changed_function {
	char *name;
	struct places places;
};

/* Starts as { 0 }. */
struct change {
	struct changed_file *files;
	struct changed_function *functions;
	size_t file_count, function_count;
	/* Something differs that no line or function stands for: data, a macro, other code. */
	bool has_unseen_part;
};

#define auto_change AUTO(change_free) struct change

/* Adds a file and its diff, unless the two are alike. Either may be missing. */
int change_add_file(struct change *change, const char *path, const char *before, const char *after,
		    struct error *error);
/* Whether any file changes more than its comments, and is not a document. */
bool change_may_have_code(const struct change *change);
/* As docs/check.md describes change.json. @campaign tells what was reached, and may be NULL. */
json_t *change_json(const struct change *change, const struct campaign *campaign);
void change_free(struct change *change);
