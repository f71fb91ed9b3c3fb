/* References to the process's task. One that outlasts the process keeps the task for ever. */
#include "guest/kcore/process.h"
#include "guest/kcore/names.h"
#include "guest/oracle/oracle.h"

static int start(struct error *error)
{
	return process_record_start(error) ?: KERNEL_NAMES_FIND(error, KERNEL_TASK_REFS);
}

static uint64_t references(void)
{
	kernel_address task = process_task(oracles_watched());

	return task ? (uint32_t)kernel_int32(task, KERNEL_TASK_REFS) : 0;
}

static void list(struct census *census)
{
	census_add_counted(census, "task", 0, "task", (int64_t)references() - 1);
}

ORACLE(task, .traits = ORACLE_KERNEL | ORACLE_PAST_EXIT, .start = start, .digest = references,
       .list = list);
