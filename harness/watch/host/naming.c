/* Builds a finding's title and cause. A cause has function names, never addresses or lines. */
#include "watch/host/judging.h"

void naming_free(struct naming *naming)
{
	text_free(&naming->title);
	text_free(&naming->cause);
}

void naming_add_caller(struct naming *naming, const struct stack *stack)
{
	if (*stack_caller_name(stack))
		text_printf(&naming->title, " in %s", stack_caller_name(stack));
	stack_add_cause(stack, &naming->cause);
}

struct finding *judging_add_finding(const struct judging *judging, const char *kind,
				    const char *blame, struct naming *naming)
{
	text_puts(&naming->cause, naming->title.data);
	return findings_add(&judging->watched->verdict.findings, kind, blame, naming->cause.data,
			    naming->title.data);
}

char *judging_fault_site(const struct judging *judging)
{
	const struct watch_point *fired = &judging->watched->fired;
	const char *within = stack_library_function(stacks_get(judging->stacks, fired->site), true);

	return *fired->allocator ?
		       xasprintf("%s in %s", fired->allocator, *within ? within : fired->op) :
		       xstrdup(fired->op);
}

/*
 * The program sees only that its call failed, so its finding is named after the call. The library's
 * error path depends on which allocation failed, so that is named instead.
 */
void naming_add_fault(const struct judging *judging, struct naming *naming, bool blames_library)
{
	const struct watch_point *fired = &judging->watched->fired;
	auto_free char *site = judging_fault_site(judging);

	text_printf(&naming->title, " when %s fails", blames_library ? site : fired->op);
	if (!blames_library)
		naming_add_caller(naming, stacks_get(judging->stacks, fired->call_site));
}
