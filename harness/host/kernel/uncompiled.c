/* The source files of the covered modules' folders that the configuration left out. */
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
