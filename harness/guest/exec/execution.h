/* Makes a scenario's calls with their faults, and releases what they leave. */
#pragma once

#include "guest/runtime/objects.h"
#include "guest/oracle/ledger.h"
#include "wire/wire.h"

struct execution {
	struct scenario scenario;
	struct report *report;
	struct objects *objects;
	/* NULL in a warm process, which only compares digests. */
	struct ledger *ledger;
	/* How many calls have removed a device. */
	unsigned int removals;
	/* The process is no longer fit for another scenario. */
	bool spent;
	/* Deadlines allow for a protocol's own time-outs. */
	bool patient;
	/* A fault may lose a packet. */
	bool lossy;
	/* Every call's scheduling points are reported. */
	bool counts_stops;
	/* The fault layers are bypassed. */
	bool bare;
};

struct execution execution_begin(struct wire *wire, struct ledger *ledger);
/* Gives what comes next a deadline of its own, and a name if it crashes or hangs. */
void execution_announce(struct execution *execution, int32_t call, int32_t op, uint32_t wait_ms);
void execution_run_calls(struct execution *execution);
/* Releases all that can be; contexts, channels and libraries only if @containers is set. */
void execution_release(struct execution *execution, bool containers);
/* Makes the libraries take all that they keep by design. False if that failed. */
bool execution_warm_up(struct execution *execution);
