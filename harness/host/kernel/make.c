/* Runs the kernel's make, turning its output into progress and a log. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "host/kernel/steps.h"

#define SILENCE_LIMIT SECONDS(1800)
#define PROGRESS_INTERVAL SECONDS(10)
#define QUOTED_LENGTH 1200U

struct progress {
	struct text log;
	size_t scanned;
	unsigned int compiled;
	micros started, shown;
};

static void progress_free(struct progress *progress)
{
	text_free(&progress->log);
}

static void progress_note(struct progress *progress, const char *line, size_t length)
{
	char file[128];

	if (!starts_with(line, "  CC "))
		return;
	progress->compiled++;
	if (clock_now() - progress->shown < PROGRESS_INTERVAL)
		return;
	progress->shown = clock_now();
	SET_TEXT(file, "%.*s", (int)length, line);
	notice("%4.0f s: %u files compiled, now %s", seconds_since(progress->started),
	       progress->compiled, strrchr(file, ' ') + 1);
}

static void progress_add(struct progress *progress, const char *bytes, size_t length)
{
	struct text *log = &progress->log;

	text_add(log, bytes, length);
	for (;;) {
		const char *line = log->data + progress->scanned;
		const char *end = memchr(line, '\n', log->length - progress->scanned);

		if (!end)
			return;
		progress_note(progress, line, (size_t)(end - line));
		progress->scanned += (size_t)(end - line) + 1;
	}
}

/* Returns make's wait status. */
static int follow(pid_t pid, int output, struct progress *progress)
{
	char chunk[4096];
	ssize_t length = 1;

	while (length > 0) {
		int err = deadline_wait_fd(output, POLLIN, deadline_in(SILENCE_LIMIT));

		if (err)
			return err;
		length = TEMP_FAILURE_RETRY(read(output, chunk, sizeof(chunk)));
		progress_add(progress, chunk, (size_t)MAX(length, 0));
	}
	return process_wait(pid, deadline_in(SILENCE_LIMIT));
}

/* In a parallel build the cause can be far from the end. */
static const char *first_error(const struct text *log)
{
	const char *start = text_str(log);
	const char *found = strstr(start, "error:") ?: strstr(start, "ERROR:");

	if (!found)
		return start + log->length - MIN(log->length, QUOTED_LENGTH);
	while (found > start && found[-1] != '\n')
		found--;
	return found;
}

static int run_logged(const struct build *build, struct spawn *spawn, struct error *error)
{
	AUTO(progress_free) struct progress progress = { .started = clock_now() };
	auto_free char *log_path = xasprintf("%s/make.log", build->objects);
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_file(error, -errno, "start", "make");
	spawn->out = spawn->err = ends[1];
	progress.shown = progress.started;

	auto_close int output = ends[0];
	pid_t pid = process_start(spawn, error);

	close(ends[1]);
	if (pid < 0)
		return pid;

	int status = follow(pid, output, &progress);

	if (status < 0)
		process_kill(pid);

	int err = file_write(log_path, text_str(&progress.log), progress.log.length, error);

	if (status)
		return error_set(error, -ECHILD, "make %s; all its output is in %s\n%.*s",
				 status < 0 ? "hung" : "failed", log_path, (int)QUOTED_LENGTH,
				 first_error(&progress.log));
	return err;
}

int make_run(const struct build *build, const char *const *targets, struct error *error)
{
	auto_free char *jobs = xasprintf("-j%u", build->request->jobs);
	auto_free char *objects = xasprintf("O=%s", strrchr(build->objects, '/') + 1);
	auto_free char *ccache = xasprintf("CCACHE_DIR=%s/ccache", build->cache);
	auto_free char *command = compiler_command();
	bool add_ccache = process_on_path("ccache") && !strstr(command, "ccache");
	auto_free char *compiler = xasprintf("CC=%s%s", add_ccache ? "ccache " : "", command);
	auto_free char *llvm = compiler_llvm() ? xasprintf("LLVM=%s", compiler_llvm()) : NULL;
	const char *const *also_checked = build->request->profile->also_checked;
	auto_names switches = { 0 };
	const char *argv[32] = { "make",	  jobs, objects, "ARCH=x86_64", compiler,
				 "LOCALVERSION=", llvm };
	const char *const env[] = {
		/* With these, ccache serves every copy of a tree, and a miss costs little. */
		ccache,
		"CCACHE_DEPEND=1",
		"CCACHE_NOHASHDIR=1",
		/* The same source gives the same kernel. */
		"KBUILD_BUILD_TIMESTAMP=1970-01-01",
		"KBUILD_BUILD_USER=rxefuzz",
		"KBUILD_BUILD_HOST=rxefuzz",
		"KBUILD_BUILD_VERSION=1",
		/* We may be running under another make, or in a kernel developer's shell. */
		"MAKEFLAGS=",
		"KCONFIG_CONFIG=.config",
		"LC_ALL=C",
		/* Unlike an argument of make, this gives way to a folder's own setting. */
		also_checked ? "KASAN_SANITIZE=n" : NULL,
		NULL,
	};
	/* If we are killed, make's children run on for a while, so they must hold the lock too. */
	const int keep[] = { build->lock, 0 };
	struct spawn spawn = { .argv = argv, .dir = build->tree, .env = env, .keep = keep };
	size_t count = 0;

	while (argv[count])
		count++;
	for (; also_checked && *also_checked; also_checked++) {
		auto_free char *setting = xasprintf("KASAN_SANITIZE_%s=y", *also_checked);

		names_add(&switches, setting);
		argv[count++] = switches.at[switches.count - 1];
	}
	while (*targets && count < ARRAY_SIZE(argv) - 1)
		argv[count++] = *targets++;
	return run_logged(build, &spawn, error);
}
