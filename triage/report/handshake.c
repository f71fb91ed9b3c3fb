/*
 * The handshake diagram. An arrow stands for a call that sends a message; no packets are captured.
 */
#include "scenario/print.h"
#include "triage/report/figures.h"
#include "triage/report/markup.h"

#define WIDTH 900
#define TOP 46
#define ROW 24

enum side {
	/*
	 * NEITHER is for an object outside any connection, BOTH for a channel that the sides share.
	 */
	NEITHER,
	CLIENT,
	SERVER,
	BOTH,
};

static const struct role {
	const char *op;
	/* The side of the connection that this op puts its first argument on. */
	enum side side;
	/* The message that the op sends to the other side, or NULL. */
	const char *message;
} roles[] = {
	{ "rdma_listen", SERVER, NULL },
	{ "rdma_resolve_addr", CLIENT, NULL },
	{ "rdma_resolve_route", CLIENT, NULL },
	{ "rdma_connect", CLIENT, "request" },
	{ "rdma_accept", SERVER, "reply" },
	{ "rdma_reject", NEITHER, "reject" },
	{ "rdma_establish", CLIENT, "ready to use" },
	{ "rdma_disconnect", NEITHER, "disconnect" },
	{ "rdma_destroy_id", NEITHER, NULL },
	{ "rlisten", SERVER, NULL },
	{ "rconnect", CLIENT, "request" },
	{ "raccept", SERVER, "reply" },
	{ "rshutdown", NEITHER, "disconnect" },
	{ "rclose", NEITHER, NULL },
};

static const struct role *role_of(const struct call *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (streq(roles[i].op, call_op(call)->name))
			return &roles[i];
	return NULL;
}

/*
 * Returns the side of each handle. An id passes its side up to its channel, and an object with no
 * side inherits that of the object it was made from.
 */
static enum side *find_sides(const struct scenario *scenario)
{
	enum side *sides = xcalloc(scenario->count, sizeof(*sides));

	for (size_t i = scenario->count; i-- > 0;) {
		const struct role *role = role_of(&scenario->calls[i]);
		int64_t first = call_handle(&scenario->calls[i], 0);

		if (first != NO_HANDLE)
			sides[first] |= role ? role->side : sides[i];
	}
	for (size_t i = 0; i < scenario->count; i++)
		if (!sides[i] && call_handle(&scenario->calls[i], 0) != NO_HANDLE)
			sides[i] = sides[scenario->calls[i].args[0]];
	return sides;
}

static int x_of(enum side side)
{
	return side == CLIENT ? 320 : side == SERVER ? WIDTH - 320 : WIDTH / 2;
}

static void draw_arrow(const struct call *call, const char *message, enum side from, int y,
		       struct text *out)
{
	int start = x_of(from), end = x_of(BOTH ^ from), back = from == CLIENT ? -8 : 8;
	auto_text label = { 0 };

	text_puts(&label, message);
	for (size_t i = 0; i < call->fault_count; i++) {
		text_puts(&label, " ");
		fault_print(&call->faults[i], &label);
	}
	markup_printf(out, "<path class=\"arrow\" d=\"M%d %dH%dm%d -4L%d %dl%d 4\"/>", start, y,
		      end, back, end, y, back);
	markup_printf(out, "<text class=\"mid\" x=\"%d\" y=\"%d\">%s</text>", WIDTH / 2, y - 5,
		      label.data);
}

/* Returns false if the call is not part of a handshake. */
static bool draw_step(const struct report_case *file, const struct call *call, enum side side,
		      int y, struct text *out)
{
	const json_t *result = case_result(file, call->line);
	const char *outcome = result ? json_text(result, "result") : "ok";
	const char *came = json_text(result, "came");
	const struct role *role = role_of(call);
	bool stopped = call->line == case_line(file, json_object_get(file->evidence, "at"));
	bool is_quiet = *came || stopped || streq(outcome, "ok");

	if (!side || (!role && !*came) || (streq(outcome, "skipped") && !stopped))
		return false;
	if (role && role->message && side != BOTH && streq(outcome, "ok"))
		draw_arrow(call, role->message, side, y, out);
	markup_printf(out, "<circle cx=\"%d\" cy=\"%d\" r=\"3\"/>", x_of(side), y);
	markup_printf(
		out,
		"<text class=\"%s %s\" x=\"%d\" y=\"%d\"><tspan class=\"dim\">%u</tspan> %s%s%s%s</text>\n",
		side == CLIENT ? "end" : "",
		stopped ? "bad" :
		*came	? "event" :
			  "",
		x_of(side) + (side == CLIENT ? -10 : 10), y + 4, call->line, *came ? "event " : "",
		*came ? came : call_op(call)->name, is_quiet ? "" : ": ", is_quiet ? "" : outcome);
	return true;
}

void figure_handshake(const struct report_case *file, const struct scenario *scenario,
		      struct text *out)
{
	auto_free enum side *sides = find_sides(scenario);
	auto_text steps = { 0 };
	bool sends = false;
	int y = TOP;

	for (size_t i = 0; i < scenario->count; i++) {
		const struct call *call = &scenario->calls[i];
		int64_t first = call_handle(call, 0);

		if (first == NO_HANDLE || !draw_step(file, call, sides[first], y, &steps))
			continue;
		y += ROW;
		sends |= role_of(call) && role_of(call)->message;
	}
	if (!sends)
		return;
	markup_printf(
		out,
		"<figure class=\"handshake\"><figcaption>Handshake</figcaption>"
		"<svg role=\"img\" aria-label=\"Handshake\" width=\"%d\" viewBox=\"0 0 %d %d\">",
		WIDTH, WIDTH, y - ROW / 2);
	for (enum side side = CLIENT; side <= SERVER; side++)
		markup_printf(
			out,
			"<text class=\"mid dim\" x=\"%d\" y=\"14\">%s</text><path class=\"axis\" d=\"M%d 22V%d\"/>",
			x_of(side), side == CLIENT ? "active side" : "passive side", x_of(side), y);
	text_printf(out, "\n%s</svg></figure>\n", steps.data);
}
