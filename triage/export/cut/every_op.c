/* Run by the build: prints every op as a function, so that the compiler can refuse one that lacks
 * something. */
#include "triage/export/op.h"

int main(void)
{
	auto_unit unit = { 0 };
	auto_text source = { 0 };

	for (size_t op = 0; op < op_count(); op++) {
		struct call call = call_new(op);
		struct op_form form = op_form_of(&call);

		form.varying = form.sometimes_given = UINT32_MAX;
		op_form_write_function(&form, &unit);
	}
	unit_print(&unit, &source);
	return printf("#define _GNU_SOURCE 1\n%s", source.data) < 0;
}
