/* Members are found by name and by shape, in types that libbpf makes up. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "guest/kcore/shape.h"

struct types {
	struct btf *btf;
	int int32, int64, kref, entry_pointer;
};

static int add_wrapper(struct btf *btf, const char *name, int inner)
{
	int id = btf__add_struct(btf, name, 4);

	btf__add_field(btf, "inner", inner, 0, 0);
	return id;
}

static struct types make_types(void)
{
	struct btf *btf = btf__new_empty();
	struct types types = { .btf = btf };

	types.int32 = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	types.int64 = btf__add_int(btf, "long", 8, BTF_INT_SIGNED);
	types.kref = add_wrapper(
		btf, "kref", btf__add_typedef(btf, "atomic_t", add_wrapper(btf, "", types.int32)));
	types.entry_pointer =
		btf__add_ptr(btf, btf__add_fwd(btf, "ib_gid_table_entry", BTF_FWD_STRUCT));
	return types;
}

struct match {
	int err;
	struct layout layout;
	struct error error;
};

/* Matches the row with a struct that has @member, of @type, at byte 16. Frees the types. */
static struct match match(struct types types, enum kernel_name name, const char *member, int type,
			  uint32_t bits)
{
	const struct kernel_name_row *row = &kernel_names[name];
	struct match result = { 0 };

	btf__add_struct(types.btf, row->type, 64);
	btf__add_field(types.btf, "first", types.int64, 0, 0);
	btf__add_field(types.btf, member, type, 128, bits);
	result.err = shape_match(types.btf, shape_find_struct(types.btf, row->type), row,
				 &result.layout, &result.error);
	btf__free(types.btf);
	return result;
}

static void a_pointer_and_a_flexible_array_at_one_offset_are_told_apart(void **state MAYBE_UNUSED)
{
	struct types old = make_types(), new = make_types();
	struct match pointer = match(old, KERNEL_GID_TABLE_ENTRIES, "data_vec",
				     btf__add_ptr(old.btf, old.entry_pointer), 0);
	struct match array = match(new, KERNEL_GID_TABLE_ENTRIES, "data_vec",
				   btf__add_array(new.btf, new.int32, new.entry_pointer, 0), 0);

	assert_int_equal(pointer.err, 0);
	assert_int_equal(array.err, 0);
	assert_int_equal(pointer.layout.offset, 16);
	assert_int_equal(array.layout.offset, 16);
	assert_false(pointer.layout.is_array);
	assert_true(array.layout.is_array);
}

static void a_shape_that_no_form_has_is_refused_and_named(void **state MAYBE_UNUSED)
{
	struct types types = make_types();
	struct match result =
		match(types, KERNEL_GID_TABLE_ENTRIES, "data_vec", types.entry_pointer, 0);

	assert_int_equal(result.err, -EPROTO);
	assert_non_null(strstr(result.error.text, "data_vec is 'struct ib_gid_table_entry*',"));
}

static void a_counter_may_be_wrapped_but_keeps_its_size(void **state MAYBE_UNUSED)
{
	struct types types = make_types();

	assert_int_equal(match(types, KERNEL_GID_REFS, "kref", types.kref, 0).err, 0);
	types = make_types();
	assert_int_equal(match(types, KERNEL_GID_REFS, "kref", types.int64, 0).err, -EPROTO);
	types = make_types();
	assert_int_equal(match(types, KERNEL_GID_REFS, "kref", types.int32, 5).err, -EPROTO);
	types = make_types();
	assert_int_equal(match(types, KERNEL_GID_REFS, "refs", types.kref, 0).err, -ENOENT);
}

static void a_member_is_found_inside_an_anonymous_struct(void **state MAYBE_UNUSED)
{
	struct types types = make_types();
	int anonymous = btf__add_struct(types.btf, "", 8);

	btf__add_field(types.btf, "other", types.int32, 0, 0);
	btf__add_field(types.btf, "map_count", types.int32, 32, 0);

	struct match result = match(types, KERNEL_MM_MAP_COUNT, "", anonymous, 0);

	assert_int_equal(result.err, 0);
	assert_int_equal(result.layout.offset, 20);
}

static void a_drivers_device_must_begin_with_the_ib_device(void **state MAYBE_UNUSED)
{
	struct types types = make_types();
	struct match result = match(types, KERNEL_RXE_DEVICE, "ib_dev",
				    btf__add_struct(types.btf, "ib_device", 8), 0);

	assert_int_equal(result.err, -EPROTO);
	assert_non_null(strstr(result.error.text, "does not begin with ib_dev"));
}

static void every_name_has_a_row_with_a_shape(void **state MAYBE_UNUSED)
{
	for (size_t i = 0; i < KERNEL_NAMES; i++) {
		assert_non_null(kernel_names[i].forms->name);
		assert_non_null(kernel_names[i].forms->shape);
		assert_true(kernel_names[i].module || !kernel_names[i].type);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pointer_and_a_flexible_array_at_one_offset_are_told_apart),
		cmocka_unit_test(a_shape_that_no_form_has_is_refused_and_named),
		cmocka_unit_test(a_counter_may_be_wrapped_but_keeps_its_size),
		cmocka_unit_test(a_member_is_found_inside_an_anonymous_struct),
		cmocka_unit_test(a_drivers_device_must_begin_with_the_ib_device),
		cmocka_unit_test(every_name_has_a_row_with_a_shape),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
