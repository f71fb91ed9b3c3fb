/*
 * How an op is written: a row, then a body of plain C whose parameters are the row's arguments.
 *
 *	OP(ibv_create_cq, MAKES(cq), USES(context, ctx), INT(cqe, 16, 1, 256))
 *	{
 *		return ibv_create_cq(ctx, cqe, NULL, NULL, 0);
 *	}
 *
 * A file defines OP_FAMILY before its first op. Bodies know nothing of the executor, so that
 * a reproducer can be made of the same text. The host is built with the rows alone.
 */
#pragma once

#include "guest/exec/step.h"
#include "ops/expand.h"
#include "scenario/address.h"
#include "scenario/capability.h"
#include "scenario/kernel_user.h"

/* Shared by every file that includes the definition. */
#define SHARED __attribute__((weak))

#define FAMILY(name, library) SHARED const struct family name##_family = { #name, library }

/* A row of the table of in-kernel users. Further fields of struct kernel_user follow. */
#define KERNEL_USER(user, set_up_function, tear_down_function, ...)                             \
	static const struct kernel_user user##_user = { .name = #user,                          \
							.set_up = GUEST_ONLY(set_up_function),  \
							.tear_down =                            \
								GUEST_ONLY(tear_down_function), \
							__VA_ARGS__ };                          \
	REGISTER(rxefuzz_kernel_users, struct kernel_user, user##_user)

/* After the prefix of generated names come further fields of struct kind. */
#define KIND(kind_name, type, name_prefix, ...)                                         \
	typedef type kind_name##_handle;                                                \
	SHARED const struct kind kind_name##_kind = {                                   \
		.name = #kind_name, .c_type = #type, .prefix = name_prefix, __VA_ARGS__ \
	}
#define IN_CONTEXT(type, field) .flags = KIND_IN_CONTEXT, .context_at = offsetof(type, field)

/* CONSTANTS(qp_types, IBV_QPT_, RC, UC, UD) */
#define CONSTANTS(list, prefix, ...)                                                \
	static const struct constant list[] MAYBE_UNUSED = { EACH(CONSTANT, prefix, \
								  __VA_ARGS__){ 0 } }
#define CONSTANT(prefix, name) { #name, prefix##name, #prefix #name },

/* What the body returns. */
#define MAKES(kind) (kind##_handle, VALUE_OF, .makes = &kind##_kind, .fails = FAILS_no_handle)
/* never, minus_one, returned_errno or negative: see enum failure. ETIME reads as "timeout". */
#define RETURNS(failure) (int, VALUE_OF, .fails = FAILS_##failure)
#define RETURNS_NOTHING (void, ZERO_AFTER, .fails = FAILS_never)

/* Arguments. Each may end in further fields of struct arg. A released one comes first. */
#define USES(of, name, ...) \
	(ARG, of##_handle, name, .type = ARG_HANDLE, .kind = &of##_kind, __VA_ARGS__)
#define OPTIONAL(of, name, ...) USES(of, name, .optional = true, __VA_ARGS__)
#define RELEASES(of, name, ...) USES(of, name, .released = true, __VA_ARGS__)
#define ANY_HANDLE(name) (ARG, intptr_t, name, .type = ARG_HANDLE)
#define NUMBER(how, name, usual, low, high, ...) \
	(ARG, int, name, .type = how, .initial = usual, .least = low, .most = high, __VA_ARGS__)
#define INT(name, usual, low, high, ...) NUMBER(ARG_INT, name, usual, low, high, __VA_ARGS__)
#define RANGE(name, usual, low, high, ...) NUMBER(ARG_RANGE, name, usual, low, high, __VA_ARGS__)
#define WAIT(name, usual) RANGE(name, usual, 0, 120000, .is_wait = true)
#define CHOICE(name, list, usual, ...) \
	(ARG, int, name, .type = ARG_CHOICE, .constants = list, .initial = usual, __VA_ARGS__)
#define FLAGS(name, list, usual, ...) \
	(ARG, int, name, .type = ARG_FLAGS, .constants = list, .initial = usual, __VA_ARGS__)
#define STRING(name, list, convert, usual, ...)                                                \
	(ARG, const char *, name, .type = ARG_CHOICE, .constants = list, .to_string = convert, \
	 .initial = usual, __VA_ARGS__)
#define ADDRESS(name, usual, ...) \
	STRING(name, address_names, address_string, ADDRESS_##usual, __VA_ARGS__)
#define DEVICE(name) STRING(name, device_names, device_string, 0, .always_shown = true)

/* Outputs: a handle, which counts even if the call fails; a number, with its names or NULL. */
#define YIELDS(of, name) (OUT, of##_handle *, name, made, .makes = &of##_kind)
#define TELLS(name, list) (OUT, int *, name, told, .told = list)

/* These three see the arguments, `step`, and OBJECT(argument). */
#define SKIP_IF(...) (SKIP, __VA_ARGS__)
#define THEN(...) (AFTER, __VA_ARGS__)
/* The body would wait for a peer. After `timeout` a signal ends the wait, as "timeout". */
#define BLOCKS_IF(...) WAIT(timeout, 2000), (BLOCK, __VA_ARGS__)
#define OBJECT(name) step_object(step, name##_at)

/* Further fields of struct op. */
#define ROW(...) (FIELDS, __VA_ARGS__)
/* The call hangs an object without a handle on its first argument, or takes it off. */
#define ATTACHES(kind) ROW(.makes = &kind##_kind, .flags = OP_ATTACHES)
#define DETACHES(kind) ROW(.detaches = &kind##_kind)
