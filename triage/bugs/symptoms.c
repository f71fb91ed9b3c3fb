#include "triage/bugs/symptoms.h"

static void list_once(json_t *symptoms, const char *id, const char *title)
{
	const json_t *listed;
	size_t i;

	json_array_foreach(symptoms, i, listed)
		if (streq(json_text(listed, "id"), id))
			return;
	json_array_append_new(symptoms,
			      json_pack("{s:s, s:o}", "id", id, "title", json_plain(title)));
}

static void list_all(json_t *symptoms, const struct finding *finding)
{
	const json_t *symptom;
	size_t i;

	list_once(symptoms, finding->id, finding->title);
	json_array_foreach(json_object_get(finding->facts, "symptoms"), i, symptom)
		list_once(symptoms, json_text(symptom, "id"), json_text(symptom, "title"));
}

void finding_add_symptoms(struct finding *finding, const struct finding *other)
{
	json_auto_t *symptoms = json_array();

	list_all(symptoms, finding);
	list_all(symptoms, other);
	if (json_array_size(symptoms) > 1)
		json_object_set(finding->facts, "symptoms", symptoms);
}

bool findings_share_bug(const struct finding *finding, const struct finding *other)
{
	return streq(finding->bug, other->bug) && finding->known == other->known;
}

bool finding_shows_more(const struct finding *finding, const struct finding *other)
{
	static const char *const results[] = { "reproducer", "minimal" };

	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		if (!json_object_get(finding->facts, results[i]) !=
		    !json_object_get(other->facts, results[i]))
			return json_object_get(finding->facts, results[i]);
	return finding_is_unreplayed(other) && !finding_is_unreplayed(finding);
}

struct findings findings_by_bug(const struct findings *findings)
{
	struct findings bugs = { 0 };

	for (const struct finding *at = findings->at; at && at < findings->at + findings->count;
	     at++) {
		size_t i = 0;

		while (i < bugs.count && !findings_share_bug(&bugs.at[i], at))
			i++;
		findings_add_copy(&bugs, at);
		if (i == bugs.count - 1)
			continue;

		struct finding lesser = bugs.at[--bugs.count];

		if (finding_shows_more(at, &bugs.at[i])) {
			lesser = bugs.at[i];
			bugs.at[i] = bugs.at[bugs.count];
		}
		finding_add_symptoms(&bugs.at[i], &lesser);
		json_decref(lesser.facts);
	}
	return bugs;
}
