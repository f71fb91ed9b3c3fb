/* What the guest saw while it ran one scenario. Plain data; the host judges it. */
#pragma once

#include "scenario/scenario.h"

#define MOST_POINTS_REPORTED 32768U
#define MOST_FIRED_REPORTED 256U
#define MOST_LEAKS_REPORTED 1024U
#define MOST_PILE_HINTS 16U
#define KERNEL_EDGES 65536
#define LIBRARY_COUNTERS 32768U
#define STACK_TEXT 320
#define NO_CALL (-1)

enum call_status {
	CALL_NOT_REACHED,
	CALL_OK,
	CALL_SKIPPED,
	CALL_TIMEOUT,
	CALL_FAILED,
	CALL_STATUSES,
};

/* A documented promise that a call broke. */
enum breach {
	BREACH_NONE,
	BREACH_RELEASED_IN_USE,
	BREACH_RETRY_FAILED,
	BREACH_NO_ERRNO,
	BREACH_NO_COMPLETION,
	BREACH_WRONG_BYTES,
	BREACHES,
};

/* How much of a call ran while another task stood at a scheduling point. */
enum overtaking {
	OVERTAKES_NOTHING,
	OVERTAKES_AT_START,
	OVERTAKES_WHOLLY,
};

struct call_result {
	uint8_t status;
	uint8_t breach;
	/* A bit for each of the call's faults. */
	uint8_t fired;
	/* The enum nearness of the nearest target that the kernel reached during the call. */
	uint8_t nearness;
	uint16_t error;
	uint8_t overtakes;
	/* The number that the op tells beside its result, such as the event that came. */
	int32_t told;
	/* The state bits of its handles before the call, mixed. */
	uint32_t state;
};

/* A place where a fault could have landed. */
struct fault_point {
	uint16_t call;
	uint8_t kind;
	/* Of a scheduling point: it is not a library's. */
	uint8_t in_kernel;
	uint32_t nth;
	/* Stands for the call stack. */
	uint32_t site;
	/*
	 * The same for points that the same code asked for, whatever their number; 0 if unknown.
	 * Its high half stands for the innermost RDMA frame alone.
	 */
	uint32_t origin;
	/* Its place in the kernel, or a scheduling point's offset in a library; 0 if unknown. */
	uint32_t place;
	char function[28];
};

static inline uint32_t fault_point_origin(const struct fault_point *point)
{
	return point->origin ?: point->site;
}

struct fired_fault {
	struct fault_point point;
	/* Its index among the call's faults. */
	uint8_t fault;
	/* Function names from the innermost outwards, with spaces between them. */
	char stack[STACK_TEXT];
	/* Of a stop in the kernel: its innermost frame in a module, as the kernel prints it. */
	char frame[96];
	/* And which of that function's points it was. */
	uint32_t nth_in_site;
};

enum leak_level {
	/* Kept by design, or the injector's or the scenario's own doing. */
	LEAK_EXCUSED,
	LEAK_IN_PROCESS,
	/* Made by a library that has since been unloaded. */
	LEAK_PAST_UNLOAD,
	LEAK_PAST_EXIT,
	LEAK_LEVELS,
};

/* One thing that an oracle can count. */
struct item {
	uint64_t key;
	char resource[16];
	char what[72];
	/* Things that have only a count share this with the others of that count; else 0. */
	uint32_t counter;
	/* The enum oracle_trait bits of its oracle. */
	uint8_t traits;
};

struct leak {
	struct item item;
	/* The call during which it appeared, or NO_CALL. */
	int32_t born;
	uint8_t level;
	/* A thread of the library was making objects then, so that call may say nothing. */
	uint8_t in_background;
	/* It was allocated while the executor released what call @born made. */
	uint8_t in_release;
	/* The object that call @born is about could not be released. */
	uint8_t unreleased;
	/* The library asked the kernel to release one of its sort, and the kernel refused. */
	uint8_t refused;
	/* If @is_kept: the call whose forgotten object, or whose lost memory, keeps it alive. */
	uint8_t is_kept;
	int32_t kept_by;
	/* Where it was allocated, as in struct fired_fault; empty if that is not known. */
	char stack[STACK_TEXT];
};

enum ending {
	/* Stays so if the guest dies. */
	ENDING_NONE,
	ENDING_DONE,
	/* A warm process saw a difference. Only a fresh one can name it. */
	ENDING_SUSPECT,
	ENDING_CRASH,
	ENDING_HANG,
	/* A hang that SIGKILL did not end. */
	ENDING_STUCK,
	ENDINGS,
};

/* A caller in RDMA code has more old objects than ever, and a run with this epoch made the newest.
 */
struct pile_hint {
	uint32_t caller, epoch;
};

struct report_head {
	uint8_t ending;
	uint8_t connected;
	/* The guest is no longer as it booted, and must not be used again. */
	uint8_t spoiled;
	uint8_t management_stopped;
	/* The probe had no room for so many objects that a pile could have hidden among them. */
	uint8_t pile_overflowed;
	uint8_t has_edges, has_counters;
	/* As of a call, but for the whole run. */
	uint8_t nearness;
	/* With REQUEST_PROVE, a bit for each oracle whose digest changed. */
	uint32_t digests_changed;
	/* The kernel's clock as the scenario began, where the kmem oracle works. */
	uint64_t began;
	/* Where the pile oracle works: the run's number in its guest, and what earlier runs left.
	 */
	uint32_t epoch, pile_hint_count;
	struct pile_hint pile_hints[MOST_PILE_HINTS];
	/* Microseconds in which the guest was idle, or the oracles let the kernel settle. */
	uint32_t waited;
	/* Microseconds that the rounds of the "bare" service took. */
	int64_t bare_time;
	/* Counts up before each thing that has a deadline of its own. */
	uint32_t steps;
	uint32_t step_wait_ms;
	/* Where the executor is: a call, or the release of what that call made, or NO_CALL. */
	int32_t at_call;
	int32_t at_op;
	/* The last call that the agent has seen stand still, or NO_CALL. */
	int32_t slow_call;
	int32_t signal;
	/* How many objects nobody could release, so that what hangs on them is not reported. */
	uint32_t excused;
	/* How many items a fresh executor's censuses listed in all: a measure of its work. */
	uint64_t counted;
	uint32_t point_count, fired_count, leak_count, release_count;
	/* Of a crash or a hang, as in struct fired_fault. */
	char stack[STACK_TEXT];
};

struct report {
	struct report_head head;
	struct call_result calls[MAX_CALLS];
	/* The calls whose objects were left for the executor, in the order it released them. */
	uint16_t releases[MAX_CALLS];
	struct fault_point points[MOST_POINTS_REPORTED];
	struct fired_fault fired[MOST_FIRED_REPORTED];
	struct leak leaks[MOST_LEAKS_REPORTED];
	/* Hit counts of the kernel's RDMA code. */
	uint8_t edges[KERNEL_EDGES];
	/* What an instrumented rdma-core reached. */
	uint8_t counters[LIBRARY_COUNTERS];
};

void report_reset(struct report *report, size_t call_count);
void report_add_point(struct report *report, const struct fault_point *point);
/* Marks the fault as fired. Only its first firing is described. */
void report_add_fired(struct report *report, const struct fired_fault *fired);
/* Whether one of the call's faults has made something fail, and not merely stopped a task. */
bool call_met_failure(const struct call *call, const struct call_result *result);
/* When the report is full, a leak takes the place of something that is excused. */
void report_add_leak(struct report *report, const struct leak *leak);
/* Copies what a guest wrote, leaving out whatever could not be true of @scenario. */
void report_import(struct report *to, const struct report *from, const struct scenario *scenario);
/* "ok", "skipped", "timeout" or the errno's name. */
const char *call_result_name(const struct call_result *result);

static inline bool report_has_hung(const struct report *report)
{
	return report->head.ending == ENDING_HANG || report->head.ending == ENDING_STUCK;
}
