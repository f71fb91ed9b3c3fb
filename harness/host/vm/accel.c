#include "host/vm/accel.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

int accel_parse(const char *name, enum accel *accel)
{
	static const char *const names[] = {
		[ACCEL_AUTO] = "auto", [ACCEL_TCG] = "tcg", [ACCEL_KVM] = "kvm"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (streq(name, names[i])) {
			*accel = (enum accel)i;
			return 0;
		}
	}
	return -EINVAL;
}

static bool cpu_can_virtualise(const char *cpuinfo)
{
	auto_text text = { 0 };
	struct error ignored;

	file_read(cpuinfo, 16 << 20, &text, &ignored);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		if (!starts_with(line, "flags"))
			continue;
		for (const char *flag; (flag = strsep(&line, " \t"));)
			if (streq(flag, "vmx") || streq(flag, "svm"))
				return true;
	}
	return false;
}

int accel_choose(enum accel *accel, const char *cpuinfo, const char *device, struct error *error)
{
	const char *obstacle = NULL;

	if (*accel == ACCEL_TCG)
		return 0;
	if (!cpu_can_virtualise(cpuinfo))
		obstacle = "this CPU shows neither vmx nor svm";
	else if (access(device, R_OK | W_OK))
		obstacle = "/dev/kvm is missing or closed to you (join the group kvm)";
	if (obstacle && *accel == ACCEL_KVM)
		return error_set(error, -ENODEV, "KVM cannot work here: %s; use --accel tcg",
				 obstacle);
	*accel = obstacle ? ACCEL_TCG : ACCEL_KVM;
	return 0;
}
