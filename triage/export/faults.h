/* A scenario's faults as C. */
#pragma once

#include "triage/export/transcript.h"
#include "triage/export/unit.h"

/* The support code that the faults written so far need. */
struct fault_needs {
	/* The caller sets this if the kernel's own fault injection cannot cause the fault. */
	bool prefers_probe;
	/* And this, for a plain program with just one fault, which then needs only a counter. */
	bool has_one_fault;
	struct fault only_fault;
	/* The functions of the C library to wrap, for failing them and for stopping at them. */
	struct names functions, stopped_functions;
	/* The program must be run for one allocation of the kernel after another. */
	bool sweeps;
	bool uses_probe, stops_kernel, uses_relay, delays;
};

/* Wraps @condition, which makes the call, in the faults that last as long as the call. */
void faults_wrap(struct fault_needs *needs, const struct transcript *transcript,
		 const struct transcript_entry *entry, struct text *condition);
/* Adds the statement that waits until the second thread has stopped, if it is to. */
void faults_await_stop(const struct transcript *transcript, const struct transcript_entry *racer,
		       struct text *out);
/* Adds the statements that arm the call's packet faults. */
void faults_arm_packets(struct fault_needs *needs, const struct call *call, struct text *out);
/* Defines the wrappers. With @guards_heap the allocator is replaced too. */
void faults_write_wrappers(const struct fault_needs *needs, bool guards_heap, struct unit *unit);
bool faults_are_one(const struct transcript *transcript);
