#include "triage/export/fill.h"

#include <arpa/inet.h>

/* NOLINTBEGIN(misc-no-recursion): pieces nest only as deeply as an op's body does. */

static const char *string_of(const struct filling *filling, int index)
{
	const struct arg *arg = &call_op(filling->call)->args[index];

	return arg->to_string ? arg->to_string(filling->call->args[index]) : NULL;
}

static bool is_fixed(const struct filling *filling, int index)
{
	return index < MAX_ARGS && !(filling->open & BIT(index));
}

/* A string or a handle is 1 if it is there. */
static int64_t value_of(const struct filling *filling, int index)
{
	const struct arg *arg = &call_op(filling->call)->args[index];
	int64_t value = filling->call->args[index];

	if (arg->type == ARG_HANDLE)
		return value != NO_HANDLE;
	return arg->to_string ? string_of(filling, index) != NULL : value;
}

static const struct piece *choose(const struct filling *filling, const struct piece *choice)
{
	bool is_open = false;

	for (const struct test *test = choice->tests; test->type != TEST_END; test++) {
		if (test->type == TEST_OPEN || !is_fixed(filling, test->arg)) {
			is_open = true;
			continue;
		}

		int64_t value = value_of(filling, test->arg);
		bool holds = test->type == TEST_EQUALS ? value == test->value : value & test->value;

		if ((holds != test->is_negated) == choice->needs_any)
			return choice->needs_any ? choice->then : choice->otherwise;
	}
	return is_open ? choice->inner : choice->needs_any ? choice->otherwise : choice->then;
}

enum address_form {
	ADDRESS_IS_OPEN,
	ADDRESS_IS_NULL,
	ADDRESS_IS_IPV4,
	ADDRESS_IS_IPV6,
};

static enum address_form form_of(const struct filling *filling, const struct piece *address)
{
	const char *text = string_of(filling, address->index);
	struct in6_addr ignored;

	if (!is_fixed(filling, address->index))
		return ADDRESS_IS_OPEN;
	if (!text)
		return ADDRESS_IS_NULL;
	if (inet_pton(AF_INET, text, &ignored))
		return ADDRESS_IS_IPV4;
	return inet_pton(AF_INET6, text, &ignored) ? ADDRESS_IS_IPV6 : ADDRESS_IS_OPEN;
}

/* The pieces that stand within @piece, or NULL. */
static const struct piece *inside(const struct filling *filling, const struct piece *piece)
{
	switch (piece->type) {
	case PIECE_CHOICE:
		return choose(filling, piece);
	case PIECE_FIELD:
		return is_fixed(filling, piece->index) && !value_of(filling, piece->index) ?
			       NULL :
			       piece->inner;
	case PIECE_WRITE:
		return filling->read & BIT(piece->index) ? piece->inner : NULL;
	case PIECE_ADDRESS:
		return form_of(filling, piece) == ADDRESS_IS_NULL ? NULL : piece->inner;
	default:
		return piece->inner;
	}
}

static bool ends_list(const struct filling *filling, const struct piece *piece)
{
	return piece->type == PIECE_END ||
	       (piece->then_returns && choose(filling, piece) == piece->then);
}

static void note_uses(struct filling *filling, const struct piece *piece)
{
	do {
		bool is_address =
			piece->type == PIECE_ADDRESS || piece->type == PIECE_ADDRESS_LENGTH;

		if (piece->type == PIECE_ARG ||
		    (is_address && form_of(filling, piece) != ADDRESS_IS_NULL))
			filling->used |= BIT(piece->index);
		if (piece->type == PIECE_ARG && !piece->stands_alone)
			filling->embedded |= BIT(piece->index);
		if (piece->type == PIECE_READ)
			filling->read |= BIT(piece->index);
		if (inside(filling, piece))
			note_uses(filling, inside(filling, piece));
	} while (!ends_list(filling, piece++));
}

void fill_survey(struct filling *filling, const struct piece *pieces)
{
	uint32_t before;

	/* A variable that is needed may itself read an earlier one. */
	do {
		before = filling->read;
		note_uses(filling, pieces);
	} while (filling->read != before);
}

static void fill_address(const struct filling *filling, const struct piece *piece,
			 struct unit *unit, struct text *out)
{
	static const char *const starts[][2] = {
		[ADDRESS_IS_OPEN] = { "SOCKET_ADDRESS(", "ADDRESS_LENGTH(" },
		[ADDRESS_IS_NULL] = { "NULL", "0" },
		[ADDRESS_IS_IPV4] = { "IPV4(", "sizeof(struct sockaddr_in)" },
		[ADDRESS_IS_IPV6] = { "IPV6(", "sizeof(struct sockaddr_in6)" },
	};
	const char *start = starts[form_of(filling, piece)][piece->type == PIECE_ADDRESS_LENGTH];

	unit_take_names(unit, start);
	text_puts(out, start);
	if (!ends_with(start, "("))
		return;
	text_printf(out, "%s%s", filling->names[piece->index],
		    piece->type == PIECE_ADDRESS ? ", " : "");
	fill(filling, piece->inner, unit, out);
	text_puts(out, ")");
}

static void fill_unwrapped(const struct filling *filling, const struct piece *piece,
			   struct unit *unit, struct text *out)
{
	auto_text block = { 0 };

	fill(filling, piece->inner, unit, &block);
	for (const char *at = text_str(&block); *at; at += 1 + starts_with(at, "\n\t"))
		text_add(out, at, 1);
}

void fill(const struct filling *filling, const struct piece *pieces, struct unit *unit,
	  struct text *out)
{
	const struct piece *piece = pieces;

	do {
		if (piece->type == PIECE_ADDRESS || piece->type == PIECE_ADDRESS_LENGTH)
			fill_address(filling, piece, unit, out);
		else if (piece->type == PIECE_UNWRAPPED)
			fill_unwrapped(filling, piece, unit, out);
		else if (piece->type == PIECE_ARG)
			text_puts(out, filling->names[piece->index]);
		else if (piece->text)
			unit_spell(unit, piece, out);
		else if (inside(filling, piece))
			fill(filling, inside(filling, piece), unit, out);
	} while (!ends_list(filling, piece++));
}

/* NOLINTEND(misc-no-recursion) */
