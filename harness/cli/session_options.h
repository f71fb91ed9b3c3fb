/* The options of the commands that run the host's programs in a guest. */
#pragma once

#include "host/options/options.h"
#include "watch/host/session.h"

/* A child parser. The command's own parser must point state->child_inputs[0] at its options. */
extern const struct argp_child session_argp[];

/* Keys of such a command's own long options start here. */
#define FIRST_JOB_OPTION (FIRST_OWN_OPTION + 16)
