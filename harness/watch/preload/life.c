/* Reports a watched process's start, forks and crash, and prepares its exit. */
#include <limits.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "watch/preload/wrapper.h"
#include "watch/preload/sender.h"

static pid_t own_pid;

static void send_forked(void)
{
	send_event(&(struct event_head){ .kind = EVENT_FORKED, .handle = (uint64_t)own_pid }, "");
	own_pid = getpid();
}

static void send_loaded(int argc, char **argv)
{
	char text[PATH_MAX] = "";
	size_t length = (size_t)MAX(readlink("/proc/self/exe", text, sizeof(text) - 1), 0);

	for (int i = 0; i < argc && length < sizeof(text); i++)
		length += (size_t)snprintf(text + length, sizeof(text) - length, "\n%s", argv[i]);
	own_pid = getpid();
	send_event(&(struct event_head){ .kind = EVENT_LOADED }, text);
}

static void on_signal(int number)
{
	call_report_signal(number);
	/* Returning would interrupt a blocked call, and send the program down an error path. */
	while (number == SIGNAL_REPORT_STACK)
		syscall(SYS_pause);
	raise(number);
}

static void catch_signals(void)
{
	const int numbers[] = {
		SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGNAL_REPORT_STACK
	};
	static char spare_stack[128 << 10];
	struct sigaction action = { .sa_handler = on_signal,
				    .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND) },
			 earlier;
	stack_t stack;

	sigfillset(&action.sa_mask);
	if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
		sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) },
			    NULL);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (sigaction(numbers[i], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
			sigaction(numbers[i], &action, NULL);
}

/* exit_group() blocks until the keeper answers, and glibc crashes if a signal interrupts it. */
static void block_signals(int status MAYBE_UNUSED, void *unused MAYBE_UNUSED)
{
	const uint64_t all = ~UINT64_C(0);

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof(all));
}

EXPORT void _exit(int status)
{
	block_signals(status, NULL);
	for (;;)
		syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
	_exit(status);
}

__attribute__((constructor)) static void start(int argc, char **argv)
{
	int saved = errno;

	send_loaded(argc, argv);
	catch_signals();
	pthread_atfork(NULL, NULL, send_forked);
	/*
	 * This handler is registered before the program starts, so it runs after every destructor.
	 */
	on_exit(block_signals, NULL);
	errno = saved;
}
