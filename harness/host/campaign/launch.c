#include "host/campaign/launch.h"

#include <errno.h>

#include "base/process.h"

/* AFL++'s queue is only a copy of the corpus, so it gets a temporary name. */
static char *scratch_dir(const struct campaign_settings *settings, size_t slot)
{
	auto_free char *name = xasprintf("%s/afl%zu", settings->work, slot);

	return path_draft(name);
}

static pid_t start(const struct launch *launch, const char *const *argv, struct names *env,
		   struct error *error)
{
	*APPEND(env->at, env->count) =
		xasprintf(CAMPAIGN_VARIABLE "=%d %u", launch->campaign_fd, launch->number);
	*APPEND(env->at, env->count) = NULL;
	return process_start(&(struct spawn){ .argv = argv,
					      .env = (const char *const *)env->at,
					      .out = launch->output,
					      .err = launch->output,
					      .keep = (const int[]){ launch->campaign_fd, 0 } },
			     error);
}

static pid_t start_afl(const struct launch *launch, struct error *error)
{
	/* Deadlines, crashes and the choice of cores are the campaign's business. */
	static const char *const fixed[] = {
		"AFL_CUSTOM_MUTATOR_ONLY=1",
		"AFL_NO_UI=1",
		"AFL_NO_AFFINITY=1",
		"AFL_SKIP_CPUFREQ=1",
		"AFL_FAST_CAL=1",
		"AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
		"AFL_TESTCACHE_SIZE=8",
	};
	const struct campaign_settings *settings = &launch->campaign->settings;
	auto_free char *target = path_own_program("rxefuzz-afl", error);
	auto_free char *mutator = path_own_program("librxefuzz-afl-mutator.so", error);
	auto_free char *dir = scratch_dir(settings, launch->slot);
	auto_free char *in = xasprintf("%s/in", dir), *out = xasprintf("%s/out", dir);
	auto_free char *first = xasprintf("%s/nothing", in);
	/* No -s: with a fixed seed, AFL++ takes every input to be as slow as the time-out. */
	const char *const argv[] = { AFL_PROGRAM, "-i",	      in,   "-o",   out,
				     "-t",	  "86400000", "--", target, NULL };
	auto_names env = { 0 };

	dir_remove(dir);
	if (!target || !mutator || dir_make(in, error) || file_write(first, "#\n", 2, error))
		return -EIO;
	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		names_add(&env, fixed[i]);
	*APPEND(env.at, env.count) = xasprintf("AFL_CUSTOM_MUTATOR_LIBRARY=%s", mutator);
	*APPEND(env.at, env.count) = xasprintf("AFL_MAP_SIZE=%d", FEATURE_COUNT);
	*APPEND(env.at, env.count) = xasprintf(ENGINE_LOG_VARIABLE "=%s/default/plot_data", out);
	return start(launch, argv, &env, error);
}

pid_t launch_worker(const struct launch *launch, struct error *error)
{
	if (launch->campaign->settings.engine == ENGINE_AFL)
		return start_afl(launch, error);

	auto_free char *program = path_own_program("rxefuzz-libfuzzer", error);
	auto_names env = { 0 };

	return program ? start(launch, (const char *const[]){ program, NULL }, &env, error) :
			 -ENOENT;
}

void launch_clean_up(const struct campaign_settings *settings)
{
	for (size_t slot = 0; slot < settings->vms; slot++) {
		auto_free char *dir = scratch_dir(settings, slot);

		dir_remove(dir);
	}
}
