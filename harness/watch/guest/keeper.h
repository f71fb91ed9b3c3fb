/* The keeper's state, shared by its main loop and its input and output. */
#pragma once

#include "watch/guest/job.h"

struct keeper {
	const struct job *job;
	struct wire *wire;
	struct job_program program;
	int stream, journal, children, repro_ask, repro_done;
	/* Frames yet to be sent to the host, and input that the program has yet to read. */
	struct text outgoing, input;
	/* The deadline that FRAME_WIND_DOWN set; 0 before that. */
	micros wind_down_end;
	/* When to read the guest's idle time next; its value at the last event; the longest gap. */
	micros next_idle_check, idle_at_event, longest_idleness;
	size_t stacks_received;
	bool had_event, uses_rdma, must_stop, has_children, got_bye;
};

/* Queues a frame for the host; keeper_flush() sends the queue. */
void keeper_put_frame(struct keeper *keeper, enum frame_kind kind, const void *bytes,
		      size_t length);
void keeper_flush(struct keeper *keeper);
/* Waits for one frame from the host, and acts on it. */
void keeper_read_frame(struct keeper *keeper);
/* Writes pending input to the program, and asks the host for more once all is written. */
void keeper_feed_program(struct keeper *keeper);
/* Forwards one read from @fd to the host. Returns false if there was nothing to read. */
bool keeper_relay(struct keeper *keeper, int *fd, enum frame_kind kind);
void keeper_relay_all(struct keeper *keeper, int *fd, enum frame_kind kind);
void keeper_relay_events(struct keeper *keeper);
