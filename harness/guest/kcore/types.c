#include "guest/kcore/types.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "base/file.h"

static struct btf *base;

/* Finding a struct scans every type of the kernel, so the last one is remembered. */
static struct {
	const char *module, *type;
	struct btf *btf;
	int id;
} last;

static struct btf *load_types(const char *module)
{
	auto_free char *standalone = xasprintf(STANDALONE_BTF_DIR "/%s", module);
	auto_free char *split = xasprintf("/sys/kernel/btf/%s", module);

	libbpf_set_print(NULL);
	if (file_exists(standalone))
		return btf__parse_raw(standalone);
	base = base ?: btf__parse_raw("/sys/kernel/btf/vmlinux");
	if (!base)
		return NULL;
	return file_exists(split) ? btf__parse_raw_split(split, base) : btf__new_empty_split(base);
}

int kernel_types_find(const struct kernel_name_row *row, struct layout *layout, struct error *error)
{
	if (!last.btf || !streq(last.module, row->module)) {
		btf__free(last.btf);
		last = (typeof(last)){ row->module, "", load_types(row->module), 0 };
	}
	if (!last.btf)
		return error_set(
			error, -ENOENT,
			"the kernel has no types for %s; it needs CONFIG_DEBUG_INFO_BTF, or build it with 'rxefuzz kernel build'",
			row->module);
	if (!streq(last.type, row->type)) {
		last.id = shape_find_struct(last.btf, row->type);
		last.type = row->type;
	}
	if (last.id < 0)
		return error_set(error, last.id, "this kernel's %s has no struct %s", row->module,
				 row->type);
	return shape_match(last.btf, last.id, row, layout, error);
}

void kernel_types_forget(void)
{
	btf__free(last.btf);
	btf__free(TAKE(base));
	last.btf = NULL;
}
