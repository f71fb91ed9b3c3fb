#include "guest/cover/tracer.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <traceevent/kbuffer.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/file.h"
#include "guest/world/module.h"
#include "guest/world/native.h"
#include "guest/world/probe.h"
#include "wire/service.h"

#define TRACING "/sys/kernel/tracing/"
/* Reloading a module drops its functions from the filter, so the filter is set again. */
#define REFRESH_EVERY SECONDS(30)
/* Tracing this many events of known functions costs as much as setting a new filter. */
#define MOST_IDLE_EVENTS 30000
/* Reading one page of the buffer costs as much as tracing this many events. */
#define EVENTS_A_PAGE 500
#define PAGE 4096

static struct module {
	/* The numbers that ftrace gives to its functions, in the order of their addresses. */
	size_t first, count;
	uint64_t base;
	/* From the host, in the same order. */
	uint32_t *places;
	size_t place_count;
} modules[MODULE_UNITS];

static struct text load_order;
static struct kbuffer *parser;
static int buffer = -1;
static micros next_refresh;
static size_t idle_events;

static struct module *module_named(const char *name, size_t length)
{
	ssize_t unit = module_unit(name, length);

	return unit < 0 ? NULL : &modules[unit];
}

/* ftrace's filter takes numbers thousands of times faster than names. Finding them is slow. */
static void number_functions(void)
{
	auto_text list = { 0 };
	struct error ignored;
	size_t number = 1;

	for (size_t i = 0; i < MODULE_UNITS; i++)
		modules[i].count = 0;
	file_read(TRACING "available_filter_functions", 64 << 20, &list, &ignored);
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n")); number++) {
		const char *name = strchr(line, '[');
		struct module *module =
			name ? module_named(name + 1, strcspn(name + 1, "]")) : NULL;

		if (module && !module->count++)
			module->first = number;
	}
}

static void locate_modules(void)
{
	auto_text list = { 0 }, order = { 0 };
	struct error ignored;

	file_read("/proc/modules", 1 << 20, &list, &ignored);
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n"));) {
		size_t length = strcspn(line, " ");
		struct module *module = module_named(line, length);

		text_add(&order, line, length);
		if (module)
			module->base = strtoull(strstr(line, " 0x") ?: "0", NULL, 16);
	}
	if (streq(text_str(&order), text_str(&load_order)))
		return;
	text_clear(&load_order);
	text_puts(&load_order, text_str(&order));
	number_functions();
}

/* The tracer cannot be changed while its buffer is open. */
static void stop_tracing(void)
{
	close_indirect(&buffer);
	file_set(TRACING "current_tracer", "nop");
}

static void refresh(void)
{
	auto_text filter = { 0 };

	locate_modules();
	for (const struct module *module = modules; module < modules + MODULE_UNITS; module++)
		for (size_t i = 0; module->count == module->place_count && i < module->count; i++)
			if (module->places[i] & PLACE_WANTED)
				text_printf(&filter, "%zu\n", module->first + i);

	int fd = open(TRACING "set_ftrace_filter", O_WRONLY | O_TRUNC | O_CLOEXEC);
	bool is_set = fd >= 0 && filter.length && !file_write_fd(fd, filter.data, filter.length);

	/* An empty filter would let the whole kernel through. */
	if (!is_set)
		stop_tracing();
	close_indirect(&fd);
	if (is_set && buffer < 0 && !file_set(TRACING "current_tracer", "function"))
		buffer = open(TRACING "per_cpu/cpu0/trace_pipe_raw",
			      O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	idle_events = 0;
	next_refresh = deadline_in(REFRESH_EVERY);
}

static int compare_places(const void *key, const void *member)
{
	return (int)place_offset(*(const uint32_t *)key) -
	       (int)place_offset(*(const uint32_t *)member);
}

static void note_call(struct wire *wire, uint64_t address)
{
	const struct module *module = NULL;

	idle_events++;
	for (const struct module *at = modules; at < modules + MODULE_UNITS; at++)
		if (at->base <= address && at->place_count && (!module || at->base > module->base))
			module = at;
	if (!module || address - module->base >= PROBE_MODULE_SPAN)
		return;

	uint32_t offset = (uint32_t)(address - module->base);
	uint32_t *place = bsearch(&offset, module->places, module->place_count, sizeof(offset),
				  compare_places);

	if (place && (*place & PLACE_WANTED)) {
		*place &= ~PLACE_WANTED;
		place_log_add(&wire->reached, *place);
	}
}

int tracer_fd(void)
{
	return buffer;
}

void tracer_collect(struct wire *wire)
{
	struct function_event {
		uint64_t common, address;
	} __attribute__((packed));
	static uint64_t page[PAGE / sizeof(uint64_t)];
	unsigned long long time;

	if (buffer < 0)
		return;
	while (read(buffer, page, sizeof(page)) > 0 && !kbuffer_load_subbuffer(parser, page)) {
		idle_events += EVENTS_A_PAGE;
		for (const struct function_event *event = kbuffer_read_event(parser, &time); event;
		     event = kbuffer_next_event(parser, &time))
			note_call(wire, event->address);
	}
	if (idle_events > MOST_IDLE_EVENTS || deadline_passed(next_refresh))
		refresh();
}

static int start(struct wire *wire MAYBE_UNUSED, struct error *error MAYBE_UNUSED)
{
	if (probe_area() || world_is_native() || mount("tracefs", TRACING, "tracefs", 0, NULL) ||
	    file_set(TRACING "buffer_size_kb", "1024") || file_set(TRACING "buffer_percent", "0"))
		return 0;
	parser = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	locate_modules();
	return 0;
}

static void serve(struct wire *wire)
{
	if (!parser)
		return;
	for (size_t i = 0; i < MODULE_UNITS; i++)
		modules[i].place_count = 0;
	for (size_t i = 0; i < wire->request.count; i++) {
		struct module *module = &modules[place_unit(wire->request.places[i])];

		*APPEND(module->places, module->place_count) = wire->request.places[i];
	}
	refresh();
}

SERVICE(tracer, .start = start, .serve = serve);
