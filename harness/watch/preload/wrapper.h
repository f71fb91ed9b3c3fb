/* What every wrapper does: it finds the call's site, injects the fault, and reports the objects. */
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>

#include "watch/preload/symbol.h"
#include "wire/journal.h"

enum call_class {
	/* The call may create objects, so its site is always captured. */
	MAKES,
	PLAIN,
	/*
	 * The call is on the data path, where unwinding the stack every time would cost too much.
	 */
	HOT,
	/* A program cannot recover from a failed release, so the call gets no faults. */
	RELEASES,
};

/* The call that the program has made on this thread. */
struct outer_call {
	/* NULL between calls. */
	const char *op;
	uint64_t began, site;
	/* The clock at the library's first nested call, or 0. */
	uint64_t acted;
	bool takes_faults, has_made, has_fired;
};

struct wrapped_call {
	/* The library made this call, not the program. */
	bool nested;
	/* This call is the thread's outer call, and @previous is restored when it ends. */
	bool is_outer;
	struct outer_call previous;
};

struct wrapped_call call_begin(const char *op, enum call_class class, uintptr_t caller);
void call_end(struct wrapped_call *call);
/* Returns true, with errno set, if the wrapper must fail instead of making the call. */
bool call_must_fail(const struct wrapped_call *call);
/* Likewise for an allocation inside the thread's outer call. */
bool call_allocation_must_fail(const char *allocator, uintptr_t caller);
void call_failed(const struct wrapped_call *call);
/* The clock when the thread's outer call began. */
uint64_t call_began(void);
/* The clock when the call stopped waiting. Other threads can see its effects from then on. */
uint64_t call_woke(void);
/* Reports a fatal signal or SIGNAL_REPORT_STACK, with this thread's stack. */
void call_report_signal(int number);

/* Sends @event with the thread's call and site. The text is the link target of @event's fd. */
void call_report(const struct wrapped_call *call, struct event_head event);
void call_made(const struct wrapped_call *call, enum thing thing, const void *object,
	       const struct ibv_context *context, uint32_t kernel_handle);
void call_made_fd(const struct wrapped_call *call, enum thing thing, const void *object, int fd);
void call_released(const struct wrapped_call *call, enum thing thing, const void *object,
		   bool succeeded);

#define MADE(thing, object) call_made(&call, thing, object, (object)->context, (object)->handle)

/* For each error convention: the value that a fault returns, and the test for a failed @result. */
#define FAULT_null NULL
#define FAULT_minus_one (-1)
#define FAULT_number ENOMEM
#define FAILED_null (!result)
#define FAILED_minus_one (result < 0)
#define FAILED_number (result != 0)

#define BEGIN_CALL(op, class) \
	AUTO(call_end) struct wrapped_call call = call_begin(op, class, CALLER)

/* The body of a wrapper. The variadic arguments are statements to run after a success. */
#define FORWARD(op, class, fails, real_call, ...)     \
	{                                             \
		BEGIN_CALL(op, class);                \
		if (call_must_fail(&call))            \
			return FAULT_##fails;         \
		typeof(real_call) result = real_call; \
		if (FAILED_##fails) {                 \
			call_failed(&call);           \
			return result;                \
		}                                     \
		__VA_ARGS__;                          \
		return result;                        \
	}

#define WRAP(type, name, class, fails, parameters, arguments, ...) \
	EXPORT type name parameters FORWARD(#name, class, fails, REAL(name) arguments, __VA_ARGS__)
