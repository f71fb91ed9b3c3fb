/* Finds the kernel's own bug reports in its log, and gives each a stable title. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define REPORT_FRAMES 48

struct kernel_report {
	char type[48]; /* "WARNING", "KASAN: slab-use-after-free Read" */
	char frame[96]; /* the guilty function; empty if the report has no stack */
	char title[192]; /* holds no address, pid, line or count */
	/*
	 * The functions of RDMA modules on the report's own stack, from the innermost outwards.
	 * Inlined ones are among them if the log has been through kernel_symbols_annotate().
	 */
	char stack[REPORT_FRAMES][96];
	size_t depth;
	size_t start, end; /* its lines in the log */
	bool fatal; /* an oops or a panic: the kernel cannot be used further */
	bool corrupts; /* it ran on with memory that it should not have touched */
};

/* Finds the next report at or after *offset in the log, and moves *offset past it. */
bool kernel_report_next(const char *log, size_t *offset, struct kernel_report *report);
