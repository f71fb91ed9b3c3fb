#!/bin/bash
# Reproducers show their bugs in a guest, and stop showing them once they are gone.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

REMOVE_DEVICES="PATH=\$PATH:/usr/sbin && rdma link delete rxe0 && rdma link delete rxe1 && ip link delete veth0"

# printed TEXT: checks that the reproducer's output, in the JSON file "out", contains TEXT.
printed() {
	jq -r .run.printed out >printed
	contains printed "$1"
}

# verified SCENARIO [OPTION...]: exports it as bug.c.
verified() {
	rxefuzz 0 export --json --runs 1 -o bug.c "$@"
	json '.reproducer == {verified: true, runs: 1, hits: 1}'
	contains bug.c 'Verified: it showed the bug in 1 of 1 fresh guests'
}

# mended SED-SCRIPT: checks that bug.c finds nothing after that edit.
mended() {
	sed -E "$1" bug.c >mended.c
	if cmp -s bug.c mended.c; then fail "the edit changed nothing: $1"; fi
	rxefuzz 0 verify mended.c
	contains out 'no sign of the bug'
}

test_the_reload_leak_shows_whether_or_not_the_linker_keeps_librdmacm() {
	verified "$ROOT/corpus/reload.rxe"
	printed 'BUG: leak of descriptors: 8.0 a round'
	printf '#!/bin/sh\nexec gcc -Wl,--no-as-needed "$@"\n' >keeping-cc
	chmod +x keeping-cc
	CC=./keeping-cc rxefuzz 1 verify bug.c
	contains out 'BUG: leak of descriptors: 8.0 a round'
	mended '/MUST\(dlclose/d'
}

test_a_leak_that_closing_the_device_would_hide_is_counted_in_the_kernel() {
	printf '%s\n' 'ch = rdma_create_event_channel()' 'id = rdma_create_id(ch)' \
		'rdma_bind_addr(id, addr=dev0)' 'ctx = rdma_id_context(id)' 'pd = ibv_alloc_pd(ctx)' \
		'forget(pd)' >pd.rxe
	verified pd.rxe
	printed 'BUG: leak of protection domains: 1.0 a round'
	mended 's/MUST\(ibv_alloc_pd\(ctx\)\)/ibv_dealloc_pd(ibv_alloc_pd(ctx))/'
}

test_a_heap_leak_shows_and_a_steady_heap_does_not() {
	verified "$ROOT/corpus/known/resolve-eth-l2.rxe"
	printed 'BUG: leak of heap bytes'
	mended '/^\t(MUST|TRY)\(.*ibv_resolve_eth_l2_from_gid/d'
}

test_a_crash_comes_with_its_fault_and_goes_with_it() {
	verified "$ROOT/corpus/known/modify-srq-unmapped.rxe"
	printed 'BUG: killed by SIGSEGV in no_error(do_ibv_post_srq_recv'
	mended 's/\(errno = ENOMEM\)/0/'
}

test_faults_land_where_the_executor_put_them() {
	printf '%s\n' 'ibv_open_device() fail(syscall=3, sticky=1, errno=EMFILE)' \
		'ctx = ibv_open_device()' 'ibv_create_cq(ctx) fail(syscall=2, errno=EAGAIN)' \
		'pd = ibv_alloc_pd(ctx) fail(alloc=1, retry=1)' 'ibv_dealloc_pd(pd)' >faults.rxe
	rxefuzz 0 export --json --runs 1 -o faults.c faults.rxe
	printed 'FAIL("mmap", 1, EAGAIN, '
	printed 'again, pd = ibv_alloc_pd(ctx): ok'
	"$RXEFUZZ" repro --json faults.rxe | jq -r '.calls[].result' >wanted
	sed -nE '/^again, /d; s/.*: (ok|E[A-Z]+)$/\1/p' printed | sed -n 1,5p | diff wanted -
}

test_a_blocked_call_a_warning_and_a_panic_are_each_seen() {
	echo 'provoke(bug=hang)' >hang.rxe
	verified hang.rxe
	printed 'BUG: blocked for'
	echo 'provoke(bug=logged_warning)' >warning.rxe
	verified warning.rxe
	printed 'BUG: the kernel complains'
	verified "$ROOT/corpus/known/invalidate-unbound-mw.rxe"
	json '.run.ending == "lost_guest"'
}

test_a_crash_under_the_guarded_heap_carries_that_heap() {
	echo 'provoke(bug=heap_overrun)' >overrun.rxe
	verified --guard-heap overrun.rxe
	contains bug.c guarded_free
}

test_a_finding_that_the_scenario_does_not_give_is_refused() {
	rxefuzz 2 export --finding 'no such title' -o bug.c "$ROOT/corpus/forget-channel.rxe"
	contains err 'gives no finding'
	[ ! -e bug.c ] || fail "a file was written"
}

test_without_a_compiler_the_file_is_written_and_says_so() {
	CC=no-such-cc rxefuzz 0 export -o bug.c "$ROOT/corpus/forget-channel.rxe"
	contains out 'not verified'
	contains bug.c "NOT VERIFIED: there is no compiler 'no-such-cc'"
	contains bug.c count_fds
}

test_the_set_up_at_the_top_of_the_file_is_enough() {
	rxefuzz 0 export --runs 0 -o repro.c "$ROOT/corpus/packet-faults.rxe"
	gcc -o repro repro.c -lrdmacm -libverbs -ldl -lpthread
	# The guest has its modules loaded, and no modprobe to find them.
	sed -n 's/^ \*\t//p' repro.c | grep -vE '^(modprobe|cc) ' >set-up
	rxefuzz 0 shell -c "cd '$PWD' && $REMOVE_DEVICES && sh -e set-up && ./repro"
	contains out 'no sign of the bug'
}

test_the_short_set_up_is_enough_for_a_connection_within_one_device() {
	rxefuzz 0 export --runs 0 -o repro.c "$ROOT/corpus/known/never-accepted.rxe"
	lacks repro.c neigh
	gcc -o repro repro.c -lrdmacm -libverbs -ldl -lpthread
	sed -n 's/^ \*\t//p' repro.c | sed 's/^modprobe [^;]*;//; /^cc /d' >set-up
	rxefuzz 1 shell -c "cd '$PWD' && $REMOVE_DEVICES && sh -e set-up && ./repro"
	contains out 'BUG: leak'
}

test_a_kselftest_sets_up_its_devices_prints_tap_and_skips_without_root() {
	verified --format kselftest "$ROOT/corpus/forget-channel.rxe"
	gcc -Wall -Wextra -Werror -o bug bug.c -lrdmacm -libverbs -ldl -lpthread
	chmod a+rx . bug
	rxefuzz 0 shell -c "cd '$PWD' && $REMOVE_DEVICES && { ./bug; echo exit \$?; ls /sys/class/infiniband
		setpriv --reuid=1 ./bug; echo exit \$?; } </dev/null"
	contains out 'TAP version 13'
	contains out '# BUG: leak of descriptors'
	grep -q '^not ok 1 ' out || fail "the test did not fail"
	contains out 'exit 1'
	contains out '# SKIP needs root'
	contains out 'exit 4'
	lacks out rxe0
}

run_tests
