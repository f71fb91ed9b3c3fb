/* Messages in the form that git format-patch writes, for a person to read, sign and send. */
#include "triage/report/report.h"

#include "triage/report/conditions.h"

#define LIST "linux-rdma@vger.kernel.org"
#define SECURITY_TEAM "security@kernel.org"

/* The prefixes that the subsystem's commits have, by how a function's name starts. */
static const char *const prefixes[][2] = {
	{ "rxe", "RDMA/rxe" },	      { "siw", "RDMA/siw" },	  { "rtrs", "RDMA/rtrs" },
	{ "rnbd", "block/rnbd" },     { "ucma_", "RDMA/ucma" },	  { "cma_", "RDMA/cma" },
	{ "cm_", "RDMA/cm" },	      { "iw_cm_", "RDMA/iwcm" },  { "ib_uverbs_", "RDMA/uverbs" },
	{ "uverbs_", "RDMA/uverbs" }, { "uapi_", "RDMA/uverbs" },
};

static const char *prefix_of_name(const char *name)
{
	name += strspn(name, "_");
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i][0]))
			return prefixes[i][1];
	return NULL;
}

static const char *prefix_of_stack(const json_t *stack)
{
	const char *prefix = NULL;

	for (size_t i = 0; !prefix && i < json_array_size(stack); i++)
		prefix = prefix_of_name(json_string_value(json_array_get(stack, i)) ?: "");
	return prefix;
}

static const char *prefix_of(const struct report_case *file)
{
	const struct finding *finding = &file->finding;
	const json_t *fault = json_array_get(json_object_get(file->evidence, "faults"), 0);

	if (!streq(finding->blame, "kernel"))
		return streq(finding->blame, "library") ? "rdma-core" : NULL;
	return prefix_of_stack(json_object_get(finding->facts, "frames"))	 ?:
		       prefix_of_stack(json_object_get(file->evidence, "stack")) ?:
		       prefix_of_stack(json_object_get(fault, "stack"))		 ?:
		       prefix_of_name(json_text(finding->facts, "frame"))	 ?:
		       prefix_of_name(finding->title)				 ?:
										   "RDMA";
}

static bool tells_of_corruption(const char *title)
{
	static const char *const signs[] = {
		"KASAN: ",	"KFENCE: ",	"refcount: ",	  "list corruption",
		"slab: ",	"UBSAN: array", "bad page fault", "general protection fault",
		"BUG: Bad page"
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (starts_with(title, signs[i]))
			return !starts_with(title, "KASAN: null-ptr-deref");
	return false;
}

/* security-bugs.rst asks to err on the side of a private report. */
static bool is_sensitive(const struct report_case *file)
{
	bool corrupts = tells_of_corruption(file->finding.title);
	const json_t *symptom;
	size_t i;

	json_array_foreach(json_object_get(file->finding.facts, "symptoms"), i, symptom)
		corrupts |= tells_of_corruption(json_text(symptom, "title"));
	return corrupts && streq(file->finding.blame, "kernel") && !case_needs_root(file);
}

static void add_headers(const struct report_case *file, struct text *out)
{
	const char *prefix = prefix_of(file);
	auto_text subject = { 0 };

	text_add_plain(&subject, file->finding.title);
	text_printf(out, "From %s Mon Sep 17 00:00:00 2001\n", file->finding.id);
	/* A bug of the user's own program has no prefix, and no list is to hear of it. */
	if (prefix)
		text_puts(out, is_sensitive(file) ? "Cc: " SECURITY_TEAM "\n" : "To: " LIST "\n");
	text_printf(out, "Subject: [BUG] %s%s", prefix ?: "", prefix ? ": " : "");
	/* A header is one line of ASCII. */
	for (const unsigned char *at = (const unsigned char *)text_str(&subject); *at; at++)
		text_printf(out, *at >= ' ' && *at <= '~' ? "%c" : "\\x%02x", *at);
	text_puts(out, "\nMIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
		       "Content-Transfer-Encoding: 8bit\n\n");
}

static void add_list(const char *name, const json_t *list, const char *separator, struct text *out)
{
	const json_t *item;
	size_t i;

	json_array_foreach(list, i, item)
		text_printf(out, "%s%s", i ? separator : name, json_string_value(item) ?: "");
	text_puts(out, json_array_size(list) ? "\n" : "");
}

/* A distribution's release says nothing to a maintainer. Debian's banner has the upstream version.
 */
static void describe_kernel(const json_t *facts, struct text *out)
{
	const json_t *build = json_object_get(facts, "build");
	const char *debian = strstr(json_text(build, "banner"), "Debian ");
	const char *version = debian ? debian + strlen("Debian ") :
				       json_text(json_object_get(facts, "versions"), "kernel");
	size_t length = strspn(version, "0123456789.");

	if (length && strchr("-~", version[length]) && version[length] &&
	    starts_with(version + length + 1, "rc"))
		length += 3 + strspn(version + length + 3, "0123456789");
	if (length)
		text_printf(out, "Upstream version: %.*s%s%s%s\n", (int)length, version,
			    *json_text(build, "commit") ? ", from a tree at " : "",
			    json_text(build, "commit"), debian ? ", with Debian's patches" : "");
	add_list("Patches on top: ", json_object_get(build, "patches"), ", ", out);
	if (*json_text(build, "profile"))
		text_printf(out, "Configuration: rxefuzz's %s profile\n",
			    json_text(build, "profile"));
	add_list("Further options from: ", json_object_get(build, "configs"), ", ", out);
	add_list("Options of the run: ", json_object_get(facts, "options"), " ", out);
}

static void write_body(const struct report_case *file, struct text *body)
{
	struct report_case shown = *file;

	if (is_sensitive(file)) {
		text_puts(
			body,
			"[Before sending: an ordinary user may be able to corrupt kernel memory with this.\n"
			"Documentation/process/security-bugs.rst asks you to address it to the maintainers\n"
			"that 'scripts/get_maintainer.pl --no-l --no-r FILE' names, and to no public list.]\n\n");
		shown.scenario_name = NULL;
		shown.reproducer.length = 0;
		shown.evidence = NULL;
	}
	text_printf(body,
		    "Hello,\n\n"
		    "rxefuzz, a fault-injection fuzzer for the RDMA stack, found this in a\n"
		    "virtual machine with a software RDMA device:\n\n  %s\n\n",
		    file->finding.title);
	describe_kernel(file->finding.facts, body);
	case_describe_conditions(file, body);
	add_list("Call chain, with inlined functions:\n  ",
		 json_object_get(file->finding.facts, "frames"), "\n  ", body);
	text_puts(body, "\n");
	case_describe(&shown, body);
	if (shown.reproducer.length) {
		text_puts(body, "\nC reproducer (");
		case_reproducer_state(file, body);
		text_printf(body, "):\n\n%s", file->reproducer.data);
	} else if (is_sensitive(file) && file->scenario_name) {
		text_puts(body, "\nA reproducer is available on request.\n");
	}
	text_printf(body, "\nFinding id: %s\n", file->finding.id);
}

static void add_body(const struct report_case *file, struct text *out)
{
	auto_text body = { 0 };

	write_body(file, &body);
	/* In an mbox, a line that starts with "From " would begin a new message. */
	for (char *rest = body.data, *line; (line = strsep(&rest, "\n"));) {
		text_puts(out, starts_with(line, "From ") ? ">" : "");
		text_add_plain(out, line);
		text_puts(out, "\n");
	}
}

void report_mail(const struct report_data *loaded, struct text *out)
{
	for (size_t i = 0; i < loaded->count; i++) {
		if (loaded->cases[i].finding.known)
			continue;
		add_headers(&loaded->cases[i], out);
		add_body(&loaded->cases[i], out);
	}
}
