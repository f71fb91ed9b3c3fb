/* A forced order: the call stands still at one of its library's uses of the C library. */
#include <dlfcn.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

/* clang-format off */

static __thread const char *stop_point;

static __thread int stop_countdown;

static volatile int has_stopped;

static void reach_point(const char *point, void *caller)
{
	int error = errno;
	Dl_info by;

	if (stop_countdown && !strcmp(point, stop_point) && dladdr(caller, &by) &&
	    !strncmp(basename(by.dli_fname), "lib", 3) && !--stop_countdown) {
		has_stopped = 1;
		usleep(300000);
	}
	errno = error;
}

#define POINT(point) reach_point(point, __builtin_return_address(0))

#define STOP(point, nth, ...) ({ stop_point = point; stop_countdown = nth; int ok_ = !!(__VA_ARGS__); \
				 stop_countdown ? GIVE_UP("the call never got " point) : (void)0; ok_; })

/* Sleeping would let a task that has stopped in the kernel go on. */
static void await_stop(volatile int *flag)
{
	for (time_t deadline = time(NULL) + 2; !*flag && time(NULL) < deadline;)
		sched_yield();
	*flag = 0;
}
