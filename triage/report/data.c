#include "triage/report/data.h"

#include <errno.h>

#include "triage/bugs/symptoms.h"
#include "triage/store/backlog.h"
#include "triage/store/coverage.h"

#define LARGEST_FILE (4U << 20)

/* Reads a file with its control characters escaped. A file that is too large is truncated. */
static void read_plain(const char *dir, const char *name, struct text *out)
{
	auto_free char *path = path_join(dir, name);
	auto_text raw = { 0 };
	struct error error;
	int err = file_read(path, LARGEST_FILE, &raw, &error);

	if (err && err != -ENOENT)
		notice("%s", error.text);
	for (size_t at = 0; at < raw.length;) {
		size_t length = strcspn(raw.data + at, "\r");
		char end = raw.data[at + length];

		raw.data[at + length] = '\0';
		text_add_plain(out, raw.data + at);
		at += length + 1;
		/* A serial console ends its lines in CR LF. */
		if (at <= raw.length && !(end == '\r' && raw.data[at] == '\n'))
			text_printf(out, "\\x%02x", end);
	}
	if (out->length && !ends_with(out->data, "\n"))
		text_puts(out, "\n");
}

/* A kernel report is stored at once, when an earlier input may still prove to be its cause. */
static bool awaits_replay(const struct finding *finding)
{
	return streq(finding->kind, "kernel") && finding_next_step(finding) == TRIAGE_CONFIRM;
}

static void read_scenario(struct report_case *file)
{
	const json_t *facts = file->finding.facts, *minimal = json_object_get(facts, "minimal");

	file->evidence = facts;
	if (finding_is_unreplayed(&file->finding) || awaits_replay(&file->finding))
		return;
	read_plain(file->dir, FINDING_MINIMAL, &file->scenario);
	if (file->scenario.length) {
		file->scenario_name = FINDING_MINIMAL;
		file->evidence = json_is_object(minimal) ? minimal : facts;
		return;
	}
	read_plain(file->dir, FINDING_SCENARIO, &file->scenario);
	file->scenario_name = file->scenario.length ? FINDING_SCENARIO : NULL;
}

int report_data_add(struct report_data *loaded, const char *dir, const struct known *known,
		    struct error *error)
{
	auto_findings findings = { 0 };
	int err = catalog_read(known, dir, &findings, error);

	if (err)
		return err;

	struct report_case *file = APPEND(loaded->cases, loaded->count);

	finding_excuse_unless_introduced(findings.at);
	file->finding = *findings.at;
	json_incref(file->finding.facts);
	file->dir = xstrdup(dir);
	for (const struct report_case *other = loaded->cases; !file->name && other < file; other++)
		if (streq(other->finding.id, file->finding.id))
			file->name = store_second_name(&file->finding);
	file->name = file->name ?: xstrdup(file->finding.id);
	read_scenario(file);
	read_plain(dir, FINDING_REPRODUCER, &file->reproducer);
	read_plain(dir, FINDING_LOG, &file->log);
	loaded->known_count += file->finding.known;
	return 0;
}

static bool is_minor(const struct finding *finding)
{
	return streq(finding->kind, "leak") || streq(finding->kind, "contract");
}

/* New findings come first, then the kernel's, then crashes and hangs before leaks. */
static int compare_cases(const void *a, const void *b)
{
	const struct report_case *left = a, *right = b;
	const struct finding *first = &left->finding, *second = &right->finding;

	if (first->known != second->known)
		return first->known ? 1 : -1;
	if (streq(first->blame, "kernel") != streq(second->blame, "kernel"))
		return streq(first->blame, "kernel") ? -1 : 1;
	if (is_minor(first) != is_minor(second))
		return is_minor(first) ? 1 : -1;
	return strcmp(first->title, second->title) ?: strcmp(left->dir, right->dir);
}

static void case_free(struct report_case *file)
{
	json_decref(file->finding.facts);
	free(file->dir);
	free(file->name);
	text_free(&file->scenario);
	text_free(&file->reproducer);
	text_free(&file->log);
}

/* Makes the last case a symptom of an earlier one, if that is of the same bug. */
static void fold_last(struct report_data *loaded)
{
	struct report_case *last = &loaded->cases[loaded->count - 1];

	for (struct report_case *file = loaded->cases; file < last; file++) {
		if (!findings_share_bug(&file->finding, &last->finding))
			continue;
		if (finding_shows_more(&last->finding, &file->finding)) {
			struct report_case better = *last;

			*last = *file;
			*file = better;
		}
		finding_add_symptoms(&file->finding, &last->finding);
		loaded->known_count -= last->finding.known;
		loaded->count--;
		case_free(last);
		return;
	}
}

static void load_shelf(struct report_data *loaded, const char *shelf, const struct known *known)
{
	auto_names ids = store_list(loaded->work, shelf);
	struct error error;

	for (size_t i = 0; i < ids.count; i++) {
		auto_free char *dir = store_path(loaded->work, shelf, ids.at[i]);

		if (!report_data_add(loaded, dir, known, &error)) {
			fold_last(loaded);
			continue;
		}
		notice("passing over a finding: %s", error.text);
		names_add(&loaded->damaged, error.text);
	}
}

void report_data_load(struct report_data *loaded, const char *work, const struct known *known)
{
	auto_free char *change = path_join(work, CHANGE_FILE);
	struct error error;

	loaded->work = work;
	loaded->unconfirmed = store_count(work, SHELF_UNCONFIRMED);
	load_shelf(loaded, SHELF_FINDINGS, known);
	load_shelf(loaded, SHELF_FIXED, known);
	if (file_exists(change) && store_read_json(change, &loaded->change, &error))
		notice("passing over the change: %s", error.text);
	if (loaded->count)
		qsort(loaded->cases, loaded->count, sizeof(*loaded->cases), compare_cases);
	loaded->coverage = coverage_load(work);
	if (history_load(work, &loaded->history, &error))
		notice("passing over the campaign's history: %s", error.text);
}

void report_data_free(struct report_data *loaded)
{
	while (loaded->count)
		case_free(&loaded->cases[--loaded->count]);
	free(TAKE(loaded->cases));
	names_free(&loaded->damaged);
	json_decref(TAKE(loaded->coverage));
	json_decref(TAKE(loaded->change));
}

/*
 * The scenario may have been edited. If the recorded line no longer calls the op, the last line
 * that does is taken.
 */
unsigned int case_line(const struct report_case *file, const json_t *place)
{
	auto_free char *call = xasprintf("%s(", json_text(place, "op"));
	unsigned int number = 1, last = 0;

	if (!json_number(place, "line") || !*json_text(place, "op"))
		return 0;
	for (const char *line = text_str(&file->scenario); *line; number++) {
		if (memmem(line, strcspn(line, "#\n"), call, strlen(call)))
			last = number;
		if (last && (int)last == json_number(place, "line"))
			break;
		line = strchr(line, '\n') + 1;
	}
	return last;
}

unsigned int case_guilty_line(const struct report_case *file)
{
	const json_t *leaked = json_array_get(json_object_get(file->evidence, "leaked"), 0);

	return case_line(file, json_object_get(leaked, "made_by")) ?:
		       case_line(file, json_object_get(file->evidence, "at"));
}

/*
 * Finds the entry of @list for @line. @place_key names the member that holds an entry's op and
 * line; NULL means the entry itself.
 */
static const json_t *find_entry(const struct report_case *file, const char *list,
				const char *place_key, unsigned int line)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(file->evidence, list), i, entry)
		if (case_line(file, place_key ? json_object_get(entry, place_key) : entry) == line)
			return entry;
	return NULL;
}

const json_t *case_result(const struct report_case *file, unsigned int line)
{
	const json_t *result = json_array_get(json_object_get(file->evidence, "calls"), line - 1);

	return result && case_line(file, result) == line ? result : NULL;
}

const json_t *case_fault(const struct report_case *file, unsigned int line)
{
	return find_entry(file, "faults", NULL, line);
}

const json_t *case_leaked(const struct report_case *file, unsigned int line)
{
	return find_entry(file, "leaked", "made_by", line);
}

void case_versions(const struct report_case *file, struct text *out)
{
	static const char *const parts[][2] = { { "kernel", "Linux" },
						{ "rdma_core", "rdma-core" },
						{ "rxefuzz", "rxefuzz" } };
	const json_t *versions = json_object_get(file->finding.facts, "versions");
	size_t start = out->length;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (*json_text(versions, parts[i][0]))
			text_printf(out, "%s%s %s", out->length > start ? ", " : "", parts[i][1],
				    json_text(versions, parts[i][0]));
	if (out->length == start)
		text_puts(out, "not recorded");
}

static void add_shell_word(struct text *out, const char *word)
{
	static const char harmless[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
	const char *quote = !*word || word[strspn(word, harmless)] ? "'" : "";

	text_printf(out, " %s", quote);
	for (; *word; word++)
		if (*word == '\'')
			text_puts(out, "'\\''");
		else
			text_add(out, word, 1);
	text_puts(out, quote);
}

void case_command(const struct report_case *file, const char *input, struct text *out)
{
	const json_t *facts = file->finding.facts, *option;
	size_t i;

	if (!file->scenario_name) {
		text_puts(out, json_text(facts, "replay"));
		return;
	}
	text_puts(out, "rxefuzz repro");
	json_array_foreach(json_object_get(facts, "options"), i, option)
		add_shell_word(out, json_string_value(option) ?: "");
	add_shell_word(out, input);
}

void case_reproducer_state(const struct report_case *file, struct text *out)
{
	const json_t *state = json_object_get(file->finding.facts, "reproducer");
	const char *reason = json_text(state, "reason");

	if (!file->reproducer.length)
		text_puts(out, "none");
	else if (json_is_true(json_object_get(state, "verified")))
		text_printf(out, "verified in %d of %d fresh guests", json_number(state, "hits"),
			    json_number(state, "runs"));
	else
		text_puts(out, "not verified");
	if (*reason)
		text_printf(out, ": %s", reason);
}

void case_describe(const struct report_case *file, struct text *out)
{
	const struct finding *finding = &file->finding;
	auto_text command = { 0 };

	text_printf(out, "%s, blamed on the %s; seen in %u of %u runs\n", finding->kind,
		    finding->blame, finding->hits, finding->runs);
	finding_describe_bug(finding, out);
	if (awaits_replay(finding))
		text_puts(
			out,
			"  note    this report has yet to be replayed, so its input is not certain\n");
	finding_describe_evidence(file->evidence, out);
	text_puts(out, "\nVersions: ");
	case_versions(file, out);
	text_puts(out, "\n");
	case_command(file, file->scenario_name, &command);
	if (command.length)
		text_printf(out, "Command: %s\n", command.data);
	if (file->scenario_name)
		text_printf(out, "\n%s:\n\n%s", file->scenario_name, file->scenario.data);
	if (file->log.length)
		text_printf(out, "\nKernel log:\n\n%s", file->log.data);
}
