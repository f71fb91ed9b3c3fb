/* One fault in the C library. */
#include <dlfcn.h>

/* clang-format off */

static __thread int countdown;

/* Only a library's use of the function counts, and only while the fault is armed. */
#define IS_COUNTED() ({ Dl_info by; countdown && dladdr(__builtin_return_address(0), &by) && \
			!strncmp(basename(by.dli_fname), "lib", 3); })

#define FAIL_USE(nth, ...) ({ countdown = nth + 1; int ok_ = !!(__VA_ARGS__); \
			      countdown > 1 ? exit(125) : (void)(countdown = 0); ok_; })
