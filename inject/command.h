/* Tells from a system call's arguments whether it asks the kernel to release an RDMA object. */
#pragma once

#include "base/util.h"

enum command {
	COMMAND_OTHER,
	COMMAND_VERBS_RELEASE,
	COMMAND_CM_RELEASE,
};

/* How many release commands of this process the kernel has refused, without any fault. */
struct refusals {
	/* The object was still in use. */
	uint32_t busy;
	/* For other reasons. */
	uint32_t verbs, cm;
};

/* Neither changes errno. */
enum command command_of_ioctl(unsigned long request, const void *argument);
enum command command_of_write(int fd, const void *bytes, size_t size);
void command_note_failure(enum command command, int error);
struct refusals command_refusals(void);
