#include "guest/oracle/kmem.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "guest/kcore/names.h"
#include "guest/oracle/oracle.h"
#include "guest/world/native.h"
#include "inject/stack.h"

#define CONTROL "/sys/kernel/debug/kmemleak"
#define ENTRY_START "unreferenced object"
/* kmemleak does not report younger objects. */
#define LEAST_AGE MILLISECONDS(5500)
#define SCAN_DEADLINE SECONDS(600)

/* The kernel has kmemleak, whether or not the host has switched the oracle off. */
static bool started;

/* A sheaf keeps stale pointers to the objects that it hands out, so kmemleak sees no leak. */
static int check_sheaves(struct error *error)
{
	auto_text capacity = { 0 };

	file_read("/sys/kernel/slab/kmalloc-256/sheaf_capacity", 64, &capacity, error);
	if (strtol(text_str(&capacity), NULL, 10))
		return error_set(
			error, -EPROTO,
			"the slab allocator's sheaves would hide leaks; the kernel needs CONFIG_SLUB_DEBUG and slab_debug=F");
	return 0;
}

static int start(struct error *error)
{
	if (world_is_native())
		return error_set(error, -EOPNOTSUPP, "--native leaves kmemleak alone");
	if (!file_exists(CONTROL))
		return error_set(error, -EOPNOTSUPP,
				 "this kernel has no kmemleak" USE_DEBUG_PROFILE);
	if (file_set(CONTROL, "scan=off"))
		return error_set(
			error, -EPERM,
			"kmemleak is disabled; see CONFIG_DEBUG_KMEMLEAK_DEFAULT_OFF and the kernel's log");
	/* The finding's log then has each object's size, bytes and whole stack. */
	file_set("/sys/module/kmemleak/parameters/verbose", "1");

	int err = KERNEL_NAMES_FIND(error, KERNEL_JIFFIES);

	started = !err;
	return err ?: check_sheaves(error);
}

bool kmem_works(void)
{
	return started;
}

uint64_t kmem_clock(void)
{
	return started ? kernel_read_pointer(kernel_symbol(KERNEL_JIFFIES)) : 0;
}

/* An object is reported by the second scan that finds it unchanged and unreferenced. */
static _Noreturn void scan_twice(void)
{
	micros old_enough = deadline_in(LEAST_AGE);

	file_set(CONTROL, "scan");
	usleep((useconds_t)MAX(old_enough - clock_now(), 0));
	_exit(file_set(CONTROL, "scan") != 0);
}

static void report_entry(struct report *report, const char *entry)
{
	const char *stamp = strstr(entry, "jiffies "), *frames = strstr(entry, "backtrace");
	struct leak leak = { .item.resource = "kmem", .born = NO_CALL, .level = LEAK_PAST_EXIT };

	if (!stamp || !frames)
		return;
	leak.item.key = strtoull(stamp + strlen("jiffies "), NULL, 10);
	stack_from_kernel(frames, leak.stack, sizeof(leak.stack));
	SET_TEXT(leak.item.what, "%.*s", (int)strcspn(leak.stack, " "), leak.stack);
	report_add_leak(report, &leak);
}

void kmem_scan(struct wire *wire)
{
	if (!oracle_is_on(ORACLE_KMEM))
		return;

	micros deadline = deadline_in(SCAN_DEADLINE);
	auto_text found = { 0 };
	struct error ignored;
	pid_t scanner = fork();

	if (scanner == 0)
		scan_twice();
	while (process_wait(scanner, deadline_in(SECONDS(1))) == -ETIMEDOUT &&
	       !deadline_passed(deadline))
		wire->heartbeat++;
	file_read(CONTROL, 16 << 20, &found, &ignored);
	file_set(CONTROL, "clear");
	for (char *entry = found.data ? strstr(found.data, ENTRY_START) : NULL, *next; entry;
	     entry = next) {
		next = strstr(entry + 1, ENTRY_START);
		if (next)
			next[-1] = '\0';
		report_entry(&wire->report, entry);
	}
}

ORACLE(kmem, .start = start);
