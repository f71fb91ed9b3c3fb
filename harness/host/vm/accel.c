#include "host/vm/accel.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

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

/* What follows the colon in the first CPU's line of that name; "" if there is none. */
static char *cpu_field(const char *cpuinfo, const char *name)
{
	auto_text text = { 0 };
	struct error ignored;

	file_read(cpuinfo, 16 << 20, &text, &ignored);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		if (!starts_with(line, name))
			continue;
		line += strlen(name) + strspn(line + strlen(name), " \t");
		if (*line == ':')
			return xstrdup(line + 1);
	}
	return xstrdup("");
}

static bool cpu_can_virtualise(const char *cpuinfo)
{
	auto_free char *flags = cpu_field(cpuinfo, "flags");

	for (char *rest = flags, *flag; (flag = strsep(&rest, " \t"));)
		if (streq(flag, "vmx") || streq(flag, "svm"))
			return true;
	return false;
}

uint64_t accel_cpu_key(const char *cpuinfo)
{
	static const char *const names[] = { "vendor_id",  "cpu family", "model",
					     "model name", "stepping",	 "flags" };
	uint64_t key = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		auto_free char *value = cpu_field(cpuinfo, names[i]);

		key = hash_string(key, value);
	}
	return key;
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
