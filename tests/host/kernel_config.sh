#!/bin/bash
# The options and the compiler that `kernel build` hands to make, which is a stand-in here.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

unset CC LLVM

# make_tree [PATTERN]: a tree that drops the options that match, and fails when it should compile.
make_tree() {
	export XDG_CACHE_HOME=$PWD/cache
	mkdir -p linux/mm linux/drivers/infiniband
	touch linux/Kconfig linux/mm/Makefile linux/drivers/infiniband/Makefile
	cat >linux/Makefile <<EOF
allnoconfig:
	grep -vE '${1:-^#none}' \$(KCONFIG_ALLCONFIG) | tee $PWD/config >\$(O)/.config
bzImage modules:
	@echo "error: compiling with CC=\$(CC), LLVM=\$(LLVM), in \$(O)."; false
EOF
}

build() {
	rxefuzz "$1" kernel build --source linux -o kernel "${@:2}"
}

test_later_files_override_earlier_ones_and_the_profile() {
	make_tree
	printf '# A comment\r\nCONFIG_ONE=y\r\nCONFIG_NR_CPUS=2\r\n# CONFIG_TUN is not set\r\n' >first
	printf 'CONFIG_NR_CPUS=4\nCONFIG_TEXT="a b"' >second
	build 125 --config first --config second
	contains err "compiling with"
	lacks err "going on without"
	[ "$(grep -E 'ONE\b|NR_CPUS|_TUN\b|_TEXT' config | sort | tr '\n' ,)" = \
		"$(printf '%s\n' '# CONFIG_TUN is not set' CONFIG_NR_CPUS=4 CONFIG_ONE=y 'CONFIG_TEXT="a b"' | sort | tr '\n' ,)" ]
}

test_a_bad_config_file_is_refused_with_its_line() {
	make_tree
	build 2 --config missing
	contains err missing
	printf '\nKASAN=y\n' >typo
	build 2 --config typo
	contains err "typo:2: 'KASAN=y'"
	echo '# CONFIG_RDMA_RXE is not set' >harmful
	build 2 --config harmful
	contains err "harmful:1: the profile cannot work without CONFIG_RDMA_RXE=m"
}

test_dropped_options_that_are_not_needed_are_named_and_the_build_goes_on() {
	make_tree 'VLAN|RENAMED|PROC_SYSCTL'
	echo CONFIG_RENAMED=y >own
	build 125 --config own
	contains err "CONFIG_VLAN_8021Q=y CONFIG_RENAMED=y (own:1)"
	lacks err PROC_SYSCTL
	contains err "compiling with"
}

test_cc_and_llvm_reach_make_and_keep_their_own_objects() {
	make_tree
	mkdir tools
	for tool in clang ld.lld llvm-ar my-cc; do ln -s /bin/true tools/$tool; done
	build 125
	contains err "gcc, LLVM=, in .obj-fast."
	CC=$PWD/tools/my-cc build 125
	contains err "tools/my-cc, LLVM=, in .obj-fast-"
	PATH=$PWD/tools:$PATH LLVM=1 build 125
	contains err "clang, LLVM=1, in .obj-fast-"
	LLVM=$PWD/tools/ build 125
	contains err "tools/clang, LLVM=$PWD/tools/,"
	LLVM=-0 build 125
	contains err "needs clang-0, ld.lld-0"
}

run_tests
