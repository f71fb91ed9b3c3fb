/* The guest's side of a job (see wire/job.h), as its files share it. */
#pragma once

#include <sys/types.h>

#include "base/deadline.h"
#include "base/file.h"
#include "guest/oracle/oracle.h"
#include "wire/job.h"
#include "wire/wire.h"

#define JOB_REPRO_ASK JOB_DIR "/repro-ask"
#define JOB_REPRO_DONE JOB_DIR "/repro-done"

/* A request, taken off the wire. */
struct job {
	uint32_t flags;
	mode_t umask;
	struct winsize window;
	struct watch_plan plan;
	micros quiet_span;
	char *folder, *preload;
	struct names writable, arguments, variables;
};

/* The keeper's ends of a program that it has started. Those that it lacks are -1. */
struct job_program {
	pid_t pid;
	int input, output, errors;
	/* Gives the reason if the program could not be loaded. */
	int failure;
	/* Readable when a process of the job asks to exit. */
	int exits;
};

/* In the agent, which keeps the mounts, and so their cache, from job to job. */
int job_mount_shares(const struct job *job, struct error *error);
/* Gives this process the host's files under a new throwaway layer. */
int job_enter_root(const struct job *job, struct error *error);
int job_start_program(const struct job *job, struct job_program *program, struct error *error);
/* Runs the job to its end, talking to the host through @stream. */
_Noreturn void job_keep(const struct job *job, struct wire *wire, int stream);

struct job_processes {
	pid_t *at;
	size_t count;
};

#define auto_job_processes AUTO(job_processes_free) struct job_processes

/* This process's descendants, but for the zombies. */
struct job_processes job_processes_list(void);
void job_processes_free(struct job_processes *processes);
pid_t job_process_of_thread(pid_t thread);
/*
 * Adds to the wire's report what the kernel has beyond @before once it has settled: of one
 * @resource, or with NULL of all.
 */
void job_report_new(struct wire *wire, const struct census *before, const char *resource);
/* Adds a struct holdings to @out. */
void job_add_holdings(pid_t pid, bool exiting, struct text *out);
