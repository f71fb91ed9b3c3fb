#include "host/check/change.h"

#include <errno.h>

#include "base/file.h"
#include "base/process.h"
#include "base/version.h"
#include "host/check/outline.h"
#include "triage/judge/finding.h"

#define LARGEST_FILE (256U << 20)

static void read_hunks(char *diff, struct changed_file *file)
{
	uint32_t number = 0, old_number = 0;

	for (char *line; (line = strsep(&diff, "\n"));) {
		bool is_head = starts_with(line, "@@ -");

		if (!is_head && (!file->count || !*line || !strchr(" +-", *line)))
			continue;
		if (is_head) {
			old_number = (uint32_t)strtoul(strchr(line, '-') + 1, NULL, 10);
			number = (uint32_t)strtoul(strchrnul(line, '+'), NULL, 10);
		}
		*APPEND(file->lines, file->count) = (struct diff_line){
			.mark = *line,
			.number = is_head || *line == '-' ? 0 : number++,
			.old_number = is_head || *line == '+' ? 0 : old_number++,
			.text = xstrdup(line + !is_head),
		};
	}
}

static bool is_document(const char *path)
{
	return starts_with(path, "Documentation/") || starts_with(path, "LICENSES/") ||
	       ends_with(path, ".rst") || ends_with(path, ".txt") || streq(path, "MAINTAINERS") ||
	       streq(path, "CREDITS") || streq(path, ".mailmap") ||
	       starts_with(basename(path), "README");
}

/* The lines from @first to before @end are added or removed, and those around them are not. */
static void mark_run(struct changed_file *file, size_t first, size_t end,
		     const struct outline *before, const struct outline *after)
{
	auto_text removed = { 0 }, added = { 0 };
	bool adds = false;

	for (size_t i = first; i < end; i++) {
		adds |= file->lines[i].mark == '+';
		outline_add_code(before, file->lines[i].old_number, &removed);
		outline_add_code(after, file->lines[i].number, &added);
	}

	bool differs = file->changes_code && !streq(text_str(&removed), text_str(&added));

	/* The head of a hunk comes first, so there is always a line before the run. */
	for (size_t i = first - 1; i < MIN(end + 1, file->count); i++) {
		struct diff_line *line = &file->lines[i];
		/* The lines around a replaced one say nothing of its successor. */
		bool counts = differs && (line->mark == '+' || !adds || !added.length);

		if (line->number && (line->mark == '+' || counts || !adds))
			line->sort =
				MAX(line->sort, counts && outline_has_code(after, line->number) ?
							LINE_OF_CODE :
							LINE_NO_CODE);
	}
}

static void mark_lines(struct changed_file *file)
{
	bool is_c = path_is_c(file->path);
	auto_outline before = outline_read(is_c ? text_str(&file->before) : "");
	auto_outline after = outline_read(is_c ? text_str(&file->after) : "");

	file->changes_code =
		is_c ? !outline_has_same_code(&before, &after) : !is_document(file->path);
	for (size_t first = 0, end; first < file->count; first = end + 1) {
		for (end = first; end < file->count && strchr("+-", file->lines[end].mark);)
			end++;
		if (end > first)
			mark_run(file, first, end, &before, &after);
	}
}

int change_add_file(struct change *change, const char *path, const char *before, const char *after,
		    struct error *error)
{
	const char *const argv[] = { "diff", "-u", "-p", "-N", "-a", "--", before, after, NULL };
	auto_text diff = { 0 };

	if (!file_exists(before) && !file_exists(after))
		return 0;

	/* It "fails" if the files differ. */
	int err = process_run(&(struct spawn){ .argv = argv }, deadline_in(SECONDS(120)), &diff,
			      error);

	if (!err || !starts_with(text_str(&diff), "--- "))
		return err;

	struct changed_file *file = APPEND(change->files, change->file_count);

	file->path = xstrdup(path);
	file_read_plain(before, LARGEST_FILE, &file->before);
	file_read_plain(after, LARGEST_FILE, &file->after);
	read_hunks(diff.data, file);
	mark_lines(file);
	return 0;
}

bool change_may_have_code(const struct change *change)
{
	for (size_t i = 0; i < change->file_count; i++)
		if (change->files[i].changes_code)
			return true;
	return false;
}

static const char *state_of(const struct places *places, const struct campaign *campaign)
{
	for (size_t i = 0; campaign && i < places->count; i++)
		if (campaign_has_reached(campaign, places->at[i]))
			return "reached";
	return "missed";
}

static json_t *line_json(const struct diff_line *line, const struct campaign *campaign)
{
	const char *state = line->sort == LINE_OF_CODE	 ? state_of(&line->places, campaign) :
			    line->sort == LINE_NOT_BUILT ? "not_built" :
			    line->sort == LINE_NO_CODE	 ? "no_code" :
							   NULL;

	return json_pack("{s:s#, s:i, s:o, s:s*}", "mark", &line->mark, 1, "line", line->number,
			 "text", json_plain(line->text), "state", state);
}

json_t *change_json(const struct change *change, const struct campaign *campaign)
{
	json_t *files = json_array(), *functions = json_array();

	for (size_t i = 0; i < change->file_count; i++) {
		const struct changed_file *file = &change->files[i];
		json_t *lines = json_array();

		for (size_t k = 0; k < file->count; k++)
			json_array_append_new(lines, line_json(&file->lines[k], campaign));
		json_array_append_new(files, json_pack("{s:o, s:o}", "file", json_plain(file->path),
						       "lines", lines));
	}
	for (size_t i = 0; i < change->function_count; i++)
		json_array_append_new(functions,
				      json_pack("{s:o, s:s}", "name",
						json_plain(change->functions[i].name), "state",
						state_of(&change->functions[i].places, campaign)));
	return json_pack("{s:i, s:o, s:o}", "format", JSON_FORMAT, "files", files, "functions",
			 functions);
}

static void changed_file_free(struct changed_file *file)
{
	for (size_t i = 0; i < file->count; i++) {
		free(file->lines[i].text);
		free(file->lines[i].places.at);
	}
	free(file->lines);
	free(file->path);
	text_free(&file->before);
	text_free(&file->after);
}

void change_free(struct change *change)
{
	for (size_t i = 0; i < change->file_count; i++)
		changed_file_free(&change->files[i]);
	for (size_t i = 0; i < change->function_count; i++) {
		free(change->functions[i].name);
		free(change->functions[i].places.at);
	}
	free(change->files);
	free(change->functions);
}
