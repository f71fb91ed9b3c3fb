/*
 * Keeps a private copy of a source tree up to date, with the file times that make needs:
 * new for a file whose content changed, also when it changed back, and old for all others.
 */
#pragma once

#include <time.h>

#include "base/error.h"

struct stamps {
	uint64_t *at;
	size_t count;
};

/* A file of the copy that the update overwrote or removed. */
struct displaced {
	char *path;
	uint64_t content;
	struct timespec modified;
};

struct mirror {
	const char *from;
	const char *to;
	/* A file that remembers which pairs are alike, so that they need not be read. */
	const char *stamp_file;
	/* A folder to leave out, should it lie within the source. */
	const char *avoid;

	/* The rest starts as zero. */
	bool built_in_place;
	struct stamps known, current;
	struct displaced *displaced;
	size_t displaced_count;
};

/* Makes the copy equal to the source, without version control and build products. */
int mirror_update(struct mirror *mirror, struct error *error);
/* After editing the copy: gives their old times to the files that are as before the update. */
void mirror_restore_times(const struct mirror *mirror);
void mirror_free(struct mirror *mirror);
