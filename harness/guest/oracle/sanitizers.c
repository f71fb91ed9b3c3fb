#include "guest/oracle/sanitizers.h"

#include <errno.h>

#include "base/file.h"
#include "guest/kcore/names.h"
#include "guest/oracle/oracle.h"

static int check_kasan(struct error *error)
{
	if (KERNEL_NAMES_FIND(error, KERNEL_KASAN_REPORT))
		return error_set(error, -EOPNOTSUPP, "this kernel has no KASAN" USE_DEBUG_PROFILE);
	return 0;
}

static int check_lockdep(struct error *error)
{
	static const char label[] = "debug_locks:";
	auto_text statistics = { 0 };

	if (!file_exists("/proc/lockdep_chains"))
		return error_set(error, -EOPNOTSUPP,
				 "this kernel has no lockdep" USE_DEBUG_PROFILE);

	int err = file_read("/proc/lockdep_stats", 1 << 16, &statistics, error);
	const char *line = strstr(text_str(&statistics), label);

	/* lockdep turns itself off after its first report. */
	if (line && !strtol(line + strlen(label), NULL, 10))
		return error_set(error, -EIO,
				 "lockdep has turned itself off; see the kernel's log");
	return err;
}

void sanitizers_announce(struct hello *hello)
{
	struct error error;

	oracles_announce(hello, ORACLE_KASAN, check_kasan(&error), &error);
	oracles_announce(hello, ORACLE_LOCKDEP, check_lockdep(&error), &error);
}
