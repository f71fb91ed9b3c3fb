/* The deliberate faults that prove the oracles: one row for each thing that an oracle counts. */
#pragma once

#include "wire/wire.h"

enum proof_need {
	NEEDS_NOTHING,
	NEEDS_RXE,
	/* The fault harms the kernel, so not under --native. */
	NEEDS_GUEST,
	/* Only the probe of a built kernel can commit the fault. */
	NEEDS_PROBE,
};

struct proof {
	enum oracle_id oracle;
	/* NULL for the oracle's own name. */
	const char *name;
	/* If set, the host first overwrites this word of a new guest's kernel with @value. */
	enum proof_target target;
	uint32_t value;
	/* NULL to compare the oracles' counts before and after that write. */
	const char *scenario;
	/* Either an item that must be counted, with NULL for any "what"... */
	const char *resource, *what;
	/* ...or the kind of a finding that must come, and a part of its title. */
	const char *kind, *title;
	enum proof_need need;
	/* Left out at the start of a campaign. */
	bool slow;
	/* If set, takes this proof's place under --device siw. */
	const struct proof *on_siw;
};

size_t proof_count(void);
const struct proof *proof_at(size_t index);
