/* Lists each bug once, however many symptoms it has. */
#pragma once

#include "triage/judge/finding.h"

/* One finding for each bug, with the ids and titles of all in "symptoms" if it has several. */
struct findings findings_by_bug(const struct findings *findings);
/* A symptom that the list accepts is kept apart from one that it does not. */
bool findings_share_bug(const struct finding *finding, const struct finding *other);
/* Whether @finding stands for its bug better than @other: it replays, or is further in triage. */
bool finding_shows_more(const struct finding *finding, const struct finding *other);
void finding_add_symptoms(struct finding *finding, const struct finding *other);
