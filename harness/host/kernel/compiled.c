/* Which source files a build has compiled, and which the configuration left out. */
#include "base/process.h"
#include "host/kernel/content.h"
#include "host/kernel/kernel.h"
#include "host/kernel/steps.h"

/* Kbuild lists a module's objects in NAME.mod. Object files may be left from another build. */
static void list_objects(const struct build *build, struct text *objects)
{
	auto_names stems = { 0 };
	struct error ignored;

	kernel_read_order(build->objects, &stems, &ignored);
	for (size_t i = 0; i < stems.count; i++) {
		auto_free char *path = xasprintf("%s/%s.mod", build->objects, stems.at[i]);

		file_read(path, KBUILD_FILE_LIMIT, objects, &ignored);
	}
}

struct names uncompiled_list(const struct build *build)
{
	struct names files = { 0 };
	auto_names folders = kernel_covered_folders();
	auto_text objects = { 0 };

	list_objects(build, &objects);
	for (size_t k = 0; k < folders.count; k++) {
		auto_free char *dir = path_join(build->tree, folders.at[k]);
		auto_names names = { 0 };

		dir_list(dir, &names);
		for (size_t i = 0; i < names.count; i++) {
			auto_free char *file = xasprintf("%s%s", folders.at[k], names.at[i]);
			auto_free char *object = xasprintf("%.*so", (int)strlen(file) - 1, file);

			if (ends_with(file, ".c") && !strstr(text_str(&objects), object))
				names_add(&files, file);
		}
	}
	return files;
}

static int install_folder(const struct build *build, const char *folder, const char *dir,
			  struct error *error)
{
	auto_free char *source = path_join(build->tree, folder);
	auto_names names = { 0 };
	int err = 0;

	dir_list(source, &names);
	for (size_t i = 0; !err && i < names.count; i++) {
		auto_free char *from = path_join(source, names.at[i]);
		auto_free char *to =
			xasprintf("%s/" KBUILD_SOURCE "/%s%s", dir, folder, names.at[i]);

		err = ends_with(from, ".c") ? content_copy(from, to, error) : 0;
	}
	return err;
}

int compiled_install(const struct build *build, const char *dir, struct error *error)
{
	static const char *const archives[] = { "vmlinux.a", "lib/lib.a", "arch/x86/lib/lib.a" };
	auto_free char *path = path_join(dir, KBUILD_OBJECTS);
	auto_names folders = kernel_covered_folders();
	auto_text objects = { 0 };
	int err = 0;

	list_objects(build, &objects);
	for (size_t i = 0; i < ARRAY_SIZE(archives); i++) {
		const char *const argv[] = { "ar", "t", archives[i], NULL };
		struct error ignored;

		/* Without an archive its files count as not built, which is the safe mistake. */
		process_run(&(struct spawn){ .argv = argv, .dir = build->objects },
			    deadline_in(SECONDS(120)), &objects, &ignored);
	}
	for (size_t i = 0; !err && i < folders.count; i++)
		err = install_folder(build, folders.at[i], dir, error);
	return err ?: file_write(path, text_str(&objects), objects.length, error);
}
