/* Each rxe device's QP 1. Once that has stopped, no connection message is sent or received. */
#pragma once

#include <stdbool.h>

bool management_has_stopped(void);
