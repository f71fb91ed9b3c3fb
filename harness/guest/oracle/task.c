/* References to the process's task. One that outlasts the process keeps the task for ever. */
#include "guest/kcore/process.h"
#include "guest/kcore/types.h"
#include "guest/oracle/oracle.h"

static size_t usage_at;

static int start(struct error *error)
{
	return process_record_start(error) ?:
		       kernel_offset("ib_core", "task_struct", "usage", &usage_at, error);
}

static uint64_t references(void)
{
	return process_task() ? kernel_read_u32(process_task() + usage_at) : 0;
}

static void list(struct census *census)
{
	census_add_counted(census, "task", 0, "task", (int64_t)references() - 1);
}

ORACLE(task, .traits = ORACLE_KERNEL | ORACLE_PAST_EXIT, .start = start, .digest = references,
       .list = list);
