#include "triage/export/build.h"

#include <errno.h>

#include "base/file.h"
#include "base/process.h"

#define COMPILE_DEADLINE SECONDS(300)
#define LARGEST_EXECUTABLE (64U << 20)

static int compile_in(const char *dir, const char *compiler, const struct text *source,
		      struct text *executable, struct error *error)
{
	const char *const argv[] = { compiler,	  "-s",	       "-o",
				     "repro",	  "repro.c",   "-Wl,--as-needed",
				     "-lrdmacm",  "-libverbs", "-ldl",
				     "-lpthread", NULL };
	auto_free char *source_path = xasprintf("%s/repro.c", dir);
	auto_free char *executable_path = xasprintf("%s/repro", dir);
	auto_text messages = { 0 };

	text_clear(executable);
	return file_write(source_path, text_str(source), source->length, error) ?:
		       process_run(&(struct spawn){ .argv = argv, .dir = dir }, deadline_in(COMPILE_DEADLINE), &messages, error) ?:
		       file_read(executable_path, LARGEST_EXECUTABLE, executable, error);
}

int program_compile(const struct text *source, struct text *executable, struct error *error)
{
	const char *wish = getenv("CC"), *compiler = wish && *wish ? wish : "cc";
	auto_free char *path = strchr(compiler, '/') ? realpath(compiler, NULL) : NULL;
	auto_free char *dir = xasprintf("%s/rxefuzz-export-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (!path && !process_on_path(compiler))
		return error_set(error, -ENOENT,
				 "there is no compiler '%s'; install one, or set CC", compiler);
	if (!mkdtemp(dir))
		return error_file(error, -errno, "make", dir);

	int err = compile_in(dir, path ?: compiler, source, executable, error);

	dir_remove(dir);
	return err;
}

json_t *program_outcome_json(const struct program_outcome *outcome)
{
	const char *ending = outcome->code == PROGRAM_TOO_SLOW	 ? "timeout" :
			     outcome->code == PROGRAM_LOST_GUEST ? "lost_guest" :
								   "exit";

	return json_pack("{s:s, s:o*, s:o, s:o}", "ending", ending, "exit_code",
			 outcome->code < 0 ? NULL : json_integer(outcome->code), "printed",
			 json_plain(text_str(&outcome->output)), "kernel_log",
			 json_plain(text_str(&outcome->log)));
}

void program_outcome_free(struct program_outcome *outcome)
{
	text_free(&outcome->output);
	text_free(&outcome->log);
}
