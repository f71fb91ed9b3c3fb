/* What a campaign's supervisor and its workers share: plain data in one mapped file. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "base/deadline.h"
#include "host/vm/guest.h"

#define MOST_WORKERS 256
#define MOST_TARGETS (1U << 17)
/* In a check's folder: the inputs to run first, and those that came near the change. */
#define FIRST_DIR "first"
#define NEAR_DIR "near"
#define ORDER_SLOTS (1U << 20)
#define WALK_SLOTS (1U << 20)
#define COMBINATIONS (1U << 18)
#define STORED_SLOTS (1U << 17)
#define CALL_FEATURES (1U << 16)
#define BLOCK_FEATURES (1U << 15)
/* Where each sort of feature begins. A kernel without edges has its functions in their place. */
enum {
	FIRST_KERNEL_FEATURE = 0,
	FIRST_BLOCK_FEATURE = KERNEL_EDGES,
	FIRST_COUNTER_FEATURE = FIRST_BLOCK_FEATURE + BLOCK_FEATURES,
	FIRST_CALL_FEATURE = FIRST_COUNTER_FEATURE + LIBRARY_COUNTERS,
	FEATURE_COUNT = FIRST_CALL_FEATURE + CALL_FEATURES,
};
/* Tells a worker which of its descriptors is that file, and which worker it is. */
#define CAMPAIGN_VARIABLE "RXEFUZZ_CAMPAIGN"

enum engine {
	ENGINE_LIBFUZZER,
	ENGINE_AFL,
};

struct campaign_settings {
	/* An empty string stands for an option that was not given. */
	char work[PATH_MAX], kernel[PATH_MAX], rdma_core[PATH_MAX], known[PATH_MAX];
	char metrics[PATH_MAX], remote[PATH_MAX];
	char focus[256], without[1024];
	enum engine engine;
	/* Without its strings, which are above. */
	struct guest_options guest;
	uint64_t seed;
	/* 0 for as many as the machine can take. */
	unsigned int vms;
	/* Both 0 for a campaign that is no shard. */
	unsigned int shard, shards;
	micros sync_every;
	/* 0 for no limit. */
	micros time;
	uint64_t iterations;
	bool empty_corpus, until_finding, no_faults, races, confirm_only, unguided;
	/* The user started the engine, and there is no supervisor. */
	bool by_hand;
	/* For 'rxefuzz triage', which runs no new input. */
	bool triage_only;
	/* For 'rxefuzz check': the stack without the change, and the user's own work folder. */
	bool is_check;
	char base_kernel[PATH_MAX], base_rdma_core[PATH_MAX], users_work[PATH_MAX];
};

struct campaign_stats {
	_Atomic uint64_t iterations, connected, faulted, restarts;
	_Atomic uint64_t corpus, features;
	/* Of the features, the kernel's, rdma-core's blocks, and its own counters. */
	_Atomic uint64_t kernel_features, library_features, counter_features;
	_Atomic bool kernel_has_edges;
	/* Iterations that have been begun, or refused for the limit. */
	_Atomic uint64_t tickets;
	/* Over all guests: time on deadlines and settling. */
	_Atomic micros waited;
	/* Over all guests: time on inputs that met a known bug, and on replacing their guests. */
	_Atomic micros on_known_bugs;
	/* Objects that the oracles excused. */
	_Atomic uint64_t excused;
	/* Iterations without faults that had both ends of a connection. */
	_Atomic uint64_t meant_to_connect;
	/* The bugs in the work folder, however many symptoms each has. */
	_Atomic uint64_t findings;
	/* When code was last reached for the first time, and when a merge last went through. */
	_Atomic micros last_new_code, last_merge;
	/* Differences that a warm process saw and a fresh one did not. */
	_Atomic uint64_t false_alarms;
	/* When the first iteration began; 0 before that. */
	_Atomic micros started;
	/* When the fuzzing stopped, though triage may go on; 0 before that. */
	_Atomic micros ended;
};

/* How much each combination has run: see generate/novelty.h. */
struct novelty {
	_Atomic uint16_t runs[COMBINATIONS];
};

struct campaign {
	struct campaign_settings settings;
	struct campaign_stats stats;
	/* As proven at the start. */
	struct oracle_statuses oracles;
	/* What guest_setup_json() gives, as text, and the key of struct rdma_stack. */
	char setup[512];
	uint64_t stack_key;
	/* Why a seed does not give its result; empty if all do. */
	struct error bad_seed;
	_Atomic bool stop;
	/* The triager is only trying a known bug's scenario, which no verdict waits for. */
	_Atomic bool is_surveying;
	/* The ops in which any worker has met a hang. */
	struct op_set hanging;
	/* Why a worker could not go on; empty if none has said. */
	struct error failure;
	/* The places to steer at, in their order, each with its nearness. */
	uint32_t target_count, targets[MOST_TARGETS];
	/* How many inputs the workers have left in NEAR_DIR. */
	_Atomic uint32_t near_inputs;
	/* For each feature, whether an input has had it. */
	_Atomic uint8_t seen[FEATURE_COUNT];
	/* How often each pair of a scheduling point and a rival has been tried. */
	_Atomic uint8_t order_tries[ORDER_SLOTS];
	/* And each step of a walk. */
	_Atomic uint8_t walk_tries[WALK_SLOTS];
	struct novelty novelty;
	/* Hashes of the inputs that the workers have stored. One may replace another. */
	_Atomic uint64_t stored[STORED_SLOTS];
	/* A bit for each place that has been reached. Most of its pages are never touched. */
	_Atomic uint8_t reached[PLACE_LIMIT / 8];
};

/* Returns the file's descriptor. */
int campaign_create(const struct campaign_settings *settings, struct campaign **campaign,
		    struct error *error);
/* NULL if @fd is no such file. */
struct campaign *campaign_map(int fd);
struct guest_options campaign_guest_options(const struct campaign_settings *settings);

/* Stops the campaign, for this reason unless there is an earlier one. */
void campaign_fail(struct campaign *campaign, const struct error *error);
/* The time that it has fuzzed for. */
double campaign_seconds(const struct campaign *campaign);

/* NEAR_NOTHING unless @place is a target. */
enum nearness campaign_nearness(const struct campaign *campaign, uint32_t place);

static inline void campaign_note_reached(struct campaign *campaign, uint32_t place)
{
	campaign->reached[place / 8] |= (uint8_t)BIT(place % 8);
}

static inline bool campaign_has_reached(const struct campaign *campaign, uint32_t place)
{
	return campaign->reached[place / 8] & BIT(place % 8);
}

static inline const char *setting_or_null(const char *setting)
{
	return *setting ? setting : NULL;
}

static inline bool settings_check_kernel(const struct campaign_settings *settings)
{
	return settings->is_check && !streq(settings->kernel, settings->base_kernel);
}
