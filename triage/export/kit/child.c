/* Crashes and calls that never return, seen from outside. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The seconds that one call may take. */
static int patience = 15;

static void show_kernel_stack(pid_t pid)
{
	char line[256];
	FILE *stack;

	snprintf(line, sizeof(line), "/proc/%d/stack", pid);
	stack = fopen(line, "r");
	while (stack && fgets(line, sizeof(line), stack))
		fputs(line, stdout);
	if (stack)
		fclose(stack);
}

/* Returns the child's verdict. One that is stuck in the kernel may not even be killable. */
static int in_child(void (*run)(void))
{
	static struct progress *shared;
	sigset_t exits, before;
	int status, still = 0;
	pid_t pid;

	if (!shared)
		progress = shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigemptyset(&exits);
	sigaddset(&exits, SIGCHLD);
	sigprocmask(SIG_BLOCK, &exits, &before);
	begin_call("start-up");
	pid = fork();
	if (pid < 0)
		GIVE_UP("fork: %m");
	if (pid == 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		run();
		begin_call("exit");
		exit(0);
	}
	while (waitpid(pid, &status, WNOHANG) != pid) {
		unsigned int count = progress->count;

		sigtimedwait(&exits, NULL, &(struct timespec){ .tv_sec = 1 });
		still = count == progress->count ? still + 1 : 0;
		if (still < patience)
			continue;
		printf("BUG: blocked for %d s in %s\n", still, progress->call);
		show_kernel_stack(pid);
		kill(pid, SIGKILL);
		return BUG;
	}
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	printf("BUG: killed by SIG%s in %s\n", sigabbrev_np(WTERMSIG(status)), progress->call);
	return BUG;
}

/* The bug does not show every time. */
static int repeat(int times, int (*attempt)(void (*)(void)), void (*run)(void))
{
	int verdict = UNTESTED;

	for (; times-- && verdict != BUG; quiet = 1) {
		int latest = attempt(run);

		verdict = latest == UNTESTED ? verdict : latest;
	}
	return verdict;
}
