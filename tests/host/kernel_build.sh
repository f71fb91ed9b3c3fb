#!/bin/bash
# What `kernel build` refuses before it compiles anything, and the rules that plant bugs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

XDG_CACHE_HOME=$(mktemp -d)
export XDG_CACHE_HOME
trap 'rm -rf "$XDG_CACHE_HOME"' EXIT

# Makes a minimal tree that passes for Linux, but whose make fails.
make_tree() {
	mkdir -p linux/mm linux/drivers/infiniband/core
	touch linux/Kconfig linux/mm/Makefile linux/drivers/infiniband/Makefile
	printf 'allnoconfig:\n\t@echo "a.c:1: error: not really Linux"; false\n' >linux/Makefile
}

write_patch() {
	printf -- '--- a/README\n+++ b/README\n@@ -1 +1 @@\n-%s\n+%s\n' "$1" "$2" >change.patch
}

test_wrong_calls_are_refused() {
	rxefuzz 2 kernel
	contains err "name an action"
	rxefuzz 2 kernel bild -o kernel
	contains err "'build' and 'source'"
	rxefuzz 2 kernel build
	contains err "-o DIR"
	rxefuzz 2 kernel build --profile slow -o kernel
	contains err "fast, memory or debug"
	rxefuzz 2 kernel build --jobs 0 -o kernel
	contains err "--jobs"
	rxefuzz 2 kernel source -o kernel
	contains err "writes no folder"
	[ ! -e kernel ]
}

test_a_missing_source_is_named() {
	rxefuzz 2 kernel build --source nowhere -o kernel
	contains err nowhere
	[ ! -e kernel ]
}

test_a_source_that_is_not_linux_is_refused() {
	mkdir other
	echo text >other/file
	tar -cf other.tar other
	for source in other other.tar; do
		rxefuzz 2 kernel build --source "$source" -o kernel
		contains err "not a Linux source tree"
	done
	rxefuzz 2 kernel build --source other/file -o kernel
	contains err other/file
}

test_a_missing_or_empty_patch_is_refused() {
	make_tree
	rxefuzz 2 kernel build --source linux --patch missing.patch -o kernel
	contains err missing.patch
	touch empty.patch
	rxefuzz 2 kernel build --source linux --patch empty.patch -o kernel
	contains err "is empty"
}

test_a_patch_that_does_not_apply_is_refused() {
	make_tree
	echo one >linux/README
	write_patch other two
	rxefuzz 2 kernel build --source linux --patch change.patch -o kernel
	contains err "change.patch does not apply"
	[ ! -e kernel ]
}

test_a_failed_make_is_quoted_and_leaves_the_source_untouched() {
	make_tree
	echo one >linux/README
	cp -r linux before
	write_patch one two
	rxefuzz 125 kernel build --source linux --patch change.patch -o kernel
	contains err "error: not really Linux"
	diff -r before linux
	[ ! -e kernel ]
}

test_a_patch_lasts_for_one_build() {
	make_tree
	echo one >linux/README
	printf 'allnoconfig:\n\t@cat README; false\n' >linux/Makefile
	write_patch one patched-text
	rxefuzz 125 kernel build --source linux --patch change.patch -o kernel
	contains err patched-text
	rxefuzz 125 kernel build --source linux -o kernel
	lacks err patched-text
}

test_options_that_the_tree_drops_are_named() {
	make_tree
	# shellcheck disable=SC2016
	printf 'allnoconfig:\n\tgrep -v RDMA_RXE $(KCONFIG_ALLCONFIG) >$(O)/.config\n' >linux/Makefile
	rxefuzz 125 kernel build --source linux -o kernel
	contains err "needs: CONFIG_RDMA_RXE=m"
}

test_a_folder_with_other_files_is_not_replaced() {
	make_tree
	mkdir documents
	echo precious >documents/thesis
	rxefuzz 2 kernel build --source linux -o documents
	contains err "not from 'kernel build'"
	contains documents/thesis precious
}

test_source_prints_where_a_tarball_was_unpacked() {
	make_tree
	tar -czf linux.tar.gz linux
	rxefuzz 0 kernel source --source linux.tar.gz
	diff -r linux "$(cat out)"
}

test_a_plant_edits_only_its_own_function() {
	make_tree
	printf 'void %s(void)\n{\n\trdma_restrack_del(it);\n}\n' other _destroy_id \
		>linux/drivers/infiniband/core/cma.c
	expect_exit 0 "$ROOT/bench/plants/patch" cm-task-ref linux
	patch -s -p1 -d linux <out
	[ "$(grep -n cma_dev linux/drivers/infiniband/core/cma.c | cut -d: -f1)" = 7 ]
}

test_a_plant_that_does_not_fit_or_exist_is_refused() {
	make_tree
	echo 'int other;' >linux/drivers/infiniband/core/cma.c
	expect_exit 2 "$ROOT/bench/plants/build" cm-task-ref kernel --source linux
	contains err "does not fit"
	expect_exit 2 "$ROOT/bench/plants/build" nothing kernel --source linux
	contains err atomic-ref
}

run_tests
