/* The host's end of a job's stream: standard input and output, signals and the time limit. */
#pragma once

#include "watch/host/session.h"

/* Returns 0 when the job has ended, or guest_request()'s error if the guest was lost. */
int relay_job(struct run *run);
