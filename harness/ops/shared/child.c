#include "ops/shared/child.h"

pid_t fork_dependant(void)
{
	pid_t parent = getpid(), child = fork();

	if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(0);
	return child;
}

_Noreturn void await_death(void)
{
	for (;;)
		pause();
}
