#include "guest/kcore/symbols.h"

#include <errno.h>

#include "base/file.h"

#define SYMBOLS_LIMIT (256U << 20)

/* Lines of "ADDRESS TYPE NAME", with a tab and "[MODULE]" after the name of a module's symbol. */
static struct text symbols;

static char *line_ending(const char *module, const char *name)
{
	auto_free char *state = xasprintf("/sys/module/%s/initstate", module ?: "");

	return file_exists(state) ? xasprintf(" %s\t[%s]\n", name, module) :
				    xasprintf(" %s\n", name);
}

static int find_form(const char *module, const struct kernel_form *form, kernel_address *address,
		     struct error *error)
{
	auto_free char *wanted = line_ending(module, form->name);
	const char *found = strstr(text_str(&symbols), wanted);

	if (!found)
		return error_set(error, -ENOENT,
				 "the kernel shows no symbol %s; it needs CONFIG_KALLSYMS_ALL",
				 form->name);
	if (strstr(found + 1, wanted))
		return error_set(error, -ENOTUNIQ,
				 "the kernel has several symbols named %s; build %s as a module",
				 form->name, module ?: "RDMA");
	/* Only a module's type letters can be trusted: Debian's 7.3 lists init_task as code. */
	if (strchr(wanted, '[') &&
	    !streq(strchr("tTwW", found[-1]) ? SHAPE_FUNCTION : SHAPE_VARIABLE, form->shape))
		return error_set(error, -EPROTO, "this kernel's %s is not a %s", form->name,
				 form->shape);
	while (found > symbols.data && found[-1] != '\n')
		found--;
	*address = strtoull(found, NULL, 16);
	return *address ?
		       0 :
		       error_set(error, -EPERM,
				 "/proc/kallsyms hides its addresses; lower kernel.kptr_restrict");
}

int kernel_symbols_find(const struct kernel_name_row *row, kernel_address *address,
			struct error *error)
{
	int err = symbols.length ? 0 : file_read("/proc/kallsyms", SYMBOLS_LIMIT, &symbols, error);

	if (err)
		return err;
	for (size_t i = 0; i < MOST_FORMS && row->forms[i].name; i++)
		if (!(err = find_form(row->module, &row->forms[i], address, error)))
			break;
	return err;
}

void kernel_symbols_forget(void)
{
	text_free(&symbols);
}
