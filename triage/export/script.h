/* A transcript as the C function scenario(). */
#pragma once

#include "triage/export/faults.h"

struct script_style {
	/* Also write take_library_state(), which makes the libraries take all that they keep. */
	bool with_warm_up;
	/* Make the first faulted call over and over, and then once without its fault. */
	bool wears_out;
};

/* Sets @longest_wait_ms to the longest that one call may wait by its own arguments. */
void script_write(const struct transcript *transcript, struct script_style style, struct unit *unit,
		  struct fault_needs *needs, int64_t *longest_wait_ms);
