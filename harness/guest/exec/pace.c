#include "guest/exec/pace.h"

#include "base/speed.h"
#include "wire/service.h"

static int64_t measured_ns;

int64_t pace_scale(int64_t span)
{
	return speed_scale(span, measured_ns);
}

static int start(struct wire *wire MAYBE_UNUSED, struct error *error MAYBE_UNUSED)
{
	measured_ns = speed_measure();
	return 0;
}

SERVICE(pace, .start = start);
