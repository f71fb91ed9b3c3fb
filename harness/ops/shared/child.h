/* The child processes of a scenario. */
#pragma once

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Like fork(), but the child does not outlive its parent. */
pid_t fork_dependant(void);
_Noreturn void await_death(void);
