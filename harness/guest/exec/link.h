/* The guest's end of the wire: the shared memory and the bell. */
#pragma once

#include "base/error.h"
#include "wire/wire.h"

int link_open(struct wire **wire, struct error *error);
/* Tells the host that the last request is done. */
void link_ring(void);
/* Waits for the next request. */
void link_wait(void);
