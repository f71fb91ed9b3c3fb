#include "host/symbols/dwarf_file.h"

/* libdw's own search would go on to ask debuginfod servers. */
static int look_no_further(Dwfl_Module *module MAYBE_UNUSED, void **data MAYBE_UNUSED,
			   const char *name MAYBE_UNUSED, Dwarf_Addr base MAYBE_UNUSED,
			   const char *file MAYBE_UNUSED, const char *link MAYBE_UNUSED,
			   GElf_Word checksum MAYBE_UNUSED, char **found MAYBE_UNUSED)
{
	return -1;
}

struct dwarf_file dwarf_file_open(const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = look_no_further,
		.section_address = dwfl_offline_section_address,
	};
	struct dwarf_file file = { .session = dwfl_begin(&callbacks) };
	Dwfl_Module *module = file.session ? dwfl_report_offline(file.session, "", path, -1) : NULL;
	Dwarf_Addr bias;

	if (module && !dwfl_report_end(file.session, NULL, NULL) &&
	    dwfl_module_getdwarf(module, &bias))
		file.module = module;
	return file;
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwfl_end(file->session);
}

Dwarf_Die *dwarf_unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
	/* clang writes no index of addresses, which dwfl_module_addrdie() would need. */
	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			return unit;
	return NULL;
}

const char *dwarf_path_within_tree(const char *path)
{
	while (starts_with(path, "./") || starts_with(path, "../"))
		path = strchr(path, '/') + 1;
	return path;
}
