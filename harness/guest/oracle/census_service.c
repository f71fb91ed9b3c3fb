/* Shows the host what the oracles count in the kernel, for proofs that run no scenario. */
#include "guest/oracle/oracle.h"
#include "wire/service.h"

/* The report's digests_changed compares with the previous request for a census. */
static void serve(struct wire *wire)
{
	static uint64_t previous[MOST_ORACLES];
	uint64_t digests[MOST_ORACLES];
	auto_census census = oracles_census(ORACLE_KERNEL);

	report_reset(&wire->report, 0);
	for (size_t i = 0; i < census.count; i++)
		report_add_leak(&wire->report, &(struct leak){ .item = census.items[i],
							       .born = NO_CALL,
							       .level = LEAK_PAST_EXIT });
	oracles_each_digest(digests);
	for (unsigned int i = 0; i < MOST_ORACLES; i++)
		wire->report.head.digests_changed |= digests[i] != previous[i] ? BIT(i) : 0;
	memcpy(previous, digests, sizeof(previous));
}

SERVICE(census, .serve = serve);
