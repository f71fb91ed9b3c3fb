#include "watch/host/debugger.h"

#include <errno.h>
#include <inttypes.h>

/* Prints a line for each module: its name, and the addresses of the sections listed below. */
static const char list_sections[] =
	"cd /sys/module && for m in */sections; do printf %s \"${m%/*}\"; "
	"for s in text data bss; do printf ' %s' $(cat $m/.$s 2>/dev/null || echo 0); done; "
	"echo; done";
static const char *const sections[] = { ".text", ".data", ".bss" };

static void add_file_command(struct text *script, const char *command, const char *path)
{
	text_printf(script, "%s \"", command);
	for (; *path; path++)
		text_printf(script, strchr("\"\\", *path) ? "\\%c" : "%c", *path);
	text_puts(script, "\"");
}

static void add_module(struct text *script, const struct kernel *kernel, char *line)
{
	const char *name = strsep(&line, " ");
	auto_free char *unstripped = xasprintf("%s/debug/%s.ko", kernel->dir, name);
	const char *path = file_exists(unstripped) ? unstripped : kernel_module(kernel, name);

	/* The name comes from the guest and is untrusted. gdb cannot read a compressed module. */
	if (!line || strchr(name, '/') || !path || !ends_with(path, ".ko"))
		return;
	add_file_command(script, "add-symbol-file", path);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		uint64_t address = strtoull(line, &line, 16);

		if (address)
			text_printf(script, " -s %s %#" PRIx64, sections[i], address);
	}
	text_puts(script, "\n");
}

static int add_symbols(struct text *script, struct session *session, struct error *error)
{
	const struct kernel *kernel = &session->guest.image.kernel;
	auto_free char *vmlinux = xasprintf("%s/vmlinux", kernel->dir);
	auto_names arguments = { 0 };
	AUTO(run_free)
	struct run run = {
		.arguments = &arguments,
		.input = &(struct job_input){ .is_complete = true },
		.time_limit = SECONDS(60),
	};

	names_add(&arguments, "/bin/sh");
	names_add(&arguments, "-c");
	names_add(&arguments, list_sections);

	int err = session_run(session, &run, error);

	/* A newline in the path would start another gdb command. */
	if (err || !file_exists(vmlinux) || strchr(vmlinux, '\n'))
		return err;
	add_file_command(script, "file", vmlinux);
	text_puts(script, "\n");
	for (char *rest = run.captured.data, *line; (line = strsep(&rest, "\n"));)
		add_module(script, kernel, line);
	return 0;
}

int debugger_open(struct debugger *debugger, struct session *session, struct error *error)
{
	const char *base = getenv("XDG_RUNTIME_DIR") ?: "";
	/* A socket's path has a length limit, and gdb takes it unquoted. */
	bool fits = dir_exists(base) && strlen(base) < 64 && !strpbrk(base, " \t\n:|");
	auto_free char *folder = xasprintf("%s/rxefuzz-gdb-XXXXXX", fits ? base : "/tmp");
	auto_text script = { 0 };

	if (!mkdtemp(folder))
		return error_file(error, -errno, "make the folder", folder);
	debugger->socket = xasprintf("%s/socket", folder);
	debugger->script = xasprintf("%s/attach.gdb", folder);
	debugger->folder = TAKE(folder);
	session->guest.plan.gdb_socket = debugger->socket;
	text_puts(&script, "set confirm off\nset architecture i386:x86-64\n");

	int err = add_symbols(&script, session, error);

	text_printf(&script, "target remote %s\n", debugger->socket);
	return err ?: file_write(debugger->script, script.data, script.length, error);
}

void debugger_close(struct debugger *debugger)
{
	if (debugger->folder)
		dir_remove(debugger->folder);
	free(debugger->folder);
	free(debugger->socket);
	free(debugger->script);
}
