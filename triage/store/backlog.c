#include "triage/store/backlog.h"

#include "triage/judge/known.h"
#include "triage/store/store.h"

static const char *const step_names[] = {
	[TRIAGE_CONFIRM] = "confirm",
	[TRIAGE_MINIMIZE] = "minimize",
	[TRIAGE_EXPORT] = "export",
};

enum triage_step finding_next_step(const struct finding *finding)
{
	for (enum triage_step step = TRIAGE_CONFIRM; step <= TRIAGE_EXPORT; step++)
		if (streq(json_text(finding->facts, "pending"), step_names[step]))
			return step;
	return TRIAGE_DONE;
}

void finding_set_next_step(struct finding *finding, enum triage_step step)
{
	if (step == TRIAGE_DONE)
		json_object_del(finding->facts, "pending");
	else
		json_object_set_new(finding->facts, "pending", json_string(step_names[step]));
}

unsigned int backlog_turn(const struct backlog *backlog, const struct finding *finding)
{
	/* Each hit costs a process, or a guest, or a deadline. */
	static const unsigned int turns[][3] = {
		[TRIAGE_CONFIRM] = { 0, 1, 4 },
		[TRIAGE_EXPORT] = { 2, 5, 7 },
		[TRIAGE_MINIMIZE] = { 3, 6, 8 },
	};
	enum triage_step step = finding_next_step(finding);

	return turns[step][finding_is_slow(finding) ? 2 : streq(finding->blame, "kernel")] +
	       (backlog->confirms_first && step != TRIAGE_CONFIRM ? 10 : 0);
}

bool finding_has_setup(const struct finding *finding, const json_t *setup)
{
	const json_t *ours = json_object_get(setup, "versions");
	const json_t *its = json_object_get(finding->facts, "versions");

	return streq(json_text(ours, "kernel"), json_text(its, "kernel")) &&
	       streq(json_text(ours, "rdma_core"), json_text(its, "rdma_core")) &&
	       json_equal(json_object_get(setup, "options"),
			  json_object_get(finding->facts, "options"));
}

void chore_free(struct chore *chore)
{
	free(chore->dir);
	findings_free(&chore->holder);
	*chore = (struct chore){ 0 };
}

static bool is_waiting(const struct backlog *backlog, struct chore *chore)
{
	struct error ignored;

	if (store_read(chore->dir, &chore->holder, &ignored))
		return false;
	chore->finding = chore->holder.at;
	known_mark(backlog->known, &chore->holder);

	enum triage_step step = finding_next_step(chore->finding);

	if (backlog->setup && !finding_has_setup(chore->finding, backlog->setup))
		return false;
	return step == TRIAGE_CONFIRM || (step != TRIAGE_DONE && !chore->finding->known);
}

static size_t search_shelf(struct backlog *backlog, const char *shelf, struct chore *first)
{
	auto_names ids = store_list(backlog->work, shelf);
	size_t waiting = 0;

	for (size_t i = 0; i < ids.count; i++) {
		auto_chore chore = { .dir = store_path(backlog->work, shelf, ids.at[i]) };

		if (names_contain(&backlog->passed, chore.dir))
			continue;
		if (!is_waiting(backlog, &chore)) {
			/* A candidate that failed gets another chance when it is met again. */
			if (streq(shelf, SHELF_FINDINGS))
				names_add(&backlog->passed, chore.dir);
			continue;
		}
		waiting++;
		if (!first->finding ||
		    backlog_turn(backlog, chore.finding) < backlog_turn(backlog, first->finding)) {
			chore_free(first);
			*first = chore;
			chore = (struct chore){ 0 };
		}
	}
	return waiting;
}

struct chore backlog_next(struct backlog *backlog, size_t *waiting)
{
	struct chore first = { 0 };
	size_t count = search_shelf(backlog, SHELF_FINDINGS, &first);

	count += search_shelf(backlog, SHELF_UNCONFIRMED, &first);
	if (waiting)
		*waiting = count;
	return first;
}

bool backlog_has_candidates(const char *work)
{
	struct backlog backlog = { .work = work, .known = &(struct names){ 0 } };
	auto_chore first = { 0 };

	return search_shelf(&backlog, SHELF_UNCONFIRMED, &first);
}
