/* Faults in the kernel's allocations, by its own means. */
#include <fcntl.h>
#include <unistd.h>

/* Which of the call's allocations fails in this attempt. */
static int attempt_number;

enum {
	NOT_FIRED = 124
};

/* Once a fault has fired, what it broke may keep the call from getting as far again. */
static void note_fault(int fired)
{
	static int has_fired;

	has_fired |= fired;
	if (!has_fired)
		exit(NOT_FIRED);
}

/* Kernels differ in how much they allocate, so try each allocation until there are no more. */
static int each_allocation(void (*run)(void))
{
	int verdict = UNTESTED, was_quiet = quiet, misses = 0;

	for (attempt_number = 1; attempt_number <= 500 && verdict != BUG; attempt_number++) {
		int latest;

		if (!was_quiet)
			printf("attempt %d\n", attempt_number);
		latest = in_child(run);
		/* The count varies a little from run to run. */
		if (latest == NOT_FIRED && ++misses == 3)
			break;
		verdict = latest == UNTESTED || latest == NOT_FIRED ? verdict : latest;
	}
	return verdict;
}

#define FAILSLAB "/sys/kernel/debug/failslab/"

static int arm_fail_nth(void)
{
	int fd = open("/proc/thread-self/fail-nth", O_RDWR);
	static int is_set_up;
	char number[16];

	if (!is_set_up++) {
		write_setting(FAILSLAB "ignore-gfp-wait", "N");
		write_setting(FAILSLAB "verbose", "0");
	}
	if (write(fd, number, sprintf(number, "%d", attempt_number)) < 0)
		GIVE_UP("/proc/thread-self/fail-nth: %m");
	return fd;
}

static int disarm_fail_nth(int fd, int ok)
{
	int error = errno;
	char left = 0;

	note_fault(pread(fd, &left, 1, 0) == 1 && write(fd, "0", 1) == 1 && left == '0');
	close(fd);
	errno = error;
	return ok;
}

/* One of the kernel's allocations during the call fails. */
#define FAIL_KMALLOC(...)                                   \
	({                                                  \
		int fail_nth = arm_fail_nth();              \
		disarm_fail_nth(fail_nth, !!(__VA_ARGS__)); \
	})

/* failslab lets "space" bytes through, and counts "times" down as it fails the rest. */
static int arm_failslab(void)
{
	int fd = open("/proc/thread-self/make-it-fail", O_WRONLY);
	char space[16];

	sprintf(space, "%d", 64 * (attempt_number - 1));
	write_setting(FAILSLAB "ignore-gfp-wait", "N");
	write_setting(FAILSLAB "verbose", "0");
	write_setting(FAILSLAB "task-filter", "Y");
	write_setting(FAILSLAB "times", "1000");
	write_setting(FAILSLAB "space", space);
	write_setting(FAILSLAB "probability", "100");
	if (write(fd, "1", 1) != 1)
		GIVE_UP("/proc/thread-self/make-it-fail: %m");
	return fd;
}

static int disarm_failslab(int fd, int ok)
{
	int error = errno, times = 1000;
	FILE *file = write(fd, "0", 1) == 1 ? fopen(FAILSLAB "times", "r") : NULL;

	write_setting(FAILSLAB "probability", "0");
	if (!file || fscanf(file, "%i", &times) != 1)
		GIVE_UP(FAILSLAB "times: %m");
	note_fault(times != 1000);
	fclose(file);
	close(fd);
	errno = error;
	return ok;
}

/* From some point of the call on, the kernel's allocations fail. */
#define FAIL_KMALLOCS(...)                                      \
	({                                                      \
		int make_it_fail = arm_failslab();              \
		disarm_failslab(make_it_fail, !!(__VA_ARGS__)); \
	})
