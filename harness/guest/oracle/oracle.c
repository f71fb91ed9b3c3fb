#include "guest/oracle/oracle.h"

#include <errno.h>

#include "base/hash.h"
#include "guest/kcore/names.h"
#include "guest/oracle/sanitizers.h"

/* Bounds the census if the kernel has corrupted a count. */
#define MOST_COUNTED 512

DECLARE_TABLE(rxefuzz_oracles, struct oracle);

static const struct oracle *started[MOST_ORACLES];
static uint32_t switched_off;
static uint64_t targets[PROOF_TARGETS];
static pid_t watched;

void census_add(struct census *census, const char *resource, uint64_t key, const char *what)
{
	struct item *item = APPEND(census->items, census->count);

	item->key = hash_string(key, resource);
	strncpy(item->resource, resource, sizeof(item->resource) - 1);
	strncpy(item->what, what, sizeof(item->what) - 1);
}

void census_add_counted(struct census *census, const char *resource, uint64_t key, const char *what,
			int64_t count)
{
	uint64_t sort = hash_string(key, what) | 1;

	for (int64_t i = 0; i < MIN(count, MOST_COUNTED); i++) {
		census_add(census, resource, hash_number(sort, (uint64_t)i), what);
		census->items[census->count - 1].counter = (uint32_t)sort;
	}
}

void census_free(struct census *census)
{
	free(census->items);
	*census = (struct census){ 0 };
}

void oracles_announce(struct hello *hello, enum oracle_id oracle, int err,
		      const struct error *error)
{
	if (err)
		oracle_status_set(&hello->oracles.of[oracle],
				  err == -EOPNOTSUPP ? ORACLE_OFF : ORACLE_BROKEN, error->text);
}

void oracles_offer_target(enum proof_target target, uint64_t address)
{
	targets[target] = address;
}

int oracles_start(struct hello *hello, struct error *error)
{
	int err = kernel_memory_open(error);

	if (err)
		return err;
	for (size_t i = 0; i < TABLE_SIZE(rxefuzz_oracles); i++) {
		const struct oracle *oracle = TABLE_AT(rxefuzz_oracles, i);
		enum oracle_id id = oracle_by_name(oracle->name);
		int failure = oracle->start ? oracle->start(error) : 0;

		if (id == MOST_ORACLES)
			return error_set(error, -EINVAL,
					 "wire/oracles.c does not list the %s oracle",
					 oracle->name);
		started[id] = failure ? NULL : oracle;
		oracles_announce(hello, id, failure, error);
	}
	sanitizers_announce(hello);
	memcpy(hello->targets, targets, sizeof(targets));
	kernel_names_finish();
	return 0;
}

void oracles_watch(pid_t pid)
{
	watched = pid;
}

pid_t oracles_watched(void)
{
	return watched;
}

void oracles_switch_off(uint32_t mask)
{
	switched_off = mask;
}

bool oracle_is_on(enum oracle_id oracle)
{
	return started[oracle] && !(switched_off & BIT(oracle));
}

/* NULL unless the oracle is on, counts things, and has all of @traits. */
static const struct oracle *oracle_at(size_t index, unsigned int traits)
{
	const struct oracle *oracle = oracle_is_on((enum oracle_id)index) ? started[index] : NULL;

	return oracle && oracle->digest && (oracle->traits & traits) == traits ? oracle : NULL;
}

uint64_t oracles_digest(unsigned int traits)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < MOST_ORACLES; i++)
		if (oracle_at(i, traits))
			digest = hash_number(digest, oracle_at(i, traits)->digest());
	return digest;
}

void oracles_each_digest(uint64_t digests[MOST_ORACLES])
{
	for (size_t i = 0; i < MOST_ORACLES; i++)
		digests[i] = oracle_at(i, 0) ? oracle_at(i, 0)->digest() : 0;
}

static int compare_items(const void *a, const void *b)
{
	uint64_t left = ((const struct item *)a)->key, right = ((const struct item *)b)->key;

	return (left > right) - (left < right);
}

struct census oracles_census(unsigned int traits)
{
	struct census census = { 0 };

	for (size_t i = 0; i < MOST_ORACLES; i++) {
		const struct oracle *oracle = oracle_at(i, traits);
		size_t first = census.count;

		if (oracle && oracle->list)
			oracle->list(&census);
		for (size_t k = first; k < census.count; k++)
			census.items[k].traits = (uint8_t)oracle->traits;
	}
	if (census.count)
		qsort(census.items, census.count, sizeof(*census.items), compare_items);
	return census;
}

void oracles_report_late(struct report *report)
{
	for (size_t i = 0; i < MOST_ORACLES; i++)
		if (oracle_at(i, ORACLE_LATE))
			oracle_at(i, ORACLE_LATE)->report(report);
}

bool census_contains(const struct census *census, uint64_t key)
{
	const struct item wanted = { .key = key };

	return census->count &&
	       bsearch(&wanted, census->items, census->count, sizeof(wanted), compare_items);
}
