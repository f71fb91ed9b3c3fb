#include "guest/kcore/process.h"

#include "guest/kcore/names.h"

#define MOST_TASKS 4096

int process_record_start(struct error *error)
{
	return KERNEL_NAMES_FIND(error, KERNEL_INIT_TASK, KERNEL_TASK_LIST, KERNEL_TASK_PREVIOUS,
				 KERNEL_TASK_PID, KERNEL_TASK_MM);
}

/* Searches from the newest task. A process that has exited is listed until it is reaped. */
static kernel_address find_task(pid_t pid)
{
	kernel_address first_task = kernel_symbol(KERNEL_INIT_TASK), task = first_task;

	for (size_t i = 0; pid && i < MOST_TASKS; i++) {
		task = kernel_read_pointer(task + kernel_offset(KERNEL_TASK_PREVIOUS)) -
		       kernel_offset(KERNEL_TASK_LIST);
		if (task == first_task)
			break;
		if (kernel_int32(task, KERNEL_TASK_PID) == pid)
			return task;
	}
	return 0;
}

kernel_address process_task(pid_t pid)
{
	static kernel_address task;
	static pid_t task_pid;

	if (pid != task_pid) {
		task_pid = pid;
		task = find_task(pid);
	}
	return task;
}

kernel_address process_memory(pid_t pid)
{
	kernel_address task = process_task(pid);

	return task ? kernel_read_pointer(task + kernel_offset(KERNEL_TASK_MM)) : 0;
}
