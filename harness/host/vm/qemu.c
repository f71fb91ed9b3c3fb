#include "host/vm/qemu.h"

#include <errno.h>

#include "base/hash.h"
#include "wire/job.h"

/*
 * Addresses are fixed so that a run can be repeated. An NMI asks a silent guest for its stack.
 * siw's connect blocks until TCP gives up, and the usual two minutes would pass for a hang.
 */
static const char kernel_arguments[] =
	"console=ttyS0 loglevel=5 panic=-1 oops=panic reboot=t mitigations=off nokaslr norandmaps "
	"no_timer_check tsc=reliable rcupdate.rcu_expedited=1 cryptomgr.notests audit=0 "
	"init_on_alloc=0 log_buf_len=1M preempt=full unknown_nmi_panic "
	"sysctl.net.ipv4.tcp_syn_retries=1";

static const char *const fixed_arguments[] = {
	QEMU_PROGRAM,
	"-nodefaults",
	"-no-user-config",
	"-no-reboot",
	"-display",
	"none",
	"-nic",
	"none",
	/* The older machine's ACPI interrupt table is a loop that a debug kernel is slow to run. */
	"-machine",
	"q35,sata=off,smbus=off,usb=off,memory-backend=ram",
	"-smp",
	"1",
	"-serial",
	"chardev:console",
	"-mon",
	"chardev=monitor,mode=control",
	"-device",
	"virtio-serial-pci,max_ports=4,ioeventfd=off",
	"-device",
	"virtserialport,chardev=bell,nr=1",
	"-device",
	("ivshmem-plain,memdev=wire,master=on,addr=" WIRE_PCI_SLOT),
};

static bool emulates_new_cpu(const struct qemu_plan *plan)
{
	return plan->accel != ACCEL_KVM && (plan->for_jobs || plan->needs_new_cpu);
}

static const char *cpu_model(const struct qemu_plan *plan)
{
	/* Performance counters would send NMIs of their own. */
	if (plan->accel == ACCEL_KVM)
		return "host,pmu=off";
	/* See withheld_feature(). */
	if (!emulates_new_cpu(plan))
		return "qemu64,cx16=off";
	/* Other people's programs may be built for AVX2. The features left out are slow. */
	return "max,la57=off,pku=off,pks=off,mpx=off,smap=off,erms=off";
}

/*
 * Before 8.0, QEMU's cmpxchg16b can leave garbage in the flags, and an interrupt just then is a
 * double fault in the slab allocator. A job's programs may need the instruction, so their CPU has
 * it, and only the kernel is told not to use it.
 */
static const char *withheld_feature(const struct qemu_plan *plan)
{
	return emulates_new_cpu(plan) ? "clearcpuid=141" : "";
}

int qemu_identify(struct qemu_plan *plan, struct error *error)
{
	static const char *const argv[] = { QEMU_PROGRAM, "--version", NULL };
	auto_text version = { 0 };

	if (!process_on_path(QEMU_PROGRAM))
		return error_set(error, -ENOENT,
				 QEMU_PROGRAM
				 " is not in PATH; install it (Debian: qemu-system-x86)");

	int err = process_run(&(struct spawn){ .argv = argv }, deadline_in(SECONDS(600)), &version,
			      error);

	plan->version = hash_string(0, text_str(&version));
	return err;
}

uint64_t qemu_plan_key(const struct qemu_plan *plan)
{
	uint64_t key = hash_number(plan->accel, plan->memory_mib);

	key = hash_number(key, plan->version);
	key = hash_number(key, plan->accel == ACCEL_KVM ? plan->host_cpu : 0);
	key = hash_string(hash_string(key, kernel_arguments), plan->environment);
	key = hash_string(key, withheld_feature(plan));
	/* A guest is saved before it mounts anything, so it is the same for any folders. */
	key = hash_number(hash_string(key, cpu_model(plan)), plan->for_jobs + plan->writable.count);

	for (size_t i = 0; i < ARRAY_SIZE(fixed_arguments); i++)
		key = hash_string(key, fixed_arguments[i]);
	for (size_t i = 0; i < plan->extra.count; i++)
		key = hash_string(key, plan->extra.at[i]);
	return key;
}

static void add_option(struct names *argv, const char *option, char *value)
{
	names_add(argv, option);
	*APPEND(argv->at, argv->count) = value;
}

/* Returns "@head,path=@path". QEMU reads a doubled comma as part of the value. */
static char *with_path(const char *head, const char *path)
{
	struct text value = { 0 };

	text_printf(&value, "%s,path=", head);
	for (; *path; path++)
		text_printf(&value, *path == ',' ? ",%c" : "%c", *path);
	return value.data;
}

static void add_share(struct names *argv, const char *tag, const char *path, bool writable)
{
	auto_free char *head = xasprintf("local,id=%s,security_model=none,multidevs=remap%s", tag,
					 writable ? "" : ",readonly=on");

	add_option(argv, "-fsdev", with_path(head, path));
	add_option(argv, "-device",
		   xasprintf("virtio-9p-pci,fsdev=%s,mount_tag=%s,ioeventfd=off", tag, tag));
}

static void add_job_devices(struct names *argv, const struct qemu_plan *plan, int stream)
{
	add_option(argv, "-chardev", xasprintf("socket,id=stream,fd=%d", stream));
	add_option(argv, "-device", xstrdup("virtserialport,chardev=stream,nr=" JOB_PORT));
	add_share(argv, JOB_ROOT_TAG, "/", false);
	for (size_t i = 0; i < plan->writable.count; i++) {
		auto_free char *tag = xasprintf(JOB_WRITABLE_TAG "%zu", i);

		add_share(argv, tag, plan->writable.at[i], true);
	}
}

static struct names command_line(const struct qemu_plan *plan, const struct far_ends *far,
				 int start, bool is_snapshot)
{
	bool kvm = plan->accel == ACCEL_KVM;
	struct names argv = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fixed_arguments); i++)
		names_add(&argv, fixed_arguments[i]);
	add_option(&argv, "-accel", xstrdup(kvm ? "kvm" : "tcg,tb-size=256"));
	add_option(&argv, "-cpu", xstrdup(cpu_model(plan)));
	add_option(&argv, "-m", xasprintf("%u", plan->memory_mib));
	add_option(
		&argv, "-append",
		xasprintf("%s %s %s", kernel_arguments, withheld_feature(plan), plan->environment));
	add_option(&argv, "-kernel", xstrdup(plan->kernel));
	add_option(&argv, "-chardev", xasprintf("socket,id=bell,fd=%d", far->bell));
	add_option(&argv, "-chardev", xasprintf("socket,id=console,fd=%d", far->console));
	add_option(&argv, "-chardev", xasprintf("socket,id=monitor,fd=%d", far->monitor));
	/*
	 * The RAM must be QEMU's first block of memory. While it saves an emulated guest, QEMU 10
	 * takes offsets within each block for addresses, and aborts if a block is larger than the
	 * first.
	 */
	add_option(&argv, "-object",
		   xasprintf("memory-backend-ram,id=ram,size=%uM", plan->memory_mib));
	add_option(
		&argv, "-object",
		xasprintf("memory-backend-file,id=wire,share=on,size=%u,mem-path=/proc/self/fd/%d",
			  WIRE_SIZE, far->memory));
	if (is_snapshot)
		add_option(&argv, "-incoming", xasprintf("fd:%d", start));
	else
		add_option(&argv, "-initrd", xasprintf("/proc/self/fd/%d", start));
	if (plan->for_jobs)
		add_job_devices(&argv, plan, far->stream);
	if (plan->gdb_socket) {
		add_option(&argv, "-chardev",
			   with_path("socket,id=gdb,server=on,wait=off", plan->gdb_socket));
		add_option(&argv, "-gdb", xstrdup("chardev:gdb"));
	}
	for (size_t i = 0; i < plan->extra.count; i++)
		names_add(&argv, plan->extra.at[i]);
	*APPEND(argv.at, argv.count) = NULL;
	return argv;
}

int qemu_start(struct qemu *qemu, const struct qemu_plan *plan, int fd, bool is_snapshot,
	       struct error *error)
{
	struct far_ends far;
	int err = qemu_open_channels(qemu, &far, error);

	if (err)
		return err;

	auto_names argv = command_line(plan, &far, fd, is_snapshot);
	const struct spawn spawn = {
		.argv = (const char *const *)argv.at,
		.out = qemu->output,
		.err = qemu->output,
		.keep = (const int[]){ far.bell, far.console, far.monitor, far.stream, far.memory,
				       fd, 0 },
	};

	return qemu_spawn(qemu, &spawn, &far, error);
}
