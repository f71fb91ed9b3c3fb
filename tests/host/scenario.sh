#!/bin/bash
# Reading scenarios as people and their editors write them: fmt and ops, without a guest.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

CLEAN='ctx = ibv_open_device(dev=0)
pd = ibv_alloc_pd(ctx)
mr = ibv_reg_mr(pd, length=255, access=local_write|remote_read) fail(syscall=1, errno=ENOMEM)
ch = rdma_create_event_channel()
id = rdma_create_id(ch, ps=udp)
alone = rdma_create_id()'

# reads_as_clean COMMAND...: checks that the clean file means the same after the command edits it.
reads_as_clean() {
	echo "$CLEAN" | "$@" >variant.rxe
	if echo "$CLEAN" | cmp -s - variant.rxe; then fail "changes nothing: $*"; fi
	rxefuzz 0 fmt variant.rxe
	[ "$(cat out)" = "$CLEAN" ] || fail "misread after: $*"
}

# refused LINE CAUSE: checks that LINE, appended to the clean file as line 7, is refused for CAUSE.
refused() {
	printf '%s\n%s\n' "$CLEAN" "$1" >bad.rxe
	rxefuzz 2 fmt bad.rxe
	contains err 'bad.rxe:7: '
	contains err "$2"
	[ ! -s out ] || fail "half a scenario was printed"
}

test_line_endings_and_encodings_change_nothing() {
	reads_as_clean sed 's/$/\r/'
	reads_as_clean tr '\n' '\r'
	reads_as_clean head -c -1
	reads_as_clean sed '1s/^/\xef\xbb\xbf/'
	reads_as_clean iconv -f UTF-8 -t UTF-16
}

test_spacing_and_comments_change_nothing() {
	reads_as_clean sed 's/ /\t/g; s/^/\t/'
	reads_as_clean sed G
	reads_as_clean sed 's/$/   /'
	reads_as_clean sed 's/[(),=|]/ & /g'
	reads_as_clean tr -d ' '
	reads_as_clean sed 's/$/ # größer, 更大 (x=1/'
}

test_numbers_and_constants_may_be_spelled_otherwise() {
	reads_as_clean sed 's/255/0xFf/'
	reads_as_clean sed 's/udp/UDP/; s/local_write/LOCAL_WRITE/'
	reads_as_clean sed 's/local_write|remote_read/remote_read|local_write/'
	reads_as_clean sed 's/(ch, ps=udp/(ps=udp, channel=ch/'
	reads_as_clean sed 's/create_id()/create_id(ps=tcp)/'
}

test_an_error_gives_the_file_the_line_and_the_cause() {
	refused 'ibv_aloc_pd(ctx)' "did you mean 'ibv_alloc_pd'"
	refused 'ibv_alloc_pd(ctx1)' "'ctx1' is not defined (did you mean 'ctx'?)"
	refused 'ibv_alloc_pd(ch)' 'is the event_channel of line 4'
	refused 'ibv_alloc_pd()' 'ctx is missing'
	refused 'ibv_alloc_pd(ctx' "expected ',' or ')'"
	refused 'pd = ibv_alloc_pd(ctx)' 'still holds the object of line 2'
	refused 'x = rdma_listen(id)' 'gives no handle'
	refused 'rdma_listen(id, 4)' 'needs a name'
	refused 'rdma_listen(id, depth=4)' "no argument 'depth'"
	refused 'rdma_listen(id, backlog=1, backlog=2)' 'given twice'
	refused 'rdma_listen(id, backlog=99999999999999999999)' 'backlog'
	refused 'rdma_bind_addr(id, port=65536)' '65535'
	refused 'rdma_bind_addr(id, addr=dev9)' 'dev9'
	refused 'rdma_listen(id) fail(aloc=1)' 'aloc'
	refused 'format 9999' 'use a newer rxefuzz'
}

test_a_missing_file_is_named() {
	rxefuzz 2 fmt absent.rxe
	contains err absent.rxe
}

test_ten_thousand_calls_are_read_and_no_more() {
	printf 'thread_join()\n%.0s' {1..10000} >long.rxe
	rxefuzz 0 fmt long.rxe
	cmp out long.rxe
	echo 'thread_join()' >>long.rxe
	rxefuzz 2 fmt long.rxe
	contains err 'long.rxe:10001: a scenario holds at most 10000 calls'
}

test_one_mebibyte_is_read_and_no_more() {
	head -c 1048576 /dev/zero | tr '\0' '#' >large.rxe
	rxefuzz 0 fmt large.rxe
	echo >>large.rxe
	rxefuzz 2 fmt large.rxe
	contains err 'large.rxe: a scenario holds at most 1 MiB'
}

test_the_canonical_form_of_every_seed_is_its_own() {
	local seed
	for seed in "$ROOT"/corpus/*.rxe "$ROOT"/corpus/*/*.rxe; do
		rxefuzz 0 fmt "$seed"
		mv out once.rxe
		rxefuzz 0 fmt once.rxe
		cmp out once.rxe
	done
}

test_ops_lists_arguments_with_their_defaults() {
	rxefuzz 0 ops
	contains out 'rdma_listen(id, backlog=4)'
	rxefuzz 0 ops --json rdma_create_id
	json '.makes == "id" and .args[1].name == "ps" and .args[1].default == "tcp"'
	rxefuzz 2 ops rdma_lissen
	contains err "'rdma_lissen' is not an op"
}

run_tests
