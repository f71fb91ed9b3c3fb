/* Makes one scenario of several that were run one after another. */
#pragma once

#include "scenario/scenario.h"

/* Whether call @index releases, detaches or forgets what the earlier call @maker made. */
bool scenario_call_releases(const struct scenario *scenario, size_t index, size_t maker);
/*
 * Appends to @joined the calls that release what it still holds, as the executor would have,
 * and then @next. False, with nothing changed, if that would be too many calls.
 */
bool scenario_join(struct scenario *joined, const struct scenario *next);
