/* The compiler, which CC and LLVM in the environment choose as they do for the kernel's make. */
#include <inttypes.h>

#include "base/hash.h"
#include "host/kernel/steps.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

const char *compiler_llvm(void)
{
	return variable("LLVM");
}

char *compiler_llvm_tool(const char *name)
{
	const char *llvm = compiler_llvm() ?: "";

	/* LLVM is 1, a folder that ends in a slash, or a suffix such as -19. */
	return xasprintf("%s%s%s", ends_with(llvm, "/") ? llvm : "", name,
			 *llvm == '-' ? llvm : "");
}

char *compiler_command(void)
{
	if (variable("CC"))
		return xstrdup(variable("CC"));
	return compiler_llvm() ? compiler_llvm_tool("clang") : xstrdup("gcc");
}

char *compiler_tag(void)
{
	auto_free char *command = compiler_command();

	if (streq(command, "gcc") && !compiler_llvm())
		return xstrdup("");
	return xasprintf("-%08" PRIx32,
			 (uint32_t)hash_string(hash_string(0, command), compiler_llvm() ?: ""));
}
