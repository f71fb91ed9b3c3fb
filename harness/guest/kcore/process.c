#include "guest/kcore/process.h"

#include "guest/kcore/types.h"
#include "guest/oracle/oracle.h"

#define MOST_TASKS 4096

static kernel_address first_task;
static size_t list_at, previous_at, pid_at, memory_at;

int process_record_start(struct error *error)
{
	if (memory_at)
		return 0;
	return kernel_symbol(NULL, "init_task", &first_task, error)				  ?:
		       kernel_offset("ib_core", "task_struct", "tasks", &list_at, error)	  ?:
		       kernel_offset("ib_core", "task_struct", "tasks.prev", &previous_at, error) ?:
		       kernel_offset("ib_core", "task_struct", "pid", &pid_at, error)		  ?:
		       kernel_offset("ib_core", "task_struct", "mm", &memory_at, error);
}

/* From the newest backwards. A process that has exited is listed until it is reaped. */
static kernel_address find_task(pid_t pid)
{
	kernel_address task = first_task;

	for (size_t i = 0; pid && i < MOST_TASKS; i++) {
		task = kernel_read_pointer(task + previous_at) - list_at;
		if (task == first_task)
			break;
		if (kernel_read_u32(task + pid_at) == (uint32_t)pid)
			return task;
	}
	return 0;
}

kernel_address process_task(void)
{
	static kernel_address task;
	static pid_t pid;

	if (pid != oracles_watched()) {
		pid = oracles_watched();
		task = find_task(pid);
	}
	return task;
}

kernel_address process_memory(void)
{
	return process_task() ? kernel_read_pointer(process_task() + memory_at) : 0;
}
