/* The connection manager's own commands, below librdmacm. */
#pragma once

#include "ops/define.h"

FAMILY(ucma, NULL);
