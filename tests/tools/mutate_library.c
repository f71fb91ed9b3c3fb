/*
 * Linked into a copy of the agent, this breaks one function of rdma-core in the executor's memory,
 * so that no mutant needs a boot of its own. The name of any handle in the scenario says how:
 *
 *   crash__FUNCTION  The function starts with an illegal instruction.
 *   leak__FUNCTION   Each call of it loses a block of the heap.
 *   trace__all       The first call of each function leaves a descriptor that is named after it.
 */
#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "guest/runtime/library.h"
#include "inject/layer.h"
#include "wire/wire.h"

#define BREAKPOINT 0xcc
/* The instruction "push es", which does not exist in 64-bit mode. */
#define ILLEGAL 0x06
#define TRAP_FLAG 0x100

/* As in guest/runtime/library.c. */
struct slot {
	void (*target)(void);
	const char *name;
};

extern struct slot libibverbs_slots[], librdmacm_slots[];

static struct patch {
	uint8_t *code, original;
	const char *function;
} patches[1024];
static size_t patch_count;
static char mutation[MAX_NAME];
/* The breakpoint that this thread is stepping over. */
static __thread struct patch *stepping;

static struct patch *patch_at(uintptr_t address)
{
	for (size_t i = patch_count; i-- > 0;)
		if ((uintptr_t)patches[i].code == address)
			return &patches[i];
	abort();
}

static void on_trap(int number MAYBE_UNUSED, siginfo_t *info MAYBE_UNUSED, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	/* Through a pointer, so that the compiler cannot drop the allocation. */
	char *(*volatile duplicate)(const char *) = strdup;

	if (stepping) {
		*TAKE(stepping)->code = BREAKPOINT;
		registers[REG_EFL] &= ~TRAP_FLAG;
		return;
	}

	struct patch *patch = patch_at((uintptr_t)--registers[REG_RIP]);

	*patch->code = patch->original;
	if (starts_with(mutation, "trace__")) {
		memfd_create(patch->function, 0);
		return;
	}
	duplicate(patch->function);
	stepping = patch;
	registers[REG_EFL] |= TRAP_FLAG;
}

static void plant(uint8_t *code, const char *function)
{
	uintptr_t page = (uintptr_t)getpagesize();

	if (!code || *code == BREAKPOINT)
		return;
	if (patch_count == ARRAY_SIZE(patches) ||
	    mprotect((void *)((uintptr_t)code & -page), page, PROT_READ | PROT_WRITE | PROT_EXEC))
		abort();
	patches[patch_count++] = (struct patch){ code, *code, function };
	*code = starts_with(mutation, "crash__") ? ILLEGAL : BREAKPOINT;
}

/* False if the library is not loaded. */
static bool mutate(const char *library, const struct slot *slots)
{
	void *handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
	const char *target = strstr(mutation, "__") + 2;

	if (!handle)
		return false;
	for (const struct slot *slot = slots; slot->name; slot++)
		if (streq(target, "all") || streq(target, slot->name))
			plant(dlsym(handle, slot->name), slot->name);
	dlclose(handle);
	return true;
}

static void find_mutation(const struct call *calls)
{
	const struct request *request =
		(const struct request *)((const char *)calls - offsetof(struct request, calls));
	const struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	for (size_t i = 0; i < request->count && !*mutation; i++)
		if (strstr(calls[i].name, "__"))
			SET_TEXT(mutation, "%s", calls[i].name);
	if (*mutation)
		sigaction(SIGTRAP, &action, NULL);
}

static void before_call(struct injection *injection)
{
	static bool verbs_done;
	static unsigned int cm_done_for_load;

	if (!*mutation)
		find_mutation(injection->call - injection->index);
	if (!*mutation)
		return;
	verbs_done = verbs_done || mutate(LIBIBVERBS, libibverbs_slots);
	if (cm_done_for_load != library_unload_count() + 1 && mutate(LIBRDMACM, librdmacm_slots))
		cm_done_for_load = library_unload_count() + 1;
}

FAULT_LAYER(mutation, .before_call = before_call);
