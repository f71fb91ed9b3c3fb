/* The debug information that a file carries itself. */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/util.h"

struct dwarf_file {
	Dwfl *session;
	/* NULL if the file cannot be read or has no DWARF. */
	Dwfl_Module *module;
};

#define auto_dwarf_file AUTO(dwarf_file_close) struct dwarf_file

struct dwarf_file dwarf_file_open(const char *path);
void dwarf_file_close(struct dwarf_file *file);
/* The compilation unit that has the code at @address, or NULL. Sets @bias for that unit. */
Dwarf_Die *dwarf_unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias);
/* A build folder inside the tree gives paths like "./../drivers/...". */
const char *dwarf_path_within_tree(const char *path);
