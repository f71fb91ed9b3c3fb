/* Each rxe device's QP 1. Once that has stopped, no connection message is sent or received. */
#pragma once

#include "wire/wire.h"

/* Adds itself to @hello's list. */
void management_start(struct hello *hello);
bool management_has_stopped(void);
