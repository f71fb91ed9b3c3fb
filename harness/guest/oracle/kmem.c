#include "guest/oracle/kmem.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "guest/kcore/memory.h"
#include "guest/oracle/oracle.h"
#include "guest/world/native.h"
#include "inject/stack.h"

#define CONTROL "/sys/kernel/debug/kmemleak"
#define ENTRY_START "unreferenced object"
/* kmemleak passes over anything younger. */
#define LEAST_AGE MILLISECONDS(5500)
#define SCAN_DEADLINE SECONDS(600)

static kernel_address clock_at;

void kmem_start(struct hello *hello)
{
	struct error error = {
		"this kernel has no kmemleak; use 'rxefuzz kernel build --profile debug'"
	};
	int err = world_is_native() ? error_set(&error, -EPERM, "--native leaves kmemleak alone") :
		  file_set(CONTROL, "scan=off") ?:
				      kernel_symbol(NULL, "jiffies_64", &clock_at, &error);

	/* The finding's log then has each object's size, bytes and whole stack. */
	if (!err)
		file_set("/sys/module/kmemleak/parameters/verbose", "1");
	oracles_announce(hello, "kmem", err ? error.text : "");
}

bool kmem_works(void)
{
	return clock_at;
}

uint64_t kmem_clock(void)
{
	return clock_at ? kernel_read_pointer(clock_at) : 0;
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
	for (char *entry = strstr(text_str(&found), ENTRY_START), *next; entry; entry = next) {
		next = strstr(entry + 1, ENTRY_START);
		if (next)
			next[-1] = '\0';
		report_entry(&wire->report, entry);
	}
}
