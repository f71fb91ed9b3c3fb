#include "host/vm/guest.h"

#include <errno.h>
#include <jansson.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/process.h"
#include "host/vm/native.h"
#include "host/vm/snapshot.h"

#define BOOT_DEADLINE SECONDS(600)
#define RESUME_DEADLINE SECONDS(60)
#define CONSOLE_KEPT (256U << 10)
#define MOST_STARTS 8
#define KILLED (-ECANCELED)
#define QUOTED 1200U

/* The sanitizers of the debug profile take most of it. */
static unsigned int memory_needed(const struct kernel *kernel)
{
	auto_free char *path = xasprintf("%s/kernel.json", kernel->dir);
	json_auto_t *json = json_load_file(path, 0, NULL);
	const char *profile = json_string_value(json_object_get(json, "profile"));

	return profile && streq(profile, "debug") ? 1536 : 512;
}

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
	if (!process_on_path(QEMU_PROGRAM))
		return error_set(error, -ENOENT,
				 QEMU_PROGRAM
				 " is not in PATH; install it (Debian: qemu-system-x86)");

	int err = accel_choose(&guest->plan.accel, "/proc/cpuinfo", "/dev/kvm", error);

	err = err   ?:
		      image_plan(&guest->image, options->kernel, options->rdma_core,
				 options->modules, error);
	guest->plan.memory_mib = err ? 0 : memory_needed(&guest->image.kernel);
	guest->plan.kernel = guest->image.kernel.image;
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

/* Silence is counted in ticks rather than time, so that a suspended host kills no guest. */
static int await_bell(struct guest *guest, micros deadline, bool heartbeat_due)
{
	struct qemu *qemu = &guest->qemu;
	struct pollfd events[] = { { qemu->bell, POLLIN, 0 }, { qemu->console, POLLIN, 0 } };
	uint32_t heartbeat = qemu->wire->heartbeat;
	char byte;

	for (int silent = 0; silent < GUEST_MOST_SILENT_TICKS && !deadline_passed(deadline);) {
		int ready = poll(events, ARRAY_SIZE(events), GUEST_TICK_MS);

		if (ready == 0 && heartbeat_due)
			silent = heartbeat == qemu->wire->heartbeat ? silent + 1 : 0;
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

int guest_request(struct guest *guest, const char *service, micros deadline)
{
	micros span = deadline - clock_now();
	auto_close int turn = guest->options.native ? native_take_turn() : -1;

	SET_TEXT(guest->qemu.wire->request.service, "%s", service);
	guest->qemu.wire->log_length = 0;
	text_clear(&guest->console);
	if (send(guest->qemu.bell, "", 1, MSG_NOSIGNAL) != 1)
		return -EPIPE;
	return await_bell(guest, deadline_in(span), !guest->plan.gdb_socket);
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
	lseek(guest->qemu.complaints, 0, SEEK_SET);
	file_read_fd(guest->qemu.complaints, CONSOLE_KEPT, &guest->console);
	text_keep_tail(&guest->console, QUOTED);
	return error_set(error, -ENODEV, "the guest %s while booting %s; its last words:\n%s",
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

/* Stops a guest that has failed to start. Returns KILLED if that was not its fault, else @err. */
static int give_up(struct guest *guest, int err, struct error *error)
{
	if (qemu_was_killed(&guest->qemu))
		err = error_set(error, KILLED, "guests are killed as they start; is memory short?");
	guest_stop(guest);
	return err;
}

static int boot(struct guest *guest, struct error *error)
{
	auto_close int turn = guest->options.native ? native_take_turn() : -1;
	int err = launch(guest, error);

	if (err)
		return err;
	text_clear(&guest->console);
	err = await_bell(guest, deadline_in(BOOT_DEADLINE), false);
	return err ? give_up(guest, explain_failed_boot(guest, err, error), error) : 0;
}

/* -ENOENT if there is no snapshot that works. */
static int resume(struct guest *guest, uint64_t key, struct error *error)
{
	auto_close int snapshot = snapshot_open(key);

	if (snapshot < 0 || qemu_start(&guest->qemu, &guest->plan, snapshot, true, error))
		return -ENOENT;
	/* The saved request names no service, so the agent only answers. */
	if (send(guest->qemu.bell, "", 1, MSG_NOSIGNAL) == 1 &&
	    await_bell(guest, deadline_in(RESUME_DEADLINE), false) == 0)
		return 0;
	if (give_up(guest, -ENOENT, error) == KILLED)
		return KILLED;
	/* Damaged, or from another version of QEMU. */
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
	if (err) {
		err = give_up(guest, -EIO, error);
	} else {
		guest_stop(guest);
		err = resume(guest, key, error);
	}
	if (!err || err == KILLED)
		return err;
	notice("%s; each guest will boot from the start",
	       err == -EIO ? error->text : "snapshots do not work");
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

int guest_start(struct guest *guest, struct error *error)
{
	int err = KILLED;

	guest_stop(guest);
	for (int tries = 0; err == KILLED && tries < MOST_STARTS; tries++)
		err = start_once(guest, error);
	if (err)
		return err;
	guest->hello = guest->qemu.wire->hello;
	guest->hello.release[sizeof(guest->hello.release) - 1] = '\0';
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
