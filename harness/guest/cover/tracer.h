/*
 * Coverage of a kernel without the probe, by function. ftrace watches only the functions that
 * are yet to be reached, so known code runs at full speed.
 */
#pragma once

#include "wire/wire.h"

/* Readable when there is something to collect; -1 while nothing is traced. */
int tracer_fd(void);
/* In the agent: logs the functions that have been reached. */
void tracer_collect(struct wire *wire);
