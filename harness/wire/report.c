#include "wire/report.h"

#include "base/error.h"
#include "wire/place.h"

void report_reset(struct report *report, size_t call_count)
{
	report->head =
		(struct report_head){ .at_call = NO_CALL, .at_op = NO_CALL, .slow_call = NO_CALL };
	memset(report->calls, 0, call_count * sizeof(report->calls[0]));
}

void report_add_point(struct report *report, const struct fault_point *point)
{
	if (report->head.point_count < MOST_POINTS_REPORTED)
		report->points[report->head.point_count++] = *point;
}

void report_add_fired(struct report *report, const struct fired_fault *fired)
{
	struct call_result *result = &report->calls[fired->point.call];

	if (!(result->fired & BIT(fired->fault)) && report->head.fired_count < MOST_FIRED_REPORTED)
		report->fired[report->head.fired_count++] = *fired;
	result->fired |= (uint8_t)BIT(fired->fault);
}

bool call_met_failure(const struct call *call, const struct call_result *result)
{
	for (unsigned int i = 0; i < call->fault_count; i++)
		if ((result->fired & BIT(i)) && !fault_types[call->faults[i].kind].stops)
			return true;
	return false;
}

void report_add_leak(struct report *report, const struct leak *leak)
{
	size_t at = report->head.leak_count;

	if (at < MOST_LEAKS_REPORTED) {
		report->leaks[report->head.leak_count++] = *leak;
		return;
	}
	for (at = 0; leak->level != LEAK_EXCUSED && at < MOST_LEAKS_REPORTED; at++) {
		if (report->leaks[at].level == LEAK_EXCUSED) {
			report->leaks[at] = *leak;
			return;
		}
	}
}

static void make_printable(char *field, size_t size)
{
	field[size - 1] = '\0';
	for (; *field; field++)
		if (*field < ' ' || *field > '~')
			*field = '?';
}

#define MAKE_PRINTABLE(field) make_printable(field, sizeof(field))

static int32_t index_or_none(int32_t index, size_t count)
{
	return index >= 0 && (size_t)index < count ? index : NO_CALL;
}

static bool import_point(struct fault_point *point, const struct scenario *scenario)
{
	MAKE_PRINTABLE(point->function);
	return point->call < scenario->count && point->kind < FAULT_KINDS;
}

static void import_faults(struct report *to, const struct report *from,
			  const struct report_head *head, const struct scenario *scenario)
{
	for (size_t i = 0; i < MIN(head->point_count, MOST_POINTS_REPORTED); i++) {
		struct fault_point point = from->points[i];

		if (import_point(&point, scenario))
			report_add_point(to, &point);
	}
	for (size_t i = 0; i < MIN(head->fired_count, MOST_FIRED_REPORTED); i++) {
		struct fired_fault fired = from->fired[i];

		MAKE_PRINTABLE(fired.stack);
		MAKE_PRINTABLE(fired.frame);
		if (import_point(&fired.point, scenario) &&
		    fired.fault < scenario->calls[fired.point.call].fault_count)
			to->fired[to->head.fired_count++] = fired;
	}
}

static void import_leaks(struct report *to, const struct report *from, size_t count,
			 const struct scenario *scenario)
{
	for (size_t i = 0; i < MIN(count, MOST_LEAKS_REPORTED); i++) {
		struct leak leak = from->leaks[i];

		MAKE_PRINTABLE(leak.item.resource);
		MAKE_PRINTABLE(leak.item.what);
		MAKE_PRINTABLE(leak.stack);
		leak.born = index_or_none(leak.born, scenario->count);
		leak.kept_by = index_or_none(leak.kept_by, scenario->count);
		leak.is_kept = leak.is_kept && leak.kept_by != NO_CALL;
		if (leak.level != LEAK_EXCUSED && leak.level < LEAK_LEVELS)
			report_add_leak(to, &leak);
	}
}

void report_import(struct report *to, const struct report *from, const struct scenario *scenario)
{
	/* The guest may still be writing, so each value is read once. */
	to->head = from->head;

	const struct report_head head = to->head;

	to->head.ending = head.ending < ENDINGS ? head.ending : ENDING_NONE;
	to->head.pile_hint_count = MIN(head.pile_hint_count, MOST_PILE_HINTS);
	to->head.nearness %= NEARNESSES;
	to->head.at_call = index_or_none(head.at_call, scenario->count);
	to->head.slow_call = index_or_none(head.slow_call, scenario->count);
	to->head.at_op = index_or_none(head.at_op, op_count());
	to->head.point_count = to->head.fired_count = 0;
	to->head.leak_count = to->head.release_count = 0;
	MAKE_PRINTABLE(to->head.stack);
	memcpy(to->calls, from->calls, scenario->count * sizeof(to->calls[0]));
	for (size_t i = 0; i < scenario->count; i++) {
		to->calls[i].status %= CALL_STATUSES;
		to->calls[i].breach %= BREACHES;
		to->calls[i].nearness %= NEARNESSES;
	}
	for (size_t i = 0; i < MIN(head.release_count, scenario->count); i++) {
		to->releases[to->head.release_count] = from->releases[i];
		to->head.release_count += to->releases[to->head.release_count] < scenario->count;
	}
	if (head.has_edges)
		memcpy(to->edges, from->edges, sizeof(to->edges));
	if (head.has_counters)
		memcpy(to->counters, from->counters, sizeof(to->counters));
	import_faults(to, from, &head, scenario);
	import_leaks(to, from, head.leak_count, scenario);
}

const char *call_result_name(const struct call_result *result)
{
	switch (result->status) {
	case CALL_OK:
		return "ok";
	case CALL_TIMEOUT:
		return "timeout";
	case CALL_FAILED:
		return errno_name(result->error);
	default:
		return "skipped";
	}
}
