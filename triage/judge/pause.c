#include "triage/judge/pause.h"

#include "triage/judge/kernel_report.h"

/* A kernel may be set to panic on these, which makes them fatal. */
static bool is_stall(const struct kernel_report *report)
{
	return strcasestr(report->type, "lockup") || strstr(report->type, "stall") ||
	       strstr(report->type, "hung");
}

static bool is_damage(const struct finding *finding, const char *log)
{
	struct kernel_report report;

	for (size_t offset = 0; kernel_report_next(log, &offset, &report);)
		if (streq(report.title, finding->title))
			return (report.fatal || report.corrupts) && !is_stall(&report);
	return false;
}

static bool is_timeless(const struct finding *finding, const char *log)
{
	if (streq(finding->kind, "kernel"))
		return is_damage(finding, log);
	return streq(finding->kind, "crash") ||
	       (streq(finding->blame, "caller") && !streq(finding->kind, "hang"));
}

bool judge_paused_run(struct verdict *verdict)
{
	struct findings kept = { 0 };

	if (!verdict->findings.count && !*verdict->untested)
		return false;
	for (size_t i = 0; i < verdict->findings.count; i++)
		if (is_timeless(&verdict->findings.at[i], text_str(&verdict->log)))
			findings_add_copy(&kept, &verdict->findings.at[i]);
	findings_free(&verdict->findings);
	verdict->findings = kept;
	if (!kept.count)
		SET_TEXT(verdict->untested,
			 "QEMU or the host was paused during the run; run it again");
	return !kept.count;
}
