/* The programs that a kernel build needs, checked before minutes are spent. */
#include <errno.h>

#include "host/kernel/steps.h"

static const struct {
	const char *program;
	const char *package;
} tools[] = {
	{ "make", "make" },   { "gcc", "gcc" },	    { "objcopy", "binutils" },
	{ "flex", "flex" },   { "bison", "bison" }, { "bc", "bc" },
	{ "patch", "patch" }, { "gzip", "gzip" },   { "pahole", "dwarves" },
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

static bool have_libelf(void)
{
	const char *const argv[] = { "gcc", "-E", "-include", "gelf.h", "-xc", "/dev/null", NULL };
	struct error ignored;

	return tools_run(argv, &ignored) == 0;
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

int tools_check(struct error *error)
{
	AUTO(missing_free) struct missing missing = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (!process_on_path(tools[i].program))
			missing_add(&missing, tools[i].program, tools[i].package);
	if (!tools_depmod())
		missing_add(&missing, "depmod", "kmod");
	if (process_on_path("gcc") && !have_libelf())
		missing_add(&missing, "gelf.h", "libelf-dev");
	if (missing.things.length)
		return error_set(error, -ENOENT, "a kernel build needs %s; try 'apt-get install%s'",
				 missing.things.data, missing.packages.data);
	return 0;
}
