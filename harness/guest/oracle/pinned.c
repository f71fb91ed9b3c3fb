/* Pinned pages: the process's own while it lives, and the whole guest's after that. */
#include <errno.h>

#include "base/file.h"
#include "guest/kcore/process.h"
#include "guest/kcore/names.h"
#include "guest/oracle/oracle.h"

static int64_t statistic(const struct text *text, const char *name)
{
	const char *found = strstr(text_str(text), name);

	return found ? strtoll(found + strlen(name), NULL, 10) : -1;
}

/* -1 if the kernel does not say. */
static int64_t pinned_in_guest(void)
{
	auto_text text = { 0 };
	struct error ignored;

	/* Folds the per-CPU counters into the totals. */
	file_set("/proc/sys/vm/stat_refresh", "1");
	file_read("/proc/vmstat", 1 << 16, &text, &ignored);

	int64_t acquired = statistic(&text, "nr_foll_pin_acquired ");

	return acquired < 0 ? -1 : acquired - statistic(&text, "nr_foll_pin_released ");
}

static int start(struct error *error)
{
	if (pinned_in_guest() < 0)
		return error_set(error, -ENOENT, "/proc/vmstat does not count pinned pages");
	return process_record_start(error) ?: KERNEL_NAMES_FIND(error, KERNEL_MM_PINNED);
}

static uint64_t pinned(void)
{
	kernel_address memory = process_memory(oracles_watched());

	return memory ? kernel_read_pointer(memory + kernel_offset(KERNEL_MM_PINNED)) :
			(uint64_t)pinned_in_guest();
}

static void list(struct census *census)
{
	census_add_counted(census, "pinned", 0, "page", (int64_t)pinned());
}

ORACLE(pinned, .traits = ORACLE_KERNEL | ORACLE_PAST_EXIT, .start = start, .digest = pinned,
       .list = list);
