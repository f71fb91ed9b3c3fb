/* An executor as the agent sees it: started, given a deadline for each step, and ended. */
#pragma once

#include <sys/types.h>

#include "wire/wire.h"

struct child {
	/* 0 if there is none. */
	pid_t pid;
	/* A socket to the child, and its pidfd. */
	int channel, exit_fd;
};

/* Like fork(): true in the child, which has its own end of the channel and reports crashes. */
bool child_fork(struct child *child, struct wire *wire);
/*
 * True if the child sent a byte. Otherwise it has exited, crashed or been killed for
 * overrunning a step, the report says which, and @child is cleared.
 */
bool child_await(struct child *child, struct wire *wire);
/* Until this is called, the oracles watch the child that has last exited. */
void child_reap(void);
/* Ends a child that is waiting on its channel, if there is one. */
void child_dismiss(struct child *child);
