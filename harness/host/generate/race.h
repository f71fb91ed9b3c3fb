/* Mutations that force an order on calls which touch the same object. */
#pragma once

#include "host/generate/generate.h"

/* Stops a call, or a worker that it sets off, and has another call overtake it. */
bool generate_race(struct generator *generator, struct scenario *scenario);
