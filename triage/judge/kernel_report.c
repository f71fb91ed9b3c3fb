#include "triage/judge/kernel_report.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/util.h"
#include "scenario/kernel_user.h"

/* The kernel's longest line, with room for the functions that were inlined in a frame. */
#define LINE_LIMIT 2048U
/* For reports whose last line was lost. */
#define REPORT_LINES 1000
/* Between the opening lines of one report, such as a message and its WARNING. */
#define OPENING_GAP 8
/* Between a report and what it causes: an oops repeats its registers before it panics. */
#define SEQUEL_GAP 40

/* A report opens with lines of rising stages, and takes its type from the first. */
enum stage {
	MESSAGE, /* may stand alone */
	HEADING,
	OOPS,
	PANIC,
};

enum trait {
	PLAIN,
	FATAL,
	CORRUPTS,
	STALLS, /* an interrupt reports on the code that it has interrupted */
	WARNS, /* newer kernels print its stack by way of a WARNING */
};

#define END_OF_TRACE "^---\\[ end trace"
#define END_OF_STACK "^ *</TASK>"
#define WORDS "([A-Za-z]+(?:[ _/-]+[A-Za-z]+\\b)*)"

/* The first row that matches counts. */
static const struct format {
	const char *opening;
	const char *type; /* what the opening captures is added to it */
	const char *closing; /* its last line; NULL if it has only one */
	enum stage stage;
	enum trait trait;
} formats[] = {
	{ "^refcount_t: (underflow|addition|saturated|decrement|overflow)", "refcount: ", NULL,
	  MESSAGE, CORRUPTS },
	{ "^list_(?:add|del) (?:corruption|double add)", "list corruption", NULL, MESSAGE,
	  CORRUPTS },
	{ "^ODEBUG: ([a-z_]+ (?:not )?[a-z]+) \\(", "ODEBUG: ", NULL, MESSAGE, PLAIN },
	{ "^unregister_netdevice: waiting for ", "netdevice reference leak", NULL, MESSAGE, PLAIN },
	{ "^(?:infiniband \\S+: )?GID entry ref leak", "GID reference leak", NULL, MESSAGE, PLAIN },
	{ "^(?:ib_cm: )?cm_destroy_id_wait_timeout: ", "cm_id is still referenced when destroyed",
	  NULL, MESSAGE, PLAIN },
	{ "^infiniband \\S+: BUG: RESTRACK detected leak", "restrack resource leak", NULL, MESSAGE,
	  PLAIN },
	{ "^(?:softirq: )?huh, entered softirq ", "softirq changed the preempt count", NULL,
	  MESSAGE, PLAIN },
	{ "^kobject:? .*tried to init an initialized object", "kobject initialized twice",
	  END_OF_STACK, HEADING, PLAIN },
	{ "^kmem_cache_destroy \\S+ Slab cache still has objects", "slab cache still has objects",
	  NULL, MESSAGE, PLAIN },
	{ "^BUG \\S+ \\(.*\\): Objects remaining", "slab cache still has objects", END_OF_STACK,
	  HEADING, WARNS },
	{ "^BUG \\S+ \\(.*\\): " WORDS, "slab: ", END_OF_STACK, HEADING, WARNS },

	{ "^WARNING: (?:CPU: \\d+ PID: \\d+ at |(?:\\S+ )?at .*CPU#\\d)", "WARNING", END_OF_TRACE,
	  HEADING, PLAIN },
	{ "^WARNING: possible (?:circular|recursive|irq lock inversion)", "possible deadlock",
	  END_OF_STACK, HEADING, PLAIN },
	{ "^WARNING: \\S+-safe -> \\S+-unsafe lock order", "possible deadlock", END_OF_STACK,
	  HEADING, PLAIN },
	{ "^WARNING: (inconsistent lock state|bad unlock balance|held lock freed|"
	  "suspicious RCU usage|lock held when returning|Nested lock was not taken|"
	  "bad contention|chain_key collision)",
	  "lockdep: ", END_OF_STACK, HEADING, PLAIN },
	{ "^WARNING: .* (still has locks held)", "lockdep: ", END_OF_STACK, HEADING, PLAIN },
	{ "^\\[ BUG: (Invalid wait context)", "lockdep: ", END_OF_STACK, HEADING, PLAIN },
	{ "^INFO: trying to register (non-static key)", "lockdep: ", END_OF_STACK, HEADING, PLAIN },

	{ "^INFO: task .* blocked (?:in I/O wait )?for more than", "task hung", END_OF_STACK,
	  HEADING, PLAIN },
	{ "^(?:watchdog: )?BUG: soft lockup", "soft lockup", END_OF_STACK, HEADING, STALLS },
	{ "^(?:(?:NMI )?watchdog: )?(?:CPU\\d+: )?Watchdog detected hard LOCKUP", "hard lockup",
	  END_OF_STACK, HEADING, STALLS },
	{ "^(?:rcu: )?INFO: rcu_\\w+ (?:self-)?detected (?:expedited )?stall", "RCU stall",
	  END_OF_STACK, HEADING, STALLS },

	{ "^BUG: KASAN: ([a-z-]+)", "KASAN: ", "^={20}", HEADING, CORRUPTS },
	{ "^BUG: KFENCE: ([a-z -]+?) in ", "KFENCE: ", "^={20}", HEADING, CORRUPTS },
	{ "^BUG: KMSAN: ([a-z-]+)", "KMSAN: ", "^={20}", HEADING, PLAIN },
	{ "^BUG: KCSAN: ([a-z-]+)", "KCSAN: ", "^={20}", HEADING, PLAIN },
	{ "^UBSAN: ([a-z-]+)", "UBSAN: ", END_OF_STACK, HEADING, PLAIN },
	{ "^BUG: (?:sleeping function called|scheduling while atomic)",
	  "sleeping in atomic context", END_OF_STACK, HEADING, PLAIN },
	{ "^BUG: kernel NULL pointer", "NULL pointer dereference", END_OF_TRACE, HEADING, FATAL },
	{ "^BUG: unable to handle", "bad page fault", END_OF_TRACE, HEADING, FATAL },
	{ "^BUG: (?:\\w+ )?stack guard page", "stack overflow", END_OF_TRACE, HEADING, FATAL },
	{ "^kernel BUG at ", "kernel BUG", END_OF_TRACE, HEADING, FATAL },
	/* What follows these words is a task's name. */
	{ "^BUG: (Bad page [a-z]+)", "BUG: ", END_OF_STACK, HEADING, PLAIN },
	{ "^BUG: " WORDS, "BUG: ", END_OF_STACK, HEADING, PLAIN },

	{ "^(?:Oops: )?(general protection fault|invalid opcode|divide error|stack segment|"
	  "double fault).*\\[#\\d+\\]",
	  "", END_OF_TRACE, OOPS, FATAL },
	{ "^Oops: .*\\[#\\d+\\]", "oops", END_OF_TRACE, OOPS, FATAL },
	{ "^Kernel panic - not syncing: " WORDS "?",
	  "panic: ", "^(?:---\\[ end Kernel panic|Rebooting in)", PANIC, FATAL },
};

enum pattern {
	PREFIX,
	BANNER,
	FRAME,
	INLINED,
	STACK_END,
	ACCESS,
	TRACKER,
	FURTHER_STACK,
	INTERRUPT,
	CONSEQUENCE,
	RDMA_MODULE,
	MACHINERY,
	PATTERNS,
};

static const char *const patterns[PATTERNS] = {
	/* A /dev/kmsg record or a level; a time, which may follow a program's output; a caller. */
	[PREFIX] = "^(?:\\d+,\\d+,\\d+,[^;]*;|<\\d+>)?(?:[^[]*\\[ *\\d+\\.\\d{6}\\])?"
		   "(?:\\[ *[TC]\\d+\\])? ?",
	[BANNER] = "^(?:-+\\[ cut here \\]|={20})",
	/* The unwinder's guesses begin with "? ", and so do not match. */
	[FRAME] = "^(?: *|RIP: \\w+:|WARNING: .*? |BUG: KASAN: .*? )([A-Za-z_]\\w*)[\\w.]*"
		  "\\+0x[0-9a-f]+/0x[0-9a-f]+(?: \\[(\\w+))?",
	[INLINED] = " in (\\w+), inlined at ",
	[STACK_END] = "^(?: *</TASK>|(?i:allocated|freed) by task|ref_tracker: |leaked reference)",
	[ACCESS] = "^(Read|Write) of size",
	[TRACKER] = "^(?:ref_tracker: |leaked reference)",
	[FURTHER_STACK] =
		"^(?:rcu: Stack dump|rcu: \\w+ kthread|Sending NMI|INFO: task .* blocked on )",
	[INTERRUPT] = "^ *asm_(?:sysvec_|common_interrupt)",
	[CONSEQUENCE] = "panic_on_|hung_task|softlockup|RCU Stall|Fatal exception",
	[RDMA_MODULE] = "^(?:(?:ib|iw|rdma)_|siw$)",
	[MACHINERY] =
		"^_*(?:dump_stack|show_|print_|report_|warn|v?panic|check_panic|die|oops_|"
		"handle_bug|exc_|asm_|sysvec_|do_trap|do_error_trap|page_fault_oops|kasan_|asan_|"
		"ubsan_|check_(?:noncircular|prev|deadlock|irq|slab)|validate_chain|mark_lock|"
		"lock_(?:acquire|release)|lockdep_|register_lock_class|debug_|refcount_|list_\\w+_valid|"
		"might_|schedule|preempt_schedule|wait_for_co|mutex_|raw_(?:spin|read|write)_|"
		"down_|rwsem_|rcu_|nmi_|watchdog|slab_(?:err|bug|free)|object_err|k?v?free$|"
		"kmem_cache_|mem(?:cpy|set|move)$|ref_tracker_|rxefuzz_|kthread$|ret_from_fork)",
};

struct line {
	size_t start, next;
	const char *text; /* without prefix and line end */
	size_t length;
};

struct parser {
	const char *log;
	pcre2_code *openings[ARRAY_SIZE(formats)];
	pcre2_code *patterns[PATTERNS];
	pcre2_match_data *match;
};

static pcre2_code *compile(const char *pattern)
{
	PCRE2_SIZE position;
	int reason;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &reason,
					 &position, NULL);

	/* The patterns are constants, so this is a lack of memory. */
	if (!code)
		abort();
	return code;
}

static void code_free(pcre2_code **code)
{
	pcre2_code_free(*code);
}

static void parser_init(struct parser *parser, const char *log)
{
	parser->log = log;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		parser->openings[i] = compile(formats[i].opening);
	for (size_t i = 0; i < PATTERNS; i++)
		parser->patterns[i] = compile(patterns[i]);
	parser->match = pcre2_match_data_create(3, NULL);
	if (!parser->match)
		abort();
}

static void parser_free(struct parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		pcre2_code_free(parser->openings[i]);
	for (size_t i = 0; i < PATTERNS; i++)
		pcre2_code_free(parser->patterns[i]);
	pcre2_match_data_free(parser->match);
}

static bool search(struct parser *parser, const pcre2_code *code, const char *text, size_t length)
{
	return pcre2_match(code, (PCRE2_SPTR)text, length, 0, 0, parser->match, NULL) > 0;
}

static bool line_is(struct parser *parser, enum pattern pattern, const struct line *line)
{
	return search(parser, parser->patterns[pattern], line->text, line->length);
}

static bool name_is(struct parser *parser, enum pattern pattern, const char *name)
{
	return search(parser, parser->patterns[pattern], name, strlen(name));
}

/* Appends a group of the last match, which was on @line. */
static void add_capture(struct parser *parser, const struct line *line, uint32_t group, char *field,
			size_t size)
{
	const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(parser->match);
	size_t used = strlen(field), length;

	if (pcre2_substring_length_bynumber(parser->match, group, &length) == 0)
		format_into(field + used, size - used, "%.*s", (int)length,
			    line->text + bounds[2 * group]);
}

static bool read_line(struct parser *parser, size_t offset, struct line *line)
{
	const char *text = parser->log + offset;
	size_t length = strcspn(text, "\n");

	if (!*text)
		return false;
	line->start = offset;
	line->next = offset + length + (text[length] == '\n');
	for (; *text == '\r'; length--)
		text++;
	length = MIN(length, LINE_LIMIT);

	size_t prefix = search(parser, parser->patterns[PREFIX], text, length) ?
				pcre2_get_ovector_pointer(parser->match)[1] :
				0;

	line->text = text + prefix;
	line->length = length - prefix;
	return true;
}

static bool line_starts(const struct line *line, const char *prefix)
{
	return line->length >= strlen(prefix) && starts_with(line->text, prefix);
}

static const struct format *format_of(struct parser *parser, const struct line *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (search(parser, parser->openings[i], line->text, line->length))
			return &formats[i];
	return NULL;
}

/* The first line within @lines of @offset that opens a report. */
static const struct format *find_opening(struct parser *parser, size_t offset, size_t lines,
					 struct line *line)
{
	for (; lines && read_line(parser, offset, line); lines--, offset = line->next) {
		const struct format *format = format_of(parser, line);

		if (format)
			return format;
	}
	return NULL;
}

/* Where the report that opens at @opening starts: at its banner, if it has one just above. */
static size_t find_start(struct parser *parser, size_t from, const struct line *opening)
{
	size_t offset = opening->start;
	struct line line;

	for (int i = 0; i < OPENING_GAP / 2 && offset > from; i++) {
		const char *previous = memrchr(parser->log + from, '\n', offset - from - 1);

		offset = previous ? (size_t)(previous - parser->log) + 1 : from;
		if (read_line(parser, offset, &line) && line_is(parser, BANNER, &line))
			return offset;
	}
	return opening->start;
}

/* Whether @line, which could open a report of the format @next, continues the current one. */
static bool is_nested(struct parser *parser, const struct format *format, size_t from,
		      const struct format *next, const struct line *line)
{
	if (next->stage <= format->stage || next->stage == PANIC)
		return false;
	if (format->stage != MESSAGE)
		return format->trait == FATAL;
	/* WARN() prints its banner above the message; a message and BUG() have it in between. */
	return next->trait == FATAL ||
	       (streq(next->type, "WARNING") && find_start(parser, from, line) == line->start);
}

/* A message that stands alone may list who holds the references. */
static size_t skip_holders(struct parser *parser, size_t offset)
{
	struct line line;

	while (read_line(parser, offset, &line) && !format_of(parser, &line) &&
	       (line_is(parser, TRACKER, &line) || line_is(parser, FRAME, &line)))
		offset = line.next;
	return offset;
}

static bool has_further_stack(struct parser *parser, size_t offset)
{
	struct line line;

	return read_line(parser, offset, &line) && line_is(parser, FURTHER_STACK, &line);
}

static size_t skip_body(struct parser *parser, const struct format *format, size_t from)
{
	AUTO(code_free) pcre2_code *closing = compile(format->closing);
	size_t offset = from;
	struct line line;

	for (int i = 0; i < REPORT_LINES && read_line(parser, offset, &line); i++) {
		if (search(parser, closing, line.text, line.length) &&
		    !has_further_stack(parser, line.next))
			return line.next;

		const struct format *next = format_of(parser, &line);

		if (next && !(format->trait == WARNS && streq(next->type, "WARNING")))
			return find_start(parser, from, &line);
		offset = line.next;
	}
	return offset;
}

/* Moves the report's end, which is just past an opening line of @format, past all the rest. */
static void extend(struct parser *parser, const struct format *format, struct kernel_report *report)
{
	const struct format *next;
	struct line line;

	report->fatal |= format->trait == FATAL;
	report->corrupts |= format->trait == CORRUPTS;
	while ((next = find_opening(parser, report->end, OPENING_GAP, &line)) &&
	       is_nested(parser, format, report->end, next, &line)) {
		format = next;
		report->fatal |= format->trait == FATAL;
		report->end = line.next;
	}
	report->end = format->closing ? skip_body(parser, format, report->end) :
					skip_holders(parser, report->end);
}

/* The panic that a report causes, or the message that sums it up, is no second bug. */
static void add_sequel(struct parser *parser, const struct format *format,
		       struct kernel_report *report)
{
	struct line line;
	const struct format *next = find_opening(parser, report->end, SEQUEL_GAP, &line);

	if (!next)
		return;

	bool caused =
		next->stage == PANIC && (report->fatal || line_is(parser, CONSEQUENCE, &line));
	bool sums_up = next->stage < format->stage && streq(next->type, format->type);

	if (caused || sums_up) {
		report->end = line.next;
		extend(parser, next, report);
	}
}

static void name_type(struct parser *parser, const struct format *format,
		      const struct line *opening, struct kernel_report *report)
{
	char *type = report->type;
	struct line line;

	SET_TEXT(report->type, "%s", format->type);
	if (search(parser, parser->openings[format - formats], opening->text, opening->length))
		add_capture(parser, opening, 1, type, sizeof(report->type));
	if (read_line(parser, opening->next, &line) && line_is(parser, ACCESS, &line)) {
		format_into(type + strlen(type), sizeof(report->type) - strlen(type), " ");
		add_capture(parser, &line, 1, type, sizeof(report->type));
	}
	for (size_t length = strlen(type); length && strchr(": ", type[length - 1]);)
		type[--length] = '\0';
}

static void push_frame(struct kernel_report *report, const char *function)
{
	if (report->depth == REPORT_FRAMES)
		return;
	SET_TEXT(report->stack[report->depth], "%s", function);
	report->depth++;
}

/* Adds a frame to the stack, after the functions that its line says were inlined there. */
static void add_to_stack(struct parser *parser, struct line line, const char *function,
			 struct kernel_report *report)
{
	/* A report names the innermost frame in its heading, its registers and its trace. */
	if (report->depth && streq(report->stack[report->depth - 1], function))
		return;
	while (line_is(parser, INLINED, &line)) {
		size_t end = pcre2_get_ovector_pointer(parser->match)[1];
		char inlined[sizeof(report->frame)] = "";

		add_capture(parser, &line, 1, inlined, sizeof(inlined));
		push_frame(report, inlined);
		line.text += end;
		line.length -= end;
	}
	push_frame(report, function);
}

/* Sets the stack and the guilty frame: the first of an RDMA module, or else the first of note. */
static void read_frames(struct parser *parser, const struct format *format,
			struct kernel_report *report)
{
	bool is_complete = false, is_interrupted = false;
	struct line line;

	for (size_t at = report->start; at < report->end && read_line(parser, at, &line);
	     at = line.next) {
		char function[sizeof(report->frame)] = "", module[64] = "";

		/* Lockdep lists the history of the locks before the stack that trips over them. */
		if (line_starts(&line, "stack backtrace:")) {
			report->frame[0] = '\0';
			report->depth = 0;
			is_complete = is_interrupted = false;
		}
		/* The code that an interrupt happened to stop differs from run to run. */
		if (line_is(parser, INTERRUPT, &line))
			is_interrupted = format->trait != STALLS;
		else if (line_starts(&line, "</TASK>"))
			is_interrupted = false;
		is_complete |= report->depth && line_is(parser, STACK_END, &line);
		if (is_complete || is_interrupted || !line_is(parser, FRAME, &line))
			continue;
		add_capture(parser, &line, 1, function, sizeof(function));
		add_capture(parser, &line, 2, module, sizeof(module));

		bool in_rdma =
			name_is(parser, RDMA_MODULE, module) || kernel_users_have_module(module);

		if (in_rdma ? !report->depth :
			      !*report->frame && !name_is(parser, MACHINERY, function))
			SET_TEXT(report->frame, "%s", function);
		if (in_rdma)
			add_to_stack(parser, line, function, report);
	}
}

bool kernel_report_next(const char *log, size_t *offset, struct kernel_report *report)
{
	/* Most iterations log nothing, and should not pay for compiling patterns. */
	if (!log[*offset])
		return false;

	AUTO(parser_free) struct parser parser;
	struct line line;

	parser_init(&parser, log);

	const struct format *format = find_opening(&parser, *offset, SIZE_MAX, &line);

	if (!format)
		return false;
	*report = (struct kernel_report){ .start = find_start(&parser, *offset, &line),
					  .end = line.next };
	extend(&parser, format, report);
	add_sequel(&parser, format, report);
	name_type(&parser, format, &line, report);
	read_frames(&parser, format, report);
	SET_TEXT(report->title, "%s%s%s", report->type, *report->frame ? " in " : "",
		 report->frame);
	*offset = report->end;
	return true;
}
