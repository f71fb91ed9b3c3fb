/*
 * Functions that older versions of rdma-core lack. They are looked up by name, so that rxefuzz
 * and its reproducers can be built with any version's headers. The op's row requires them.
 */
#pragma once

void *newer_cm_function(const char *name);
void *newer_verb(const char *name);
