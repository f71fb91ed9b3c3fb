/* The preprocessor's work behind OP(). Writing an op takes only define.h. */
#pragma once

/* clang-format off */
#define UNWRAP(...) __VA_ARGS__
#define APPLY(macro, ...) macro(__VA_ARGS__)

/* macro(extra, item) for each of up to 40 items. */
#define EACH(macro, extra, ...) __VA_OPT__(RESCAN(EACH_STEP(macro, extra, __VA_ARGS__)))
#define EACH_STEP(macro, extra, first, ...) \
	macro(extra, first) __VA_OPT__(EACH_LATER NO_ARGUMENTS (macro, extra, __VA_ARGS__))
#define EACH_LATER() EACH_STEP
#define NO_ARGUMENTS ()
#define RESCAN(...) RESCAN_13(RESCAN_13(RESCAN_13(__VA_ARGS__)))
#define RESCAN_13(...) RESCAN_4(RESCAN_4(RESCAN_4(__VA_ARGS__)))
#define RESCAN_4(...) RESCAN_1(RESCAN_1(RESCAN_1(__VA_ARGS__)))
#define RESCAN_1(...) __VA_ARGS__

/* An item is (TAG, ...). A pass over the items expands PASS_TAG(...) for each. */
#define ITEM(pass, item) ITEM_SPLIT(pass, UNWRAP item)
#define ITEM_SPLIT(pass, ...) ITEM_TAGGED(pass, __VA_ARGS__)
#define ITEM_TAGGED(pass, tag, ...) pass##_##tag(__VA_ARGS__)

#define PARAMETER_ARG(type, name, ...) , type name MAYBE_UNUSED
#define PARAMETER_OUT(type, name, ...) , type name MAYBE_UNUSED
#define PARAMETER_SKIP(...)
#define PARAMETER_BLOCK(...)
#define PARAMETER_AFTER(...)
#define PARAMETER_FIELDS(...)

#define VALUE_ARG(type, name, ...) , (type)step->values[name##_at]
#define VALUE_OUT(type, name, field, ...) , (type)&step->field
#define VALUE_SKIP(...)
#define VALUE_BLOCK(...)
#define VALUE_AFTER(...)
#define VALUE_FIELDS(...)

#define INDEX_ARG(type, name, ...) name##_at,
#define INDEX_OUT(...)
#define INDEX_SKIP(...)
#define INDEX_BLOCK(...)
#define INDEX_AFTER(...)
#define INDEX_FIELDS(...)

#define LIST_ARG(type, arg_name, ...) { .name = #arg_name, __VA_ARGS__ },
#define LIST_OUT(...)
#define LIST_SKIP(...)
#define LIST_BLOCK(...)
#define LIST_AFTER(...)
#define LIST_FIELDS(...)

#define FIELD_ARG(...)
#define FIELD_OUT(type, name, field, ...) __VA_ARGS__,
#define FIELD_SKIP(...)
#define FIELD_BLOCK(...) .may_block = true,
#define FIELD_AFTER(...)
#define FIELD_FIELDS(...) __VA_ARGS__,

#define GUARD_ARG(...)
#define GUARD_OUT(...)
#define GUARD_SKIP(...) || (__VA_ARGS__)
#define GUARD_BLOCK(...)
#define GUARD_AFTER(...)
#define GUARD_FIELDS(...)

#define SLEEP_ARG(...)
#define SLEEP_OUT(...)
#define SLEEP_SKIP(...)
#define SLEEP_BLOCK(...) || (__VA_ARGS__)
#define SLEEP_AFTER(...)
#define SLEEP_FIELDS(...)

#define FOLLOW_ARG(...)
#define FOLLOW_OUT(...)
#define FOLLOW_SKIP(...)
#define FOLLOW_BLOCK(...)
#define FOLLOW_AFTER(...) __VA_ARGS__;
#define FOLLOW_FIELDS(...)

#define RESULT_TYPE(type, convert, ...) type
#define RESULT_CONVERT(type, convert, ...) convert
#define RESULT_FIELDS(type, convert, ...) __VA_ARGS__
#define VALUE_OF(...) (intptr_t)(__VA_ARGS__)
#define ZERO_AFTER(...) ((__VA_ARGS__), 0)

#ifdef OP_ROWS_ONLY
#define GUEST_ONLY(function) NULL
#define OP_CODE(name)
#else
#define GUEST_ONLY(function) function
#define OP_CODE(name) \
	.skips = skips_##name, .blocks = blocks_##name, .call = call_##name, .then = then_##name,
#endif

#define OP_FUNCTION static inline MAYBE_UNUSED

#define OP(name, result, ...) \
	OP_PARTS(#name, op_##name, result, \
		 (struct step *step MAYBE_UNUSED EACH(ITEM, PARAMETER, __VA_ARGS__)), \
		 (step EACH(ITEM, VALUE, __VA_ARGS__)), \
		 (enum { EACH(ITEM, INDEX, __VA_ARGS__) end_of_arguments }), __VA_ARGS__)

#define OP_PARTS(text, id, result, parameters, values, indexes, ...) \
	OP_FUNCTION RESULT_TYPE result body_##id parameters; \
	OP_FUNCTION bool guard_##id parameters \
	{ UNWRAP indexes; return false EACH(ITEM, GUARD, __VA_ARGS__); } \
	OP_FUNCTION bool sleep_##id parameters \
	{ UNWRAP indexes; return false EACH(ITEM, SLEEP, __VA_ARGS__); } \
	OP_FUNCTION void follow_##id parameters \
	{ UNWRAP indexes; EACH(ITEM, FOLLOW, __VA_ARGS__) } \
	OP_FUNCTION bool skips_##id(struct step *step) \
	{ UNWRAP indexes; return guard_##id values; } \
	OP_FUNCTION bool blocks_##id(struct step *step) \
	{ UNWRAP indexes; return sleep_##id values; } \
	OP_FUNCTION void then_##id(struct step *step) \
	{ UNWRAP indexes; follow_##id values; } \
	OP_FUNCTION intptr_t call_##id(struct step *step) \
	{ UNWRAP indexes; return APPLY(RESULT_CONVERT result, body_##id values); } \
	static const struct arg args_##id[] = { EACH(ITEM, LIST, __VA_ARGS__) { 0 } }; \
	_Static_assert(ARRAY_SIZE(args_##id) <= MAX_ARGS + 1, "too many arguments"); \
	static const struct op id = { \
		.name = text, .family = &OP_FAMILY, .args = args_##id, RESULT_FIELDS result, \
		EACH(ITEM, FIELD, __VA_ARGS__) OP_CODE(id) \
	}; \
	REGISTER(rxefuzz_ops, struct op, id); \
	OP_FUNCTION RESULT_TYPE result body_##id parameters
/* clang-format on */
