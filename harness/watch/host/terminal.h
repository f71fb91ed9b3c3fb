/* Controls the user's terminal while a program in the guest is using it. */
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include "base/util.h"

/* Starts as { 0 }. */
struct terminal {
	bool is_raw;
	struct termios saved;
};

/* Switches to raw mode, so that every key reaches the program, even Ctrl-C. */
void terminal_make_raw(struct terminal *terminal);
void terminal_restore(struct terminal *terminal);
/* Returns zeros if @fd is not a terminal. */
struct winsize terminal_size(int fd);
/* False in a background job, where reading the terminal would raise SIGTTIN. */
bool terminal_may_read(void);
