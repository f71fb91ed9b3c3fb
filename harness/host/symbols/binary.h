/* Fills in a map from an ELF file. The functions and the points may come in any order. */
#pragma once

#include <gelf.h>

#include "host/symbols/map.h"

/* With the probe's calls as its points if it has any, and else with ftrace's. */
void binary_read_module(Elf *elf, struct code_map *map);
/* With its basic blocks as its points. */
void binary_read_library(Elf *elf, struct code_map *map);
/* A hash of the code and the data, without what only moves with the lines of the source. */
uint64_t binary_hash(Elf *elf);
