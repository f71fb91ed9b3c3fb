/* Socket addresses, as librdmacm takes and reports them. */
#pragma once

#include "ops/shared/support.h"

/* ENOMSG unless @found is @address, with @port. NULL and 0 accept any. */
int check_address(const struct sockaddr *found, const char *address, int port);
