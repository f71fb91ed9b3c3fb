#include "guest/oracle/pile.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/file.h"
#include "guest/oracle/memberships.h"
#include "guest/oracle/oracle.h"
#include "guest/oracle/settle.h"
#include "guest/world/idle.h"
#include "guest/world/native.h"
#include "guest/world/probe.h"
#include "scenario/capability.h"

#define MOST_CALLERS 2048U
#define MOST_LISTED 64
/* A few objects always meet a full bucket. */
#define MOST_UNTRACKED 1000U
/* An object is old once this many runs have passed. A survey comes as often. */
#define OLD_AGE 16U
/* The first round fills the caches. A pile must grow in each of the others. */
#define GROWING_ROUNDS 4U
/* Longer than kfree_rcu() waits, or a connection's timewait lasts. */
#define DRAIN_TIME SECONDS(10)
#define QUICK_DRAIN_TIME SECONDS(2)
/* A netdevice only counts the users of a multicast address, so those get a caller of their own. */
#define MULTICAST_CALLER 1U
#define SLAB_CACHES "/sys/kernel/slab"
#define TCP_TIMEWAIT_LIMIT "/proc/sys/net/ipv4/tcp_max_tw_buckets"
#define TCP_ORPHAN_LIMIT "/proc/sys/net/ipv4/tcp_max_orphans"

/* A hash table with each caller's live objects. */
struct tallies {
	struct tally {
		uint32_t caller, count, newest_epoch;
	} at[MOST_CALLERS];
};

/* The most objects that each caller has had. The agent and its executors share it. */
struct records {
	struct tallies old, of_any_age;
};

static struct records *records;

static struct tally *tally_of(struct tallies *tallies, uint32_t caller)
{
	struct tally *tally = NULL;

	for (uint32_t step = 0; step < MOST_CALLERS; step++) {
		tally = &tallies->at[(caller + step) % MOST_CALLERS];
		if (!tally->caller || tally->caller == caller)
			break;
	}
	tally->caller = caller;
	return tally;
}

static void count_objects(struct tallies *tallies, uint32_t newest_epoch)
{
	const struct probe_pile *pile = &probe_area()->pile;

	memset(tallies, 0, sizeof(*tallies));
	for (size_t i = 0; i < ARRAY_SIZE(pile->objects); i++) {
		const struct probe_object *object = &pile->objects[i];

		if (!object->key || object->epoch > newest_epoch)
			continue;

		struct tally *tally = tally_of(tallies, object->caller);

		tally->count++;
		tally->newest_epoch = MAX(tally->newest_epoch, object->epoch);
	}
}

static void count_all(struct tallies *tallies)
{
	count_objects(tallies, UINT32_MAX);
	tally_of(tallies, MULTICAST_CALLER)->count = (uint32_t)memberships_count(MEMBERSHIPS_LINK);
}

void pile_begin_epoch(struct report_head *head)
{
	if (!oracle_is_on(ORACLE_PILE))
		return;
	head->epoch = ++probe_area()->pile.epoch;
	if (head->epoch == 1)
		count_objects(&records->of_any_age, UINT32_MAX);
}

static void hint_at_record(struct report_head *head, struct tallies *most, const struct tally *now)
{
	struct tally *record = tally_of(most, now->caller);

	if (now->count <= record->count)
		return;
	record->count = now->count;
	if (now->newest_epoch && head->pile_hint_count < MOST_PILE_HINTS)
		head->pile_hints[head->pile_hint_count++] =
			(struct pile_hint){ now->caller, now->newest_epoch };
}

void pile_survey(struct report_head *head)
{
	static struct tallies now;

	if (!head->epoch)
		return;
	hint_at_record(head, &records->old,
		       &(struct tally){ MULTICAST_CALLER,
					(uint32_t)memberships_count(MEMBERSHIPS_LINK),
					head->epoch > 1 ? head->epoch : 0 });
	/* An error path may be taken only once, and the guest may die before its leak is old. */
	if (head->fired_count) {
		count_objects(&now, UINT32_MAX);
		for (size_t i = 0; i < MOST_CALLERS; i++)
			if (now.at[i].newest_epoch == head->epoch)
				hint_at_record(head, &records->of_any_age, &now.at[i]);
	}
	if (head->epoch % OLD_AGE)
		return;
	count_objects(&now, head->epoch - OLD_AGE);
	for (size_t i = 0; i < MOST_CALLERS; i++)
		if (now.at[i].caller)
			hint_at_record(head, &records->old, &now.at[i]);
}

/* The counts after round 0 and after the latest round. */
static struct tallies first, latest;
/* For each place in `first`: in how many rounds its count has risen, and fallen. */
static struct trend {
	unsigned int rises, falls;
	bool is_refill;
} trends[MOST_CALLERS];

/* Returns whether some count has risen in every one of these rounds. */
static bool note_round(unsigned int round)
{
	static struct tallies now;
	bool any = false;

	count_all(&now);
	for (size_t i = 0; i < MOST_CALLERS; i++) {
		if (!first.at[i].caller)
			continue;

		uint32_t count = tally_of(&now, first.at[i].caller)->count;
		uint32_t before = tally_of(&latest, first.at[i].caller)->count;

		trends[i].rises += count > before;
		trends[i].falls += count < before;
		any |= trends[i].rises == round;
	}
	latest = now;
	return any;
}

static int64_t gain_of(size_t index)
{
	return (int64_t)tally_of(&latest, first.at[index].caller)->count - first.at[index].count;
}

static bool is_suspect(size_t index)
{
	return !trends[index].is_refill && trends[index].rises == GROWING_ROUNDS &&
	       gain_of(index) >= GROWING_ROUNDS;
}

/*
 * A ring that one function has filled may be refilled by another. The second then gains what the
 * first loses, and nothing piles up.
 */
static void clear_refills(void)
{
	int64_t lost = 0;

	for (size_t i = 0; i < MOST_CALLERS; i++) {
		trends[i].is_refill = false;
		/* What was merely on its way out in round 0 falls only once. */
		lost += trends[i].falls > 1 ? MAX(-gain_of(i), 0) : 0;
	}
	while (lost > 0) {
		size_t best = MOST_CALLERS;

		for (size_t i = 0; i < MOST_CALLERS; i++)
			if (is_suspect(i) && gain_of(i) - lost < GROWING_ROUNDS &&
			    (best == MOST_CALLERS || gain_of(i) > gain_of(best)))
				best = i;
		if (best == MOST_CALLERS)
			return;
		lost -= gain_of(best);
		trends[best].is_refill = true;
	}
}

static bool has_suspects(void)
{
	count_all(&latest);
	clear_refills();
	for (size_t i = 0; i < MOST_CALLERS; i++)
		if (is_suspect(i))
			return true;
	return false;
}

static void report_suspect(struct report *report, size_t index)
{
	struct leak leak = { .item.resource = "pile", .born = NO_CALL, .level = LEAK_PAST_EXIT };
	auto_text line = { 0 };
	struct error ignored;

	probe_area()->pile.caller_to_name = first.at[index].caller;
	if (first.at[index].caller == MULTICAST_CALLER)
		text_puts(&line, "dev_mc_add");
	else
		file_read(PROBE_CALLER_NAME, 1024, &line, &ignored);
	SET_TEXT(leak.item.what, "%.*s", (int)strcspn(text_str(&line), ".+ \n"), text_str(&line));
	/* As for any leak, the count is that of one run. */
	for (int64_t i = 0; i < MIN(gain_of(index) / GROWING_ROUNDS, MOST_LISTED); i++)
		report_add_leak(report, &leak);
}

/* Since Linux 6.18, kfree_rcu() keeps an object until its cache has a whole batch of them. */
static void flush_caches(void)
{
	auto_names caches = { 0 };

	dir_list(SLAB_CACHES, &caches);
	for (size_t i = 0; i < caches.count; i++) {
		auto_free char *path = xasprintf(SLAB_CACHES "/%s/shrink", caches.at[i]);

		file_set(path, "1");
	}
}

/* What a timer or a grace period frees in the end is no pile. */
static void report_lasting_suspects(struct wire *wire)
{
	struct settling settling =
		settling_for(wire->request.flags & REQUEST_QUICK ? QUICK_DRAIN_TIME : DRAIN_TIME);
	auto_text orphan_limit = { 0 };
	struct error ignored;

	if (!has_suspects())
		return;
	flush_caches();
	/* A closed socket of siw's that cannot reach its peer would keep trying for minutes. */
	file_read(TCP_ORPHAN_LIMIT, 64, &orphan_limit, &ignored);
	file_set(TCP_ORPHAN_LIMIT, "0");
	while (has_suspects() && settle_further(&settling))
		wire->heartbeat++;
	file_set(TCP_ORPHAN_LIMIT, text_str(&orphan_limit));
	for (size_t i = 0; i < MOST_CALLERS; i++)
		if (is_suspect(i))
			report_suspect(&wire->report, i);
}

bool pile_needs_round(struct wire *wire, unsigned int round)
{
	static uint32_t untracked;

	if (!oracle_is_on(ORACLE_PILE))
		return false;
	idle_wait();
	if (round == 0) {
		untracked = probe_area()->pile.untracked;
		/* siw's closed sockets would otherwise stay for a minute. */
		file_set(TCP_TIMEWAIT_LIMIT, "0");
		count_all(&first);
		latest = first;
		memset(trends, 0, sizeof(trends));
		return true;
	}
	wire->report.head.pile_overflowed =
		probe_area()->pile.untracked - untracked > MOST_UNTRACKED;
	if (!note_round(round))
		return false;
	if (round == GROWING_ROUNDS)
		report_lasting_suspects(wire);
	return round < GROWING_ROUNDS;
}

static int start(struct error *error)
{
	if (world_is_native())
		return error_set(error, -EOPNOTSUPP,
				 "under --native other programs make objects too");
	if (!probe_has_calls())
		return error_set(error, -EOPNOTSUPP, "%s", capability_cure(CAN_LIST_OBJECTS));
	records = mmap(NULL, sizeof(*records), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	return records == MAP_FAILED ? error_file(error, -errno, "map", "the pile's records") :
				       memberships_start(error);
}

ORACLE(pile, .start = start);
