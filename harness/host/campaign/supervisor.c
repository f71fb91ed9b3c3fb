#include "host/campaign/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "host/campaign/child_output.h"
#include "host/campaign/coverage.h"
#include "host/campaign/health.h"
#include "host/campaign/launch.h"
#include "host/campaign/status.h"
#include "host/campaign/syncer.h"
#include "host/campaign/triager.h"

#define TICK MILLISECONDS(250)
/* For a worker to finish its iteration. */
#define GRACE SECONDS(20)
#define GRACE_AFTER_SIGNAL SECONDS(2)
/* For the last merge, and for recording the coverage. */
#define CLOSING_TIME SECONDS(60)
#define CLOSING_TIME_AFTER_SIGNAL SECONDS(20)
/* A check has no verdict until each finding has been replayed on both sides. */
#define LONGEST_COMPARING SECONDS(900)
#define MOST_FRUITLESS_STARTS 8
#define QUICK_DEATH SECONDS(10)

/* A process that works beside the workers, so that it never holds them up. */
struct helper {
	const char *name;
	int (*run)(struct campaign *campaign, int lifeline, struct error *error);
	pid_t pid;
	/* A pipe that is closed to tell it to finish. */
	int lifeline[2];
	/* How often it has died with little time between. */
	unsigned int deaths;
	micros last_death;
};

enum {
	TRIAGER,
	SYNCER,
	RECORDER,
	HELPERS
};

struct supervisor {
	struct campaign *campaign;
	int campaign_fd, signals;
	struct child_output output;
	pid_t workers[MOST_WORKERS];
	unsigned int starts, fruitless_starts;
	uint64_t iterations_at_death;
	struct helper helpers[HELPERS];
	/* Once the workers are gone, each one's place goes to a further triager. */
	struct helper finishers[MOST_WORKERS];
	bool has_started_finishers;
	/* When the workers are killed, and when the last helpers are; 0 until that is known. */
	micros workers_end, helpers_end;
	unsigned int signals_received;
};

static int start_worker(struct supervisor *supervisor, size_t slot, struct error *error)
{
	const struct launch launch = { supervisor->campaign, supervisor->campaign_fd, slot,
				       supervisor->starts++, supervisor->output.pipe[1] };
	pid_t pid = launch_worker(&launch, error);

	supervisor->workers[slot] = MAX(pid, 0);
	return MIN(pid, 0);
}

static int start_helper(struct supervisor *supervisor, struct helper *helper, struct error *error)
{
	pid_t parent = getpid(), pid = fork();

	helper->pid = MAX(pid, 0);
	if (pid)
		return pid < 0 ? error_file(error, -errno, "start", helper->name) : 0;
	/* As for any child of ours: it dies with us, and Ctrl-C reaches only us. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent || setpgid(0, 0) ||
	    dup2(supervisor->output.pipe[1], STDOUT_FILENO) < 0 ||
	    dup2(supervisor->output.pipe[1], STDERR_FILENO) < 0)
		_exit(1);
	for (size_t i = 0; i < HELPERS; i++)
		close_indirect(&supervisor->helpers[i].lifeline[1]);
	if (helper->run(supervisor->campaign, helper->lifeline[0], error))
		campaign_fail(supervisor->campaign, error);
	_exit(0);
}

static int replace_worker(struct supervisor *supervisor, size_t slot, struct error *error)
{
	struct campaign_stats *stats = &supervisor->campaign->stats;

	supervisor->fruitless_starts = stats->iterations == supervisor->iterations_at_death ?
					       supervisor->fruitless_starts + 1 :
					       0;
	supervisor->iterations_at_death = stats->iterations;
	if (supervisor->fruitless_starts >=
	    MOST_FRUITLESS_STARTS * supervisor->campaign->settings.vms)
		return error_set(error, -ECHILD, "the engine keeps dying; its last output:\n%s",
				 text_str(&supervisor->output.tail));
	stats->restarts++;
	return start_worker(supervisor, slot, error);
}

/* Returns how many workers are running, or a negative errno. */
static int tend_workers(struct supervisor *supervisor, struct error *error)
{
	bool is_late = supervisor->workers_end && deadline_passed(supervisor->workers_end);
	int running = 0, err = 0;

	for (size_t slot = 0; !err && slot < supervisor->campaign->settings.vms; slot++) {
		pid_t *pid = &supervisor->workers[slot];

		if (*pid && is_late) {
			process_kill(*pid);
			*pid = 0;
		}
		if (!*pid && !supervisor->campaign->stop)
			err = replace_worker(supervisor, slot, error);
		running += *pid != 0;
	}
	if (!running) {
		close_indirect(&supervisor->helpers[TRIAGER].lifeline[1]);
		close_indirect(&supervisor->helpers[RECORDER].lifeline[1]);
	}
	return err ?: running;
}

static int tend_helper(struct supervisor *supervisor, struct helper *helper, int wait_status,
		       struct error *error)
{
	helper->pid = 0;
	if (!wait_status)
		return 0;
	helper->deaths = deadline_passed(helper->last_death + QUICK_DEATH) ? 1 : helper->deaths + 1;
	helper->last_death = clock_now();
	if (helper->deaths >= MOST_FRUITLESS_STARTS)
		return error_set(error, -ECHILD, "%s keeps dying; its last output:\n%s",
				 helper->name, text_str(&supervisor->output.tail));
	return start_helper(supervisor, helper, error);
}

static void end_helper(struct helper *helper)
{
	if (helper->pid)
		process_kill(helper->pid);
	helper->pid = 0;
}

/* Also reaps the orphans of children that have died. */
static int reap(struct supervisor *supervisor, struct error *error)
{
	int wait_status, err = 0;

	for (pid_t pid; !err && (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
		for (size_t i = 0; i < HELPERS; i++)
			if (pid == supervisor->helpers[i].pid)
				err = tend_helper(supervisor, &supervisor->helpers[i], wait_status,
						  error);
		for (size_t slot = 0; slot < supervisor->campaign->settings.vms; slot++) {
			if (pid == supervisor->workers[slot])
				supervisor->workers[slot] = 0;
			if (pid == supervisor->finishers[slot].pid)
				supervisor->finishers[slot].pid = 0;
		}
	}
	return err;
}

static void begin_to_stop(struct supervisor *supervisor, micros grace)
{
	struct campaign *campaign = supervisor->campaign;

	campaign->stop = true;
	campaign->stats.ended = campaign->stats.ended ?: clock_now();
	supervisor->workers_end = MIN(supervisor->workers_end ?: INT64_MAX, deadline_in(grace));
}

static bool is_over(const struct campaign *campaign, const struct status *status)
{
	micros time = campaign->settings.time, started = campaign->stats.started;

	return campaign->stop || (time && started && deadline_passed(started + time)) ||
	       (campaign->settings.until_finding && status->new_findings);
}

/* One that cannot be started only leaves more to the others. */
static void start_finishers(struct supervisor *supervisor)
{
	const struct campaign_settings *settings = &supervisor->campaign->settings;
	struct error ignored;

	if (supervisor->has_started_finishers || settings->is_check || settings->guest.native)
		return;
	supervisor->has_started_finishers = true;
	for (size_t slot = 0; slot < settings->vms; slot++) {
		supervisor->finishers[slot] = (struct helper){ "the triage", triager_run,
							       .lifeline = { NO_WORKERS, -1 } };
		start_helper(supervisor, &supervisor->finishers[slot], &ignored);
	}
}

static bool has_finisher(const struct supervisor *supervisor)
{
	for (size_t slot = 0; slot < supervisor->campaign->settings.vms; slot++)
		if (supervisor->finishers[slot].pid)
			return true;
	return false;
}

static void end_triage(struct supervisor *supervisor)
{
	end_helper(&supervisor->helpers[TRIAGER]);
	for (size_t slot = 0; slot < supervisor->campaign->settings.vms; slot++)
		end_helper(&supervisor->finishers[slot]);
}

static bool triage_goes_on(const struct supervisor *supervisor, const struct status *status)
{
	const struct campaign *campaign = supervisor->campaign;

	if ((!supervisor->helpers[TRIAGER].pid && !has_finisher(supervisor)) ||
	    supervisor->signals_received || *campaign->failure.text ||
	    (campaign->is_surveying && !status_has_backlog(status)))
		return false;
	if (campaign->settings.is_check)
		return !deadline_passed(campaign->stats.ended + LONGEST_COMPARING);
	/* The verdict depends on the candidates, so a short grace is extended for them. */
	return !deadline_passed(campaign->stats.ended + triager_grace(&campaign->settings)) ||
	       (!deadline_passed(campaign->stats.ended + USUAL_GRACE) &&
		health_count_untried(campaign, &status->known));
}

/* Call once the workers are gone. The last merge follows triage, to carry its results. */
static bool has_closed(struct supervisor *supervisor, const struct status *status)
{
	struct helper *helpers = supervisor->helpers;

	if (triage_goes_on(supervisor, status)) {
		start_finishers(supervisor);
		return false;
	}
	end_triage(supervisor);
	close_indirect(&helpers[SYNCER].lifeline[1]);
	supervisor->helpers_end =
		MIN(supervisor->helpers_end ?: INT64_MAX,
		    deadline_in(supervisor->signals_received ? CLOSING_TIME_AFTER_SIGNAL :
							       CLOSING_TIME));
	return (!helpers[SYNCER].pid && !helpers[RECORDER].pid) ||
	       supervisor->signals_received > 1 || deadline_passed(supervisor->helpers_end);
}

static int watch(struct supervisor *supervisor, struct status *status, struct error *error)
{
	struct campaign *campaign = supervisor->campaign;
	struct pollfd events[] = { { supervisor->signals, POLLIN, 0 },
				   { supervisor->output.pipe[0], POLLIN, 0 } };
	struct signalfd_siginfo signal_info;

	for (;;) {
		poll(events, ARRAY_SIZE(events), (int)(TICK / 1000));
		if (events[0].revents &&
		    read(supervisor->signals, &signal_info, sizeof(signal_info)) > 0) {
			supervisor->signals_received++;
			begin_to_stop(supervisor, GRACE_AFTER_SIGNAL);
		}
		if (events[1].revents)
			child_output_relay(&supervisor->output, status);
		if (status_update(status, error))
			campaign_fail(campaign, error);
		if (is_over(campaign, status))
			begin_to_stop(supervisor, GRACE);

		int running = reap(supervisor, error) ?: tend_workers(supervisor, error);

		if (running < 0 || (!running && has_closed(supervisor, status)))
			return MIN(running, 0);
	}
}

/* A guest dies with the child that started it, and we then have to reap the guest. */
static void end_children(struct supervisor *supervisor)
{
	micros deadline = deadline_in(SECONDS(5));

	for (size_t slot = 0; slot < supervisor->campaign->settings.vms; slot++)
		if (supervisor->workers[slot])
			process_kill(supervisor->workers[slot]);
	end_triage(supervisor);
	for (size_t i = 0; i < HELPERS; i++) {
		end_helper(&supervisor->helpers[i]);
		close_indirect(&supervisor->helpers[i].lifeline[0]);
		close_indirect(&supervisor->helpers[i].lifeline[1]);
	}

	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0 && !deadline_passed(deadline);)
		if (!pid)
			sigtimedwait(&child, NULL, &(struct timespec){ .tv_sec = 1 });
}

static int catch_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* Under nohup it stays ignored, which it would not if it were blocked. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static int start_all(struct supervisor *supervisor, struct error *error)
{
	int err = 0;

	for (size_t i = 0; i < HELPERS; i++)
		if (pipe2(supervisor->helpers[i].lifeline, O_CLOEXEC))
			return error_file(error, -errno, "start", supervisor->helpers[i].name);
	for (size_t slot = 0; !err && slot < supervisor->campaign->settings.vms; slot++)
		err = start_worker(supervisor, slot, error);
	for (size_t i = 0; !err && i < HELPERS; i++)
		err = start_helper(supervisor, &supervisor->helpers[i], error);
	return err;
}

int supervisor_run(struct campaign *campaign, int fd, campaign_triage *triage, struct error *error)
{
	auto_close int signals = catch_signals();
	struct supervisor supervisor = {
		.campaign = campaign,
		.campaign_fd = fd,
		.signals = signals,
		.helpers = {
			[TRIAGER] = { "the triage", triage, .lifeline = { -1, -1 } },
			[SYNCER] = { "the merging", syncer_run, .lifeline = { -1, -1 } },
			[RECORDER] = { "the coverage recorder", coverage_recorder_run, .lifeline = { -1, -1 } },
		},
	};

	if (signals < 0 || child_output_open(&supervisor.output) ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1))
		return error_file(error, -errno, "start", "the campaign");

	auto_status status = status_open(campaign);
	int err = start_all(&supervisor, error) ?: watch(&supervisor, &status, error);

	begin_to_stop(&supervisor, 0);
	if (supervisor.helpers[SYNCER].pid && *campaign->settings.remote)
		notice("the last merge was cut short; 'rxefuzz sync' makes up for it");
	end_children(&supervisor);
	child_output_relay(&supervisor.output, &status);
	child_output_close(&supervisor.output);
	launch_clean_up(&campaign->settings);
	if (!err && *campaign->failure.text)
		return error_set(error, -EIO, "%s", campaign->failure.text);
	return err;
}
