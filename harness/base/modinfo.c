#include "base/modinfo.h"

#include <errno.h>
#include <libkmod.h>

struct module_file {
	struct kmod_ctx *context;
	struct kmod_module *module;
};

static void module_close(struct module_file *file)
{
	kmod_module_unref(file->module);
	kmod_unref(file->context);
}

/* Debian's packages and a developer's tree have no index from depmod, so modules go by path. */
static int module_open(const char *path, struct module_file *file)
{
	static const char *const no_configuration[] = { NULL };

	file->context = kmod_new("/", no_configuration);
	if (!file->context)
		return -ENOMEM;
	kmod_set_log_priority(file->context, 0);
	return kmod_module_new_from_path(file->context, path, &file->module);
}

static void add_names(const char *list, struct names *names)
{
	auto_free char *copy = xstrdup(list);

	for (char *dash = copy; (dash = strchr(dash, '-'));)
		*dash = '_';
	for (char *rest = copy, *name; (name = strsep(&rest, ","));)
		if (*name)
			names_add(names, name);
}

void modinfo_add_needs(const char *path, struct names *needs)
{
	AUTO(module_close) struct module_file file = { 0 };
	struct kmod_list *fields = NULL, *field;

	if (module_open(path, &file) || kmod_module_get_info(file.module, &fields) < 0)
		return;
	kmod_list_foreach(field, fields) {
		if (streq(kmod_module_info_get_key(field), "depends"))
			add_names(kmod_module_info_get_value(field), needs);
	}
	kmod_module_info_free_list(fields);
}

int modinfo_insert(const char *path, const char *parameters)
{
	AUTO(module_close) struct module_file file = { 0 };

	return module_open(path, &file) ?: kmod_module_insert_module(file.module, 0, parameters);
}
