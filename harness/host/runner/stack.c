#include "host/runner/stack.h"

#include <sys/utsname.h>

#include "base/hash.h"
#include "base/version.h"

static int run_guarded(struct rdma_stack *stack, const struct scenario *scenario,
		       struct verdict *verdict, struct error *error)
{
	struct machine *machine = ((struct machine_stack *)stack)->machine;
	struct guest_options options = machine->guest.options;
	auto_machine guarded = { 0 };

	options.guard_heap = true;
	/* The user has allowed only so many guests at once. */
	guest_stop(&machine->guest);
	return machine_prepare(&guarded, &options, error) ?:
		       guarded.runner.run(&guarded.runner, scenario, 0, verdict, error);
}

static uint64_t stack_key(const struct guest *guest)
{
	const struct guest_options *options = &guest->options;
	uint64_t key = hash_string(guest->image.key, RXEFUZZ_VERSION);
	struct utsname host;

	if (options->native && !uname(&host))
		key = hash_string(hash_string(key, host.release), host.version);
	key = hash_number(hash_number(key, options->siw), options->guard_heap);
	return hash_number(hash_number(key, options->allow_link_changes), options->without_oracles);
}

struct machine_stack machine_stack(struct machine *machine)
{
	return (struct machine_stack){
		.stack = { .runner = &machine->runner,
			   .key = stack_key(&machine->guest),
			   .siw = machine->guest.options.siw,
			   .run_guarded = run_guarded },
		.machine = machine,
	};
}
