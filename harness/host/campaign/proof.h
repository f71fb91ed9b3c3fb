/* Proves each oracle on a deliberate fault, since a blind oracle looks like code without bugs. */
#pragma once

#include "host/campaign/proof_table.h"
#include "host/runner/machine.h"

enum proof_status {
	PROOF_PROVEN,
	PROOF_UNSUPPORTED,
	PROOF_BROKEN,
};

struct proof_result {
	enum proof_status status;
	/* What was seen, or why nothing could be. */
	char detail[256];
};

/* Fails only if no guest can be had. The machine's is_proving must be set. */
int proof_run(struct machine *machine, const struct proof *proof, struct proof_result *result,
	      struct error *error);
/* Starts a guest. Fails if an oracle is broken, and marks that oracle in machine->oracles. */
int proofs_run_quick(struct machine *machine, struct error *error);
