/* The frame of a kselftest. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	KSFT_PASS = 0,
	KSFT_FAIL = 1,
	KSFT_SKIP = 4
};

/* Whether an earlier run has left its devices. Any others of these names are not ours to use. */
static int has_own_devices(void)
{
	FILE *file = fopen("/sys/class/net/veth0/address", "r");
	char address[32] = "";

	if (file && fscanf(file, "%31s", address) != 1)
		*address = '\0';
	if (file)
		fclose(file);
	return !strcmp(address, "02:00:00:00:00:01") && !access("/sys/class/infiniband/rxe1", F_OK);
}

/* Runs @test, or else @commands, in a child. TAP wants what that prints as comments. */
static int run_commented(int (*test)(void), const char *commands)
{
	FILE *output = tmpfile();
	char line[1024];
	int status;

	if (!output || fflush(stdout))
		return 125;
	if (fork() == 0) {
		dup2(fileno(output), STDOUT_FILENO);
		dup2(fileno(output), STDERR_FILENO);
		exit(test ? test() : system(commands) != 0);
	}
	if (wait(&status) < 0)
		return 125;
	rewind(output);
	while (fgets(line, sizeof(line), output))
		printf("# %.*s\n", (int)strcspn(line, "\n"), line);
	fclose(output);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

static int run_selftest(const char *title, const char *commands, int (*test)(void))
{
	int sets_up = !has_own_devices(), verdict = 125;
	const char *obstacle = "the devices cannot be set up";

	printf("TAP version 13\n1..1\n");
	if (geteuid() || (sets_up && (!access("/sys/class/net/veth0", F_OK) ||
				      !access("/sys/class/net/veth1", F_OK) ||
				      !access("/sys/class/infiniband/rxe0", F_OK) ||
				      !access("/sys/class/infiniband/rxe1", F_OK)))) {
		printf("ok 1 %s # SKIP %s\n", title,
		       geteuid() ? "needs root" : "a device's name is in use");
		return KSFT_SKIP;
	}
	if (!sets_up || !run_commented(NULL, commands)) {
		verdict = run_commented(test, NULL);
		obstacle = "it cannot tell";
	}
	if (verdict == 125)
		printf("ok 1 %s # SKIP %s\n", title, obstacle);
	else
		printf("%s 1 %s\n", verdict ? "not ok" : "ok", title);
	if (sets_up)
		run_commented(NULL,
			      "rdma link delete rxe0; rdma link delete rxe1; ip link delete veth0");
	return verdict == 125 ? KSFT_SKIP : verdict ? KSFT_FAIL : KSFT_PASS;
}
