#include "cli/repro_print.h"

#include <errno.h>

#include "cli/result.h"
#include "host/symbols/kernel_symbols.h"
#include "scenario/print.h"
#include "triage/judge/site.h"

static void print_call(const struct scenario *scenario, const struct report *report, size_t index,
		       const char *came)
{
	const struct call *call = &scenario->calls[index];
	const struct call_result *result = &report->calls[index];
	auto_text text = { 0 };

	text_printf(&text, "%5u  %-12s ", call->line,
		    result->status == CALL_NOT_REACHED ? "-" : call_result_name(result));
	call_print(scenario, call, &text);
	if (*came && result->error == ENOMSG)
		text_printf(&text, "  # came: %s", came);
	for (size_t i = 0; i < report->head.fired_count; i++)
		if (report->fired[i].point.call == index)
			text_printf(&text, "  # fired: %s", site_of_fault(&report->fired[i]).text);
	print_plain(stdout, "%s\n", text.data);
}

void repro_print_verdict(const struct scenario *scenario, const struct verdict *verdict,
			 const json_t *result, const char *kernel_dir)
{
	const json_t *calls = json_object_get(result, "calls");
	const char *reason = json_text(result, "reason");
	auto_text log = { 0 };

	for (size_t i = 0; i < scenario->count; i++)
		print_call(scenario, verdict->report, i,
			   json_text(json_array_get(calls, i), "came"));
	if (verdict_blames_kernel(verdict) && verdict->log.length) {
		kernel_symbols_annotate(kernel_dir, verdict->log.data, &log);
		print_plain(stdout, "\n%s", text_str(&log));
	}
	result_print_findings(stdout, &verdict->findings);
	print_plain(stdout, "%s%s: %s%s%s", verdict->findings.count ? "\n" : "",
		    json_text(result, "input"), json_text(result, "verdict"), *reason ? ": " : "",
		    reason);
	if (verdict->untested_runs && verdict->runs > 1)
		printf(" (%u of %u runs proved nothing)", verdict->untested_runs, verdict->runs);
	putchar('\n');
	fflush(stdout);
}

struct label {
	char text[256];
};

/* The option's value with the version that it turned out to be. */
static struct label label_of(const json_t *target, const char *part)
{
	const char *version = json_text(json_object_get(target, "versions"), part);
	struct label label;

	SET_TEXT(label.text, "%s%s%s%s", json_text(target, part), *version ? " (" : "", version,
		 *version ? ")" : "");
	return label;
}

static int widest_label(const json_t *targets, const char *part)
{
	size_t i, width = strlen(part);
	const json_t *target;

	json_array_foreach(targets, i, target) {
		struct label label = label_of(target, part);

		width = MAX(width, strlen(label.text));
	}
	return (int)width;
}

void repro_print_table(const json_t *result)
{
	const json_t *targets = json_object_get(result, "targets"), *target, *finding;
	int kernels = widest_label(targets, "kernel"), cores = widest_label(targets, "rdma_core");
	size_t i, k;

	print_plain(stdout, "%s:\n  %-*s  %-*s  verdict\n", json_text(result, "input"), kernels,
		    "kernel", cores, "rdma-core");
	json_array_foreach(targets, i, target) {
		const char *reason = json_text(target, "reason");

		print_plain(stdout, "  %-*s  %-*s  %s%s%.*s", kernels,
			    label_of(target, "kernel").text, cores,
			    label_of(target, "rdma_core").text, json_text(target, "verdict"),
			    *reason ? ": " : "", (int)strcspn(reason, "\n"), reason);
		json_array_foreach(json_object_get(target, "findings"), k, finding)
			print_plain(stdout, "%s %.8s %s (%d of %d runs%s)", k ? ";" : ":",
				    json_text(finding, "id"), json_text(finding, "title"),
				    json_number(finding, "hits"), json_number(finding, "runs"),
				    json_object_get(finding, "known") ? ", known" : "");
		putchar('\n');
	}
}
