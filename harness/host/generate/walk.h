/*
 * Walks fail each place where RDMA code asks the kernel for something, one per iteration. Random
 * faults would take too long to hit one allocation in a hundred.
 */
#pragma once

#include "base/deadline.h"
#include "host/state/campaign.h"
#include "host/symbols/function_names.h"
#include "wire/report.h"

struct walks;

/* The workers share @tries, so that no two take the same step. @names is borrowed. */
struct walks *walks_new(_Atomic uint8_t tries[WALK_SLOTS], struct function_names *names);
void walks_free(struct walks *walks);
/* Given a clean run, queues a step for each of its points that is new in some way. */
void walks_offer(struct walks *walks, const struct scenario *scenario, const struct report *report);
/* Gives the scenario for the most urgent step. Returns false if all have been taken. */
bool walks_next(struct walks *walks, struct scenario *scenario);
/*
 * After any run. A step whose fault landed elsewhere is tried again. An origin that gave a finding
 * is not failed sticky too.
 */
void walks_note_fired(struct walks *walks, const struct scenario *scenario,
		      const struct report *report, bool had_finding);
/* Charges the time of the last step. */
void walks_charge(struct walks *walks, micros cost);
