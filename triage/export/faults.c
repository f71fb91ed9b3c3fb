#include "triage/export/faults.h"

#include <ctype.h>
#include <errno.h>

#define SYSCALL_SOURCE "inject/syscall.c"

/* In each body, the first %s is the condition of the fault, and the second names the allocator. */
static const struct allocator {
	const char *name, *head, *real, *body;
} allocators[] = {
	{ "malloc", "void *malloc(size_t size)", "void *__libc_malloc(size_t size);",
	  "\treturn %s ? NULL : %smalloc(size);" },
	{ "calloc", "void *calloc(size_t count, size_t size)",
	  "void *__libc_calloc(size_t count, size_t size);",
	  "\treturn %s ? NULL : %scalloc(count, size);" },
	{ "realloc", "void *realloc(void *old, size_t size)",
	  "void *__libc_realloc(void *old, size_t size);",
	  "\treturn size && %s ? NULL : %srealloc(old, size);" },
	{ "posix_memalign", "int posix_memalign(void **block, size_t alignment, size_t size)",
	  "void *__libc_memalign(size_t alignment, size_t size);",
	  "\t*block = %s ? NULL : %smemalign(alignment, size);\n\treturn *block ? 0 : ENOMEM;" },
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

/* WRAP or WRAP_COMMAND(type, name, failure, (parameters), (arguments)...) at a line's start. */
static bool is_wrap(const struct token *token)
{
	return token->newlines && token_is_among(token, " WRAP WRAP_COMMAND ") &&
	       token_is(token + 1, "(");
}

static void add_all_functions(enum fault_kind kind, struct names *names)
{
	auto_sources sources = sources_index(carried_sources);

	for (size_t i = 0; kind == FAULT_ALLOC && i < ARRAY_SIZE(allocators); i++)
		names_add(names, allocators[i].name);
	for_each_token(token, sources_file(&sources, SYSCALL_SOURCE)->all) {
		if (kind == FAULT_SYSCALL && is_wrap(token)) {
			auto_free char *name = token_string(token_argument(token + 1, 1).begin);

			names_add(names, name);
		}
	}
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

static void write_allocator(const struct allocator *allocator, bool fails, bool guards_heap,
			    struct unit *unit)
{
	auto_free char *condition = fails ? xasprintf("FAILS(%s)", allocator->name) : xstrdup("0");
	auto_text code = { 0 };

	if (!guards_heap)
		text_printf(&code, "%s\n\n", allocator->real);
	text_printf(&code, "%s\n{\n", allocator->head);
	text_printf(&code, allocator->body, condition, guards_heap ? "guarded_" : "__libc_");
	text_puts(&code, "\n}");
	unit_append_with_kit(unit, code.data);
}

static void write_system_call(const struct source_file *source, const struct token *list,
			      struct unit *unit)
{
	const struct token *name = token_argument(list, 1).begin;
	struct span type = token_argument(list, 0);
	auto_free char *function = token_string(name);
	auto_text code = { 0 };
	size_t known = 0;

	span_add_flat(type, &code);
	text_printf(&code, "%s%s", token_is(type.end - 1, "*") ? "" : " ", function);
	span_add_flat(token_argument(list, 3), &code);
	text_printf(&code, "\n{\n\treturn FAILS(%s) ? ", function);
	span_add_flat(token_argument(list, 2), &code);
	text_printf(&code, " : REAL(%s)", function);
	span_add_flat(token_argument(list, 4), &code);
	text_puts(&code, ";\n}");
	unit_append_with_kit(unit, code.data);

	while (known < ARRAY_SIZE(headers) && !token_is_among(name, headers[known][0]))
		known++;
	if (known < ARRAY_SIZE(headers))
		unit_include(unit, headers[known][1]);
	else
		sources_add_headers(unit->sources, source, &unit->headers);
}

void faults_write_wrappers(const struct fault_needs *needs, bool guards_heap, struct unit *unit)
{
	const struct source_file *source = sources_file(unit->sources, SYSCALL_SOURCE);

	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		bool fails = names_contain(&needs->functions, allocators[i].name);

		if (fails || guards_heap)
			write_allocator(&allocators[i], fails, guards_heap, unit);
	}
	if (guards_heap)
		unit_append_with_kit(unit, "void free(void *block)\n{\n\tguarded_free(block);\n}");
	for_each_token(token, source->all)
		for (size_t i = 0; is_wrap(token) && i < needs->functions.count; i++)
			if (token_is(token_argument(token + 1, 1).begin, needs->functions.at[i]))
				write_system_call(source, token + 1, unit);
}
