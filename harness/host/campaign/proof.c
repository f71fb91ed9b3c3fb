#include "host/campaign/proof.h"

#include <errno.h>

#include "host/runner/gdb_stub.h"
#include "scenario/capability.h"
#include "scenario/parse.h"

#define CENSUS_DEADLINE SECONDS(60)

/* Why the guest cannot commit the proof's fault; NULL if it can. */
static const char *unmet_need(const struct guest *guest, enum proof_need need)
{
	if (need == NEEDS_RXE && guest->options.siw)
		return "only rxe has these objects";
	if ((need == NEEDS_GUEST || need == NEEDS_PROBE) && guest->options.native)
		return "its proof would harm this machine";
	if (need == NEEDS_PROBE && !(guest->hello.capabilities & CAN_FAIL_KALLOC))
		return "only a kernel from 'rxefuzz kernel build' can commit this fault";
	return NULL;
}

/* A scenario's items must also have been traced to one of its calls. */
static size_t count_items(const struct proof *proof, const struct report *report)
{
	size_t count = 0;

	for (const struct leak *leak = report->leaks;
	     leak < report->leaks + report->head.leak_count; leak++)
		count += streq(leak->item.resource, proof->resource) &&
			 (!proof->what || streq(leak->item.what, proof->what)) &&
			 (!proof->scenario || leak->born != NO_CALL);
	return count;
}

static void check_count(const struct proof *proof, const struct report *report, size_t before,
			struct proof_result *result)
{
	const char *noun = proof->what ?: proof->resource;

	if (count_items(proof, report) <= before) {
		SET_TEXT(result->detail, "a deliberate leak does not show: %s", noun);
	} else if (!(report->head.digests_changed & BIT(proof->oracle))) {
		SET_TEXT(result->detail,
			 "the check after each iteration misses a deliberate leak: %s", noun);
	} else {
		SET_TEXT(result->detail, "a deliberate leak shows: %s", noun);
		result->status = PROOF_PROVEN;
	}
}

static void check_finding(const struct proof *proof, const struct findings *findings,
			  struct proof_result *result)
{
	SET_TEXT(result->detail, "the deliberate fault gave no finding of its sort");
	for (const struct finding *finding = findings->at; finding < findings->at + findings->count;
	     finding++) {
		if (streq(finding->kind, proof->kind) && strcasestr(finding->title, proof->title)) {
			SET_TEXT(result->detail, "%s", finding->title);
			result->status = PROOF_PROVEN;
			return;
		}
	}
}

static int prove_by_scenario(struct machine *machine, const struct proof *proof,
			     struct proof_result *result, struct error *error)
{
	auto_scenario scenario = { 0 };
	auto_verdict verdict = { 0 };
	int err = scenario_parse(oracle_name(proof->oracle), proof->scenario,
				 strlen(proof->scenario), &scenario, error);

	machine->request_flags = proof->resource ? REQUEST_PROVE : 0;
	err = err ?: machine->runner.run(&machine->runner, &scenario, 0, &verdict, error);
	machine->request_flags = 0;
	if (!err && proof->resource)
		check_count(proof, verdict.report, 0, result);
	else if (!err)
		check_finding(proof, &verdict.findings, result);
	return err;
}

static int write_target(const struct guest *guest, const struct proof *proof, struct error *error)
{
	return gdb_stub_write(guest->plan.gdb_socket, guest->hello.targets[proof->target],
			      proof->value, error);
}

static int take_census(struct guest *guest, struct verdict *verdict, struct error *error)
{
	const struct scenario empty = { 0 };

	verdict_reset(verdict, &empty);
	if (guest_request(guest, "census", deadline_in(CENSUS_DEADLINE)))
		return error_set(error, -EIO, "the guest was lost while it counted its objects");
	report_import(verdict->report, &guest->qemu.wire->report, &empty);
	return 0;
}

static int prove_by_census(struct guest *guest, const struct proof *proof,
			   struct proof_result *result, struct error *error)
{
	auto_verdict before = { 0 }, after = { 0 };
	int err = take_census(guest, &before, error);

	err = err ?: write_target(guest, proof, error) ?: take_census(guest, &after, error);
	if (!err)
		check_count(proof, after.report, count_items(proof, before.report), result);
	return err;
}

/* A sound kernel leaks nothing on request, so the host does it, in a guest made for the purpose. */
static int prove_by_writing(struct machine *machine, const struct proof *proof,
			    struct proof_result *result, struct error *error)
{
	struct guest *guest = &machine->guest;
	char dir[] = P_tmpdir "/rxefuzz-XXXXXX";

	if (!guest->hello.targets[proof->target]) {
		result->status = PROOF_UNSUPPORTED;
		SET_TEXT(result->detail, "its proof needs the ref oracle");
		return 0;
	}
	if (!mkdtemp(dir))
		return error_file(error, -errno, "make a folder in", P_tmpdir);

	auto_free char *path = path_join(dir, "gdb");

	guest_stop(guest);
	guest->plan.gdb_socket = path;

	int err = machine_start(machine, error);

	if (!err && proof->scenario)
		err = write_target(guest, proof, error) ?:
			      prove_by_scenario(machine, proof, result, error);
	else if (!err)
		err = prove_by_census(guest, proof, result, error);
	guest_stop(guest);
	guest->plan.gdb_socket = NULL;
	dir_remove(dir);
	return err;
}

int proof_run(struct machine *machine, const struct proof *proof, struct proof_result *result,
	      struct error *error)
{
	if (proof->on_siw && machine->guest.options.siw)
		proof = proof->on_siw;

	/* A stopped guest's hello still holds, so no guest is started only to be asked. */
	int err = machine->generation ? 0 : machine_start(machine, error);

	if (err)
		return err;

	struct oracle_status claim = guest_oracle_claim(&machine->guest, proof->oracle);
	const char *obstacle =
		claim.state == ORACLE_ON ? unmet_need(&machine->guest, proof->need) : claim.reason;

	*result = (struct proof_result){ .status = PROOF_BROKEN };
	if (obstacle) {
		result->status = claim.state == ORACLE_BROKEN ? PROOF_BROKEN : PROOF_UNSUPPORTED;
		SET_TEXT(result->detail, "%s", obstacle);
		return 0;
	}
	return proof->target ? prove_by_writing(machine, proof, result, error) :
			       prove_by_scenario(machine, proof, result, error);
}

int proofs_run_quick(struct machine *machine, struct error *error)
{
	struct proof_result result;

	machine->is_proving = true;
	for (size_t i = 0; i < proof_count(); i++) {
		const struct proof *proof = proof_at(i);

		if (proof->slow)
			continue;

		int err = proof_run(machine, proof, &result, error);

		if (err)
			return err;
		if (result.status == PROOF_BROKEN) {
			oracle_status_set(&machine->oracles.of[proof->oracle], ORACLE_BROKEN,
					  result.detail);
			break;
		}
	}
	return oracles_check(&machine->oracles, error);
}
