/* Fails each call and allocation that a fault-free run of a program has met, one at a time. */
#pragma once

#include "watch/host/trial.h"

struct sweep {
	/* Set by the caller. The baseline has listed its points, and has been judged. */
	const struct trial *baseline;
	/* Only the point of this name, with the program's output shown; or NULL for all. */
	const char *only;
	int output, errors;
	/* Gets each finding when it is first met. @point is the name that fails it again. */
	void (*found)(struct sweep *sweep, struct finding *finding, const struct trial *trial,
		      const char *point);

	size_t point_count, runs, unfired;
	/* How long a run was given before it counted as a hang. */
	micros timeout;
	/* Why the sweep proves less than it should; else empty. */
	char untested[256];
};

/* Fails only if nothing could be run. */
int sweep_program(struct sweep *sweep, struct error *error);

/* A finding counts once it has come back in a second run. The kernel's own report counts at once.
 */
static inline bool sweep_confirms(const struct finding *finding)
{
	return finding->hits == finding->runs || streq(finding->kind, "kernel");
}
