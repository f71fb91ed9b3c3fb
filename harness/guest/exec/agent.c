/* The guest's first process, or a child under --native. It makes the world, and then serves the
 * host's requests. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "guest/cover/tracer.h"
#include "guest/exec/link.h"
#include "guest/oracle/kernel_log.h"
#include "guest/oracle/oracle.h"
#include "guest/world/idle.h"
#include "guest/world/native.h"
#include "guest/world/world.h"
#include "inject/layer.h"
#include "wire/service.h"

DECLARE_TABLE(rxefuzz_services, struct service);

void agent_die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("\n" AGENT_COMPLAINT, stderr);
	vfprintf(stderr, format, arguments);
	fputs("\n", stderr);
	va_end(arguments);
	if (!world_is_native()) {
		tcdrain(STDERR_FILENO);
		reboot(RB_AUTOBOOT);
	}
	_exit(1);
}

static void mount_file_systems(void)
{
	static const char *const mounts[][2] = {
		{ "proc", "/proc" },
		{ "sysfs", "/sys" },
		{ "devtmpfs", "/dev" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		mkdir(mounts[i][1], 0755);
		if (mount(mounts[i][0], mounts[i][1], mounts[i][0], 0, NULL))
			agent_die("cannot mount %s: %s", mounts[i][0], strerror(errno));
	}
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
}

static void set_up_process(void)
{
	const struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };
	const struct rlimit many = { 4 * MAX_CALLS, 4 * MAX_CALLS };

	setrlimit(RLIMIT_MEMLOCK, &unlimited);
	setrlimit(RLIMIT_NOFILE, &many);
	signal(SIGPIPE, SIG_IGN);
}

/*
 * A failed allocation logs a stack, and a slow console would hold up the call. But KASAN logs who
 * allocated and freed at that level too, and a guest that then dies leaves only its console.
 */
static void quieten_console(const struct hello *hello)
{
	if (!world_is_native() && hello->oracles.of[ORACLE_KASAN].state != ORACLE_ON)
		file_set("/proc/sys/kernel/printk", "4");
}

static int boot(struct wire **wire_out, struct error *error)
{
	int err = link_open(wire_out, error) ?: idle_start() ?: world_make(error);
	struct wire *wire = *wire_out;
	struct utsname system;

	err = err ?: oracles_start(&wire->hello, error);
	if (err)
		return err;
	quieten_console(&wire->hello);
	uname(&system);
	SET_TEXT(wire->hello.release, "%s", system.release);
	SET_TEXT(wire->hello.version, "%s", system.version);
	wire->hello.capabilities = layers_start();
	malloc_trim(0);
	for (size_t i = 0; !err && i < TABLE_SIZE(rxefuzz_services); i++)
		if (TABLE_AT(rxefuzz_services, i)->start)
			err = TABLE_AT(rxefuzz_services, i)->start(wire, error);
	return err ?: kernel_log_open(error);
}

static void answer(struct wire *wire)
{
	oracles_switch_off(wire->request.oracles_off);
	do {
		wire->turns.handed_back = false;
		for (size_t i = 0; i < TABLE_SIZE(rxefuzz_services); i++) {
			const struct service *service = TABLE_AT(rxefuzz_services, i);

			if (service->serve && streq(wire->request.service, service->name)) {
				service->serve(wire);
				break;
			}
		}
	} while (wire->turns.handed_back);
	tracer_collect(wire);
	wire->log_length = (uint32_t)kernel_log_drain(wire->log, sizeof(wire->log));
}

static _Noreturn void serve(void)
{
	struct error error = { "cannot read /proc/loadavg" };
	struct wire *wire = NULL;

	set_up_process();
	if (boot(&wire, &error))
		agent_die("%s", error.text);
	for (;;) {
		link_ring();
		link_wait();
		answer(wire);
	}
}

int main(void)
{
	if (world_is_native())
		serve();
	if (getpid() != 1) {
		fputs("rxefuzz-agent runs only as the first process of a guest\n", stderr);
		return 2;
	}
	mount_file_systems();

	/* The first process only reaps orphans, so that the agent waits for its own children. */
	pid_t agent = fork();
	int status = 0;

	if (agent == 0)
		serve();
	while (agent > 0 && wait(&status) != agent)
		;
	agent_die("the agent ended with wait status %#x", status);
}
