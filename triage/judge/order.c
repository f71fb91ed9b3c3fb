#include "triage/judge/order.h"

#include <stdarg.h>

#include "scenario/overlap.h"
#include "triage/judge/site.h"

#define COLUMN_WIDTH 34

enum party {
	NOBODY,
	MAIN_THREAD,
	SECOND_THREAD,
	WORKER,
};

struct order {
	json_t *steps;
	enum party on_the_left;
	/* Those that have stopped and not yet gone on, earliest first. */
	enum party stopped[MOST_FIRED_REPORTED];
	size_t stopped_count;
};

static json_t *add_step(struct order *order, enum party party, const char *format, ...)
	PRINTF(3, 4);

static json_t *add_step(struct order *order, enum party party, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	auto_free char *text = xvasprintf(format, arguments);
	va_end(arguments);

	json_t *step = json_pack("{s:i, s:o}", "column", party != order->on_the_left, "text",
				 json_plain(text));

	json_array_append_new(order->steps, step);
	return step;
}

static void resume_all(struct order *order)
{
	for (size_t i = 0; i < order->stopped_count; i++)
		add_step(order, order->stopped[i], "%sgoes on",
			 order->stopped[i] == WORKER ? "the worker " : "");
	order->stopped_count = 0;
}

static enum party thread_of(const struct scenario *scenario, size_t call)
{
	return call_is_threaded(scenario, call) ? SECOND_THREAD : MAIN_THREAD;
}

static enum party party_of(const struct scenario *scenario, const struct fault_point *point)
{
	return point->kind == FAULT_PREEMPT_WORK ? WORKER : thread_of(scenario, point->call);
}

/* Returns the parties that stopped, as a mask. With @order, also adds their steps. */
static unsigned int find_stops(const struct scenario *scenario, const struct report *report,
			       size_t call, struct order *order)
{
	unsigned int parties = 0;

	for (const struct fired_fault *fired = report->fired;
	     fired < report->fired + report->head.fired_count; fired++) {
		if (fired->point.call != call || !fault_types[fired->point.kind].stops)
			continue;

		enum party party = party_of(scenario, &fired->point);

		parties |= BIT(party);
		if (!order)
			continue;

		json_t *step =
			add_step(order, party, "%sstops %s", party == WORKER ? "a worker " : "",
				 site_of_fault(fired).text);

		if (*fired->frame)
			json_object_set_new(step, "frame", json_plain(fired->frame));
		order->stopped[order->stopped_count++] = party;
	}
	return parties;
}

/* False if the run ended in this call, so that the rest of the order is not known. */
static bool add_call(struct order *order, const struct scenario *scenario,
		     const struct report *report, size_t index)
{
	const struct call *call = &scenario->calls[index];
	const struct call_result *result = &report->calls[index];
	unsigned int stops = find_stops(scenario, report, index, NULL);
	enum party thread = thread_of(scenario, index);
	bool is_last = result->status == CALL_NOT_REACHED && thread == MAIN_THREAD;

	if (result->status == CALL_SKIPPED || (call_op(call)->flags & OP_SPAWNS))
		return true;
	if (!result->overtakes)
		resume_all(order);
	if (!stops && !order->stopped_count)
		return !is_last;
	order->on_the_left = order->on_the_left ?: (enum party)__builtin_ctz(stops);
	json_object_set_new(add_step(order, thread, "%s", call_op(call)->name), "line",
			    json_integer(call->line));
	find_stops(scenario, report, index, order);
	if (stops & BIT(MAIN_THREAD)) {
		if (!result->overtakes)
			add_step(order,
				 order->on_the_left == MAIN_THREAD ? WORKER : order->on_the_left,
				 "whatever else is pending runs");
		resume_all(order);
	} else if (is_last) {
		add_step(order, thread, "does not return");
	} else if (result->overtakes == OVERTAKES_AT_START && !stops) {
		add_step(order, thread, "waits");
		resume_all(order);
	}
	return !is_last;
}

json_t *order_json(const struct scenario *scenario, const struct report *report)
{
	struct order order = { .steps = json_array() };
	json_auto_t *steps = order.steps;
	size_t index = 0;

	while (index < scenario->count && add_call(&order, scenario, report, index))
		index++;
	if (index == scenario->count && order.stopped_count &&
	    order.stopped[order.stopped_count - 1] == WORKER)
		add_step(&order, MAIN_THREAD, "releases what is left, until it waits");
	if (index == scenario->count)
		resume_all(&order);
	return json_array_size(steps) ? json_incref(steps) : NULL;
}

void order_describe(const json_t *order, struct text *out)
{
	const json_t *step;
	size_t i;

	json_array_foreach(order, i, step) {
		int indent = json_number(step, "column") ? COLUMN_WIDTH : 0;

		text_printf(out, "  %-8s%*s%s", i ? "" : "order", indent, "",
			    json_text(step, "text"));
		if (json_number(step, "line"))
			text_printf(out, " (line %d)", json_number(step, "line"));
		text_puts(out, "\n");
		if (*json_text(step, "source"))
			text_printf(out, "%*s  at %s\n", indent + 10, "",
				    json_text(step, "source"));
	}
}
