/* Builds the two sides of a change, and keeps the latest kernels in the cache. */
#pragma once

#include "host/check/patches.h"

/*
 * Sets the base kernel and the kernel of @settings, whose users_work may lie within the source.
 * -EINVAL if @request is at fault.
 */
int kernels_build(const struct kbuild_request *request, const struct sides *sides,
		  struct campaign_settings *settings, struct error *error);
