/* QEMU's monitor, in its JSON protocol. */
#pragma once

#include <jansson.h>

#include "host/vm/qemu.h"

/*
 * Runs a command. Takes over @arguments, which may be NULL. Stores the answer in @result, unless
 * that is NULL. A failure is described in QEMU's own words.
 */
int qmp_execute(struct qemu *qemu, const char *command, json_t *arguments, json_t **result,
		struct error *error);
/* Gives QEMU a copy of @fd, which later commands know as @name. */
int qmp_pass_fd(struct qemu *qemu, const char *name, int fd, struct error *error);
