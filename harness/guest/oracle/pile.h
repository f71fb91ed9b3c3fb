/* Objects of the kernel's RDMA code that pile up as a scenario is repeated. */
#pragma once

#include "wire/wire.h"

/* Before each run: stamps the objects that the run makes with its epoch. */
void pile_begin_epoch(struct report_head *head);
/* After each run: hints at the runs that may have added to a pile. */
void pile_survey(struct report_head *head);
/*
 * After each round of a scenario, from round 0 on. Returns true while another round is needed.
 * After the last, it reports what has piled up.
 */
bool pile_needs_round(struct wire *wire, unsigned int round);
