/* Steers a worker at the code that a change touches. docs/check.md describes how. */
#pragma once

#include "host/generate/avoid.h"
#include "host/generate/budget.h"
#include "host/generate/generate.h"
#include "host/state/campaign.h"

struct steering;

/* @number is the worker's. The workers share out the inputs that they start from. */
struct steering *steering_new(struct campaign *campaign, unsigned int number,
			      const struct budget *budget, struct avoidance *avoidance);
/* Gives the next input. False if it is the turn of the ordinary search. */
bool steering_next(struct steering *steering, struct generator *generator,
		   struct scenario *scenario);
/* After each input, whoever chose it. */
void steering_charge(struct steering *steering, micros cost);
/* After that. @fresh is the nearest target that no earlier input had reached. */
void steering_learn(struct steering *steering, const struct scenario *scenario,
		    const struct verdict *verdict, enum nearness fresh);
