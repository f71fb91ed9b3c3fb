/* Under --native, the world is whatever devices this machine has. */
#pragma once

#include "base/error.h"

bool world_is_native(void);
/* Makes the first two devices of the driver, or the only one, dev0 and dev1. Changes nothing. */
int world_adopt(struct error *error);
/* Whether the user has allowed changes to links, and the machine is laid out as a guest is. */
bool world_may_change(void);
