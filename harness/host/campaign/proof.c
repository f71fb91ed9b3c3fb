#include "host/campaign/proof.h"

#include <errno.h>

#include "scenario/capability.h"
#include "scenario/parse.h"

#define DEVICE "ctx = ibv_open_device(dev=0)\n"
#define DOMAIN DEVICE "pd = ibv_alloc_pd(ctx)\n"
#define BOUND_ID "ch = rdma_create_event_channel()\nid = rdma_create_id(ch)\nrdma_bind_addr(id)\n"
#define BUILD_DEBUG "; use 'rxefuzz kernel build --profile debug'"

static const char every_object[] = DOMAIN "cq = ibv_create_cq(ctx)\n"
					  "srq = ibv_create_srq(pd)\nforget(srq)\n"
					  "qp = ibv_create_qp(pd, cq, cq)\nforget(qp)\n"
					  "mr = ibv_reg_mr(pd)\nforget(mr)\n"
					  "mw = ibv_alloc_mw(pd)\nforget(mw)\n"
					  "ah = ibv_create_ah(pd)\nforget(ah)\n";

struct proof {
	const char *oracle;
	const char *scenario;
	/* Either resources that the guest must count, or a part of the title of a finding. */
	const char *resources, *title;
	/* Returns why the guest cannot do it, or NULL. May be NULL. */
	const char *(*obstacle)(struct machine *machine);
	bool slow;
};

static bool has_option(const struct machine *machine, const char *option)
{
	auto_free char *path =
		xasprintf("%s/config", machine->guest.image.kernel.dir ?: "/nonexistent");
	auto_text config = { 0 };
	struct error ignored;

	file_read(path, 1 << 20, &config, &ignored);
	return strstr(text_str(&config), option);
}

static const char *without_guest(struct machine *machine)
{
	return machine->guest.options.native ? "its proof would harm this machine" : NULL;
}

static const char *without_probe(struct machine *machine)
{
	if (machine->guest.options.native)
		return without_guest(machine);
	return machine->guest.hello.capabilities & CAN_FAIL_KALLOC ?
		       NULL :
		       "only a kernel from 'rxefuzz kernel build' can commit this fault";
}

static const char *without_kasan(struct machine *machine)
{
	return has_option(machine, "CONFIG_KASAN=y") ? without_probe(machine) :
						       "this kernel has no KASAN" BUILD_DEBUG;
}

static const char *without_lockdep(struct machine *machine)
{
	return has_option(machine, "CONFIG_PROVE_LOCKING=y") ?
		       without_probe(machine) :
		       "this kernel has no lockdep" BUILD_DEBUG;
}

static const char *without_kmemleak(struct machine *machine)
{
	return machine_obstacle(machine, "kmem") ?: without_probe(machine);
}

static const char *without_guards(struct machine *machine)
{
	return machine->guest.options.guard_heap ? NULL : "it is off; pass --guard-heap";
}

static const char *without_rxe(struct machine *machine)
{
	return !machine->guest.options.siw ? NULL : "only rxe has these objects";
}

static const struct proof proofs[] = {
	{ "fd", DEVICE "forget(ctx)\n", .resources = "fd" },
	{ "context", DEVICE "forget(ctx)\n", .resources = "pool:uc" },
	{ "pool", every_object, .resources = "pool:pd pool:cq pool:srq pool:qp pool:mr" },
	{ "pool", every_object, .resources = "pool:ah pool:mw", .obstacle = without_rxe },
	{ "cm_id", BOUND_ID "forget(id)\n", .resources = "cm_id" },
	{ "ref", BOUND_ID "forget(id)\n", .resources = "ref" },
	{ "task", BOUND_ID "forget(id)\n", .resources = "task" },
	{ "pinned", every_object, .resources = "pinned" },
	{ "mapping", every_object, .resources = "mapping" },
	{ "heap", DOMAIN "forget(pd)\n", .resources = "heap" },
	{ "crash", "provoke(bug=crash)\n", .title = "SIGSEGV" },
	{ "guard-heap", "provoke(bug=heap_overrun)\n", .title = "SIG", .obstacle = without_guards },
	{ "kernel-log", "provoke(bug=logged_warning)\n", .title = "WARNING" },
	{ "hang", "provoke(bug=hang)\n", .title = "hang", .slow = true },
	{ "watchdog", "provoke(bug=panic)\n", .title = "panic", .obstacle = without_guest,
	  .slow = true },
	{ "unload", UNLOAD_CHECK "provoke(bug=logged_warning)\n", .title = "WARNING",
	  .obstacle = without_guest, .slow = true },
	{ "task-past-exit", "provoke(bug=task_leak)\n", NULL, "task", without_probe, true },
	{ "kernel-warning", "provoke(bug=warning)\n", NULL, "WARNING", without_probe, true },
	{ "kasan", "provoke(bug=use_after_free)\n", NULL, "KASAN", without_kasan, true },
	{ "lockdep", "provoke(bug=lock_order)\n", NULL, "lock", without_lockdep, true },
	{ "kmem", "provoke(bug=memory_leak)\n" SCAN_OP "()\n", NULL, "memory", without_kmemleak,
	  true },
};

size_t proof_count(void)
{
	return ARRAY_SIZE(proofs);
}

static bool was_counted(const struct report *report, const char *resource)
{
	for (size_t i = 0; i < report->head.leak_count; i++)
		if (streq(report->leaks[i].item.resource, resource) &&
		    report->leaks[i].born != NO_CALL)
			return true;
	return false;
}

static bool digest_changed(const struct hello *hello, const struct report *report, const char *name)
{
	for (unsigned int i = 0; i < MOST_ORACLES; i++)
		if (strncmp(hello->oracles[i].name, name, sizeof(hello->oracles[i].name)) == 0)
			return report->head.digests_changed & BIT(i);
	return false;
}

static bool check_counts(const struct machine *machine, const struct proof *proof,
			 const struct report *report, struct proof_result *result)
{
	auto_free char *resources = xstrdup(proof->resources);

	for (char *rest = resources, *resource; (resource = strsep(&rest, " "));) {
		SET_TEXT(result->detail, "a forgotten object shows no %s", resource);
		if (!was_counted(report, resource))
			return false;
	}
	SET_TEXT(result->detail, "its check after each iteration misses a forgotten object");
	if (!digest_changed(&machine->guest.hello, report, proof->oracle))
		return false;
	SET_TEXT(result->detail, "a forgotten object shows as %s", proof->resources);
	return true;
}

static bool check_title(const struct proof *proof, const struct verdict *verdict,
			struct proof_result *result)
{
	SET_TEXT(result->detail, "the deliberate fault gave no finding of its sort");
	for (size_t i = 0; i < verdict->findings.count; i++) {
		if (strstr(verdict->findings.at[i].title, proof->title)) {
			SET_TEXT(result->detail, "%s", verdict->findings.at[i].title);
			return true;
		}
	}
	return false;
}

int proof_run(struct machine *machine, size_t index, struct proof_result *result,
	      struct error *error)
{
	const struct proof *proof = &proofs[index];
	auto_scenario scenario = { 0 };
	auto_verdict verdict = { 0 };
	int err = machine_start(machine, error) ?:
			  scenario_parse(proof->oracle, proof->scenario, strlen(proof->scenario),
					 &scenario, error);
	const char *obstacle = proof->resources ? machine_obstacle(machine, proof->oracle) : NULL;

	if (err)
		return err;
	*result = (struct proof_result){ proof->oracle, PROOF_UNSUPPORTED, "" };
	if (!obstacle && proof->obstacle)
		obstacle = proof->obstacle(machine);
	if (obstacle) {
		SET_TEXT(result->detail, "%s", obstacle);
		return 0;
	}
	machine->request_flags = proof->resources ? REQUEST_PROVE : 0;
	err = machine->runner.run(&machine->runner, &scenario, 0, &verdict, error);
	machine->request_flags = 0;

	bool seen = proof->resources ? check_counts(machine, proof, verdict.report, result) :
				       check_title(proof, &verdict, result);

	result->status = seen ? PROOF_PROVEN : PROOF_BROKEN;
	return err;
}

int proofs_run_quick(struct machine *machine, struct error *error)
{
	struct proof_result result;
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(proofs); i++) {
		if (proofs[i].slow || (err = proof_run(machine, i, &result, error)))
			continue;
		if (result.status == PROOF_BROKEN)
			return error_set(
				error, -ENODEV,
				"the %s oracle is broken: %s; 'rxefuzz doctor' shows them all",
				result.oracle, result.detail);
	}
	return err;
}
