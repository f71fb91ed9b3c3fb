/*
 * The journal is the stream of events that the library preloaded into a watched program sends, and
 * the plan holds that library's instructions. The host keeps track of the objects, so nothing is
 * lost to a crash, _exit() or exec().
 */
#pragma once

#include <signal.h>

#include "base/util.h"

/* In the job's throwaway layer. */
#define JOB_DIR "/.rxefuzz"
#define JOURNAL_SOCKET JOB_DIR "/journal"
#define JOURNAL_PLAN JOB_DIR "/plan"
#define PRELOAD_NAME "librxefuzz-watch.so"
/* Makes a process report its stack, before it is killed. */
#define SIGNAL_REPORT_STACK (SIGRTMAX - 3)

/* The kinds of object. An object can keep alive only the kinds that come later in this list. */
enum thing {
	THING_MW,
	THING_AH,
	THING_QP,
	THING_MR,
	THING_SRQ,
	THING_CQ,
	THING_ID,
	THING_PD,
	/* Each kind from here on is a descriptor or has one. */
	THING_COMP_CHANNEL,
	THING_CONTEXT,
	THING_EVENT_CHANNEL,
	THING_DMABUF,
	THING_OTHER_FD,
	THINGS,
};

/* The instructions and counters that all processes of the job share through a mapping. */
struct watch_plan {
	uint8_t list_points;
	uint8_t record;
	/* The site to fail, or 0. It fails in the Nth process that reaches it, counted from 1. */
	uint64_t fault_site;
	uint32_t fault_visit;
	uint32_t visits;
	uint32_t data_calls_recorded;
	/* A logical clock that orders the calls of all threads and processes. */
	uint64_t clock;
};

enum event_kind {
	/* A program was loaded. The text is its path and then its arguments, a line each. */
	EVENT_LOADED,
	/* The handle is the parent's pid. */
	EVENT_FORKED,
	/*
	 * The frames of a site, sent once by each process, innermost first and one per line:
	 * "0xADDRESS PATH" for machine code, then "LINE FUNCTION PATH" for Python.
	 */
	EVENT_SITE,
	EVENT_MADE,
	/* The descriptor was handed to ibv_reg_dmabuf_mr. */
	EVENT_HANDED,
	EVENT_RELEASED,
	EVENT_REFUSED,
	/* A call failed after it had created an object, or after the fault had fired in it. */
	EVENT_FAILED,
	EVENT_UNLOADED,
	/*
	 * A fault point was reached, or its fault fired. The handle is the point's site. For an
	 * allocation inside a call, the text names the allocator.
	 */
	EVENT_POINT,
	EVENT_FIRED,
	/* The handle is the signal. */
	EVENT_SIGNAL,
	/*
	 * A call for --record. The text is as in watch/host/recording.h; the handle orders the
	 * calls.
	 */
	EVENT_CALL,
	EVENT_KINDS,
};

/* The text of an EVENT_CALL that cannot be described. */
#define RECORD_LEFT_OUT "?"
#define EVENT_TEXT 8192

struct event_head {
	uint8_t kind;
	uint8_t thing;
	/* The event comes from a call that rdma-core made internally. */
	uint8_t nested;
	int32_t pid;
	/* The clock at the start of the program's call, which identifies it, and at this event. */
	uint64_t call, clock;
	uint64_t site;
	/* The object's address, or a descriptor's inode. */
	uint64_t handle;
	/* The address of the object's context, and the object's kernel handle in that context. */
	uint64_t context;
	uint32_t kernel_handle;
	int32_t fd;
	/* The function that the program called. */
	char op[32];
};

struct event {
	struct event_head head;
	/* Only the part before the NUL is sent. */
	char text[EVENT_TEXT];
};
