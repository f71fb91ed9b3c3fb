#include "watch/host/terminal.h"

#include <unistd.h>

void terminal_make_raw(struct terminal *terminal)
{
	if (tcgetattr(STDIN_FILENO, &terminal->saved))
		return;

	struct termios raw = terminal->saved;

	cfmakeraw(&raw);
	terminal->is_raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
}

void terminal_restore(struct terminal *terminal)
{
	if (terminal->is_raw)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->saved);
	terminal->is_raw = false;
}

struct winsize terminal_size(int fd)
{
	struct winsize size = { 0 };

	ioctl(fd, TIOCGWINSZ, &size);
	return size;
}

bool terminal_may_read(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground < 0 || foreground == getpgrp();
}
