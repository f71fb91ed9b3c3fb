/* Changes a word in the guest's kernel through QEMU's debugger stub, which works on any kernel. */
#pragma once

#include "base/error.h"

/* @path is the guest's plan.gdb_socket. The guest runs on afterwards. */
int gdb_stub_write(const char *path, uint64_t address, uint32_t value, struct error *error);
