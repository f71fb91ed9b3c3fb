/* The inputs worth keeping: WORK/corpus/HASH.rxe, and the seeds that come with the program. */
#pragma once

#include "base/file.h"
#include "scenario/scenario.h"

#define CORPUS_DIR "corpus"
/* Where 'rxefuzz prune' puts the inputs that add nothing. */
#define PRUNED_DIR "pruned"

struct corpus {
	char *dir;
	/* The paths of the inputs that have yet to run, taken from the end. */
	struct names pending;
	/* The folder's entries at the last scan. */
	struct names listed;
	/* The inputs that corpus_add() has written since that scan. They have already run. */
	struct names own;
};

/* The seeds that run on every stack, and those that need a built kernel or a newer rdma-core. */
#define SEEDS "corpus"
#define SEEDS_OF_BUILT_KERNELS SEEDS "/built-kernel"
#define SEEDS_OF_NEWER_STACKS SEEDS "/newer"

/* Adds the paths of the seeds in one of those folders. */
void corpus_list_seeds(const char *folder, struct names *paths);
void corpus_open(struct corpus *corpus, const char *work, bool with_seeds);
/* Queues the inputs in the folder @name of @work, to run after those that are pending. */
void corpus_queue(struct corpus *corpus, const char *work, const char *name);
/* Queues the inputs that other processes have added to the folder. */
void corpus_rescan(struct corpus *corpus);
/* Loads the next input; false if none is pending. An unreadable file is skipped with a notice. */
bool corpus_next(struct corpus *corpus, struct scenario *scenario);
/* The file name of an input with these bytes. */
char *corpus_name(const char *bytes, size_t length);
/* Returns 1 if the input is new, 0 if it was there, or a negative errno. */
int corpus_add(struct corpus *corpus, const char *bytes, size_t length, struct error *error);
void corpus_close(struct corpus *corpus);
