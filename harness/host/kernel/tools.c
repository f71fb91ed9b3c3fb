/* The programs that a kernel build needs, checked before minutes are spent. */
#include <errno.h>

#include "host/kernel/steps.h"

static const struct {
	const char *program;
	const char *package;
} tools[] = {
	{ "make", "make" }, { "objcopy", "binutils" }, { "flex", "flex" }, { "bison", "bison" },
	{ "bc", "bc" },	    { "patch", "patch" },      { "gzip", "gzip" }, { "pahole", "dwarves" },
};

int tools_run(const char *const *argv, struct error *error)
{
	auto_text output = { 0 };

	return process_run(&(struct spawn){ .argv = argv }, deadline_in(SECONDS(600)), &output,
			   error);
}

const char *tools_depmod(void)
{
	if (process_on_path("depmod"))
		return "depmod";
	return file_exists("/sbin/depmod") ? "/sbin/depmod" : NULL;
}

static bool have_libelf(const char *compiler)
{
	const char *const argv[] = {
		compiler, "-E", "-include", "gelf.h", "-xc", "/dev/null", NULL
	};
	struct error ignored;

	return tools_run(argv, &ignored) == 0;
}

static bool have_program(const char *program)
{
	return strchr(program, '/') ? file_exists(program) : process_on_path(program);
}

struct missing {
	struct text things;
	struct text packages;
};

static void missing_free(struct missing *missing)
{
	text_free(&missing->things);
	text_free(&missing->packages);
}

static void missing_add(struct missing *missing, const char *thing, const char *package)
{
	text_printf(&missing->things, "%s%s", missing->things.length ? ", " : "", thing);
	text_printf(&missing->packages, " %s", package);
}

static void check_compilers(struct missing *missing)
{
	auto_free char *command = compiler_command();
	/* The kernel's own tools are compiled with this one, whatever CC is. */
	auto_free char *for_tools = compiler_llvm() ? compiler_llvm_tool("clang") : xstrdup("gcc");
	auto_free char *linker = compiler_llvm_tool("ld.lld");
	auto_free char *archiver = compiler_llvm_tool("llvm-ar");

	command[strcspn(command, " ")] = '\0';
	if (!have_program(for_tools))
		missing_add(missing, for_tools, compiler_llvm() ? "clang" : "gcc");
	else if (!have_libelf(for_tools))
		missing_add(missing, "gelf.h", "libelf-dev");
	if (!streq(command, for_tools) && !have_program(command))
		missing_add(missing, command, basename(command));
	if (compiler_llvm() && !have_program(linker))
		missing_add(missing, linker, "lld");
	if (compiler_llvm() && !have_program(archiver))
		missing_add(missing, archiver, "llvm");
}

int tools_check(struct error *error)
{
	AUTO(missing_free) struct missing missing = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (!process_on_path(tools[i].program))
			missing_add(&missing, tools[i].program, tools[i].package);
	if (!tools_depmod())
		missing_add(&missing, "depmod", "kmod");
	check_compilers(&missing);
	if (missing.things.length)
		return error_set(error, -ENOENT,
				 "a kernel build needs %s (on Debian: apt-get install%s)",
				 missing.things.data, missing.packages.data);
	return 0;
}
