/* The user's terminal, while a program in the guest has it. */
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include "base/util.h"

/* Starts as { 0 }. */
struct terminal {
	bool is_raw;
	struct termios saved;
};

/* Passes on every key as it is typed, Ctrl-C among them. */
void terminal_make_raw(struct terminal *terminal);
void terminal_restore(struct terminal *terminal);
/* All zero if @fd is no terminal. */
struct winsize terminal_size(int fd);
/* False if reading standard input would stop this program, as a job in the background. */
bool terminal_may_read(void);
