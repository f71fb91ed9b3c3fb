/* What the kernel itself has to say. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void write_setting(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		GIVE_UP("%s: %m", path);
	close(fd);
}

static int open_kernel_log(void)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || lseek(fd, 0, SEEK_END) < 0)
		GIVE_UP("/dev/kmsg: %m");
	return fd;
}

static int is_complaint(const char *line)
{
	static const char *const signs[] = {
		"WARNING:", "BUG:",    "BUG ",	      "Oops",	    "general protection fault",
		"UBSAN:",   "ODEBUG:", "refcount_t:", "INFO: task", "rcu: INFO:",
	};

	for (size_t i = 0; i < sizeof(signs) / sizeof(signs[0]); i++)
		if (strstr(line, signs[i]))
			return 1;
	return 0;
}

/* Prints the start of the kernel's first report since the log was opened, if there is one. */
static int check_kernel_log(int fd, int verdict)
{
	char record[8192];
	int shown = 0;
	ssize_t length;

	/* Work queues get a moment to finish. */
	sleep(1);
	while (shown < 60 &&
	       ((length = read(fd, record, sizeof(record) - 1)) > 0 || errno == EPIPE)) {
		record[length > 0 ? length : 0] = '\0';

		const char *line = strchr(record, ';');

		if (!line || (!shown && !is_complaint(line)))
			continue;
		if (!shown++)
			puts("BUG: the kernel complains:");
		printf("\t%.*s\n", (int)strcspn(line + 1, "\n"), line + 1);
	}
	return shown ? BUG : verdict;
}

/* The driver and the core check their counts when a device goes, or wait for them for ever. */
static void unload_module(const char *name)
{
	/* A device is let go of a little after its last user has exited. */
	for (int tries = 0; !TRY(syscall(SYS_delete_module, name, O_NONBLOCK) == 0); tries++) {
		if (errno != EAGAIN)
			GIVE_UP("%s is not a loaded module", name);
		if (tries == 10)
			FOUND("%s stays in use", name);
		sleep(1);
	}
}

#define KMEMLEAK "/sys/kernel/debug/kmemleak"

/* kmemleak reports an object that is 5 s old, and that two scans have found unreferenced. */
static int check_kmemleak(const char *function, int verdict)
{
	char line[512];
	int found = 0;
	FILE *leaks;

	write_setting(KMEMLEAK, "scan");
	sleep(6);
	write_setting(KMEMLEAK, "scan");
	leaks = fopen(KMEMLEAK, "r");
	while (leaks && fgets(line, sizeof(line), leaks)) {
		found += !!strstr(line, function);
		fputs(line, stdout);
	}
	if (found)
		FOUND("leak of kernel memory from %s", function);
	return verdict;
}
