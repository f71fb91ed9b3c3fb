#include "host/campaign/figures.h"

#include <inttypes.h>
#include <time.h>

#include "triage/store/store.h"

#define MOST_FIGURES 24

struct figure {
	/* In the JSON, and after "rxefuzz_" for Prometheus. NULL for not there. */
	const char *key, *metric;
	const char *help;
	double value;
	bool is_whole;
};

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

static size_t shelved(const struct campaign *campaign, const char *shelf)
{
	return store_count(campaign->settings.work, shelf);
}

static double seconds_for_each_guest(const struct campaign *campaign, micros time)
{
	return (double)time / SECONDS(1) / MAX(campaign->settings.vms, 1);
}

static double waiting_seconds(const struct campaign *campaign)
{
	return seconds_for_each_guest(campaign, campaign->stats.waited);
}

static double seconds_without_new_code(const struct campaign *campaign)
{
	micros last = campaign->stats.last_new_code ?: campaign->stats.started;

	return last ? MAX((double)((campaign->stats.ended ?: clock_now()) - last), 0) / SECONDS(1) :
		      0;
}

/* Ends in one without a help text. */
static void list_figures(const struct campaign *campaign, struct figure *figures)
{
	const struct campaign_stats *stats = &campaign->stats;
	uint64_t edges = stats->kernel_has_edges ? stats->kernel_features : 0;
#define COUNT(key, metric, help, value)                  \
	{                                                \
		key, metric, help, (double)(value), true \
	}
	const struct figure all[MOST_FIGURES] = {
		{ "seconds", "fuzzing_seconds_total", "Time since the first iteration",
		  campaign_seconds(campaign), false },
		COUNT("iterations", "iterations_total", "Checked iterations", stats->iterations),
		COUNT("connected", "connected_total", "Iterations that established a connection",
		      stats->connected),
		COUNT("faulted", "faulted_total", "Iterations in which a fault fired",
		      stats->faulted),
		COUNT("corpus", "corpus_inputs", "Inputs in the corpus", stats->corpus),
		COUNT("features", "features", "Distinct pieces of feedback", stats->features),
		COUNT("kernel_edges", "kernel_edges", "Edges reached in a built kernel", edges),
		COUNT("kernel_functions", "kernel_functions", "Functions reached in a stock kernel",
		      stats->kernel_features - edges),
		COUNT("library_blocks", "library_blocks", "Basic blocks reached in rdma-core",
		      stats->library_features),
		COUNT("library_counters", "library_counters",
		      "Counters hit in an instrumented rdma-core", stats->counter_features),
		COUNT("restarts", "restarts_total", "Guests and workers that were replaced",
		      stats->restarts),
		COUNT("false_alarms", "false_alarms_total",
		      "Differences that a fresh process did not show", stats->false_alarms),
		COUNT("unconfirmed", "unconfirmed_findings", "Candidates that are not confirmed",
		      shelved(campaign, SHELF_UNCONFIRMED)),
		COUNT(NULL, "findings", "Findings in the work folder", stats->findings),
		COUNT("excused", "excused_total", "Objects that nobody could have released",
		      stats->excused),
		COUNT("vms", "guests", "Guests that are fuzzed in", campaign->settings.vms),
		{ "waiting_seconds", "waiting_seconds_total",
		  "Time on deadlines and settling, for each guest", waiting_seconds(campaign),
		  false },
		{ "known_seconds", "known_seconds_total", "Time on known bugs, for each guest",
		  seconds_for_each_guest(campaign, stats->on_known_bugs), false },
		{ "seconds_since_new_code", "new_code_age_seconds",
		  "Time since an edge, function or block was first reached",
		  seconds_without_new_code(campaign), false },
	};
#undef COUNT

	memcpy(figures, all, sizeof(all));
}

json_t *figures_json(const struct campaign *campaign)
{
	struct figure figures[MOST_FIGURES];
	json_t *json = json_object();

	list_figures(campaign, figures);
	for (const struct figure *figure = figures; figure->help; figure++)
		if (figure->key)
			json_object_set_new(json, figure->key,
					    figure->is_whole ?
						    json_integer((json_int_t)figure->value) :
						    json_real(figure->value));
	return json;
}

static void add_metric(const struct campaign *campaign, const char *name, const char *help,
		       double value, struct text *out)
{
	text_printf(out, "# HELP rxefuzz_%s %s.\n# TYPE rxefuzz_%s %s\nrxefuzz_%s", name, help,
		    name, ends_with(name, "_total") ? "counter" : "gauge", name);
	if (campaign->settings.shards)
		text_printf(out, "{shard=\"%u\"}", campaign->settings.shard);
	text_printf(out, " %.15g\n", value);
}

void figures_metrics(const struct campaign *campaign, double speed, size_t new_findings,
		     struct text *out)
{
	const struct campaign_stats *stats = &campaign->stats;
	struct figure figures[MOST_FIGURES];

	list_figures(campaign, figures);
	for (const struct figure *figure = figures; figure->help; figure++)
		add_metric(campaign, figure->metric, figure->help, figure->value, out);
	add_metric(campaign, "iterations_per_second", "Recent speed", speed, out);
	add_metric(campaign, "new_findings", "Findings that the known list does not accept",
		   (double)new_findings, out);
	add_metric(campaign, "running", "1 while it fuzzes", !stats->ended, out);
	add_metric(campaign, "updated_timestamp_seconds", "When this was written",
		   (double)time(NULL), out);
	if (*campaign->settings.remote)
		add_metric(campaign, "merge_age_seconds", "Time since a merge last went through",
			   seconds_since(stats->last_merge ?: stats->started), out);
}

struct span {
	char text[32];
};

static struct span span_of(double seconds)
{
	int whole = (int)seconds;
	struct span span;

	if (whole < 3600)
		SET_TEXT(span.text, "%d:%02d", whole / 60, whole % 60);
	else
		SET_TEXT(span.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
	return span;
}

void figures_line(const struct campaign *campaign, struct text *out)
{
	const struct campaign_stats *stats = &campaign->stats;
	double seconds = campaign_seconds(campaign), iterations = (double)stats->iterations;

	text_printf(out, "%s  iterations %.0f (%.0f/s)  findings %zu", span_of(seconds).text,
		    iterations, percent(iterations, seconds) / 100, (size_t)stats->findings);
	text_printf(out, "  connected %.0f%%  faulted %.0f%%",
		    percent((double)stats->connected, iterations),
		    percent((double)stats->faulted, iterations));
	text_printf(out, "  coverage %" PRIu64 "  corpus %" PRIu64 "  restarts %" PRIu64,
		    stats->kernel_features + stats->library_features, stats->corpus,
		    stats->restarts);
}

void figures_screen(const struct campaign *campaign, double speed, size_t new_findings,
		    struct text *out)
{
	const struct campaign_settings *settings = &campaign->settings;
	const struct campaign_stats *stats = &campaign->stats;
	double seconds = campaign_seconds(campaign), iterations = (double)stats->iterations;
	size_t findings = stats->findings;

	text_printf(out, "time        %s with %s in %u guest%s; %" PRIu64 " restarts",
		    span_of(seconds).text, settings->engine == ENGINE_AFL ? "AFL++" : "libFuzzer",
		    settings->vms, settings->vms == 1 ? "" : "s", stats->restarts);
	if (*settings->remote && stats->last_merge)
		text_printf(out, "; merged %s ago", span_of(seconds_since(stats->last_merge)).text);
	else if (*settings->remote)
		text_puts(out, "; not merged yet");
	text_printf(out, "\nspeed       %.0f/s now, %.0f/s in all; waiting %.0f%% of the time\n",
		    speed, percent(iterations, seconds) / 100,
		    percent(waiting_seconds(campaign), seconds));
	text_printf(out, "iterations  %.0f: connected %.0f%%, faulted %.0f%%\n", iterations,
		    percent((double)stats->connected, iterations),
		    percent((double)stats->faulted, iterations));
	text_printf(out, "coverage    %" PRIu64 " kernel %s, %" PRIu64 " rdma-core blocks\n",
		    stats->kernel_features, stats->kernel_has_edges ? "edges" : "functions",
		    stats->library_features);
	text_printf(out, "corpus      %" PRIu64 " inputs; last new code %s ago\n", stats->corpus,
		    span_of(seconds_without_new_code(campaign)).text);
	text_printf(out, "findings    %zu new, %zu known, %zu unconfirmed\n", new_findings,
		    findings - MIN(new_findings, findings), shelved(campaign, SHELF_UNCONFIRMED));
}
