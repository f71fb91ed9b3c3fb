#include "guest/world/module.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

int module_load_with(const char *name, const char *parameters, struct error *error)
{
	auto_free char *loaded = xasprintf("/sys/module/%s/initstate", name);
	auto_free char *path = xasprintf(MODULE_DIR "/%s.ko", name);
	auto_free char *needs_path = xasprintf(MODULE_DIR "/%s.needs", name);
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	auto_text needs = { 0 };

	if (fd < 0 || file_exists(loaded))
		return 0;

	int err = file_read(needs_path, 4096, &needs, error);
	char *rest = needs.data;

	for (const char *need; !err && (need = strsep(&rest, ","));)
		err = module_load(need, error);
	if (!err && syscall(SYS_finit_module, fd, parameters, 0) && errno != EEXIST)
		return error_file(error, -errno, "load the module", name);
	return err;
}

int module_load(const char *name, struct error *error)
{
	return module_load_with(name, "", error);
}
