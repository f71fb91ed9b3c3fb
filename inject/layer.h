/* A fault layer: one way of making a call fail. Each registers itself from its own file. */
#pragma once

#include "wire/report.h"

/* The call that is about to be made, or has just been. */
struct injection {
	const struct call *call;
	uint16_t index;
	struct report *report;
	/* Scheduling points are reported even if the call has no fault that stops at one. */
	bool counts_stops;
	/* Set by a layer that failed a step of some clean-up, which excuses the call's object. */
	bool broke_clean_up;
	/* Set by a layer that left the libraries in a state that later scenarios would notice. */
	bool lasting;
};

/* Any member may be NULL. */
struct fault_layer {
	/* Once, in the agent. Returns the enum capability bits that the layer can offer. */
	uint32_t (*start)(void);
	void (*before_call)(struct injection *injection);
	void (*after_call)(struct injection *injection);
	/* After the scenario's last call and the releases that follow it. */
	void (*finish)(struct report *report);
	/* In the agent, when a call times out: lifts a sticky fault. True if there was one. */
	bool (*lift)(void);
	/* In the agent, after the executor: reports the faults of a call that never returned. */
	void (*salvage)(const struct scenario *scenario, struct report *report);
};

#define FAULT_LAYER(name, ...)                                          \
	static const struct fault_layer name##_layer = { __VA_ARGS__ }; \
	REGISTER(rxefuzz_layers, struct fault_layer, name##_layer)

uint32_t layers_start(void);
void layers_before_call(struct injection *injection);
void layers_after_call(struct injection *injection);
void layers_finish(struct report *report);
bool layers_lift_faults(void);
void layers_salvage(const struct scenario *scenario, struct report *report);
