/* A call into rdma-core, as its wrapper sees it: its site, its fault, and what it changes. */
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>

#include "watch/preload/symbol.h"
#include "wire/journal.h"

enum call_class {
	/* It may make objects, so its site is always needed. */
	MAKES,
	PLAIN,
	/* It is on the data path, where unwinding the stack every time would cost too much. */
	HOT,
	/* Nobody can recover from its failure, so it gets no faults. */
	RELEASES,
};

/* The call that the program has made on this thread. */
struct outer_call {
	/* NULL between calls. */
	const char *op;
	uint64_t began, site;
	/* The clock when the library first made a call of its own for it, or 0. */
	uint64_t acted;
	bool takes_faults, has_made, has_fired;
};

struct call {
	/* The library made it, not the program. */
	bool nested;
	/* It took the thread's outer call, which was @previous before. */
	bool is_outer;
	struct outer_call previous;
};

struct call call_begin(const char *op, enum call_class class, uintptr_t caller);
void call_end(struct call *call);
/* True if the call must fail without being made; errno is then set. */
bool call_must_fail(const struct call *call);
/* The same for an allocation that is made for the thread's call. */
bool call_allocation_must_fail(const char *allocator, uintptr_t caller);
void call_failed(const struct call *call);
/* The clock when the thread's outer call began. */
uint64_t call_began(void);
/* The clock when its wait was over: what it does next, others can see before it returns. */
uint64_t call_woke(void);
/* Tells of a deadly signal, or of the one that asks where this thread is. */
void call_tell_signal(int number);

/* Tells of @event, with the thread's call and site. Its text is where @event's fd leads. */
void call_tell(const struct call *call, struct event_head event);
void call_made(const struct call *call, enum thing thing, const void *object,
	       const struct ibv_context *context, uint32_t kernel_handle);
void call_made_fd(const struct call *call, enum thing thing, const void *object, int fd);
void call_released(const struct call *call, enum thing thing, const void *object, bool succeeded);

#define MADE(thing, object) call_made(&call, thing, object, (object)->context, (object)->handle)

/* How a wrapped function fails: what it then returns, and whether @result says so. */
#define FAULT_null NULL
#define FAULT_minus_one (-1)
#define FAULT_number ENOMEM
#define FAILED_null (!result)
#define FAILED_minus_one (result < 0)
#define FAILED_number (result != 0)

#define BEGIN_CALL(op, class) AUTO(call_end) struct call call = call_begin(op, class, CALLER)

/* The body of a wrapper. The further arguments are statements for after a success. */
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
