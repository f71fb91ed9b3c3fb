/* The host's end of a job's stream: standard input and output, signals and the time limit. */
#pragma once

#include "watch/host/session.h"

/* Returns once the job has ended: 0, or as guest_request() does if the guest was lost. */
int relay_job(struct run *run);
