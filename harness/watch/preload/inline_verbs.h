/* Wraps the verbs that are inline in verbs.h and call the provider through the context's table. */
#pragma once

#include <infiniband/verbs.h>

/* Points the new context's table at wrappers. */
void inline_verbs_wrap(struct ibv_context *context);
