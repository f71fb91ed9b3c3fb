/* Proves each oracle on a deliberate fault, since one that sees nothing looks like good code. */
#pragma once

#include "host/runner/machine.h"

enum proof_status {
	PROOF_PROVEN,
	PROOF_UNSUPPORTED,
	PROOF_BROKEN,
};

struct proof_result {
	const char *oracle;
	enum proof_status status;
	/* What was seen, or why nothing could be. */
	char detail[256];
};

size_t proof_count(void);
/* Fails only if no guest can be had. */
int proof_run(struct machine *machine, size_t index, struct proof_result *result,
	      struct error *error);
/* Fails, naming the oracle, if any quick proof does. */
int proofs_run_quick(struct machine *machine, struct error *error);
