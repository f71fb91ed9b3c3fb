#include "triage/export/head.h"

#include "base/version.h"

#define COMMENT_COLUMNS 96U

/* In each, the first %s is the driver's module and the second its type of link. */
#define SET_UP_ALONE                                                                             \
	"modprobe -a veth rdma_ucm %s; ip link add veth0 type veth peer name veth1\n"            \
	"for i in 0 1; do ip link set veth$i up; ip addr add 192.0.2.$((i + 1))/24 dev veth$i\n" \
	"\trdma link add rxe$i type %s netdev veth$i; done\n"
#define SET_UP_PAIR                                                                                    \
	"modprobe -a veth rdma_ucm %s || true\n"                                                       \
	"ip link add veth0 address 02:00:00:00:00:01 type veth peer veth1 address 02:00:00:00:00:02\n" \
	"for i in 0 1; do\n"                                                                           \
	"\tme=$((i + 1)) peer=$((2 - i))\n"                                                            \
	"\techo 1 >/proc/sys/net/ipv4/conf/veth$i/accept_local\n"                                      \
	"\tip link set veth$i up\n"                                                                    \
	"\tip addr add 192.0.2.$me/24 dev veth$i\n"                                                    \
	"\tip addr add 2001:db8::$me/64 dev veth$i nodad\n"                                            \
	"\tip neigh add 192.0.2.$peer lladdr 02:00:00:00:00:0$peer dev veth$i\n"                       \
	"\tip neigh add 2001:db8::$peer lladdr 02:00:00:00:00:0$peer dev veth$i\n"                     \
	"done\n"                                                                                       \
	"for i in 0 1; do rdma link add rxe$i type %s netdev veth$i; done\n"

/* Printable ASCII that cannot end a comment, a string or a line, and forms no trigraph. */
static char *inert(const char *text)
{
	struct text out = { 0 };

	text_puts(&out, "");
	for (const char *at = text; *at; at++) {
		bool is_markup = *at == '\\' || *at == '"' || starts_with(at, "*/") ||
				 starts_with(at, "/*") || starts_with(at, "??");

		text_printf(&out, *at < ' ' || *at > '~' || is_markup ? "\\x%02x" : "%c",
			    (unsigned char)*at);
	}
	return out.data;
}

static void add_paragraph(struct text *out, const char *text)
{
	auto_free char *safe = inert(text);

	for (const char *rest = safe; *rest; rest += strspn(rest, " ")) {
		size_t length = strlen(rest);

		if (length > COMMENT_COLUMNS) {
			const char *space = memrchr(rest, ' ', COMMENT_COLUMNS);

			length = space ? (size_t)(space - rest) : strcspn(rest, " ");
		}
		text_printf(out, " * %.*s\n", (int)length, rest);
		rest += length;
	}
}

static const char *title_of(const struct program_recipe *recipe)
{
	return recipe->finding ? recipe->finding->title :
				 "The calls of a scenario that showed no bug";
}

/* Each line of the commands goes between @before and @after. */
static void add_set_up(const struct program_recipe *recipe, bool needs_pair, const char *before,
		       const char *after, struct text *out)
{
	auto_free char *commands =
		xasprintf(needs_pair ? SET_UP_PAIR : SET_UP_ALONE, recipe->siw ? "siw" : "rdma_rxe",
			  recipe->siw ? "siw" : "rxe");

	for (char *rest = commands, *line; (line = strsep(&rest, "\n")) && rest;)
		text_printf(out, "%s%s%s\n", before, line, after);
}

/* Whether packets pass from one device to the other, or the code relies on the links' details. */
static bool needs_pair(const char *code)
{
	return strstr(code, "192.0.2.2") || strstr(code, "2001:db8") || strstr(code, "veth") ||
	       strstr(code, "rxe1");
}

static void describe_check(const struct check *check, const struct fault_needs *needs,
			   struct text *out)
{
	static const char *const methods[] = {
		[CHECK_SURVIVAL] =
			"It makes the calls in a child, and sees whether one crashes, blocks or misbehaves.",
		[CHECK_GROWTH] = "It repeats the calls, and sees whether the number of %s grows.",
		[CHECK_GROWTH_PAST_EXIT] =
			"It makes the calls in one process after another, and sees whether the number of %s grows.",
		[CHECK_LEFTOVER] =
			"It makes the calls once, and compares the number of %s with that in a control process.",
		[CHECK_WEAR] =
			"It makes a call fail many times, and sees whether the call still works after that.",
		[CHECK_KERNEL_LOG] =
			"It makes the calls, and reads the kernel's log. Some warnings come only once in a boot.",
		[CHECK_UNLOAD] =
			"It makes the calls, UNLOADS THE DRIVER, and reads the kernel's log. Boot again before another run.",
		[CHECK_KMEMLEAK] = "It makes the calls, and asks kmemleak (CONFIG_DEBUG_KMEMLEAK).",
	};

	/* A plain program's main() says it all. */
	if (!check->is_plain) {
		text_printf(out, methods[check->method], check->gauge ? check->gauge->noun : "");
		text_puts(out, " ");
	}
	if (needs->stops_kernel)
		text_puts(out, "Only a kernel from 'rxefuzz kernel build' can force its order. ");
	if (needs->uses_probe)
		text_puts(out,
			  "Its faults need the probe of a kernel from 'rxefuzz kernel build'. ");
	else if (needs->sweeps)
		text_puts(
			out,
			"Its faults need CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_DEBUG_FS, with debugfs mounted. ");
}

void head_write(const struct program_recipe *recipe, const struct fault_needs *needs,
		const char *code, struct text *out)
{
	auto_text about = { 0 };

	text_puts(out, recipe->is_selftest ? "// SPDX-License-Identifier: GPL-2.0 OR MIT\n/*\n" :
					     "/*\n");
	add_paragraph(out, title_of(recipe));
	text_printf(&about, "%s By rxefuzz " RXEFUZZ_VERSION ", from %s%s%s.", recipe->status,
		    recipe->name, recipe->finding ? ", finding " : "",
		    recipe->finding ? recipe->finding->id : "");
	add_paragraph(out, about.data);
	text_clear(&about);
	describe_check(recipe->check, needs, &about);
	text_puts(
		&about,
		recipe->is_selftest ?
			"It sets up its own devices, and skips if it cannot. As root, on a machine that may crash:" :
			"Exit code 1 is the bug, 0 no bug, 125 cannot tell. As root, on a machine that may crash:");
	add_paragraph(out, about.data);
	if (!recipe->is_selftest)
		add_set_up(recipe, needs_pair(code), " *\t", "", out);
	text_printf(
		out,
		" *\tcc -o repro repro.c %s-lrdmacm -libverbs -ldl -lpthread && %s./repro\n */\n",
		strstr(code, "CM(") ? "-Wl,--as-needed " : "",
		recipe->siw ? "RDMAV_DRIVERS=siw " : "");
	if (strstr(code, "REAL("))
		text_puts(out, "#undef _FORTIFY_SOURCE\n");
	text_puts(out, "#define _GNU_SOURCE 1\n");
}

void head_write_selftest(const struct program_recipe *recipe, const char *preamble,
			 struct unit *unit)
{
	auto_free char *title = inert(title_of(recipe));
	auto_text code = { 0 };

	text_puts(&code, "static const char set_up_commands[] = \"set -e\\n\"\n");
	add_set_up(recipe, true, "\t\"", "\\n\"", &code);
	code.length--;
	text_printf(&code, ";\n\nint main(void)\n{\n%s%s\treturn run_selftest(\"", preamble,
		    recipe->siw ? "\tsetenv(\"RDMAV_DRIVERS\", \"siw\", 1);\n" : "");
	/* In TAP, a # would begin a directive. */
	for (const char *at = title; *at; at++)
		text_printf(&code, *at == '\\' ? "\\%c" : "%c", *at == '#' ? ' ' : *at);
	text_puts(&code, "\", set_up_commands, reproduce);\n}");
	unit_append_with_kit(unit, code.data);
}
