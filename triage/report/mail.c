/* Messages in the form that git format-patch writes, for a person to read, sign and send. */
#include "triage/report/report.h"

#define LIST "linux-rdma@vger.kernel.org"

static void add_headers(const struct finding *finding, struct text *out)
{
	auto_text subject = { 0 };

	text_add_plain(&subject, finding->title);
	text_printf(out, "From %s Mon Sep 17 00:00:00 2001\nTo: " LIST "\nSubject: [BUG] %s",
		    finding->id,
		    streq(finding->blame, "kernel")  ? "RDMA: " :
		    streq(finding->blame, "library") ? "rdma-core: " :
						       "");
	/* A header is one line of ASCII. */
	for (const unsigned char *at = (const unsigned char *)text_str(&subject); *at; at++)
		text_printf(out, *at >= ' ' && *at <= '~' ? "%c" : "\\x%02x", *at);
	text_puts(out, "\nMIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
		       "Content-Transfer-Encoding: 8bit\n\n");
}

static void write_body(const struct report_case *file, struct text *body)
{
	text_printf(body,
		    "Hello,\n\n"
		    "rxefuzz, a fault-injection fuzzer for the RDMA stack, found this in a\n"
		    "virtual machine with a software RDMA device:\n\n  %s\n\n",
		    file->finding.title);
	case_describe(file, body);
	if (file->reproducer.length) {
		text_puts(body, "\nC reproducer (");
		case_reproducer_state(file, body);
		text_printf(body, "):\n\n%s", file->reproducer.data);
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
		add_headers(&loaded->cases[i].finding, out);
		add_body(&loaded->cases[i], out);
	}
}
