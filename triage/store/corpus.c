#include "triage/store/corpus.h"

#include <inttypes.h>

#include "base/hash.h"
#include "scenario/parse.h"

static void add_pending(struct corpus *corpus, const char *dir, const char *name)
{
	*APPEND(corpus->pending.at, corpus->pending.count) = path_join(dir, name);
}

void corpus_list_seeds(const char *folder, struct names *paths)
{
	struct error error;
	auto_free char *dir = path_own_program(folder, &error);
	auto_names names = { 0 };

	if (!dir) {
		notice("%s", error.text);
		return;
	}
	dir_list(dir, &names);
	for (size_t i = 0; i < names.count; i++)
		if (ends_with(names.at[i], ".rxe"))
			*APPEND(paths->at, paths->count) = path_join(dir, names.at[i]);
}

void corpus_open(struct corpus *corpus, const char *work, bool with_seeds)
{
	*corpus = (struct corpus){ .dir = xasprintf("%s/" CORPUS_DIR, work) };
	corpus_rescan(corpus);
	if (with_seeds)
		corpus_list_seeds(SEEDS, &corpus->pending);
}

void corpus_queue(struct corpus *corpus, const char *work, const char *name)
{
	auto_free char *dir = path_join(work, name);
	auto_names names = { 0 }, earlier = corpus->pending;

	corpus->pending = (struct names){ 0 };
	dir_list(dir, &names);
	for (size_t i = 0; i < names.count; i++)
		add_pending(corpus, dir, names.at[i]);
	for (size_t i = 0; i < earlier.count; i++)
		names_add(&corpus->pending, earlier.at[i]);
}

void corpus_rescan(struct corpus *corpus)
{
	auto_names before = corpus->listed;
	auto_names own = corpus->own;

	corpus->listed = corpus->own = (struct names){ 0 };
	dir_list(corpus->dir, &corpus->listed);
	for (size_t i = 0; i < corpus->listed.count; i++) {
		const char *name = corpus->listed.at[i];

		if (!names_in_order_contain(&before, name) && !names_contain(&own, name))
			add_pending(corpus, corpus->dir, name);
	}
}

bool corpus_next(struct corpus *corpus, struct scenario *scenario)
{
	while (corpus->pending.count) {
		auto_free char *path = corpus->pending.at[--corpus->pending.count];
		struct error error;

		if (scenario_load(path, scenario, &error) == 0)
			return true;
		scenario_free(scenario);
		notice("passing over an input: %s", error.text);
	}
	return false;
}

char *corpus_name(const char *bytes, size_t length)
{
	return xasprintf("%016" PRIx64 ".rxe", XXH64(bytes, length, 0));
}

int corpus_add(struct corpus *corpus, const char *bytes, size_t length, struct error *error)
{
	auto_free char *name = corpus_name(bytes, length);
	auto_free char *path = path_join(corpus->dir, name);

	if (file_exists(path))
		return 0;
	names_add(&corpus->own, name);
	return file_write(path, bytes, length, error) ?: 1;
}

void corpus_close(struct corpus *corpus)
{
	free(corpus->dir);
	names_free(&corpus->pending);
	names_free(&corpus->listed);
	names_free(&corpus->own);
}
