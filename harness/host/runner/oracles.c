#include "host/runner/oracles.h"

#include <errno.h>

#include "scenario/capability.h"

static uint32_t blinded(void)
{
	enum oracle_id oracle = oracle_by_name(getenv(BLIND_VARIABLE) ?: "");

	return oracle == MOST_ORACLES ? 0 : BIT(oracle);
}

/* Why the options or the guest's abilities rule the oracle out; NULL if they do not. */
static const char *why_off(const struct guest *guest, enum oracle_id oracle)
{
	if (!*guest->hello.release)
		return "no guest was started";
	if (guest->options.without_oracles & BIT(oracle))
		return "--without-oracle names it";
	if (oracle == ORACLE_GUARD_HEAP && !guest->options.guard_heap)
		return "it is off; pass --guard-heap";
	if (oracle == ORACLE_UNLOAD && !(guest->hello.capabilities & CAN_CHANGE_LINKS))
		return capability_cure(CAN_CHANGE_LINKS);
	return NULL;
}

struct oracle_status guest_oracle_claim(const struct guest *guest, enum oracle_id oracle)
{
	struct oracle_status status = guest->hello.oracles.of[oracle];
	const char *reason = why_off(guest, oracle);

	status.state = MIN(status.state, ORACLE_BROKEN);
	status.reason[sizeof(status.reason) - 1] = '\0';
	if (reason)
		oracle_status_set(&status, ORACLE_OFF, reason);
	return status;
}

struct oracle_statuses guest_oracles(const struct guest *guest)
{
	struct oracle_statuses statuses;

	for (enum oracle_id i = 0; i < MOST_ORACLES; i++) {
		statuses.of[i] = guest_oracle_claim(guest, i);
		if (statuses.of[i].state == ORACLE_ON && (blinded() & BIT(i)))
			oracle_status_set(&statuses.of[i], ORACLE_BROKEN,
					  BLIND_VARIABLE " blinds it");
	}
	return statuses;
}

struct oracle_statuses oracles_without_guest(void)
{
	return guest_oracles(&(struct guest){ 0 });
}

/* Slab debugging turns off the sheaves, whose stale pointers hide leaks from kmemleak. */
static void disable_sheaves(struct qemu_plan *plan)
{
	static const char word[] = " slab_debug=F";
	size_t length = strlen(plan->environment);

	if (!strstr(plan->environment, word))
		format_into(plan->environment + length, sizeof(plan->environment) - length, "%s",
			    word);
}

int guest_start_unchecked(struct guest *guest, struct error *error)
{
	if (kernel_has_option(&guest->image.kernel, "CONFIG_DEBUG_KMEMLEAK"))
		disable_sheaves(&guest->plan);

	int err = guest_start(guest, error);

	if (!err)
		guest->qemu.wire->request.oracles_off = guest->options.without_oracles | blinded();
	return err;
}

int guest_start_checked(struct guest *guest, struct error *error)
{
	int err = guest_start_unchecked(guest, error);

	if (err)
		return err;

	struct oracle_statuses statuses = guest_oracles(guest);

	err = oracles_check(&statuses, error);
	if (err)
		guest_stop(guest);
	return err;
}

int oracles_check(const struct oracle_statuses *statuses, struct error *error)
{
	for (enum oracle_id i = 0; i < MOST_ORACLES; i++)
		if (statuses->of[i].state == ORACLE_BROKEN)
			return error_set(
				error, -ENODEV,
				"the %s oracle is broken: %s; 'rxefuzz doctor' shows them all, and '--without-oracle %s' goes on without this one",
				oracle_name(i), statuses->of[i].reason, oracle_name(i));
	return 0;
}

struct oracle_statuses oracles_unused(struct oracle_statuses statuses, uint32_t mask,
				      const char *reason)
{
	for (enum oracle_id i = 0; i < MOST_ORACLES; i++)
		if ((mask & BIT(i)) && statuses.of[i].state == ORACLE_ON)
			oracle_status_set(&statuses.of[i], ORACLE_OFF, reason);
	return statuses;
}
