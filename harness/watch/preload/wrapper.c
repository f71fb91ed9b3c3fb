#include "watch/preload/wrapper.h"

#include <unistd.h>

#include "watch/preload/site.h"
#include "watch/preload/sender.h"

static __thread struct outer_call outer __attribute__((tls_model("initial-exec")));

static bool has_fired(void)
{
	return job_plan()->fault_site && job_plan()->visits >= job_plan()->fault_visit;
}

static bool is_sweeping(void)
{
	return job_plan()->list_points || (job_plan()->fault_site && !has_fired());
}

/* The frame address tells different paths to one caller apart, without the cost of unwinding. */
static bool is_new_place(uintptr_t caller)
{
	static struct seen places;

	return seen_add(&places, site_mix(caller, (uintptr_t)__builtin_frame_address(0)));
}

struct wrapped_call call_begin(const char *op, enum call_class class, uintptr_t caller)
{
	enum code_owner owner = symbol_owner(caller);
	/*
	 * A call from libibverbs with no outer call comes from the compatibility code for an old
	 * symbol version, so it counts as the program's own.
	 */
	struct wrapped_call call = { .nested = owner == CODE_CM ||
					       (outer.op && owner != CODE_OTHER) };

	if (call.nested && outer.op) {
		outer.acted = outer.acted ?: job_clock_tick();
		return call;
	}
	/* A signal handler or Python's garbage collector can make a call during another one. */
	call.is_outer = true;
	call.previous = outer;
	outer = (struct outer_call){ 0 };

	bool takes_faults = !call.nested && class != RELEASES && is_sweeping() &&
			    (class != HOT || is_new_place(caller));
	uint64_t site = takes_faults || class == MAKES ?
				(call.nested ? site_here() : site_here_with_python()) :
				0;

	outer = (struct outer_call){ op, job_clock_tick(), site, .takes_faults = takes_faults };
	return call;
}

void call_end(struct wrapped_call *call)
{
	if (call->is_outer)
		outer = call->previous;
}

static void send_in_call(struct event_head *event, const char *text)
{
	event->call = outer.began;
	event->site = event->site ?: outer.site;
	strncpy(event->op, outer.op ?: "", sizeof(event->op) - 1);
	send_event(event, text);
}

/* A process counts as one visit to a site, however often it reaches the site. */
static bool reach_point(uint64_t site, const char *allocator)
{
	static struct seen reached;
	struct watch_plan *plan = job_plan();

	if ((!plan->list_points && site != plan->fault_site) ||
	    !seen_add(&reached, site_mix(site, (uint64_t)getpid())))
		return false;
	if (plan->list_points)
		send_in_call(&(struct event_head){ .kind = EVENT_POINT, .handle = site },
			     allocator);
	if (site != plan->fault_site ||
	    __atomic_add_fetch(&plan->visits, 1, __ATOMIC_SEQ_CST) != plan->fault_visit)
		return false;
	send_in_call(&(struct event_head){ .kind = EVENT_FIRED, .handle = site }, allocator);
	outer.has_fired = true;
	errno = ENOMEM;
	return true;
}

bool call_must_fail(const struct wrapped_call *call)
{
	return call->is_outer && outer.takes_faults && reach_point(outer.site, "");
}

bool call_allocation_must_fail(const char *allocator, uintptr_t caller)
{
	if (!outer.takes_faults || has_fired() || symbol_owner(caller) == CODE_LOADER)
		return false;
	/* Capturing a site may allocate, and those allocations must not be failed. */
	outer.takes_faults = false;

	bool fails = reach_point(site_here_within(outer.site), allocator);

	outer.takes_faults = true;
	return fails;
}

void call_failed(const struct wrapped_call *call)
{
	if (call->is_outer && (outer.has_made || outer.has_fired))
		send_in_call(&(struct event_head){ .kind = EVENT_FAILED }, "");
}

void call_report_signal(int number)
{
	/* For a blocked call, report the stack from its start, which includes Python's frames. */
	bool only_waits = number == SIGNAL_REPORT_STACK && outer.site && !outer.has_fired;

	outer.takes_faults = false;
	send_in_call(&(struct event_head){ .kind = EVENT_SIGNAL,
					   .handle = (uint64_t)number,
					   .site = only_waits ? outer.site : site_here() },
		     "");
}

void call_report(const struct wrapped_call *call, struct event_head event)
{
	char link[32], target[128] = "";
	int saved = errno;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", event.fd);
	if (event.fd >= 0 && readlink(link, target, sizeof(target) - 1) < 0)
		target[0] = '\0';
	event.nested = call->nested;
	outer.has_made |= event.kind == EVENT_MADE;
	send_in_call(&event, target);
	errno = saved;
}

void call_made(const struct wrapped_call *call, enum thing thing, const void *object,
	       const struct ibv_context *context, uint32_t kernel_handle)
{
	call_report(call, (struct event_head){ .kind = EVENT_MADE,
					       .thing = (uint8_t)thing,
					       .handle = (uintptr_t)object,
					       .context = (uintptr_t)context,
					       .kernel_handle = kernel_handle,
					       .fd = -1 });
}

void call_made_fd(const struct wrapped_call *call, enum thing thing, const void *object, int fd)
{
	call_report(call, (struct event_head){ .kind = EVENT_MADE,
					       .thing = (uint8_t)thing,
					       .handle = (uintptr_t)object,
					       .fd = fd });
}

void call_released(const struct wrapped_call *call, enum thing thing, const void *object,
		   bool succeeded)
{
	call_report(call, (struct event_head){ .kind = succeeded ? EVENT_RELEASED : EVENT_REFUSED,
					       .thing = (uint8_t)thing,
					       .handle = (uintptr_t)object,
					       .fd = -1 });
}

uint64_t call_began(void)
{
	return outer.began;
}

uint64_t call_woke(void)
{
	return outer.acted ?: job_clock_tick();
}
