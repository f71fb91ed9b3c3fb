/* A guest that runs programs of the host, one job after another (see wire/job.h). */
#pragma once

#include "host/vm/guest.h"
#include "triage/judge/runner.h"
#include "wire/job.h"

struct session_options {
	struct names writable;
	/* For the program, on top of what the kernel needs. */
	unsigned int memory_mib;
};

#define SESSION_MEMORY_MIB 1024

struct session {
	struct guest guest;
	char *folder, *preload;
	/* The environment of its programs. */
	struct names variables;
	/* Signals wait here while a job runs. */
	int signals;
	/* Set once a signal has asked this program to end. */
	bool interrupted;
};

#define auto_session AUTO(session_free) struct session

/* What a job reads. Kept, it gives later jobs the same. */
struct job_input {
	bool is_kept;
	/* Once this is set, standard input is left alone. */
	bool is_complete;
	struct text bytes;
};

/* A job under way. Its owner sets the first part, and may embed it in something larger. */
struct run {
	const struct names *arguments;
	/* Of enum job_flag. Those about terminals and outputs are worked out by the session. */
	uint32_t flags;
	struct watch_plan plan;
	/* Where the program's standard output and error go; 0 to have them in `captured`. */
	int output, errors;
	struct job_input *input;
	/* Whether to give the program the terminal, if there is one, for typing as well. */
	bool interactive;
	/* When to stop the job, counted from its start; 0 for never. */
	micros time_limit;
	/* As in struct job_request; 0 for a span that outlasts a script's "sleep 1". */
	micros quiet_span;
	/* Gets the frames that the session does not deal with alone. May be NULL. */
	void (*hear)(struct run *run, enum frame_kind kind, const char *bytes, size_t length);

	struct session *session;
	bool has_status, timed_out;
	/* As a shell gives it: 128 and the number of a deadly signal. */
	int exit_status;
	int signal;
	/* From the program's start to the end of the job. */
	micros duration;
	micros longest_idleness;
	struct text captured;
	/* Why the program did not run; else empty. */
	char failure[512];
	enum guest_fate guest_fate;
	/* What the kernel logged; the console's text if the guest was lost. */
	struct text log;
};

/* Starts no guest yet. -EINVAL if an option is at fault. */
int session_prepare(struct session *session, const struct guest_options *guest_options,
		    const struct session_options *options, struct error *error);
void session_set_variable(struct session *session, const char *name, const char *value);
/* Starts a guest if none is running. Fails only if nothing could be run. */
int session_run(struct session *session, struct run *run, struct error *error);
void session_free(struct session *session);

/* Sends a frame to the keeper of the job. */
void run_send(struct run *run, enum frame_kind kind, const char *bytes, size_t length);
void run_free(struct run *run);
