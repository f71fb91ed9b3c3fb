/* KASAN and lockdep report through the kernel's log, so the agent only says whether they are on. */
#pragma once

#include "wire/wire.h"

void sanitizers_announce(struct hello *hello);
