#include "host/symbols/instructions.h"

#include <Zydis/Zydis.h>
#include <errno.h>

#include "base/hash.h"

#define LAST_ERRNO EHWPOISON

struct instruction {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* @at counts from the region's start. */
static bool decode(const struct code_region *region, uint32_t at, struct instruction *instruction)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return at < region->size &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, region->bytes + at, region->size - at,
						   &instruction->is, instruction->operands));
}

static bool ends_block(const ZydisDecodedInstruction *is)
{
	return is->meta.category == ZYDIS_CATEGORY_COND_BR ||
	       is->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
	       is->meta.category == ZYDIS_CATEGORY_RET;
}

static bool is_padding(const ZydisDecodedInstruction *is)
{
	return is->mnemonic == ZYDIS_MNEMONIC_NOP || is->mnemonic == ZYDIS_MNEMONIC_INT3;
}

bool *instructions_find_blocks(const struct code_region *region)
{
	auto_free bool *starts = xcalloc(region->size, sizeof(*starts));
	auto_free bool *boundaries = xcalloc(region->size, sizeof(*boundaries));
	struct instruction instruction;
	const ZydisDecodedInstruction *is = &instruction.is;
	bool follows_end = true;

	for (uint32_t at = 0; at < region->size; at += is->length) {
		if (!decode(region, at, &instruction))
			return NULL;
		boundaries[at] = true;
		if (is_padding(is))
			continue;
		starts[at] |= follows_end;
		follows_end = ends_block(is);

		uint64_t target = at + is->length + (uint64_t)is->raw.imm[0].value.s;

		if (is->raw.imm[0].is_relative && target < region->size)
			starts[target] = true;
	}
	/* A jump into the middle of an instruction means that the sweep took data for code. */
	for (uint32_t at = 0; at < region->size; at++)
		if (starts[at] && !boundaries[at])
			return NULL;
	return TAKE(starts);
}

/* Whether it loads a negative errno, or stores a positive one through a pointer. */
static bool makes_error(const struct instruction *instruction)
{
	const ZydisDecodedOperand *to = &instruction->operands[0], *from = to + 1;

	if (instruction->is.mnemonic != ZYDIS_MNEMONIC_MOV ||
	    from->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;

	int64_t value = to->size == 32 ? (int32_t)from->imm.value.s : from->imm.value.s;

	if (to->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return to->size >= 32 && value < 0 && value >= -LAST_ERRNO;
	return to->size == 32 && to->mem.base == ZYDIS_REGISTER_RAX && !to->mem.disp.value &&
	       value > EPERM && value <= LAST_ERRNO;
}

bool instructions_make_error(const struct code_region *region, uint32_t start, uint32_t end)
{
	struct instruction instruction;
	bool makes = false;

	for (uint32_t at = start; at < end && decode(region, at - region->start, &instruction);
	     at += instruction.is.length) {
		makes |= makes_error(&instruction);
		/* Compilers load an errno ahead of a test, before the error is certain. */
		if (ends_block(&instruction.is))
			return makes && instruction.is.meta.category != ZYDIS_CATEGORY_COND_BR;
	}
	return makes;
}

bool instructions_run_straight(const struct code_region *region, uint32_t start, uint32_t end)
{
	struct instruction instruction;

	for (uint32_t at = start; at < end; at += instruction.is.length)
		if (!decode(region, at - region->start, &instruction) ||
		    ends_block(&instruction.is))
			return false;
	return true;
}

static uint64_t hash_instruction(uint64_t hash, const struct instruction *instruction)
{
	hash = hash_number(hash, instruction->is.mnemonic);
	for (size_t i = 0; i < instruction->is.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			hash = hash_number(hash, operand->reg.value);
		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative)
			hash = hash_number(hash, operand->imm.value.u);
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->mem.base != ZYDIS_REGISTER_RIP)
			hash = hash_number(hash_number(hash, operand->mem.base),
					   (uint64_t)operand->mem.disp.value);
	}
	return hash;
}

static void add_callee(const struct code_map *map, const struct code_function *caller, uint32_t to,
		       struct names *callees)
{
	const struct code_function *callee = code_map_function(map, to);

	if (callee && callee != caller && callee->name)
		names_add(callees, callee->name);
}

uint64_t instructions_digest(const struct code_map *map, const struct code_function *function,
			     struct names *callees)
{
	const struct code_region *region = code_map_region(map, function->start);
	struct instruction instruction;
	const ZydisDecodedInstruction *is = &instruction.is;
	uint64_t hash = 0;

	for (uint32_t at = function->start;
	     at < function->end && decode(region, at - region->start, &instruction);
	     at += is->length) {
		uint32_t to = at + is->length + (uint32_t)is->raw.imm[0].value.s;
		/* A distance of 0 is one that the loader fills in. */
		bool jumps = is->raw.imm[0].is_relative && is->raw.imm[0].value.s;

		hash = is_padding(is) ? hash : hash_instruction(hash, &instruction);
		if (jumps && to >= function->start && to < function->end)
			hash = hash_number(hash, to - function->start);
		else if (jumps)
			add_callee(map, function, to, callees);
	}
	for (size_t i = 0; i < map->reference_count; i++) {
		const struct code_reference *reference = &map->references[i];

		if (reference->from < function->start || reference->from >= function->end)
			continue;
		if (reference->name)
			names_add(callees, reference->name);
		else
			add_callee(map, function, reference->to, callees);
	}
	for (size_t i = 0; i < callees->count; i++)
		hash = hash_string(hash, callees->at[i]);
	return hash;
}
