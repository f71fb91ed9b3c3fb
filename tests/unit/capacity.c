/* How many guests a machine is given, on made-up /proc and /sys. */
#include "host/campaign/capacity.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "base/file.h"

static void put(const char *root, const char *dir, const char *name, const char *text)
{
	auto_free char *folder = path_join(root, dir);
	auto_free char *path = path_join(folder, name);
	struct error error;

	assert_int_equal(dir_make(folder, &error), 0);
	assert_int_equal(file_write(path, text, strlen(text), &error), 0);
}

static void the_scarcer_of_cores_and_memory_decides(void **state MAYBE_UNUSED)
{
	assert_int_equal(capacity_guests((struct capacity){ 8, 64000 }, 512), 8);
	assert_int_equal(capacity_guests((struct capacity){ 8, 4000 }, 512), 3);
	assert_int_equal(capacity_guests((struct capacity){ 8, 4000 }, 1536), 1);
	assert_int_equal(capacity_guests((struct capacity){ 0, 0 }, 512), 1);
}

static void the_tightest_limit_of_the_groups_above_counts(void **state MAYBE_UNUSED)
{
	char root[] = "/tmp/rxefuzz-capacity-XXXXXX";

	assert_non_null(mkdtemp(root));
	put(root, "proc", "meminfo", "MemTotal: 99999999 kB\nMemAvailable:   8388608 kB\n");
	assert_int_equal(capacity_read(root).memory_mib, 8192);
	put(root, "proc/self", "cgroup", "0::/jobs/one\n");
	put(root, "sys/fs/cgroup/jobs/one", "memory.max", "max\n");
	put(root, "sys/fs/cgroup/jobs/one", "cpu.max", "150000 100000\n");
	put(root, "sys/fs/cgroup/jobs", "memory.max", "2147483648\n");
	put(root, "sys/fs/cgroup/jobs", "cpu.max", "max 100000\n");
	assert_int_equal(capacity_read(root).memory_mib, 2048);
	assert_int_equal(capacity_read(root).cores, 1);
	dir_remove(root);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_scarcer_of_cores_and_memory_decides),
		cmocka_unit_test(the_tightest_limit_of_the_groups_above_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
