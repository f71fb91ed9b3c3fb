#include "guest/kcore/shape.h"

#include <errno.h>

#include "base/text.h"

struct member {
	uint32_t type, bit_offset;
	bool is_bitfield;
};

/* Looks through typedefs and qualifiers. Type 0 is void. */
static const struct btf_type *plain_type(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_typedef(type) || btf_is_mod(type) ? plain_type(btf, type->type) : type;
}

static bool is_integer(const struct btf *btf, const struct btf_type *type)
{
	if (btf_is_struct(type) && btf_vlen(type) == 1 && !btf_member_bitfield_size(type, 0)) {
		const struct btf_type *inner = plain_type(btf, btf_members(type)->type);

		return is_integer(btf, inner) && inner->size == type->size;
	}
	return btf_is_int(type) || btf_is_any_enum(type);
}

static void describe(const struct btf *btf, uint32_t id, struct text *shape)
{
	const struct btf_type *type = plain_type(btf, id);

	if (is_integer(btf, type)) {
		text_printf(shape, "int%u", 8 * type->size);
	} else if (btf_is_ptr(type)) {
		describe(btf, type->type, shape);
		text_puts(shape, "*");
	} else if (btf_is_array(type)) {
		describe(btf, btf_array(type)->type, shape);
		/* A precision of 0 prints the count of a flexible array, 0, as nothing. */
		text_printf(shape, "[%.0u]", btf_array(type)->nelems);
	} else if (btf_is_composite(type) || btf_is_fwd(type)) {
		text_printf(shape, "%s %s", btf_is_union(type) ? "union" : "struct",
			    btf__name_by_offset(btf, type->name_off));
	} else {
		text_puts(shape, btf_is_void(type) ? "void" : "other");
	}
}

/* A module's own types come last, so the search runs backwards. */
int shape_find_struct(const struct btf *btf, const char *name)
{
	for (uint32_t id = btf__type_cnt(btf) - 1; id > 0; id--) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_struct(type) && streq(btf__name_by_offset(btf, type->name_off), name))
			return (int)id;
	}
	return -ENOENT;
}

/* Moves @at to its member @name, which may lie in an anonymous struct or union. */
static bool enter(const struct btf *btf, struct member *at, const char *name)
{
	const struct btf_type *type = plain_type(btf, at->type);

	for (uint32_t i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const char *member_name = btf__name_by_offset(btf, btf_members(type)[i].name_off);
		struct member inner = { btf_members(type)[i].type,
					at->bit_offset + btf_member_bit_offset(type, i),
					btf_member_bitfield_size(type, i) };

		if (*member_name ? streq(member_name, name) : enter(btf, &inner, name)) {
			*at = inner;
			return true;
		}
	}
	return false;
}

static bool follow_path(const struct btf *btf, struct member *at, const char *path)
{
	auto_free char *names = xstrdup(path);
	char *rest = names;

	for (const char *name; *path && (name = strsep(&rest, "."));)
		if (!enter(btf, at, name))
			return false;
	return true;
}

static int check_shape(const struct btf *btf, const struct member *member,
		       const struct kernel_name_row *row, const struct kernel_form *form,
		       struct error *error)
{
	auto_text shape = { 0 };

	describe(btf, member->type, &shape);
	if (member->is_bitfield)
		text_puts(&shape, " bitfield");
	if (!streq(shape.data, form->shape))
		return error_set(error, -EPROTO, "this kernel's %s.%s is '%s', and not '%s'",
				 row->type, form->name, shape.data, form->shape);
	if (row->is_first && member->bit_offset)
		return error_set(error, -EPROTO, "this kernel's struct %s does not begin with %s",
				 row->type, form->name);
	return 0;
}

int shape_match(const struct btf *btf, int id, const struct kernel_name_row *row,
		struct layout *layout, struct error *error)
{
	int err = error_set(error, -ENOENT, "this kernel's struct %s has no %s", row->type,
			    row->forms->name);

	for (size_t i = 0; err && i < MOST_FORMS && row->forms[i].name; i++) {
		struct member member = { .type = (uint32_t)id };

		if (!follow_path(btf, &member, row->forms[i].name))
			continue;
		err = check_shape(btf, &member, row, &row->forms[i], error);
		*layout = (struct layout){ member.bit_offset / 8,
					   (size_t)btf__resolve_size(btf, member.type),
					   btf_is_array(plain_type(btf, member.type)) };
	}
	return err;
}
