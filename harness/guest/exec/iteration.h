/* What comes before and after each scenario, in the agent or in the warm executor. */
#pragma once

#include "wire/wire.h"

#define SCENARIO_SERVICE "scenario"

void iteration_begin(struct wire *wire);
void iteration_end(struct wire *wire);
/* Whether the kernel has logged or traced something, which only the agent can collect. */
bool iteration_left_news(void);
