/* The options that say which kernel to build. */
#pragma once

#include <argp.h>

#include "host/kernel/kbuild.h"

/* Its input is a struct kbuild_request. */
extern const struct argp build_options;
