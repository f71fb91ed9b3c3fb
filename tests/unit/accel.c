/* The choice of accelerator, on made-up hosts. No test here opens the real /dev/kvm. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/file.h"
#include "host/vm/accel.h"

#include <cmocka.h>

static int choose(enum accel *accel, const char *cpuinfo, const char *device, struct error *error)
{
	auto_close int fd = memfd_create("cpuinfo", 0);
	auto_free char *path = xasprintf("/proc/self/fd/%d", fd);

	assert_int_equal(file_write_fd(fd, cpuinfo, strlen(cpuinfo)), 0);
	return accel_choose(accel, path, device, error);
}

static void kvm_is_chosen_only_with_the_cpu_flag_and_the_device(void **state MAYBE_UNUSED)
{
	static const struct {
		const char *cpuinfo, *device;
		enum accel chosen;
	} hosts[] = {
		{ "flags\t\t: fpu vmx sse\n", "/dev/null", ACCEL_KVM },
		{ "model\t: 1\nflags\t\t: fpu svm\n", "/dev/null", ACCEL_KVM },
		{ "flags\t\t: fpu vmx sse\n", "/nonexistent", ACCEL_TCG },
		{ "flags\t\t: fpu hypervisor\n", "/dev/null", ACCEL_TCG },
		{ "flags\t\t: svm_lock nvmx\nmodel name\t: vmx\n", "/dev/null", ACCEL_TCG },
		{ "", "/dev/null", ACCEL_TCG },
	};

	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		enum accel accel = ACCEL_AUTO;
		struct error error;

		assert_int_equal(choose(&accel, hosts[i].cpuinfo, hosts[i].device, &error), 0);
		assert_int_equal(accel, hosts[i].chosen);
	}
}

static void kvm_that_cannot_work_is_refused_with_the_cure(void **state MAYBE_UNUSED)
{
	enum accel accel = ACCEL_KVM;
	struct error error;

	assert_int_equal(choose(&accel, "flags : fpu\n", "/dev/null", &error), -ENODEV);
	assert_non_null(strstr(error.text, "--accel tcg"));
}

static void emulation_is_kept_when_asked_for(void **state MAYBE_UNUSED)
{
	enum accel accel = ACCEL_TCG;
	struct error error;

	assert_int_equal(choose(&accel, "flags : vmx\n", "/dev/null", &error), 0);
	assert_int_equal(accel, ACCEL_TCG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kvm_is_chosen_only_with_the_cpu_flag_and_the_device),
		cmocka_unit_test(kvm_that_cannot_work_is_refused_with_the_cure),
		cmocka_unit_test(emulation_is_kept_when_asked_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
