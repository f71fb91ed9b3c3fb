#include "host/runner/program.h"

#include <errno.h>
#include <sys/wait.h>

#include "wire/program.h"

static void add_field(struct text *text, const char *field, size_t size)
{
	text_add(text, field, strnlen(field, size));
}

static void collect(struct guest *guest, bool is_lost, struct program_outcome *outcome)
{
	struct wire *wire = guest->qemu.wire;
	const struct program_reply *reply = program_reply(wire);

	text_clear(&outcome->output);
	text_clear(&outcome->log);
	if (reply)
		add_field(&outcome->output, reply->output, sizeof(reply->output));
	if (is_lost)
		text_puts(&outcome->log, text_str(&guest->console));
	else
		add_field(&outcome->log, wire->log, MIN(wire->log_length, WIRE_LOG_SIZE));

	int status = reply ? reply->wait_status : 0;

	outcome->code = is_lost			    ? PROGRAM_LOST_GUEST :
			!reply || !reply->has_ended ? PROGRAM_TOO_SLOW :
			WIFSIGNALED(status)	    ? 128 + WTERMSIG(status) :
						      WEXITSTATUS(status);
}

static int run(struct program_runner *runner, const struct text *executable,
	       struct program_outcome *outcome, struct error *error)
{
	struct machine *machine = ((struct machine_programs *)runner)->machine;
	struct guest *guest = &machine->guest;

	/* Nothing could keep it from the links, or from crashing the kernel. */
	if (guest->options.native)
		return error_set(error, -EPERM,
				 "a reproducer is run only in a guest; leave out --native");
	if (!executable->length || executable->length > WIRE_BYTES_SIZE)
		return error_set(error, -EFBIG,
				 "the compiled program has %zu bytes, and a guest takes 1 to %u",
				 executable->length, WIRE_BYTES_SIZE);
	if (machine->used)
		guest_stop(guest);

	int err = machine_start(machine, error);

	if (err)
		return err;
	SET_TEXT(runner->release, "%s", guest->hello.release);
	guest->qemu.wire->request.seconds = runner->seconds ?: PROGRAM_SECONDS;
	guest->qemu.wire->request.count = (uint32_t)executable->length;
	memcpy(guest->qemu.wire->request.bytes, executable->data, executable->length);
	collect(guest,
		guest_request(guest, PROGRAM_SERVICE, deadline_in(SECONDS(4 * PROGRAM_SECONDS))),
		outcome);
	guest_stop(guest);

	const char *complaint = strstr(text_str(&outcome->log), AGENT_COMPLAINT);

	if (complaint && outcome->code == PROGRAM_LOST_GUEST)
		return error_set(error, -EIO, "%.*s", (int)strcspn(complaint, "\n"), complaint);
	return 0;
}

struct machine_programs machine_programs(struct machine *machine)
{
	return (struct machine_programs){
		.runner = { .run = run,
			    .siw = machine->guest.options.siw,
			    .guard_heap = machine->guest.options.guard_heap },
		.machine = machine,
	};
}
