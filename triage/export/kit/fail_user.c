/* Faults in the C library, for the calls that other libraries make. */
#include <dlfcn.h>
#include <sys/auxv.h>

struct fault {
	/* With a space before and after each name. */
	const char *functions;
	int first, last, error, seen;
	struct fault *outer;
};

static __thread struct fault *armed;

static int faults_off;

/* Only what a library asks for counts: not this program, and not the dynamic loader. */
static int should_fail(const char *function, void *caller)
{
	Dl_info from, self;
	int error = 0;

	if (!armed || faults_off || !dladdr(caller, &from) || !dladdr(&faults_off, &self) ||
	    from.dli_fbase == self.dli_fbase || from.dli_fbase == (void *)getauxval(AT_BASE))
		return 0;
	for (struct fault *fault = armed; fault; fault = fault->outer)
		if (strstr(fault->functions, function) && ++fault->seen >= fault->first &&
		    fault->seen <= fault->last)
			error = fault->error;
	if (error)
		errno = error;
	return error;
}

#define FAILS(function) should_fail(" " #function " ", __builtin_return_address(0))

/* During the call, the first to the last use of these functions fail. */
#define FAIL_RANGE(functions, first, last, error, ...)                                    \
	({                                                                                \
		struct fault fault = { " " functions " ", first, last, error, 0, armed }; \
		armed = &fault;                                                           \
		int ok = !!(__VA_ARGS__);                                                 \
		armed = fault.outer;                                                      \
		if (fault.seen < first && !faults_off)                                    \
			GIVE_UP("the call never got to use %d of %s", first, functions);  \
		ok;                                                                       \
	})

/* During the call, the nth use of the function fails. */
#define FAIL(function, nth, error, ...) FAIL_RANGE(function, nth, nth, error, __VA_ARGS__)

/* During the call, the nth use of these functions fails, and so do all later ones. */
#define FAIL_FROM(functions, nth, error, ...) \
	FAIL_RANGE(functions, nth, 1 << 30, error, __VA_ARGS__)

#define REAL(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))
