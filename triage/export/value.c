#include "triage/export/value.h"

#include <limits.h>

#include "base/text.h"

static void write_number(int64_t value, struct text *out)
{
	if ((int)value == INT_MIN)
		text_printf(out, "(%d - 1)", INT_MIN + 1);
	else
		text_printf(out, "%d", (int)value);
}

/* The value may overflow its destination, and compilers warn of that for a constant. */
static void write_odd_number(int64_t value, struct text *out)
{
	bool fits_a_byte = value >= 0 && value <= INT8_MAX;

	text_printf(out, fits_a_byte ? "%d" : "atoi(\"%d\")", (int)value);
}

static void write_flags(const struct arg *arg, int64_t value, struct text *out)
{
	const char *separator = "";

	for (const struct constant *flag = arg->constants; flag->name; flag++) {
		if (!flag->c_name || !flag->value || (value & flag->value) != flag->value)
			continue;
		text_puts(out, separator);
		text_puts(out, flag->c_name);
		value &= ~flag->value;
		separator = " | ";
	}
	if (value || !*separator) {
		text_puts(out, separator);
		write_number(value, out);
	}
}

char *value_as_c(const struct arg *arg, int64_t value)
{
	const struct constant *constant = constant_by_value(arg->constants, value);
	const char *string = arg->to_string ? arg->to_string(value) : NULL;
	auto_text out = { 0 };

	if (arg->type == ARG_HANDLE)
		text_puts(&out, arg->kind->flags & KIND_DESCRIPTOR ? "-1" : "NULL");
	else if (arg->to_string)
		text_printf(&out, string ? "\"%s\"" : "NULL%s", string ?: "");
	else if (arg->type == ARG_FLAGS)
		write_flags(arg, value, &out);
	else if (constant && constant->c_name)
		text_puts(&out, constant->c_name);
	else if (arg->type == ARG_INT && (value < arg->least || value > arg->most))
		write_odd_number(value, &out);
	else
		write_number(value, &out);
	return TAKE(out.data);
}
