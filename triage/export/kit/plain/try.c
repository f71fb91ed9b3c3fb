/* A definition in this folder takes the place of the kit's own of that name, in a plain program. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */

static __thread const char *current_call;

static int show_result(int ok)
{
	fprintf(stderr, "%s: %s\n", current_call, ok ? "ok" : errno ? strerrorname_np(errno) : "failed");
	return ok;
}

#define TRY(...) (current_call = #__VA_ARGS__, errno = 0, show_result(!!(__VA_ARGS__)))

#define MUST(...) (current_call = #__VA_ARGS__, errno = 0, show_result(!!(__VA_ARGS__)) ? (void)0 : exit(125))

#define DO(...) (current_call = #__VA_ARGS__, (void)(__VA_ARGS__), show_result(1))

#define AGAIN(...) (current_call = "again, " #__VA_ARGS__, errno = 0, show_result(!!(__VA_ARGS__)))

#define FOUND(...) (printf("BUG: " __VA_ARGS__), puts(""), exit(1))

#define GIVE_UP(...) (printf("cannot test: " __VA_ARGS__), puts(""), exit(125))

#define no_error(...) ({ int code_ = (__VA_ARGS__); errno = code_ && code_ != -1 ? abs(code_) : errno; !code_; })
