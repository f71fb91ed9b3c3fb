/* For a wrapper of open() or ioctl(). */
#include <stdarg.h>

/* The one further argument of a variadic call, which is harmless to read when it is absent. */
#define LAST_ARGUMENT(after)                       \
	({                                         \
		va_list rest;                      \
		va_start(rest, after);             \
		void *last = va_arg(rest, void *); \
		va_end(rest);                      \
		last;                              \
	})
