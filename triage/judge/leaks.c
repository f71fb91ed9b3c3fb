/* Groups what was left into findings: one for each cause, with all that it keeps alive. */
#include "triage/judge/judge.h"
#include "triage/judge/site.h"

struct trial {
	const struct scenario *scenario;
	const struct report *report;
	/* For each call, whether its object was forgotten. */
	bool *forgotten;
	bool any_forgotten;
};

/* An object can keep alive only those that come later in this list. */
static size_t resource_rank(const struct leak *leak)
{
	static const char *const order[] = {
		"pool:mw", "pool:ah", "pool:qp", "pool:mr", "pool:srq",
		"pool:cq", "cm_id",   "pool:pd", "pool:uc", "fd",
		"ref",	   "pinned",  "task",	 "mapping", "heap",
	};
	size_t rank = 0;

	while (rank < ARRAY_SIZE(order) && !streq(order[rank], leak->item.resource))
		rank++;
	return rank;
}

/* Every leaked object has some of these, so they are listed only where there is nothing else. */
static bool is_lesser(const struct leak *leak)
{
	return resource_rank(leak) > resource_rank(&(struct leak){ .item.resource = "fd" });
}

static const struct op *op_of(const struct trial *trial, const struct leak *leak)
{
	return leak->born == NO_CALL ? NULL : call_op(&trial->scenario->calls[leak->born]);
}

static bool is_forgotten(const struct trial *trial, const struct leak *leak)
{
	return leak->born != NO_CALL && trial->forgotten[leak->born];
}

static bool born_in_fault(const struct trial *trial, const struct leak *leak)
{
	return leak->born != NO_CALL && trial->report->calls[leak->born].fired;
}

static bool depends(const struct trial *trial, const struct leak *user, const struct leak *used)
{
	return user->born != NO_CALL && used->born != NO_CALL &&
	       scenario_depends(trial->scenario, (size_t)user->born, (size_t)used->born);
}

/* Descriptors of contexts look alike, so which of them is the one too many is a guess. */
static bool may_belong_to(const struct leak *leak, const struct leak *context)
{
	return streq(context->item.resource, "pool:uc") && streq(leak->item.resource, "fd") &&
	       (strstr(leak->item.what, "/uverbs") || strstr(leak->item.what, "infinibandevent"));
}

/* How surely @head explains that @leak is still there; 0 if it does not. */
static int explains(const struct trial *trial, const struct leak *head, const struct leak *leak)
{
	/* A context, or librdmacm's own PD, can be in use without any handle showing it. */
	bool is_shared =
		streq(leak->item.resource, "pool:pd") || streq(leak->item.resource, "pool:uc");

	if (is_lesser(leak) && head->level == leak->level && leak->level == LEAK_PAST_EXIT)
		return streq(head->item.resource, leak->item.resource) &&
				       !streq(head->item.what, leak->item.what) ?
			       0 :
			       4;
	if (head->level != leak->level)
		return head->level > leak->level && head->born == leak->born &&
		       head->level == LEAK_PAST_EXIT;
	if (head->born == leak->born || leak->level == LEAK_PAST_UNLOAD)
		return 4;
	if (is_forgotten(trial, leak))
		return 0;
	if (depends(trial, head, leak))
		return 3;
	if (is_shared && resource_rank(head) < resource_rank(leak))
		return 2;
	return (is_forgotten(trial, head) || (is_lesser(leak) && !is_lesser(head)) ||
		may_belong_to(leak, head)) &&
	       !born_in_fault(trial, leak);
}

/* Heads come before what they explain. */
static int compare_leaks(const void *a, const void *b, void *context)
{
	const struct leak *left = a, *right = b;

	return (right->level - left->level)					    ?:
		       (is_forgotten(context, right) - is_forgotten(context, left)) ?:
		       ((int)resource_rank(left) - (int)resource_rank(right))	    ?:
		       (right->born - left->born)				    ?:
		       strcmp(left->item.what, right->item.what);
}

static const char *blame_of(const struct trial *trial, const struct leak *head)
{
	if (head->level == LEAK_PAST_EXIT)
		return "kernel";
	if (is_forgotten(trial, head))
		return "caller";
	return trial->any_forgotten && !born_in_fault(trial, head) ? "caller" : "library";
}

static void add_fault_site(const struct trial *trial, const struct leak *head, struct text *title)
{
	for (size_t i = 0; i < trial->report->head.fired_count; i++) {
		const struct fired_fault *fired = &trial->report->fired[i];
		bool in_kernel =
			fired->point.kind == FAULT_KALLOC || fired->point.kind == FAULT_KWORK;

		if (fired->point.call != head->born)
			continue;
		/* To a library, every way in which a system call can fail is the same. */
		if (in_kernel && head->level != LEAK_PAST_EXIT)
			text_puts(title, " when the kernel is out of memory");
		else
			text_printf(title, " when %s fails", site_of_fault(fired).text);
		return;
	}
}

/* Which call raised a count is a guess, and one such bug is reached through many calls. */
static void add_counted_title(const struct leak *head, struct text *title)
{
	if (streq(head->item.resource, "kmem"))
		text_printf(title, "memory from %s is never freed", head->item.what);
	else if (streq(head->item.resource, "pinned"))
		text_puts(title, "pages are never unpinned");
	else
		text_printf(title, "%s reference is never dropped", head->item.what);
}

/* Such an id appears in the background, so the call that was running says nothing. */
static bool is_requested_id(const struct trial *trial, const struct leak *head, const struct op *op)
{
	bool makes_one = op && op->makes && !(op->flags & OP_MAY_NOT_MAKE) &&
			 (streq(op->makes->name, "id") || (op->makes->flags & KIND_DESCRIPTOR));

	return op && streq(head->item.what, "id") && !makes_one && !is_forgotten(trial, head);
}

/* Whichever call first gives an id its device makes it. */
static bool is_default_pd(const struct trial *trial, const struct leak *head, const struct op *op)
{
	return op && streq(head->item.resource, "pool:pd") && head->level == LEAK_IN_PROCESS &&
	       !(op->makes && streq(op->makes->name, "pd")) && !is_forgotten(trial, head);
}

/* The title is also the cause, so it holds no line, count or number. */
static struct finding *add_finding(const struct trial *trial, const struct leak *head,
				   struct findings *findings)
{
	const struct op *op = op_of(trial, head);
	const char *resource = head->item.resource, *blame = blame_of(trial, head);
	const char *noun = starts_with(resource, "pool:") ? resource + strlen("pool:") : resource;
	auto_text title = { 0 };

	if (head->level == LEAK_PAST_UNLOAD && streq(blame, "library")) {
		text_puts(&title, "unloading librdmacm leaves its devices open");
	} else if (head->in_background && streq(blame, "library") &&
		   starts_with(resource, "pool:") && !is_default_pd(trial, head, op)) {
		text_printf(&title, "%s from a thread of the library is never freed", noun);
	} else if (is_requested_id(trial, head, op)) {
		text_puts(&title, "cm_id of a connect request is never freed");
	} else if (streq(head->item.what, "multicast join")) {
		text_puts(&title, "multicast join is never freed");
	} else if (is_default_pd(trial, head, op)) {
		text_puts(&title, "librdmacm's default pd is never freed");
	} else if (head->level == LEAK_PAST_EXIT && is_lesser(head)) {
		add_counted_title(head, &title);
	} else {
		text_printf(&title, "%s%s%s is never %s", noun, op ? " from " : "",
			    op ? op->name : "", streq(resource, "fd") ? "closed" : "freed");
		if (!is_forgotten(trial, head))
			add_fault_site(trial, head, &title);
	}
	return findings_add(findings, "leak", blame, title.data, title.data);
}

static void add_leaked(const struct trial *trial, const struct leak *leak, struct finding *finding)
{
	json_t *list = json_object_get(finding->facts, "leaked"), *earlier;
	json_auto_t *entry = json_pack(
		"{s:s, s:s, s:i, s:o*}", "resource", leak->item.resource, "what", leak->item.what,
		"count", 1, "made_by",
		leak->born == NO_CALL ? NULL : site_call_json(trial->scenario, (size_t)leak->born));
	size_t i;

	if (*leak->stack) {
		if (leak->born == NO_CALL)
			json_object_set_new(entry, "made_by",
					    json_pack("{s:s}", "op", leak->item.what));
		json_object_set_new(json_object_get(entry, "made_by"), "stack",
				    site_stack_json(leak->stack));
	}
	json_array_foreach(list, i, earlier) {
		json_t *count = json_object_get(earlier, "count");

		json_object_set(entry, "count", count);
		if (json_equal(entry, earlier)) {
			json_integer_set(count, json_integer_value(count) + 1);
			return;
		}
	}
	json_object_set_new(entry, "count", json_integer(1));
	json_array_append(list, entry);
}

static void find_forgotten(struct trial *trial)
{
	for (size_t i = 0; i < trial->scenario->count; i++) {
		const struct call *call = &trial->scenario->calls[i];

		if ((call_op(call)->flags & OP_FORGETS) &&
		    trial->report->calls[i].status == CALL_OK &&
		    !(call_op(&trial->scenario->calls[call->args[0]])->flags & OP_BORROWS))
			trial->forgotten[call->args[0]] = trial->any_forgotten = true;
	}
}

/*
 * A request's id appears before or during the call that takes it, by chance. If that call failed
 * and left the id's channel behind, the id is its leak either way.
 */
static void attribute_requests(const struct trial *trial, struct leak *leaks, size_t count)
{
	for (const struct leak *channel = leaks; channel < leaks + count; channel++) {
		const struct op *taker = op_of(trial, channel);

		if (!taker || !taker->makes || !streq(taker->makes->name, "id") ||
		    !streq(channel->item.resource, "fd") ||
		    trial->report->calls[channel->born].status != CALL_FAILED)
			continue;
		for (struct leak *id = leaks; id < leaks + count; id++)
			if (is_requested_id(trial, id, op_of(trial, id)))
				id->born = channel->born;
	}
}

void judge_leaks(const struct scenario *scenario, struct verdict *verdict)
{
	struct leak *leaks = verdict->report->leaks;
	size_t count = verdict->report->head.leak_count;

	if (!count)
		return;

	auto_free bool *forgotten = xcalloc(scenario->count, sizeof(*forgotten));
	auto_free size_t *head_of = xcalloc(count, sizeof(*head_of));
	struct trial trial = { scenario, verdict->report, forgotten, false };

	find_forgotten(&trial);
	attribute_requests(&trial, leaks, count);
	qsort_r(leaks, count, sizeof(*leaks), compare_leaks, &trial);
	for (size_t i = 0; i < count; i++) {
		int surest = 0;

		head_of[i] = i;
		for (size_t k = 0; k < i && surest < 4; k++) {
			int sureness = explains(&trial, &leaks[k], &leaks[i]);

			if (sureness > surest) {
				surest = sureness;
				head_of[i] = head_of[k];
			}
		}
		if (!is_lesser(&leaks[i]) ||
		    streq(leaks[i].item.resource, leaks[head_of[i]].item.resource))
			add_leaked(&trial, &leaks[i],
				   add_finding(&trial, &leaks[head_of[i]], &verdict->findings));
	}
}
