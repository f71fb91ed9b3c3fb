/* The inputs worth keeping: WORK/corpus/HASH.rxe, and the seeds that come with the program. */
#pragma once

#include "base/file.h"
#include "scenario/scenario.h"

#define CORPUS_DIR "corpus"
/* Where 'rxefuzz prune' puts the inputs that add nothing. */
#define PRUNED_DIR "pruned"

struct corpus {
	char *dir;
	/* The paths of the inputs that are yet to be run; the last goes first. */
	struct names pending;
	/* The folder as it was when last looked at. */
	struct names listed;
	/* What corpus_add() has put there since, and which therefore has been run. */
	struct names own;
};

void corpus_open(struct corpus *corpus, const char *work, bool with_seeds);
/* Takes in what others have added to the folder. */
void corpus_rescan(struct corpus *corpus);
/* False if nothing is pending. A file that cannot be read is named, and passed over. */
bool corpus_next(struct corpus *corpus, struct scenario *scenario);
/* The file name of an input with these bytes. */
char *corpus_name(const char *bytes, size_t length);
/* Returns 1 if the input is new, 0 if it was there, or a negative errno. */
int corpus_add(struct corpus *corpus, const char *bytes, size_t length, struct error *error);
void corpus_close(struct corpus *corpus);
