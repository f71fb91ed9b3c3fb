#include "host/vm/guest.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/process.h"
#include "host/vm/native.h"
#include "host/vm/qmp.h"
#include "host/vm/snapshot.h"

#define BOOT_DEADLINE SECONDS(600)
/* A KVM that is slower than this is broken, and emulation is tried in its place. */
#define KVM_BOOT_DEADLINE SECONDS(60)
#define RESUME_DEADLINE SECONDS(60)
#define STACK_DEADLINE SECONDS(10)
#define CPUINFO "/proc/cpuinfo"
#define CONSOLE_KEPT (256U << 10)
#define MOST_STARTS 8
/* A start failed through no fault of the guest, and is worth another try. */
#define DISTURBED (-ECANCELED)
/* The guest did not get as far as the agent. */
#define NO_BOOT (-ENOEXEC)
#define QUOTED 1200U

int guest_prepare(struct guest *guest, const struct guest_options *options, struct error *error)
{
	const char *driver = options->siw ? "siw" : "rxe";

	*guest = (struct guest){ .plan = { .accel = options->accel }, .options = *options };
	SET_TEXT(guest->plan.environment, DRIVER_VARIABLE "=%s%s%s", driver,
		 options->guard_heap ? " " GUARD_VARIABLE "=1" : "",
		 options->allow_link_changes ? " " LINK_CHANGES_VARIABLE "=1" : "");
	if (guest->options.native) {
		guest->plan.kernel = "this machine's";
		return native_check(driver, error) ?:
			       image_plan_programs(&guest->image, options->rdma_core, error);
	}

	int err = qemu_identify(&guest->plan, error);

	guest->plan.host_cpu = accel_cpu_key(CPUINFO);
	err = err ?: accel_choose(&guest->plan.accel, CPUINFO, "/dev/kvm", error);
	err = err   ?:
		      image_plan(&guest->image, options->kernel, options->rdma_core,
				 options->modules, error);
	guest->plan.memory_mib = err ? 0 : kernel_memory_mib(&guest->image.kernel);
	guest->plan.kernel = guest->image.kernel.image;
	guest->plan.needs_new_cpu = image_needs_new_cpu(&guest->image);
	return err;
}

bool guest_read_console(struct guest *guest)
{
	char chunk[4096];
	ssize_t length;

	while ((length = recv(guest->qemu.console, chunk, sizeof(chunk), MSG_DONTWAIT)) > 0) {
		size_t kept = 0;

		/* A serial line ends in CR LF. */
		for (ssize_t i = 0; i < length; i++)
			if (chunk[i] != '\r')
				chunk[kept++] = (char)(chunk[i] ?: ' ');
		text_add(&guest->console, chunk, kept);
		text_keep_tail(&guest->console, CONSOLE_KEPT);
	}
	return length < 0 && errno == EAGAIN;
}

/* @span and the silence are counted only while the guest can run. */
static int await_bell(struct guest *guest, micros span, bool heartbeat_due)
{
	struct qemu *qemu = &guest->qemu;
	struct pollfd events[] = { { qemu->bell, POLLIN, 0 }, { qemu->console, POLLIN, 0 } };
	uint32_t heartbeat = qemu->wire->heartbeat;
	char byte;

	for (int silent = 0; silent < GUEST_MOST_SILENT_TICKS && span > 0;) {
		int ready = poll(events, ARRAY_SIZE(events), GUEST_TICK_MS);
		micros ran = qemu_tick(qemu);

		span -= ran;
		if (heartbeat != qemu->wire->heartbeat)
			silent = 0;
		else if (ready == 0 && heartbeat_due && ran)
			silent++;
		heartbeat = qemu->wire->heartbeat;
		if (ready > 0 && events[1].revents && !guest_read_console(guest))
			return -EPIPE;
		if (ready <= 0 || !events[0].revents)
			continue;
		if (read(qemu->bell, &byte, 1) == 1)
			return 0;
		guest_read_console(guest);
		return -EPIPE;
	}
	return -ETIMEDOUT;
}

/*
 * An NMI gets through even with interrupts off, and the kernel answers it with a panic. That panic
 * is our own doing, so only the stack that the NMI interrupted is kept.
 */
void guest_take_stack(struct guest *guest)
{
	struct text before = guest->console;
	struct error error;

	if (guest->options.native)
		return;
	guest->console = (struct text){ 0 };
	if (qmp_execute(&guest->qemu, "inject-nmi", NULL, NULL, &error) == 0) {
		await_bell(guest, STACK_DEADLINE, false);
		SET_TEXT(error.text, "the kernel does not answer an NMI");
	}

	auto_text panic = guest->console;
	const char *stack = strstr(text_str(&panic), "RIP: ");

	guest->console = before;
	if (!stack) {
		text_printf(&guest->console, "\nThe guest's stack is unknown: %s\n", error.text);
		return;
	}

	const char *end = strstr(stack, "</TASK>") ?: strchr(stack, '\0');

	while (stack > panic.data && stack[-1] != '\n')
		stack--;
	text_printf(&guest->console, "\nThe guest stopped answering, with its CPU at:\n%.*s\n",
		    (int)(strchrnul(end, '\n') - stack), stack);
}

int guest_request(struct guest *guest, const char *service, micros deadline)
{
	micros span = deadline - clock_now();
	auto_close int turn = guest->options.native ? native_take_turn() : -1;

	SET_TEXT(guest->qemu.wire->request.service, "%s", service);
	guest->qemu.wire->log_length = 0;
	text_clear(&guest->console);
	pause_begin(&guest->qemu.pause, pause_sample(guest->qemu.pid));
	if (send(guest->qemu.bell, "", 1, MSG_NOSIGNAL) != 1)
		return -EPIPE;

	int err = await_bell(guest, span, !guest->plan.gdb_socket);

	if (err == -ETIMEDOUT)
		guest_take_stack(guest);
	return err;
}

bool guest_was_paused(struct guest *guest)
{
	bool noticed = guest->qemu.pause.noticed;

	guest->qemu.pause.noticed = false;
	return noticed;
}

static int explain_failed_boot(struct guest *guest, int err, struct error *error)
{
	const char *complaint = strstr(text_str(&guest->console), AGENT_COMPLAINT);

	if (complaint) {
		complaint += strlen(AGENT_COMPLAINT);
		return error_set(error, -ENODEV, "%s%.*s",
				 guest->options.native ? "" : "in the guest: ",
				 (int)strcspn(complaint, "\n"), complaint);
	}

	auto_free char *words = qemu_output(&guest->qemu);
	const char *panic = strstr(text_str(&guest->console), "Kernel panic");

	/* The cause comes before a panic, and the registers after it would crowd it out. */
	if (panic)
		guest->console.length = (size_t)(strchrnul(panic, '\n') - guest->console.data);
	text_printf(&guest->console, "\n%s", words);
	text_keep_tail(&guest->console, QUOTED);
	return error_set(error, NO_BOOT, "the guest %s while booting %s; its last words:\n%s",
			 err == -EPIPE ? "died" : "stopped answering", guest->plan.kernel,
			 text_str(&guest->console));
}

static int launch(struct guest *guest, struct error *error)
{
	if (guest->options.native)
		return native_start(&guest->qemu, &guest->plan, &guest->image, error);

	auto_close int initramfs = image_write_initramfs(&guest->image, error);

	return initramfs < 0 ? initramfs :
			       qemu_start(&guest->qemu, &guest->plan, initramfs, false, error);
}

/* Stops a guest that has failed to start. Returns DISTURBED if that was not its fault. */
static int give_up(struct guest *guest, int err, struct error *error)
{
	if (guest_was_paused(guest))
		err = error_set(error, DISTURBED, "guests are paused whenever they start");
	else if (qemu_was_killed(&guest->qemu))
		err = error_set(error, DISTURBED,
				"guests are killed as they start; is memory short?");
	guest_stop(guest);
	return err;
}

static bool may_fall_back(const struct guest *guest)
{
	return guest->plan.accel == ACCEL_KVM && guest->options.accel == ACCEL_AUTO;
}

static int boot(struct guest *guest, struct error *error)
{
	auto_close int turn = guest->options.native ? native_take_turn() : -1;
	int err = launch(guest, error);

	if (err)
		return err;
	text_clear(&guest->console);
	err = await_bell(guest, may_fall_back(guest) ? KVM_BOOT_DEADLINE : BOOT_DEADLINE, false);
	if (err)
		err = explain_failed_boot(guest, err, error);
	/* A kernel that was paused may have seen a lock-up, and must not become the snapshot. */
	return err || guest->qemu.pause.noticed ? give_up(guest, err, error) : 0;
}

/* -ENOENT if there is no snapshot that works. */
static int resume(struct guest *guest, uint64_t key, struct error *error)
{
	if (snapshot_resume(&guest->qemu, &guest->plan, key, error))
		return -ENOENT;
	/* The saved request names no service, so the agent only answers. */
	if (send(guest->qemu.bell, "", 1, MSG_NOSIGNAL) == 1 &&
	    await_bell(guest, RESUME_DEADLINE, false) == 0)
		return 0;

	auto_free char *words = qemu_output(&guest->qemu);

	error_format(error, "the snapshot does not resume%s%s", *words ? ": " : "", words);
	if (give_up(guest, -ENOENT, error) == DISTURBED)
		return DISTURBED;
	snapshot_remove(key);
	return -ENOENT;
}

static int boot_and_save(struct guest *guest, uint64_t key, struct error *error)
{
	notice("booting %s once; later guests resume from a snapshot", guest->plan.kernel);

	int err = boot(guest, error);

	if (err)
		return err;
	err = snapshot_save(&guest->qemu, key, error);
	if (!err && guest->qemu.pause.noticed)
		snapshot_remove(key);
	if (err || guest->qemu.pause.noticed) {
		err = give_up(guest, -EIO, error);
	} else {
		guest_stop(guest);
		err = resume(guest, key, error);
	}
	if (!err || err == DISTURBED)
		return err;
	notice("%s; each guest will boot from the start", error->text);
	guest->cannot_snapshot = true;
	return boot(guest, error);
}

static int start_once(struct guest *guest, struct error *error)
{
	uint64_t key = hash_number(guest->image.key, qemu_plan_key(&guest->plan));

	if (guest->cannot_snapshot || guest->options.native)
		return boot(guest, error);

	int err = resume(guest, key, error);

	return err == -ENOENT ? boot_and_save(guest, key, error) : err;
}

static int start_with_retries(struct guest *guest, struct error *error)
{
	int err = DISTURBED;

	for (int tries = 0; err == DISTURBED && tries < MOST_STARTS; tries++)
		err = start_once(guest, error);
	return err;
}

int guest_start(struct guest *guest, struct error *error)
{
	/* A failure that was overcome must leave no message with the caller. */
	struct error failure;

	guest_stop(guest);

	int err = start_with_retries(guest, &failure);

	if (err == NO_BOOT && may_fall_back(guest)) {
		notice("KVM does not work, so guests are emulated: %s", failure.text);
		guest->plan.accel = ACCEL_TCG;
		guest->cannot_snapshot = false;
		err = start_with_retries(guest, &failure);
	}
	if (err)
		return error_set(error, err == NO_BOOT ? -ENODEV : err, "%s", failure.text);
	guest->hello = guest->qemu.wire->hello;
	guest->hello.release[sizeof(guest->hello.release) - 1] = '\0';
	guest->hello.version[sizeof(guest->hello.version) - 1] = '\0';
	return 0;
}

void guest_stop(struct guest *guest)
{
	if (guest_is_running(guest))
		qemu_stop(&guest->qemu);
}

void guest_free(struct guest *guest)
{
	guest_stop(guest);
	image_free(&guest->image);
	names_free(&guest->plan.extra);
	names_free(&guest->plan.writable);
	text_free(&guest->console);
}
