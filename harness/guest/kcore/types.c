#include "guest/kcore/types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/file.h"

static struct btf *base;

/* Finding a struct scans every type of the kernel, so the last one is remembered. */
static struct {
	char module[64], type[64];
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

/* Searches from the end, where the module's own types are. */
static int find_struct(const struct btf *btf, const char *name)
{
	for (uint32_t id = btf__type_cnt(btf) - 1; id > 0; id--) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_struct(type) && streq(btf__name_by_offset(btf, type->name_off), name))
			return (int)id;
	}
	return -ENOENT;
}

/* Adds the member's offset, and returns its type. */
static int find_member(const struct btf *btf, int id, const char *name, size_t *offset)
{
	const struct btf_type *type =
		btf__type_by_id(btf, (uint32_t)btf__resolve_type(btf, (uint32_t)id));

	for (uint32_t i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *member_name = btf__name_by_offset(btf, member->name_off);
		int found = streq(member_name, name) ? (int)member->type : -ENOENT;

		if (!*member_name)
			found = find_member(btf, (int)member->type, name, offset);
		if (found > 0) {
			*offset += btf_member_bit_offset(type, i) / 8;
			return found;
		}
	}
	return -ENOENT;
}

int kernel_offset(const char *module, const char *type, const char *path, size_t *offset,
		  struct error *error)
{
	if (!last.btf || !streq(last.module, module)) {
		btf__free(last.btf);
		last = (typeof(last)){ .btf = load_types(module) };
		SET_TEXT(last.module, "%s", module);
	}
	if (!last.btf)
		return error_set(
			error, -ENOENT,
			"the kernel has no types for %s; it needs CONFIG_DEBUG_INFO_BTF, or build it with 'rxefuzz kernel build'",
			module);
	if (!streq(last.type, type)) {
		last.id = find_struct(last.btf, type);
		SET_TEXT(last.type, "%s", type);
	}

	auto_free char *names = path ? xstrdup(path) : NULL;
	char *rest = names;
	int id = last.id;

	*offset = path || id < 0 ? 0 : btf__type_by_id(last.btf, (uint32_t)id)->size;
	for (const char *name; id > 0 && (name = strsep(&rest, "."));)
		id = find_member(last.btf, id, name, offset);
	if (id < 0)
		return error_set(error, id, "this kernel's struct %s has no %s", type,
				 path ?: "size");
	return 0;
}

void kernel_types_forget(void)
{
	btf__free(last.btf);
	btf__free(TAKE(base));
	last.btf = NULL;
}
