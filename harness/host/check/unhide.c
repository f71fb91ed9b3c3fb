#include "host/check/unhide.h"

#include <errno.h>

#include "base/deadline.h"
#include "triage/minimize/minimize.h"

#define LONGEST_MINIMIZING SECONDS(60)

struct timed_minimizer {
	/* This member must be first: carry_on() casts it to the whole. */
	struct minimizer minimizer;
	micros deadline;
};

static bool carry_on(struct minimizer *minimizer)
{
	return !deadline_passed(((struct timed_minimizer *)minimizer)->deadline);
}

int unhide(struct comparison *comparison, struct error *error)
{
	struct timed_minimizer timed = { .minimizer = { .runner = comparison->own,
							.wanted = comparison->finding->id,
							.is_confirmed = true,
							.carry_on = carry_on },
					 .deadline = deadline_in(LONGEST_MINIMIZING) };
	int err = minimize(&timed.minimizer, comparison->scenario, error);

	/* The smallest input so far will do, and a flaky finding may leave none. */
	if (err == -EINTR || err == -ESRCH)
		err = 0;
	if (!err && timed.minimizer.best.count) {
		scenario_free(comparison->scenario);
		*comparison->scenario = scenario_copy(&timed.minimizer.best);
		json_object_update(comparison->finding->facts,
				   minimizer_finding(&timed.minimizer)->facts);
		err = compare_sides(comparison, error);
	}
	if (comparison->result == HIDDEN_ON_OTHER_SIDE)
		comparison->result = ON_OWN_SIDE_ONLY;
	minimizer_free(&timed.minimizer);
	return err;
}
