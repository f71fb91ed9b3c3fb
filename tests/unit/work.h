/* Gives a test an empty work folder as its state. */
#pragma once

#include "base/file.h"

static inline int make_work(void **state)
{
	*state = xasprintf("%s/rxefuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	return !mkdtemp(*state);
}

static inline int remove_work(void **state)
{
	auto_free char *work = *state;

	return dir_remove(work);
}

#define IN_WORK(test) cmocka_unit_test_setup_teardown(test, make_work, remove_work)
