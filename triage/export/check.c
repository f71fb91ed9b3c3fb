#include "triage/export/check.h"

#define SIGN_ANY "BUG: "
#define SIGN_LEAK "BUG: leak"
#define SIGN_BLOCKED "BUG: blocked"
#define SIGN_KILLED "BUG: killed"
#define SIGN_KERNEL "BUG: the kernel complains"
/* It gets that far only if the calls themselves went well. */
#define SIGN_UNLOADED "delete_module"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
/* How many of the likeliest checks are also tried with repeated attempts. */
#define MOST_REPEATED 2U

/* Of those that a finding lists, the first here makes the shortest program. */
static const struct gauge in_process[] = {
	{ "fd", "descriptors", "count_fds", NULL, 3, 3, false },
	{ "pool:uc", "device contexts", "count_rdma_resource", "ctx", 3, 3, false },
	{ "pool:pd", "protection domains", "count_rdma_resource", "pd", 3, 3, true },
	{ "pool:cq", "completion queues", "count_rdma_resource", "cq", 3, 3, true },
	{ "pool:qp", "queue pairs", "count_rdma_resource", "qp", 3, 3, true },
	{ "pool:srq", "shared receive queues", "count_rdma_resource", "srq", 3, 3, true },
	{ "pool:mr", "memory regions", "count_rdma_resource", "mr", 3, 3, true },
	{ "cm_id", "connection ids", "count_rdma_resource", "cm_id", 3, 3, true },
	{ "mapping", "device mappings", "count_mappings", NULL, 3, 3, false },
	{ "pinned", "pinned KiB", "count_pinned", NULL, 3, 12, false },
	{ "heap", "heap bytes", "count_heap", NULL, 20, 400, false },
};

static const struct gauge tasks = { "task", "tasks", "count_slab", "task_struct", 20, 15, false };
static const struct gauge kernel_blocks = {
	"kmem", "kmalloc objects", "count_slab", "kmalloc-*", 150, 120, false,
};

static const struct gauge *gauge_of(const char *resource)
{
	for (size_t i = 0; i < ARRAY_SIZE(in_process); i++)
		if (streq(in_process[i].resource, resource))
			return &in_process[i];
	return NULL;
}

static struct check *add(struct checks *checks, enum check_method method, const struct gauge *gauge,
			 const char *sign)
{
	for (size_t i = 0; i < checks->count; i++)
		if (checks->at[i].method == method && checks->at[i].gauge == gauge)
			return &checks->at[i];

	struct check *check = APPEND(checks->at, checks->count);

	*check = (struct check){ .method = method, .gauge = gauge, .sign = sign };
	return check;
}

static void add_for_process_leak(struct checks *checks, const json_t *leaked)
{
	static const enum check_method methods[] = { CHECK_GROWTH, CHECK_LEFTOVER };
	const json_t *entry;
	size_t i;

	for (size_t k = 0; k < ARRAY_SIZE(methods); k++) {
		for (const struct gauge *gauge = in_process;
		     gauge < in_process + ARRAY_SIZE(in_process); gauge++)
			json_array_foreach(leaked, i, entry)
				if (streq(gauge->resource, json_text(entry, "resource")))
					add(checks, methods[k], gauge, SIGN_LEAK);
	}
	/* The kernel shows no count of address handles, windows or unbound ids, but each has
	 * memory. */
	add(checks, CHECK_GROWTH, gauge_of("heap"), SIGN_LEAK);
}

static void add_for_kernel_leak(struct checks *checks, const json_t *entry, bool has_faults)
{
	const char *resource = json_text(entry, "resource"), *what = json_text(entry, "what");

	if (streq(resource, "kmem"))
		SET_TEXT(add(checks, CHECK_KMEMLEAK, NULL, SIGN_LEAK)->function, "%.*s",
			 (int)strspn(what, NAME_BYTES), what);
	if (streq(resource, "task"))
		add(checks, CHECK_GROWTH_PAST_EXIT, &tasks, SIGN_LEAK);
	if (streq(resource, "pinned"))
		add(checks, CHECK_GROWTH, gauge_of(resource), SIGN_LEAK);
	else if (gauge_of(resource))
		add(checks, CHECK_GROWTH_PAST_EXIT, gauge_of(resource), SIGN_LEAK);
	add(checks, CHECK_UNLOAD, NULL, SIGN_UNLOADED);
	if (has_faults && streq(resource, "ref"))
		add(checks, CHECK_WEAR, NULL, SIGN_LEAK);
	/* A lost reference need not hold any memory, so growth there would be something else. */
	if (!streq(resource, "ref") && !streq(resource, "pinned"))
		add(checks, CHECK_GROWTH_PAST_EXIT, &kernel_blocks, SIGN_LEAK);
}

static bool has_unfinished_call(const struct scenario *scenario, const struct report *report)
{
	for (size_t i = 0; i < scenario->count; i++)
		if (report->calls[i].status == CALL_NOT_REACHED)
			return true;
	return report->head.at_call != NO_CALL;
}

static void add_for_finding(struct checks *checks, const struct finding *finding,
			    const struct scenario *scenario, const struct report *report)
{
	const json_t *leaked = json_object_get(finding->facts, "leaked");
	bool is_leak = streq(finding->kind, "leak");

	if (streq(finding->kind, "kernel")) {
		add(checks, CHECK_KERNEL_LOG, NULL, SIGN_KERNEL);
		add(checks, CHECK_UNLOAD, NULL, SIGN_KERNEL);
	} else if (streq(finding->kind, "hang") ||
		   (is_leak && report->head.ending == ENDING_STUCK)) {
		add(checks, CHECK_SURVIVAL, NULL, SIGN_BLOCKED);
		/* No call was stuck, so it was the removal of the devices afterwards. */
		if (report->head.ending == ENDING_STUCK && !has_unfinished_call(scenario, report))
			add(checks, CHECK_UNLOAD, NULL, SIGN_UNLOADED);
	} else if (is_leak && streq(finding->blame, "kernel")) {
		add_for_kernel_leak(checks, json_array_get(leaked, 0),
				    scenario_has_faults(scenario));
	} else if (is_leak) {
		add_for_process_leak(checks, leaked);
	} else {
		add(checks, CHECK_SURVIVAL, NULL,
		    streq(finding->kind, "crash") ? SIGN_KILLED : SIGN_ANY);
	}
}

static bool fails_kernel_allocation(const struct scenario *scenario)
{
	for (size_t i = 0; i < scenario->count; i++)
		for (size_t k = 0; k < scenario->calls[i].fault_count; k++)
			if (scenario->calls[i].faults[k].kind == FAULT_KALLOC)
				return true;
	return false;
}

struct checks checks_for(const struct finding *finding, const struct scenario *scenario,
			 const struct report *report)
{
	struct checks checks = { 0 };

	if (!finding) {
		add(&checks, CHECK_SURVIVAL, NULL, SIGN_ANY);
		return checks;
	}
	add_for_finding(&checks, finding, scenario, report);

	size_t plain = checks.count;

	/* A maintainer's kernel has no probe, so that comes second. */
	for (size_t i = 0; fails_kernel_allocation(scenario) && i < plain; i++) {
		struct check copy = checks.at[i];

		copy.prefers_probe = true;
		*APPEND(checks.at, checks.count) = copy;
	}
	for (size_t i = 0; i < MIN(plain, MOST_REPEATED); i++) {
		struct check copy = checks.at[i];

		copy.repeats = true;
		*APPEND(checks.at, checks.count) = copy;
	}
	return checks;
}
