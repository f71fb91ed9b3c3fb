#include "triage/export/faults.h"

#include <ctype.h>
#include <errno.h>

#include "base/error.h"

/* In each body, %s is the start of the real allocator's name. */
static const struct allocator {
	const char *name, *head, *real, *unless, *failure, *body;
} allocators[] = {
	{ "malloc", "void *malloc(size_t size)", "void *__libc_malloc(size_t size);", "", "NULL",
	  "\treturn %smalloc(size);" },
	{ "calloc", "void *calloc(size_t count, size_t size)",
	  "void *__libc_calloc(size_t count, size_t size);", "", "NULL",
	  "\treturn %scalloc(count, size);" },
	{ "realloc", "void *realloc(void *old, size_t size)",
	  "void *__libc_realloc(void *old, size_t size);", "size && ", "NULL",
	  "\treturn %srealloc(old, size);" },
	{ "posix_memalign", "int posix_memalign(void **block, size_t alignment, size_t size)",
	  "void *__libc_memalign(size_t alignment, size_t size);", "", "ENOMEM",
	  "\treturn (*block = %smemalign(alignment, size)) ? 0 : ENOMEM;" },
};

static const char *const headers[][2] = {
	{ " ioctl ", "<sys/ioctl.h>" },
	{ " read write ", "<unistd.h>" },
	{ " open openat ", "<fcntl.h>" },
	{ " fopen ", "<stdio.h>" },
	{ " opendir ", "<dirent.h>" },
	{ " stat fstat ", "<sys/stat.h>" },
	{ " mmap ", "<sys/mman.h>" },
	{ " poll ", "<poll.h>" },
	{ " socket bind connect setsockopt send sendto sendmsg recv recvmsg ", "<sys/socket.h>" },
};

static void add_once(struct names *names, const char *name)
{
	if (!names_contain(names, name))
		names_add(names, name);
}

static void add_all_functions(enum fault_kind kind, struct names *names)
{
	for (size_t i = 0; kind == FAULT_ALLOC && i < ARRAY_SIZE(allocators); i++)
		names_add(names, allocators[i].name);
	for (const struct wrapper_text *at = wrapper_texts; kind == FAULT_SYSCALL && at->name; at++)
		names_add(names, at->name);
}

/* The guest names the function, so it is checked before it becomes part of a program. */
static bool is_identifier(const char *name)
{
	return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

/*
 * The executor counts all functions of a kind together. Counting only those that failed needs
 * fewer wrappers, and holds on more machines. Returns the count among them.
 */
static uint32_t narrow(const struct report *report, size_t call, const struct fault *fault,
		       struct names *failed)
{
	const struct fault_point *end = report->points + report->head.point_count;
	uint32_t nth = 0;

	for (const struct fault_point *at = report->points; at < end; at++)
		if (at->call == call && at->kind == fault->kind && is_identifier(at->function) &&
		    (at->nth == fault->target || (fault->sticky && at->nth > fault->target)))
			add_once(failed, at->function);
	for (const struct fault_point *at = report->points; at < end; at++)
		nth += at->call == call && at->kind == fault->kind && at->nth <= fault->target &&
		       names_contain(failed, at->function);
	return nth;
}

static void enclose(struct text *condition, const char *opening)
{
	auto_free char *inner = xstrdup(text_str(condition));

	text_clear(condition);
	text_printf(condition, "%s%s)", opening, inner);
}

static void wrap_user(struct fault_needs *needs, const struct report *report, size_t call,
		      const struct fault *fault, struct text *condition)
{
	auto_names failed = { 0 };
	auto_text opening = { 0 };
	uint32_t nth = narrow(report, call, fault, &failed);

	/* The run crashed before it reached the fault. */
	if (!nth && report->head.ending != ENDING_NONE)
		return;
	if (!nth) {
		add_all_functions(fault->kind, &failed);
		nth = fault->target;
	}
	if (needs->has_one_fault) {
		for (size_t i = 0; i < failed.count; i++)
			names_add(&needs->functions, failed.at[i]);
		needs->only_fault = *fault;
		text_printf(&opening, "FAIL_USE(%u, ", nth);
		enclose(condition, opening.data);
		return;
	}
	text_printf(&opening, "%s(\"", fault->sticky ? "FAIL_FROM" : "FAIL");
	for (size_t i = 0; i < failed.count; i++) {
		text_printf(&opening, "%s%s", i ? " " : "", failed.at[i]);
		add_once(&needs->functions, failed.at[i]);
	}
	text_printf(&opening, "\", %u, %s, ", nth, errno_name(fault->error ?: ENOMEM));
	enclose(condition, opening.data);
}

/* Only one fault can be swept, so any further ones keep the probe's exact count. */
static void wrap_kernel(struct fault_needs *needs, const struct fault *fault,
			struct text *condition)
{
	auto_text opening = { 0 };

	if (fault->kind == FAULT_KALLOC && !needs->sweeps && !needs->prefers_probe) {
		text_puts(&opening, fault->sticky ? "FAIL_KMALLOCS(" : "FAIL_KMALLOC(");
	} else {
		text_printf(&opening, "FAIL_PROBE(%s, ",
			    fault->kind == FAULT_KALLOC ? "task" : "background");
		text_printf(&opening, needs->sweeps ? "%u" : "attempt_number", fault->target);
		text_printf(&opening, ", %d, ", !!fault->sticky);
		needs->uses_probe = true;
	}
	needs->sweeps = true;
	enclose(condition, opening.data);
}

void faults_wrap(struct fault_needs *needs, const struct transcript *transcript,
		 const struct transcript_entry *entry, struct text *condition)
{
	for (size_t i = 0; i < entry->call.fault_count; i++) {
		const struct fault *fault = &entry->call.faults[i];

		if (fault->kind == FAULT_ALLOC || fault->kind == FAULT_SYSCALL)
			wrap_user(needs, transcript->report, entry->index, fault, condition);
		else if (fault->kind == FAULT_KALLOC || fault->kind == FAULT_KWORK)
			wrap_kernel(needs, fault, condition);
	}
}

void faults_arm_packets(struct fault_needs *needs, const struct call *call, struct text *out)
{
	for (const struct fault *fault = call->faults; fault < call->faults + call->fault_count;
	     fault++) {
		const struct fault_type *type = &fault_types[fault->kind];
		const struct constant *message = constant_by_value(type->targets, fault->target);

		if (!message)
			continue;
		text_puts(out, "\t");
		for (const char *letter = type->name; *letter; letter++)
			text_printf(out, "%c", toupper((unsigned char)*letter));
		text_printf(out, "_MESSAGE(%#x /* %s */, %d);\n", fault->target, message->name,
			    !!fault->sticky);
		needs->uses_relay = true;
		needs->delays |= fault->kind == FAULT_DELAY;
	}
}

/* The condition under which a wrapper fails, which sets errno. */
static char *failing(const struct fault_needs *needs, const char *function)
{
	if (!needs->has_one_fault)
		return xasprintf("FAILS(%s)", function);
	return xasprintf("IS_COUNTED() && %s && (errno = %s)",
			 needs->only_fault.sticky ? "(countdown == 1 || --countdown == 1)" :
						    "--countdown == 1",
			 errno_name(needs->only_fault.error ?: ENOMEM));
}

static void write_allocator(const struct fault_needs *needs, const struct allocator *allocator,
			    bool guards_heap, struct unit *unit)
{
	auto_free char *condition = failing(needs, allocator->name);
	auto_text code = { 0 };

	text_printf(&code, "%s\n{\n", allocator->head);
	if (!guards_heap)
		text_printf(&code, "\textern %s\n\n", allocator->real);
	if (names_contain(&needs->functions, allocator->name))
		text_printf(&code, "\tif (%s%s)\n\t\treturn %s;\n", allocator->unless, condition,
			    allocator->failure);
	text_printf(&code, allocator->body, guards_heap ? "guarded_" : "__libc_");
	text_puts(&code, "\n}");
	unit_append_with_kit(unit, code.data);
}

static void write_system_call(const struct fault_needs *needs, const struct wrapper_text *wrapper,
			      struct unit *unit)
{
	auto_free char *condition = failing(needs, wrapper->name),
		       *word = xasprintf(" %s ", wrapper->name);
	auto_free char *code = xasprintf(
		"%s\n{\n\tif (%s)\n\t\treturn %s;\n\treturn REAL(%s)%s;\n}", wrapper->head,
		condition, wrapper->failure, wrapper->name, wrapper->arguments);
	size_t known = 0;

	unit_append_with_kit(unit, code);
	while (known < ARRAY_SIZE(headers) && !strstr(headers[known][0], word))
		known++;
	unit_include(unit, known < ARRAY_SIZE(headers) ? headers[known][1] : wrapper_headers);
}

void faults_write_wrappers(const struct fault_needs *needs, bool guards_heap, struct unit *unit)
{
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++)
		if (guards_heap || names_contain(&needs->functions, allocators[i].name))
			write_allocator(needs, &allocators[i], guards_heap, unit);
	if (guards_heap)
		unit_append_with_kit(unit, "void free(void *block)\n{\n\tguarded_free(block);\n}");
	for (const struct wrapper_text *at = wrapper_texts; at->name; at++)
		if (names_contain(&needs->functions, at->name))
			write_system_call(needs, at, unit);
}

bool faults_are_one(const struct transcript *transcript)
{
	size_t count = 0;

	for (size_t i = 0; i < transcript->count; i++)
		count += transcript->calls[i].call.fault_count;
	return count == 1;
}
