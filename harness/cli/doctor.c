/* rxefuzz doctor */
#include "cli/result.h"
#include "host/campaign/proof.h"
#include "host/options/options.h"
#include "scenario/capability.h"

static const struct usage usage = {
	.argp.doc =
		"Says what this host and kernel can do, and proves each oracle on a deliberate fault. Exits with 125 if one is broken.\v"
		"Example:\n  rxefuzz doctor --kernel debug",
	.groups = WITH_WORK | WITH_GUEST | WITH_JSON,
};

static void add_row(FILE *out, json_t *list, const char *name, const char *status,
		    const char *detail)
{
	print_plain(out, "  %-15s %-12s %s\n", name, status, detail);
	fflush(out);
	json_array_append_new(list, json_pack("{s:s, s:s, s:o}", "name", name, "status", status,
					      "detail", json_plain(detail)));
}

static void describe_guest(FILE *out, const struct guest *guest, json_t *facts)
{
	const char *accel = guest->options.native	   ? "native" :
			    guest->plan.accel == ACCEL_KVM ? "kvm" :
							     "tcg";
	json_t *list = json_array();

	print_plain(out, "kernel     %s (%s)\nrdma-core  %s\naccel      %s\n\nThe guest\n",
		    guest->hello.release, guest->plan.kernel, guest->image.libraries.at[0], accel);
	for (uint32_t bit = 1; bit; bit <<= 1) {
		bool has = guest->hello.capabilities & bit;

		if (capability_name(bit))
			add_row(out, list, capability_name(bit), has ? "supported" : "unsupported",
				has ? "" : capability_cure(bit));
	}
	json_object_update_new(facts, json_pack("{s:o, s:s, s:o}", "kernel",
						json_plain(guest->hello.release), "accel", accel,
						"capabilities", list));
}

/* Adds a row for each proof to @rows, and marks in @oracles those whose proof fails. */
static int prove_all(FILE *out, struct machine *machine, json_t *rows,
		     struct oracle_statuses *oracles, struct error *error)
{
	static const char *const statuses[] = { [PROOF_PROVEN] = "proven",
						[PROOF_UNSUPPORTED] = "unsupported",
						[PROOF_BROKEN] = "broken" };

	fputs("\nOracles\n", out);
	for (size_t i = 0; i < proof_count(); i++) {
		const struct proof *proof = proof_at(i);
		struct proof_result result;
		int err = proof_run(machine, proof, &result, error);

		if (err)
			return err;
		add_row(out, rows, proof->name ?: oracle_name(proof->oracle),
			statuses[result.status], result.detail);
		if (proof->what)
			json_object_set_new(json_array_get(rows, i), "counter",
					    json_string(proof->what));
		if (result.status == PROOF_BROKEN)
			oracle_status_set(&oracles->of[proof->oracle], ORACLE_BROKEN,
					  result.detail);
	}
	return 0;
}

static int run(int argc, char **argv)
{
	auto_options options = options_parse(&usage, argc, argv, NULL);
	json_auto_t *facts = json_object(), *rows = json_array();
	FILE *out = result_stream(options.json);
	auto_machine machine = { 0 };
	struct error error;

	/* Off by default only for its cost, which does not matter here. */
	options.guest.guard_heap = true;

	int err = machine_prepare(&machine, &options.guest, &error);

	machine.is_proving = true;
	err = err ?: machine_start(&machine, &error);

	struct oracle_statuses oracles = machine.oracles;

	if (!err)
		describe_guest(out, &machine.guest, facts);
	err = err ?: prove_all(out, &machine, rows, &oracles, &error);
	if (err)
		return result_no_guest(err, &error, options.json);

	const char *untested = oracles_check(&oracles, &error) ? "an oracle is broken" : "";
	json_auto_t *json = result_json(&(struct findings){ 0 }, untested);

	json_object_update(json, facts);
	/* Here "oracles" is the list of proofs, so the usual object has another name. */
	json_object_set(json, "oracles", rows);
	json_object_set_new(json, "oracle_states", result_oracles_json(&oracles));
	result_print_oracles(oracles);
	if (options.json)
		result_print_json(json);
	return *untested ? EXIT_UNTESTED : EXIT_CLEAN;
}

COMMAND("doctor", run, "Say what this host and kernel can do, and prove each oracle");
