/* The modules in the output: stripped for the guest, whole for symbols, and as BTF. */
#include <errno.h>
#include <inttypes.h>

#include "host/kernel/content.h"
#include "host/kernel/kernel.h"
#include "host/kernel/steps.h"

struct installation {
	const struct build *build;
	const char *dir;
	const char *modules; /* lib/modules/RELEASE in it */
};

/* pahole would take longer than the rest of a small rebuild, so its results are kept. */
static int install_btf(const struct installation *to, const char *module, const char *name,
		       struct error *error)
{
	auto_free char *installed = xasprintf("%s/guest/btf/%s", to->dir, name);
	uint64_t hash;
	int err = content_hash(module, &hash);

	if (err)
		return error_file(error, err, "read", module);

	auto_free char *kept = xasprintf("%s-%016" PRIx64 ".btf", module, hash);
	auto_free char *draft = path_draft(kept);
	const char *const argv[] = { "pahole", "--btf_encode_detached", draft, module, NULL };

	if (!file_exists(kept)) {
		err = tools_run(argv, error);
		if (!err && rename(draft, kept))
			err = error_file(error, -errno, "write", kept);
	}
	return err ?: content_copy(kept, installed, error);
}

static int install_module(const struct installation *to, const char *stem, struct error *error)
{
	auto_free char *name = kernel_module_name(stem);
	auto_free char *built = xasprintf("%s/%s.ko", to->build->objects, stem);
	auto_free char *whole = xasprintf("%s/debug/%s.ko", to->dir, name);
	auto_free char *stripped = xasprintf("%s/kernel/%s.ko", to->modules, stem);
	const char *const strip[] = { "objcopy", "--strip-debug", stripped, NULL };
	int err = content_copy(built, whole, error);

	err = err ?: content_copy(built, stripped, error);
	err = err ?: tools_run(strip, error);
	if (!err && starts_with(stem, "drivers/infiniband/"))
		err = install_btf(to, built, name, error);
	return err;
}

static int install_listed(const struct installation *to, struct error *error)
{
	auto_free char *path = xasprintf("%s/modules.order", to->modules);
	auto_names stems = { 0 };
	auto_text order = { 0 };
	int err = kernel_read_order(to->build->objects, &stems, error);

	for (size_t i = 0; !err && i < stems.count; i++) {
		text_printf(&order, "kernel/%s.ko\n", stems.at[i]);
		err = install_module(to, stems.at[i], error);
	}
	return err ?: file_write(path, text_str(&order), order.length, error);
}

int modules_install(const struct build *build, const char *release, const char *dir,
		    struct error *error)
{
	static const char *const lists[] = { "modules.builtin", "modules.builtin.modinfo" };
	auto_free char *modules = xasprintf("%s/lib/modules/%s", dir, release);
	const char *const depmod[] = { tools_depmod(), "--basedir", dir, release, NULL };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(lists); i++) {
		auto_free char *from = path_join(build->objects, lists[i]);
		auto_free char *to = path_join(modules, lists[i]);

		err = content_copy(from, to, error);
	}
	err = err ?: install_listed(&(struct installation){ build, dir, modules }, error);
	return err ?: tools_run(depmod, error);
}
