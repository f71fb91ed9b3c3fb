/* The --known list: accepted findings, one id or title a line, then an optional "# reason". */
#pragma once

#include "base/file.h"
#include "triage/judge/finding.h"

#define KNOWN_LIST "list.txt"

/* Adds the list's lines. A folder stands for its KNOWN_LIST, and NULL for an empty list. */
int known_load(const char *path, struct names *known, struct error *error);
/* Marks each finding that a line names, and gives it that line's reason. */
void known_mark(const struct names *known, struct findings *findings);
