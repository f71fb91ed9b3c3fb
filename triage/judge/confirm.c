#include "triage/judge/confirm.h"

#define RUNS_WITHOUT_HIT 3
#define MOST_RUNS 10

bool finding_is_confirmed(const struct finding *finding)
{
	/* The kernel's own word needs no second witness. */
	return streq(finding->kind, "kernel") || finding->hits >= 3 ||
	       (finding->hits == 2 && finding->runs <= 3);
}

int confirm(struct runner *runner, const struct scenario *scenario, const struct finding *sighting,
	    struct verdict *all, struct error *error)
{
	unsigned int flags = RUN_NEW_GUEST;

	verdict_reset(all, scenario);
	for (unsigned int runs = 1;; runs++) {
		int err = runner_add_run(runner, scenario, flags, all, error);
		const struct finding *finding = findings_find(&all->findings, sighting->id);

		if (err || runs == (finding ? MOST_RUNS : RUNS_WITHOUT_HIT) ||
		    (finding && finding_is_confirmed(finding)))
			return err;
		/* A listed hang is known to be one, so it gets its full deadline only once. */
		if (finding && *sighting->listed_as && finding_is_slow(finding))
			flags |= RUN_QUICK;
	}
}
