/* Error messages for the user: what was tried, why it failed and what to do. */
#pragma once

#include "base/util.h"

struct error {
	char text[2048];
};

void error_format(struct error *error, const char *format, ...) PRINTF(2, 3);

/* Records the message and yields @code, a negative errno, for the caller to return. */
#define error_set(error, code, ...)               \
	({                                        \
		int error_code = (code);          \
		error_format(error, __VA_ARGS__); \
		error_code;                       \
	})

/* Sets "cannot @verb @path: reason", plus advice for some errnos. Returns @code. */
int error_file(struct error *error, int code, const char *verb, const char *path);

/* Prints "rxefuzz: ..." on standard error, with control characters made visible. */
void notice(const char *format, ...) PRINTF(1, 2);

/* "ENOMEM" for ENOMEM; "E?" for a number that has no name. */
const char *errno_name(int number);
/* Returns the errno with this name, ignoring case; 0 if there is none. */
int errno_by_name(const char *name);
