/*
 * Fails each of a call's first kernel allocations in turn, when the call is first seen to
 * make them. Chance would take too long to hit one allocation of a hundred.
 */
#pragma once

#include "base/deadline.h"
#include "wire/report.h"

struct walks;

struct walks *walks_new(void);
/* Starts walks over those calls of a clean run whose like has not been walked. */
void walks_offer(struct walks *walks, const struct scenario *scenario, const struct report *report);
/* The next step of the walk that has had the least time. False if all are done. */
bool walks_next(struct walks *walks, struct scenario *scenario);
/* Says what the last step cost. */
void walks_charge(struct walks *walks, micros cost);
